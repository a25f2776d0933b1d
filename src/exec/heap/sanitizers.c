/* Finds the program's sanitizer, learns its heap blocks, and tells ThreadSanitizer of tile rows. */
#include "exec/heap/library.h"
#include <errno.h>

#define WEAK __attribute__((weak)) TE_EXPORT

WEAK int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void *memory,
                                                                     size_t size),
                                                   void (*freed)(const volatile void *memory));
WEAK int __sanitizer_get_ownership(const volatile void *memory);
WEAK void __asan_get_shadow_mapping(size_t *scale, size_t *offset);
WEAK void __msan_unpoison(const volatile void *memory, size_t size);
WEAK void __tsan_read_range_pc(void *memory, size_t size, void *return_address);
WEAK void __tsan_write_range_pc(void *memory, size_t size, void *return_address);

enum { KEEPS_MAPPED = 64 << 10 }; /* a larger block's addresses may go to mmap, unseen */

/* UndefinedBehaviorSanitizer has the hooks too, but leaves malloc alone. */
bool te_sanitizer_allocates(void) {
  return __sanitizer_install_malloc_and_free_hooks && __sanitizer_get_ownership;
}

static void allocated(const volatile void *memory, size_t size) {
  if (memory && size)
    te_blocks_add(&te_program_heap->blocks, &(te_memory_block){.address = te_address(memory), .size = size});
}

static void freed(const volatile void *memory) {
  te_retire_block(te_address(memory), KEEPS_MAPPED, 0, NULL);
}

static void tell_races(const te_tile_access *accesses, uint32_t count) {
  const int error = errno;
  for (const te_tile_access *each = accesses; each < accesses + count; each++) {
    __typeof__(__tsan_read_range_pc) *tell =
        each->access == TE_ACCESS_WRITE ? __tsan_write_range_pc : __tsan_read_range_pc;
    for (uint32_t row = 0; row < each->rows.rows; row++)
      tell(te_pointer(te_row_address(&each->rows, row)), each->rows.row_bytes, te_pointer(each->pc + 1));
  }
  errno = error;
  TE_SYSTEM(arch_prctl, TE_REQUEST_RETURN, te_address(accesses));
  __builtin_trap();
}

void te_join_sanitizers(void) {
  enum { USUAL_SCALE = 3 };
  te_heap *heap = te_program_heap;
  size_t scale = 0, offset = 0;
  if (te_sanitizer_allocates() && __sanitizer_install_malloc_and_free_hooks(allocated, freed))
    heap->owner = TE_HEAP_SANITIZER;
  if (__asan_get_shadow_mapping) __asan_get_shadow_mapping(&scale, &offset);
  if (scale == USUAL_SCALE) heap->address_shadow = offset;
  heap->has_memory_shadow = __msan_unpoison != NULL;
  if (__tsan_read_range_pc && __tsan_write_range_pc) heap->tell_races = tell_races;
}
