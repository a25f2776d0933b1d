/* The parent: the tileemu process that starts the program, listens to its runtime, and reports. */
#ifndef TE_EXEC_PARENT_PARENT_H
#define TE_EXEC_PARENT_PARENT_H

#include "base/output.h"
#include "command/options.h"
#include "exec/child/child.h"
#include "exec/parent/symbolizer.h"
#include "trace/recording.h"
#include <jansson.h>
#include <sys/types.h>

typedef struct te_exec_request {
  te_options options; /* its operands are the program and its arguments */
  te_session_options session;
  bool require_amx;
  bool must_run[TE_OPCODE_LIMIT];
  const char *mix; /* a path, or NULL */
  const char *gdb; /* the shell command that starts gdb, or NULL */
} te_exec_request;

enum { TE_UNEMULATED_NAMED = 16 };

/* A program in the tree that ran without the runtime. */
typedef struct te_unemulated {
  char program[TE_SESSION_PATH];
  te_unemulated_cause cause;
} te_unemulated;

typedef struct te_parent {
  const te_exec_request *request;
  te_session *session;
  int32_t segment; /* the session's System V id */
  te_symbolizer *symbolizer;
  te_results results;             /* empty until the program has ended; its scene is the symbolizer's */
  te_recording *recording;        /* or NULL */
  te_profile *profile;            /* with --profile, once the program has ended */
  te_output json, mix, callgrind; /* opened first, so that a bad path does not cost a run */
  bool damaged_ring;
  te_child child;
  te_map said; /* the faults and findings that have been printed */
  te_unemulated unemulated[TE_UNEMULATED_NAMED];
  uint32_t unemulated_count;
  uint64_t unnamed_runs;        /* of those that did not fit */
  uint64_t stopped_descendants; /* by the runtime, with status 125 */
  bool stopped_program;
  bool is_outlived;      /* the session still had other users when the program ended */
  bool explained_sigill; /* a fault or a SIGILL has been explained, in any process */
} te_parent;

/* Runs the program and returns the exit status, unless it dies of the signal that the program died of. */
int te_exec(const te_exec_request *request);

/* spawn.c. Starts the program. Otherwise returns an exit status, with the error. */
int te_spawn(te_parent *parent, te_error *error);

/* listen.c. Deals with all that the runtimes have written. False if there was nothing. */
bool te_listen(te_parent *parent);

/* listen.c. Whether a finding was printed while the program ran. */
bool te_was_announced(const te_parent *parent, const te_finding *finding);

/* explain.c. What the shared explanation of a fault cannot know. */
void te_print_fault_hints(te_parent *parent, const te_fault_report *report);

/* explain.c. The likely reason that no tile multiply ran. */
void te_print_why_none(const te_parent *parent, const te_stats *stats, int wait_status);

/* gaps.c. The programs that ran without the emulator. The last says so of the first, with no newline. */
void te_note_unemulated(te_parent *parent, const char *program, te_unemulated_cause cause);
bool te_any_unemulated(const te_parent *parent);
void te_print_unemulated(const te_parent *parent);

/* gaps.c. All that was not emulated, counted or checked: a line for each, and the key `gaps`.
 */
void te_print_gaps(const te_parent *parent);
void te_add_gaps_to_json(const te_parent *parent, json_t *report);

/* sigill.c. The place, the instruction and the cause, for a report that is sound. */
bool te_is_sound_sigill(const te_sigill_report *report);
void te_print_sigill(const te_parent *parent, te_message *message);

/* sigill.c. Why the instructions of a feature do not run, with no newline. */
void te_print_missing_flag(const te_session_options *options, te_cpu_flag flag);

/* mnemonics.c. Names each instruction of --must-run that did not run. False if there is one. */
bool te_check_must_run(const te_parent *parent, int wait_status);

/* mnemonics.c. Writes and commits parent->mix. */
bool te_save_mix(te_parent *parent, te_error *error);

/* report.c. Prints the findings and the summary and writes the JSON. Returns the exit status that they call
 * for: 0, 1 or 125. */
int te_report(te_parent *parent, int wait_status);

#endif
