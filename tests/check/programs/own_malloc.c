/* An allocator that never frees, to be linked into a program or to be a library of it. */
#include <stddef.h>

void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void free(void *memory);

static _Alignas(64) char arena[1 << 20];
static size_t used;

void *malloc(size_t size) {
  const size_t start = used;
  used += (size + 63) / 64 * 64;
  return used <= sizeof arena ? arena + start : NULL;
}

void *calloc(size_t count, size_t size) {
  void *(*volatile allocate)(size_t) = malloc;
  return allocate(count * size);
}

void free(void *memory) {
  (void)memory;
}
