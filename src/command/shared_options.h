/* The table of the options that commands share. Their context is the te_options. */
#ifndef TE_COMMAND_SHARED_OPTIONS_H
#define TE_COMMAND_SHARED_OPTIONS_H

#include "command/options.h"

typedef struct te_shared_option {
  te_option_group group;
  te_option option;
} te_shared_option;

/* A NULL name ends it. */
extern const te_shared_option te_shared_options[];

#endif
