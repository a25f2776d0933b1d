/* The runtime's lock, its memory, and what it would otherwise ask of the C library. */
#include "exec/runtime/thread.h"
#include <string.h>

enum { UNLOCKED, LOCKED, CONTENDED };
enum { CHUNK_BYTES = 256 << 10, ALIGNMENT = 16 };

te_runtime_state te_runtime;
static _Atomic uint32_t lock;
static void *released[TE_SIZE_CLASSES]; /* each a list through its first word */

void te_lock(void) {
  uint32_t expected = UNLOCKED;
  te_self()->wants_lock = true;
  if (atomic_compare_exchange_strong(&lock, &expected, LOCKED)) return;
  while (atomic_exchange(&lock, CONTENDED) != UNLOCKED)
    TE_SYSTEM(futex, te_address(&lock), FUTEX_WAIT_PRIVATE, CONTENDED);
}

void te_unlock(void) {
  if (atomic_exchange(&lock, UNLOCKED) == CONTENDED)
    TE_SYSTEM(futex, te_address(&lock), FUTEX_WAKE_PRIVATE, 1);
  te_self()->wants_lock = false;
}

bool te_holds_lock(void) {
  return te_self()->wants_lock;
}

void *te_map_pages(size_t size) {
  void *pages = te_map_memory(0, size, TE_MAP_DATA);
  if (!pages) te_fatal(0, "out of memory");
  return pages;
}

void *te_make_room(te_room *room, size_t size) {
  if (size <= room->size) return room->bytes;
  const te_room larger = {te_map_pages(2 * size), 2 * size};
  if (room->bytes) {
    memcpy(larger.bytes, room->bytes, room->size);
    TE_SYSTEM(munmap, te_address(room->bytes), room->size);
  }
  *room = larger;
  return room->bytes;
}

size_t te_class_size(size_t size) {
  const size_t step = size <= 8 * ALIGNMENT ? ALIGNMENT : (size_t)1 << (60 - __builtin_clzll(size));
  return size ? (size + step - 1) & -step : ALIGNMENT;
}

uint32_t te_size_class(size_t size) {
  size = te_class_size(size);
  const uint32_t power = 63 - (uint32_t)__builtin_clzll(size);
  return 8 * power + (uint32_t)(size >> (power - 3) & 7);
}

void te_release(void *memory, size_t size) {
  *(void **)memory = released[te_size_class(size)];
  released[te_size_class(size)] = memory;
}

void *te_allocate(size_t size) {
  static uint8_t *next;
  static size_t left;
  size = te_class_size(size);
  void *used = released[te_size_class(size)];
  if (used) {
    released[te_size_class(size)] = *(void **)used;
    return memset(used, 0, size);
  }
  if (size > left) {
    left = size > CHUNK_BYTES ? size : CHUNK_BYTES;
    next = te_map_pages(left);
  }
  left -= size;
  next += size;
  return next - size;
}

const char *te_keep_text(const char *text) {
  const size_t size = strlen(text) + 1;
  return memcpy(te_allocate(size), text, size);
}
