/* Notes each heap block and fills it with the marker. The allocating is left to whichever malloc the program
 * would have used. */
#include "exec/heap/library.h"
#include "observe/check/marker.h"
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Not from the C library's headers, whose parameters have other names. */
TE_EXPORT void *malloc(size_t size);
TE_EXPORT void *calloc(size_t count, size_t size);
TE_EXPORT void *realloc(void *memory, size_t size);
TE_EXPORT void *memalign(size_t alignment, size_t size);
TE_EXPORT void *aligned_alloc(size_t alignment, size_t size);
TE_EXPORT int posix_memalign(void **memory, size_t alignment, size_t size);
TE_EXPORT void free(void *memory);
TE_EXPORT size_t malloc_usable_size(void *memory);

te_heap *te_program_heap;

static struct {
  __typeof__(malloc) *malloc;
  __typeof__(calloc) *calloc;
  __typeof__(realloc) *realloc;
  __typeof__(memalign) *memalign;
  __typeof__(aligned_alloc) *aligned_alloc;
  __typeof__(posix_memalign) *posix_memalign;
  __typeof__(free) *free;
  __typeof__(malloc_usable_size) *malloc_usable_size;
} next;

/* Only glibc's blocks are padded and noted here. A sanitizer tells of its own, and other allocators have ways
 * to free a block that would not be seen, some of which need its true size. */
static bool wrapping;

te_heap *te_attach_heap(void) {
  if (te_program_heap) return te_program_heap;
  const int64_t address = TE_SYSTEM(arch_prctl, TE_REQUEST_HEAP);
  return te_program_heap = te_system_failed(address) ? NULL : te_pointer((uint64_t)address);
}

static bool in_glibc(const char *name) {
  Dl_info function, library;
  return dladdr(dlsym(RTLD_NEXT, name), &function) &&
         dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &library) &&
         function.dli_fbase == library.dli_fbase;
}

/* False while dlsym itself is allocating, which it survives. The first call comes before there are threads.
 */
static bool look_for_next(void) {
  static volatile bool finding;
  if (finding) return false;
  finding = true;
#define FIND(name) next.name = __extension__(__typeof__(next.name)) dlsym(RTLD_NEXT, #name)
  wrapping = te_attach_heap() && !te_sanitizer_allocates() && in_glibc("malloc");
  if (wrapping) te_program_heap->blocks.padded = true;
  FIND(malloc);
  FIND(calloc);
  FIND(realloc);
  FIND(memalign);
  FIND(aligned_alloc);
  FIND(posix_memalign);
  FIND(malloc_usable_size);
  FIND(free);
  return true;
}

static inline bool find_next(void) {
  return next.free || look_for_next();
}

static size_t padded(size_t size) {
  size_t total;
  return __builtin_add_overflow(size, te_gap_after(size), &total) ? SIZE_MAX : total;
}

/* It may go on into the gap. */
static void fill_with_marker(uint8_t *block, size_t from, size_t to) {
  typedef uint32_t piece __attribute__((vector_size(16), aligned(1)));
  if (to > TE_MARKED_BYTES) to = TE_MARKED_BYTES;
  if (from < to && from % 2) block[from++] = (uint8_t)(TE_MARKER >> 8);
  for (; from < to; from += sizeof(piece)) *(piece *)(block + from) = (piece){0} + TE_MARKER;
}

/* The first `written` bytes have their contents already. */
static void *noted(void *memory, size_t size, size_t written, uint32_t call) {
  if (!memory) return NULL;
  te_blocks_add(&te_program_heap->blocks, &(te_memory_block){te_address(memory), size, call, false});
  if (te_program_heap->owner != TE_HEAP_GLIBC) te_program_heap->owner = TE_HEAP_GLIBC;
  if (te_program_heap->wants_marker) fill_with_marker(memory, written, size);
  return memory;
}

void *malloc(size_t size) {
  if (!find_next()) return NULL;
  return wrapping ? noted(next.malloc(padded(size)), size, 0, TE_THIS_CALL) : next.malloc(size);
}

void *calloc(size_t count, size_t size) {
  size_t total;
  if (!find_next()) return NULL;
  if (!wrapping || __builtin_mul_overflow(count, size, &total)) return next.calloc(count, size);
  return noted(next.calloc(1, padded(total)), total, total, TE_THIS_CALL);
}

/* The old block leaves the table first, since another thread may be given its address at once. */
void *realloc(void *memory, size_t size) {
  if (!find_next()) return NULL;
  if (!wrapping) return next.realloc(memory, size);
  te_blocks *blocks = &te_program_heap->blocks;
  te_memory_block old;
  const bool known = te_blocks_at(blocks, te_address(memory), &old) && te_blocks_remove(blocks, &old);
  if (memory && size == 0) return next.realloc(memory, 0);
  void *moved = next.realloc(memory, padded(size));
  if (!moved && known) te_blocks_add(blocks, &old);
  return noted(moved, size, known ? old.size : memory ? size : 0, TE_THIS_CALL);
}

void *memalign(size_t alignment, size_t size) {
  if (!find_next()) return NULL;
  if (!wrapping) return next.memalign(alignment, size);
  return noted(next.memalign(alignment, padded(size)), size, 0, TE_THIS_CALL);
}

void *aligned_alloc(size_t alignment, size_t size) {
  if (!find_next()) return NULL;
  if (!wrapping) return next.aligned_alloc(alignment, size);
  return noted(next.aligned_alloc(alignment, padded(size)), size, 0, TE_THIS_CALL);
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
  if (!find_next()) return ENOMEM;
  if (!wrapping) return next.posix_memalign(memory, alignment, size);
  const int failure = next.posix_memalign(memory, alignment, padded(size));
  if (!failure) noted(*memory, size, 0, TE_THIS_CALL);
  return failure;
}

void free(void *memory) {
  if (!memory || !find_next()) return;
  if (wrapping)
    te_retire_block(te_address(memory), TE_QUARANTINE_BYTES, TE_THIS_CALL, next.free);
  else
    next.free(memory);
}

/* A program may use all that this returns, so it must not count the gap. */
size_t malloc_usable_size(void *memory) {
  te_memory_block block;
  if (!find_next()) return 0;
  return wrapping && te_blocks_at(&te_program_heap->blocks, te_address(memory), &block)
             ? block.size
             : next.malloc_usable_size(memory);
}

/* With this setting glibc fills new blocks with zeros, and a program that is given it may rely on them. */
static bool is_heap_zeroed(void) {
  for (char **entry = environ; entry && *entry; entry++)
    if (strcmp(*entry, "MALLOC_PERTURB_=255") == 0) return true;
  return false;
}

/* Unless the program has a malloc of its own, the trial block marks the heap as glibc's. */
__attribute__((constructor)) static void start(void) {
  find_next();
  if (wrapping && is_heap_zeroed()) te_program_heap->wants_marker = false;
  if (te_program_heap) te_join_sanitizers();
  /* Through pointers, since Clang would inline this file's functions though others may take their place. */
  __typeof__(malloc) *volatile allocate = malloc;
  __typeof__(free) *volatile release = free;
  release(allocate(1));
}
