/* Running a trace, as `tileemu run` does. <tileemu/tileemu.h> has the rules that all functions keep. */
#ifndef TILEEMU_RUN_H
#define TILEEMU_RUN_H

#include <tileemu/tileemu.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One trace, from its start to its end. It belongs to one thread at a time. */
typedef struct tileemu_run tileemu_run;

TILEEMU_API tileemu_status tileemu_run_create(tileemu_run **run);
TILEEMU_API void tileemu_run_destroy(tileemu_run *run);

/* Sets an option of `tileemu run`, by its name without the dashes, before the trace is opened: target,
 * numerics, rules, backend, check or profile (whose value is NULL), disable, suppress, suppressions or a
 * max- limit. */
TILEEMU_API tileemu_status tileemu_run_set_option(tileemu_run *run, const char *name, const char *value);

/* Opens a text or binary trace; "-" is standard input. A run opens one trace. */
TILEEMU_API tileemu_status tileemu_run_open(tileemu_run *run, const char *path);

/* The same for bytes that outlive the run. `name` stands for the path, in messages and for the files that a
 * text trace names. */
TILEEMU_API tileemu_status tileemu_run_open_memory(tileemu_run *run, const void *bytes, size_t size,
                                                   const char *name);

/* Runs that many instructions, and gives TILEEMU_OK. It returns early with:
 *   TILEEMU_ERROR_EXPECTATION  when an .expect or a .fault has failed. The run can go on
 *   a fault                    that the trace did not expect
 *   TILEEMU_ERROR_TRACE        if the trace makes no sense, or reaches a limit
 *   TILEEMU_END                at the end
 * The last three end the run, and each later call gives the same. */
TILEEMU_API tileemu_status tileemu_run_step(tileemu_run *run, uint64_t instructions);

/* Runs the rest, and judges the whole run. TILEEMU_OK means that `tileemu run` would exit with 0. Otherwise
 * it is the fault or error that ended the run, TILEEMU_ERROR_EXPECTATION, or with "check"
 * TILEEMU_ERROR_FINDING. */
TILEEMU_API tileemu_status tileemu_run_finish(tileemu_run *run);

/* Each text lasts until the next call on the run, and is NULL when out of memory. */

/* Explains what the latest set_option, open, step or finish returned, in whole lines; empty if that was no
 * failure. Of several failed expectations, finish explains the first. */
TILEEMU_API const char *tileemu_run_message(tileemu_run *run);

/* The instruction that the latest step ended with, as a line of `run --verbose`; empty if it ended otherwise.
 */
TILEEMU_API const char *tileemu_run_instruction(tileemu_run *run);

/* The report so far. With "numerics" set to "all", the models are compared once the run has ended. */
TILEEMU_API const char *tileemu_run_report(tileemu_run *run, tileemu_report_kind kind);

/* How much of the trace has been read, from 0 to 1; negative if that is not known. */
TILEEMU_API double tileemu_run_progress(const tileemu_run *run);

TILEEMU_API tileemu_status tileemu_run_get_stats(const tileemu_run *run, tileemu_stats *stats);
TILEEMU_API tileemu_status tileemu_run_get_finding(tileemu_run *run, uint64_t index,
                                                   tileemu_finding *finding);

typedef struct tileemu_buffer {
  size_t size;
  const void *bytes; /* packed rows; they last as long as the run, and change as it goes on */
  uint64_t byte_count;
  uint64_t rows, columns; /* rows is 0 for a buffer of one dimension */
  tileemu_type type;
  uint32_t reserved;
} tileemu_buffer;

/* A buffer that the trace has declared so far; TILEEMU_ERROR_ARGUMENT if there is none of that name. */
TILEEMU_API tileemu_status tileemu_run_get_buffer(const tileemu_run *run, const char *name,
                                                  tileemu_buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif
