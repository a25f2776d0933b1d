/* The library that --check preloads: it notes each heap block, and leaves the allocating to whichever malloc
 * the program would have used. Unlike the runtime, this is ordinary code of the program. */
#include "base/page.h"
#include "exec/shared/heap.h"
#include "exec/shared/system.h"
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))
#define THIS_CALL call_at((const uint64_t *)__builtin_frame_address(0) + 1)

/* Not from the C library's headers, whose parameters have other names. */
EXPORT void *malloc(size_t size);
EXPORT void *calloc(size_t count, size_t size);
EXPORT void *realloc(void *memory, size_t size);
EXPORT void *memalign(size_t alignment, size_t size);
EXPORT void *aligned_alloc(size_t alignment, size_t size);
EXPORT int posix_memalign(void **memory, size_t alignment, size_t size);
EXPORT void free(void *memory);
EXPORT size_t malloc_usable_size(void *memory);

__attribute__((weak)) EXPORT int
__sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void *memory, size_t size),
                                          void (*freed)(const volatile void *memory));

enum {
  LARGEST_FRAME = 512, /* of the C++ library's functions, without optimisation */
  QUARANTINE_BLOCKS = 4096,
  QUARANTINE_BYTES = 16 << 20,
  SANITIZER_KEEPS_MAPPED = 64 << 10 /* a larger block's addresses may go to mmap, unseen */
};

/* The library's ELF entry point is this variable, which is how the runtime finds it. */
te_heap te_program_heap;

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

/* Freed blocks, oldest first, which are held back so that nothing else comes to have their addresses. */
static struct {
  uint64_t addresses[QUARANTINE_BLOCKS], sizes[QUARANTINE_BLOCKS];
  uint64_t first, end, bytes;
} quarantine;

/* The thread that holds the lock across a fork. The fork handlers of other libraries may allocate meanwhile.
 */
static _Atomic pthread_t forking;

static void lock(void) {
  if (!forking || forking != pthread_self()) te_heap_lock(&te_program_heap);
}

static void unlock(void) {
  if (!forking) te_heap_unlock(&te_program_heap);
}

static bool in_glibc(const char *name) {
  Dl_info function, library;
  return dladdr(dlsym(RTLD_NEXT, name), &function) &&
         dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &library) &&
         function.dli_fbase == library.dli_fbase;
}

/* False while dlsym itself is allocating, which it survives. The first call comes before there are threads.
 */
static bool find_next(void) {
  static volatile bool finding;
  if (next.free || finding) return next.free != NULL;
  finding = true;
#define FIND(name) next.name = __extension__(__typeof__(next.name)) dlsym(RTLD_NEXT, #name)
  wrapping = !__sanitizer_install_malloc_and_free_hooks && in_glibc("malloc");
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

/* This futex call only reads the word, and so tests the address without a fault. */
static bool is_readable(uint64_t address) {
  return TE_SYSTEM(futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, 0) != -EFAULT;
}

/* Optimised code keeps anything at all in the frame pointer's register. */
static bool may_be_next_frame(uint64_t frame, uint64_t below) {
  return frame > below && frame - below <= LARGEST_FRAME && frame % 16 == 0;
}

/* operator new has either left its caller's frame pointer alone, or pushed it among pointers to outer frames.
 */
static void follow_frames(const uint64_t *return_address, te_heap_call *call) {
  uint64_t below = te_address(return_address), frame = return_address[-1];
  const bool pushed = !may_be_next_frame(frame, below);
  for (uint32_t i = 1; pushed && i < TE_HEAP_STACK_WORDS; i++)
    if (may_be_next_frame(call->stack[i], below) &&
        (!may_be_next_frame(frame, below) || call->stack[i] < frame))
      frame = call->stack[i];
  for (uint32_t i = 0; i < TE_HEAP_FRAMES && may_be_next_frame(frame, below); i++) {
    if (frame / TE_PAGE_BYTES != below / TE_PAGE_BYTES && !is_readable(frame)) return;
    const uint64_t *words = te_pointer(frame);
    call->returns[i] = words[1];
    below = frame;
    frame = words[0];
  }
}

/* It reads no further than the end of the page, where the stack may end. */
static te_heap_call call_at(const uint64_t *return_address) {
  te_heap_call call = {.stack = {*return_address}};
  for (uint32_t i = 1; i < TE_HEAP_STACK_WORDS && te_address(return_address + i) % TE_PAGE_BYTES; i++)
    call.stack[i] = return_address[i];
  follow_frames(return_address, &call);
  return call;
}

/* A gap after each block catches a tile that starts past the end, where the next block would be. */
static uint32_t gap_after(size_t size) {
  return size < 1024 ? 64 : 1024;
}

static size_t padded(size_t size) {
  size_t total;
  return __builtin_add_overflow(size, gap_after(size), &total) ? SIZE_MAX : total;
}

static void add(const te_heap_block *block) {
  lock();
  te_heap_add(&te_program_heap, block);
  unlock();
}

static void *noted(void *memory, size_t size, te_heap_call call) {
  if (memory) add(&(te_heap_block){te_address(memory), size, gap_after(size), false, call});
  return memory;
}

/* Takes the oldest block out of the quarantine. Returns it, unless it has left the tree. Needs the lock. */
static void *evict(void) {
  const uint64_t index = quarantine.first++ % QUARANTINE_BLOCKS, address = quarantine.addresses[index];
  const te_heap_block *block = te_heap_at(&te_program_heap, address);
  quarantine.bytes -= quarantine.sizes[index];
  if (!block || !block->freed) return NULL;
  te_heap_remove(&te_program_heap, address);
  return te_pointer(address);
}

/* Returns how often the block is to be freed now: a second free must look like one to the allocator. */
static uint32_t retire(uint64_t address, uint64_t largest_held, te_heap_call call) {
  lock();
  while (quarantine.end - quarantine.first == QUARANTINE_BLOCKS || quarantine.bytes > QUARANTINE_BYTES) {
    void *oldest = evict();
    unlock();
    if (wrapping) next.free(oldest);
    lock();
  }
  te_heap_block *block = te_heap_at(&te_program_heap, address);
  const uint32_t frees = !block ? 1 : block->freed ? 2 : block->size > largest_held;
  if (frees) {
    te_heap_remove(&te_program_heap, address);
  } else {
    const uint64_t index = quarantine.end++ % QUARANTINE_BLOCKS;
    block->freed = true;
    block->call = call;
    quarantine.addresses[index] = address;
    quarantine.bytes += quarantine.sizes[index] = block->size;
  }
  unlock();
  return frees;
}

static bool look_up(const void *memory, bool take_out, te_heap_block *copy) {
  lock();
  const te_heap_block *block = te_heap_at(&te_program_heap, te_address(memory));
  if (block) *copy = *block;
  if (block && take_out) te_heap_remove(&te_program_heap, te_address(memory));
  unlock();
  return block != NULL;
}

void *malloc(size_t size) {
  if (!find_next()) return NULL;
  return wrapping ? noted(next.malloc(padded(size)), size, THIS_CALL) : next.malloc(size);
}

void *calloc(size_t count, size_t size) {
  size_t total;
  if (!find_next()) return NULL;
  if (!wrapping || __builtin_mul_overflow(count, size, &total)) return next.calloc(count, size);
  return noted(next.calloc(1, padded(total)), total, THIS_CALL);
}

void *realloc(void *memory, size_t size) {
  if (!find_next()) return NULL;
  if (!wrapping) return next.realloc(memory, size);
  te_heap_block old; /* taken out first, since another thread may be given the address at once */
  const bool known = memory && look_up(memory, true, &old);
  if (memory && size == 0) return next.realloc(memory, 0);
  void *moved = next.realloc(memory, padded(size));
  if (!moved && known) add(&old);
  return noted(moved, size, THIS_CALL);
}

void *memalign(size_t alignment, size_t size) {
  if (!find_next()) return NULL;
  if (!wrapping) return next.memalign(alignment, size);
  return noted(next.memalign(alignment, padded(size)), size, THIS_CALL);
}

void *aligned_alloc(size_t alignment, size_t size) {
  if (!find_next()) return NULL;
  if (!wrapping) return next.aligned_alloc(alignment, size);
  return noted(next.aligned_alloc(alignment, padded(size)), size, THIS_CALL);
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
  if (!find_next()) return ENOMEM;
  if (!wrapping) return next.posix_memalign(memory, alignment, size);
  const int failure = next.posix_memalign(memory, alignment, padded(size));
  if (!failure) noted(*memory, size, THIS_CALL);
  return failure;
}

void free(void *memory) {
  if (!memory || !find_next()) return;
  const uint32_t frees = wrapping ? retire(te_address(memory), QUARANTINE_BYTES, THIS_CALL) : 1;
  for (uint32_t i = 0; i < frees; i++) next.free(memory);
}

/* A program may use all that this returns, so it must not count the gap. */
size_t malloc_usable_size(void *memory) {
  te_heap_block block;
  if (!find_next()) return 0;
  return wrapping && look_up(memory, false, &block) ? block.size : next.malloc_usable_size(memory);
}

static void sanitizer_allocated(const volatile void *memory, size_t size) {
  if (memory && size) add(&(te_heap_block){.address = te_address(memory), .size = size});
}

static void sanitizer_freed(const volatile void *memory) {
  retire(te_address(memory), SANITIZER_KEEPS_MAPPED, (te_heap_call){0});
}

static void before_fork(void) {
  lock();
  forking = pthread_self();
}

static void after_fork(void) {
  forking = 0;
  unlock();
}

/* Unless the program has a malloc of its own, the trial block marks the heap as used. */
__attribute__((constructor)) static void start(void) {
  find_next();
  pthread_atfork(before_fork, after_fork, after_fork);
  if (__sanitizer_install_malloc_and_free_hooks)
    __sanitizer_install_malloc_and_free_hooks(sanitizer_allocated, sanitizer_freed);
  /* Through pointers, since Clang would inline this file's functions though others may take their place. */
  __typeof__(malloc) *volatile allocate = malloc;
  __typeof__(free) *volatile release = free;
  release(allocate(1));
}
