/* The command line of `exec`, which the forms of Intel SDE are turned into. */
#ifndef TE_CLI_EXEC_H
#define TE_CLI_EXEC_H

#include "command/options.h"

extern const te_command_line te_exec_command_line;

#endif
