/* The findings that `launch` makes about work-items, as opposed to instructions. */
#ifndef TE_OBSERVE_CHECK_KERNEL_FINDINGS_H
#define TE_OBSERVE_CHECK_KERNEL_FINDINGS_H

#include "observe/check/findings.h"

/* Each of them starts with the global id of a work-item. */
enum { TE_KERNEL_VALUE_X_Y, TE_KERNEL_VALUE_Z, TE_KERNEL_VALUE_OWN };

typedef enum te_item_access {
  TE_ITEM_LOAD,
  TE_ITEM_STORE,
  TE_ITEM_ATOMIC,
  TE_ITEM_ACCESS_COUNT
} te_item_access;

/* The variants of TE_FINDING_OUT_OF_BOUNDS and TE_FINDING_UNINITIALIZED. Their own values are the
 * te_item_access, its bytes, its offset in the object, and the object's size. The related site is where the
 * object comes from, with the object's name in place of a function. */
typedef enum te_kernel_memory_variant {
  TE_KERNEL_GLOBAL = 16,
  TE_KERNEL_LOCAL,
  TE_KERNEL_PRIVATE, /* no related site */
  TE_KERNEL_WILD     /* no object is near: the offset is the address */
} te_kernel_memory_variant;

/* The variants of TE_FINDING_DIVERGENT_COLLECTIVE, and their own values. */
typedef enum te_divergence {
  TE_DIVERGENT_LANES,      /* lanes that came, lanes in all; related: where the work-item is, 0 if it ended */
  TE_DIVERGENT_WORK_GROUP, /* the same, of work-items */
  TE_DIVERGENT_SPLIT_BARRIER, /* the work-item has not arrived at the barrier that is waited for */
  TE_DIVERGENT_SHORT,         /* lanes in the sub-group */
  TE_DIVERGENT_SOURCE,        /* the lane that the work-item reads from */
  TE_DIVERGENT_ARGUMENT,      /* which argument, from 1, differs from that of the first lane */
  TE_DIVERGENT_SPIN           /* the work-item polls memory that nobody can change */
} te_divergence;

#endif
