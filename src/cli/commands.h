/* The subcommands. argv[0] is the command's name, and the result is the exit status. */
#ifndef TE_CLI_COMMANDS_H
#define TE_CLI_COMMANDS_H

typedef int te_command_fn(int argc, char **argv);

te_command_fn te_command_run;
te_command_fn te_command_exec;
te_command_fn te_command_sde; /* argv[0] is tileemu itself */
te_command_fn te_command_asm;
te_command_fn te_command_disasm;
te_command_fn te_command_debug;
te_command_fn te_command_view;
te_command_fn te_command_diff;
te_command_fn te_command_launch;
te_command_fn te_command_info;
te_command_fn te_command_scan;
te_command_fn te_command_selftest;

#endif
