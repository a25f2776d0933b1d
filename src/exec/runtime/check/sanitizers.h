/* Makes tile rows known to the program's sanitizer, whose compiler does not instrument them. */
#ifndef TE_EXEC_RUNTIME_CHECK_SANITIZERS_H
#define TE_EXEC_RUNTIME_CHECK_SANITIZERS_H

#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/translate/place.h"

/* shadows.c. Reports the first row that AddressSanitizer has poisoned. */
void te_check_poison(te_exec_thread *thread, te_site site, const te_footprint *rows, te_access access);

/* shadows.c. MemorySanitizer's shadow, for a te_check_host. */
uint64_t te_get_unwritten(void *context, bool local, uint64_t address, uint32_t size);
void te_set_unwritten(void *context, bool local, uint64_t address, uint32_t size, uint64_t mask);

/* races.c. ThreadSanitizer is program code, so it hears of an access once the thread leaves the gate. */
void te_queue_access(te_exec_thread *thread, const te_tile_access *access);

/* races.c. Sends the program from `place` through the heap library, if any access is queued. Returns where it
 * then stands. */
te_position te_tell_of_accesses(te_exec_thread *thread, te_position place);

/* races.c. Serves TE_REQUEST_RETURN. */
te_syscall_fn te_return_from_telling;

#endif
