/* The debugger's command interpreter. It has no terminal of its own: it takes lines and writes to streams. */
#ifndef TE_DEBUG_COMMANDS_DEBUGGER_H
#define TE_DEBUG_COMMANDS_DEBUGGER_H

#include "debug/timeline/timeline.h"
#include <signal.h>

typedef struct te_debugger te_debugger;

/* The timeline stays the caller's. While `*interrupt` is set, commands that run for long give up; it may be
 * NULL. Returns NULL when out of memory. */
te_debugger *te_debugger_create(te_timeline *timeline, FILE *out, FILE *errors,
                                const volatile sig_atomic_t *interrupt);
void te_debugger_destroy(te_debugger *debugger);

/* Matrices are folded to this many characters; 0, the default, is any number. */
void te_debugger_set_width(te_debugger *debugger, uint32_t width);

/* Prints the instruction that it stands at. */
void te_debugger_show_position(te_debugger *debugger);

/* Whether it has come to the place where the trace could not be read, and has said so. */
bool te_debugger_told_of_error(const te_debugger *debugger);

typedef enum te_executed {
  TE_EXECUTED,
  TE_EXECUTED_REPEATABLE, /* at a prompt, an empty line should run it again */
  TE_REFUSED,             /* the reason has gone to `errors` */
  TE_QUIT
} te_executed;

te_executed te_debugger_execute(te_debugger *debugger, const char *line);

/* Offers each word that could complete the last one of `line`. */
void te_debugger_complete(te_debugger *debugger, const char *line,
                          void (*offer)(void *context, const char *word), void *context);

#endif
