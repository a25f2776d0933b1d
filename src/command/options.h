/* The command line: the options that commands share, their help, and exit statuses. */
#ifndef TE_COMMAND_OPTIONS_H
#define TE_COMMAND_OPTIONS_H

#include "text/names.h"
#include "text/suppressions.h"
#include "trace/replay.h"
#include <stdio.h>

typedef enum te_exit { TE_EXIT_OK = 0, TE_EXIT_FAILED = 1, TE_EXIT_USAGE = 2 } te_exit;

/* The groups of shared options. */
typedef enum te_option_group {
  TE_OPTIONS_TARGET = 1 << 0,
  TE_OPTIONS_BACKEND = 1 << 1,
  TE_OPTIONS_NUMERICS = 1 << 2,
  TE_OPTIONS_RULES = 1 << 3,
  TE_OPTIONS_JSON = 1 << 4,
  TE_OPTIONS_CHECK = 1 << 5,
  TE_OPTIONS_RECORD = 1 << 6,
  TE_OPTIONS_QUIET = 1 << 7,
  TE_OPTIONS_LIMITS = 1 << 8,
  TE_OPTIONS_ALL_NUMERICS = 1 << 9, /* --numerics also takes "all" */
  TE_OPTIONS_SUPPRESS = 1 << 10     /* the part of TE_OPTIONS_CHECK that leaves findings out */
} te_option_group;

typedef struct te_options {
  te_overrides overrides; /* with the backend resolved */
  te_limits limits;
  const char *json, *record; /* paths, or NULL */
  bool check, quiet, all_numerics;
  te_suppressions suppressions;
  int operand_count;
  char **operands; /* what is left of argv, ending in NULL */
} te_options;

/* An option of one command. */
typedef struct te_option {
  const char *name;  /* without the dashes; NULL ends a list */
  char letter;       /* or 0 */
  const char *value; /* "FILE", or NULL if it takes none */
  const char *help;
  /* `value` is NULL for a flag. The error needs no place. */
  bool (*set)(void *context, const char *value, te_error *error);
} te_option;

typedef struct te_command_line {
  const char *name;     /* "run" */
  const char *usage;    /* "[options] TRACE" */
  const char *about;    /* a paragraph */
  const char *examples; /* lines, indented by two */
  uint32_t groups;      /* te_option_group bits */
  const te_option *options;
  int min_operands, max_operands; /* a maximum of -1 is any number, and the first operand ends the options */
} te_command_line;

typedef enum te_parsed { TE_PARSED_RUN, TE_PARSED_HELP, TE_PARSED_WRONG } te_parsed;

/* argv[0] is the command's name. Prints the help or the complaint itself. */
te_parsed te_parse_options(const te_command_line *line, int argc, char **argv, void *context,
                           te_options *options);

/* Complains of a wrong call, and points to the command's help. Returns TE_EXIT_USAGE. */
te_exit te_wrong_call(const te_command_line *line, const te_error *error);

/* One of a vocabulary's names. */
bool te_parse_name(const te_vocabulary *vocabulary, const char *text, uint32_t *value, te_error *error);

/* A whole number, with an optional K, M or G for powers of 1024. */
bool te_parse_count(const char *text, uint64_t *count, te_error *error);

#endif
