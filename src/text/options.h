/* The options that the commands share, and that the API takes by the same names. */
#ifndef TE_TEXT_OPTIONS_H
#define TE_TEXT_OPTIONS_H

#include "text/names.h"
#include "text/suppressions.h"
#include "trace/replay.h"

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
  TE_OPTIONS_SUPPRESS = 1 << 10,    /* the part of TE_OPTIONS_CHECK that leaves findings out */
  TE_OPTIONS_KERNELS = 1 << 14,
  TE_OPTIONS_PROFILE = 1 << 15,
  TE_OPTIONS_PROFILE_OUT = 1 << 16,
  /* Those that say how a trace runs, as opposed to where its report goes. */
  TE_OPTIONS_OF_RUN = TE_OPTIONS_TARGET | TE_OPTIONS_BACKEND | TE_OPTIONS_NUMERICS | TE_OPTIONS_RULES |
                      TE_OPTIONS_CHECK | TE_OPTIONS_LIMITS | TE_OPTIONS_PROFILE
} te_option_group;

typedef struct te_options {
  te_overrides overrides;
  te_limits limits;
  const char *json, *record, *profile_out; /* paths, or NULL */
  bool check, profile, quiet, all_numerics;
  uint32_t lanes, threads; /* of kernels; 0 if not given */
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

/* Define the `set` of an option that only turns on a member of its context, or keeps its value there. */
#define TE_FLAG_SETTER(name, type, member)                                                                   \
  static bool name(void *context, const char *value, te_error *error) {                                      \
    (void)value, (void)error;                                                                                \
    return ((type *)context)->member = true;                                                                 \
  }
#define TE_TEXT_SETTER(name, type, member)                                                                   \
  static bool name(void *context, const char *value, te_error *error) {                                      \
    (void)error;                                                                                             \
    ((type *)context)->member = value;                                                                       \
    return true;                                                                                             \
  }

/* Its context is the te_options. */
typedef struct te_shared_option {
  te_option_group group;
  te_option option;
} te_shared_option;

/* A NULL name ends it. */
extern const te_shared_option te_shared_options[];

/* Sets one of TE_OPTIONS_OF_RUN, or changes nothing. The error starts with "--NAME: ". */
bool te_set_run_option(te_options *options, const char *name, const char *value, te_error *error);

/* One of a vocabulary's names. */
bool te_parse_name(const te_vocabulary *vocabulary, const char *text, uint32_t *value, te_error *error);

/* A whole number, with an optional K, M or G for powers of 1024. */
bool te_parse_count(const char *text, uint64_t *count, te_error *error);

#endif
