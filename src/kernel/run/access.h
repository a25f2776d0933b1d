/* The ordinary loads, stores and atomics of work-items: checked, counted and given a host address. */
#ifndef TE_KERNEL_RUN_ACCESS_H
#define TE_KERNEL_RUN_ACCESS_H

#include "kernel/run/device.h"

/* Compiled code calls this before each access that may not be private, and then uses the pointer returned. */
void *te_item_accesses(te_call_site *call_site, uint64_t address, uint64_t size);

/* And this for an access that would leave its private variable. It does not return. */
void te_item_overruns(const te_call_site *call_site, uint64_t offset, uint64_t size, uint64_t variable_size);

/* The region that holds the bytes of an access. If there is none, the access is a finding, and stops the
 * kernel unless the checker is on. */
const te_memory_region *te_access_region(te_device *device, te_site site, te_item_access kind,
                                         uint64_t address, uint64_t size);

/* Keeps track of which bytes of a local variable hold a value. Returns their offset in local memory. */
uint32_t te_access_local(te_device *device, te_site site, te_item_access kind, te_idle_parts idle,
                         const te_memory_region *variable, uint64_t address, uint64_t size);

/* Call when a sub-group has stopped. The nth access that each lane has made at a call site counts as one
 * message.
 */
void te_count_bank_conflicts(te_device *device);

/* The running work-item's share of a copy of `count` elements by its work-group. The steps are in bytes. */
void te_item_copies(te_call_site *store, uint64_t to, uint64_t to_step, te_call_site *load, uint64_t from,
                    uint64_t from_step, uint64_t count, uint64_t size);

#endif
