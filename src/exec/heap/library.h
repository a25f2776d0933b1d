/* The library that --check preloads. Unlike the runtime, this is ordinary code of the program. It calls
 * little in the C library, since a sanitizer intercepts those functions and may be the caller. */
#ifndef TE_EXEC_HEAP_LIBRARY_H
#define TE_EXEC_HEAP_LIBRARY_H

#include "exec/shared/heap.h"

#define TE_EXPORT __attribute__((visibility("default")))

/* The runtime's. It is NULL before the first call of te_attach_heap, and in a process without a runtime. */
extern te_heap *te_program_heap;
te_heap *te_attach_heap(void);

/* calls.c. The call whose return address lies at that place of the stack, above a saved frame pointer. */
uint32_t te_note_call(const uint64_t *return_address);
#define TE_THIS_CALL te_note_call((const uint64_t *)__builtin_frame_address(0) + 1)

/* quarantine.c. Marks a block as freed and holds it back, unless it is larger than `largest`. `release`, if
 * given, gets each block that is really to be freed. */
void te_retire_block(uint64_t address, uint64_t largest, uint32_t call, void (*release)(void *memory));
enum { TE_QUARANTINE_BYTES = 16 << 20 };

/* sanitizers.c */
bool te_sanitizer_allocates(void);
void te_join_sanitizers(void);

/* contexts.c. Called by makecontext.S, to which it returns the next makecontext. */
void *te_note_context(const void *context, const uint64_t *return_address);

#endif
