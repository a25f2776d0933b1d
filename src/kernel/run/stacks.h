/* The stacks of a worker's work-items. */
#ifndef TE_KERNEL_RUN_STACKS_H
#define TE_KERNEL_RUN_STACKS_H

#include "kernel/run/call_site.h"

enum { TE_STACK_MARGIN = 64 * 1024 }; /* what the runtime may need below the last frame of a kernel */

/* Each mapping has the stacks of one sub-group. They are kept from run to run. All zero is empty. */
typedef struct te_stack_pool {
  size_t bytes; /* of one stack */
  uint32_t lanes;
  uint8_t *mapped[TE_MAX_SUB_GROUPS], *spare[TE_MAX_SUB_GROUPS];
  uint32_t mapped_count, spare_count;
} te_stack_pool;

/* Makes the pool fit for a kernel, with every stack free. */
void te_size_stacks(te_stack_pool *pool, uint64_t private_bytes, uint32_t lanes);

/* A mapping, or NULL when out of memory. */
uint8_t *te_take_stacks(te_stack_pool *pool);
void te_return_stacks(te_stack_pool *pool, uint8_t *mapping);

/* The lowest address of a lane's stack. */
uint8_t *te_stack_of(const te_stack_pool *pool, uint8_t *mapping, uint32_t lane);
void te_free_stacks(te_stack_pool *pool);

#endif
