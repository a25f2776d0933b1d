/* What the checker remembers of one machine. Nothing here holds a pointer, and all zero is the start. */
#ifndef TE_OBSERVE_CHECK_STATE_H
#define TE_OBSERVE_CHECK_STATE_H

#include "core/machine.h"

typedef struct te_check_state {
  te_site config_site;
} te_check_state;

#endif
