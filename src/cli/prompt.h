/* The debugger at a terminal. */
#ifndef TE_CLI_PROMPT_H
#define TE_CLI_PROMPT_H

#include "debug/commands/debugger.h"

/* Reads and runs commands until `quit` or the end of input. The caller's SIGINT handler sets `*interrupted`.
 */
void te_prompt(te_debugger *debugger, volatile sig_atomic_t *interrupted);

#endif
