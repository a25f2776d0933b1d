/* The command line: its options, their help, and exit statuses. */
#ifndef TE_COMMAND_OPTIONS_H
#define TE_COMMAND_OPTIONS_H

#include "text/options.h"
#include <stdio.h>

typedef enum te_exit { TE_EXIT_OK = 0, TE_EXIT_FAILED = 1, TE_EXIT_USAGE = 2 } te_exit;

typedef struct te_command_line {
  const char *name;     /* "run" */
  const char *usage;    /* "[options] TRACE" */
  const char *about;    /* a paragraph */
  const char *examples; /* lines, indented by two */
  uint32_t groups;      /* te_option_group bits */
  const te_option *options;
  int min_operands, max_operands; /* a maximum of -1 is any number, and the first operand ends the options */
  /* If set, it takes each of TE_OPTIONS_OF_RUN by name, in place of the te_options. */
  bool (*set_run_option)(void *context, const char *name, const char *value, te_error *error);
} te_command_line;

typedef enum te_parsed { TE_PARSED_RUN, TE_PARSED_HELP, TE_PARSED_WRONG } te_parsed;

/* argv[0] is the command's name. Prints the help or the complaint itself, and resolves the backend. */
te_parsed te_parse_options(const te_command_line *line, int argc, char **argv, void *context,
                           te_options *options);

/* Whether `argument` is a long option, or the start of one, whose value is the next argument. */
bool te_value_follows(const te_command_line *line, const char *argument);

/* Complains of a wrong call, and points to the command's help. Returns TE_EXIT_USAGE. */
te_exit te_wrong_call(const te_command_line *line, const te_error *error);

#endif
