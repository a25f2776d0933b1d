/* What `--check` adds for kernels: races, alignment and unwritten memory. The monitor's checker sees only Xe
 * instructions, and these see work-items. A worker that has them runs all of a dispatch, in order. */
#ifndef TE_KERNEL_CHECK_CHECKS_H
#define TE_KERNEL_CHECK_CHECKS_H

#include "kernel/run/worker.h"

/* An access that is about to happen, and that lies in its buffer or local variable. */
typedef struct te_kernel_access {
  const te_work_item *item; /* a sub-group's first, if it is collective */
  te_site site;
  const te_access_form *form;
  const te_buffer *buffer;
  uint64_t address, size;
  uint8_t *bytes;
  bool local;
  bool collective; /* an Xe instruction makes it for a whole sub-group */
} te_kernel_access;

/* NULL when out of memory. */
te_kernel_checks *te_checks_create(te_worker *worker);
void te_checks_destroy(te_kernel_checks *checks);

/* These come at the start of a dispatch, and round each work-group. Here and below, a lack of memory stops
 * the worker. */
void te_checks_start(te_kernel_checks *checks);
void te_checks_enter_group(te_kernel_checks *checks);
void te_checks_leave_group(te_kernel_checks *checks);

void te_check_access(te_kernel_checks *checks, const te_kernel_access *access);

/* The same for the running work-item, at an offset in `known`. Returns the host's address. */
void *te_check_known_access(te_worker *worker, const te_call_site *call_site, te_span *known, uint64_t offset,
                            uint64_t size);

/* Whether a write changes anything is known only once it has happened. So this comes whenever lanes have run.
 */
void te_settle_rewrites(te_kernel_checks *checks);

/* Comes before a 2D block is read or written. */
void te_check_block(te_kernel_checks *checks, const te_work_item *item, const te_op *op);

/* A sub-group, or a work-group that starts with it, passes the barrier that it has stopped at. */
void te_check_barrier(te_kernel_checks *checks, const te_sub_group *group);

/* A hook for compiled code. */
void te_item_fences(te_worker *worker, const te_access_form *form, uint32_t flags);

/* Another, for a private variable that may be read before it is written. Returns what its bytes start as. */
uint32_t te_item_fills(te_worker *worker, te_site site);

/* Fills new memory with what stands for "never written". */
void te_fill_with_marker(uint8_t *bytes, uint64_t size);

#endif
