/* The program's memory, which may not be there. On failure, thread->signals.access_fault says why. */
#ifndef TE_EXEC_RUNTIME_ACCESS_H
#define TE_EXEC_RUNTIME_ACCESS_H

#include "core/memory.h"
#include <stddef.h>

/* A write that fails has written nothing. */
bool te_access_read(uint64_t address, void *into, size_t size);
bool te_access_write(uint64_t address, const void *from, size_t size);

/* A read for the checker, which may come between a fault and its delivery, and so leaves access_fault alone.
 */
bool te_access_peek(uint64_t address, void *into, size_t size);

/* Copies a string. False too if it is longer. */
bool te_access_text(uint64_t address, char *into, size_t size);

/* The same memory, as the core sees it. */
extern const te_memory te_program_memory;

/* The same but faster: it hands out rows without probing them, so a fault on one ends in thread->rescue. */
extern const te_memory te_untouched_memory;

/* In switch.S. A touch visits the bytes at `address` and at `address + last`, `count` times, `stride` apart.
 */
bool te_touch_for_read(uint64_t address, uint64_t last, int64_t stride, uint32_t count);
bool te_touch_for_write(uint64_t address, uint64_t last, int64_t stride, uint32_t count);
bool te_try_copy(void *to, const void *from, size_t size);
/* One LOCK CMPXCHG, of 8 bytes or 4. `*expected` gets what was there. */
bool te_try_exchange(uint64_t address, uint64_t *expected, uint64_t value, bool is_wide);
void te_access_begin(void), te_access_failed(void);

#endif
