/* What the debugger's commands share. */
#ifndef TE_DEBUG_COMMANDS_SESSION_H
#define TE_DEBUG_COMMANDS_SESSION_H

#include "debug/commands/debugger.h"
#include "debug/commands/place.h"
#include "debug/timeline/source_text.h"

typedef enum te_break_kind {
  TE_BREAK_MNEMONIC,
  TE_BREAK_LINE,
  TE_BREAK_FUNCTION,
  TE_BREAK_COUNT,
  TE_BREAK_MARK,
  TE_BREAK_WATCH
} te_break_kind;

typedef struct te_watch {
  te_place place;
  uint64_t start, size; /* the bytes that hold the place */
  uint8_t *old, *now;   /* copies of them, before and after one moment */
  bool armed;           /* `old` has been taken for this moment, on `thread` */
  uint32_t thread;
} te_watch;

typedef struct te_breakpoint {
  uint32_t id;
  te_break_kind kind;
  uint64_t value;  /* an opcode, a line, an instruction's number or a te_mark */
  char *name;      /* a file, a function, or a place as it was typed; may be NULL */
  uint32_t thread; /* 0 is any */
  bool disabled, temporary;
  uint64_t hits, ignore;
  te_watch watch;
} te_breakpoint;

struct te_debugger {
  te_timeline *timeline;
  FILE *out, *errors;
  const volatile sig_atomic_t *interrupt;
  uint32_t width;
  uint32_t thread; /* the selected one */
  bool follows;    /* steps count only its instructions */
  TE_LIST(te_breakpoint) breakpoints;
  uint32_t last_breakpoint;
  te_source_text source;
  bool told_of_error;
  uint64_t next_listed_line; /* where a bare `list` goes on; 0 after any motion */
};

static inline bool te_interrupted(const te_debugger *debugger) {
  return debugger->interrupt && *debugger->interrupt;
}

/* `in` has the rest of the line, and takes any error. */
typedef bool te_debug_command(te_debugger *debugger, te_scanner *in);

/* motion.c */
te_debug_command te_do_step, te_do_reverse_step, te_do_continue, te_do_reverse_continue, te_do_run,
    te_do_start, te_do_goto, te_do_thread;

/* breakpoints.c */
te_debug_command te_do_break, te_do_tbreak, te_do_watch, te_do_delete, te_do_disable, te_do_enable,
    te_do_ignore;
void te_info_breakpoints(te_debugger *debugger);
void te_print_breakpoint(te_debugger *debugger, const te_breakpoint *breakpoint);
void te_remove_breakpoint(te_debugger *debugger, te_breakpoint *breakpoint);

/* Whether an instruction is one that a breakpoint by mnemonic, line, function or count stands before. */
bool te_breaks_before(te_debugger *debugger, const te_breakpoint *breakpoint, uint64_t number);

/* watch.c. The first goes to the next moment, and leaves each watchpoint able to tell whether that changed
 * its place. */
bool te_advance_watching(te_debugger *debugger);
bool te_watch_changed(const te_breakpoint *breakpoint);
void te_print_change(te_debugger *debugger, const te_breakpoint *breakpoint, bool backward);

/* inspect.c, explain.c */
te_debug_command te_do_print, te_do_examine, te_do_explain;

/* listing.c */
te_debug_command te_do_frame, te_do_list, te_do_disassemble, te_do_directory;

/* "FILE:LINE: WORD #7 tdpbf16ps ...", and a newline. */
void te_print_instruction(te_debugger *debugger, const char *word, uint64_t number);
te_location te_location_of(const te_debugger *debugger, uint64_t number);

/* info.c */
te_debug_command te_do_info;
extern const te_vocabulary te_info_topics;

/* debugger.c. Finds a word of a vocabulary, or the start of only one. */
bool te_find_choice(te_word word, const te_vocabulary *vocabulary, uint32_t *value, te_error *error);

#endif
