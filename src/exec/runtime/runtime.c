/* The runtime's lock, its memory, and what it would otherwise ask of the C library. */
#include "exec/runtime/runtime.h"
#include <string.h>

enum { UNLOCKED, LOCKED, CONTENDED };
enum { CHUNK_BYTES = 256 << 10, ALIGNMENT = 16 };

te_runtime_state te_runtime;
static _Atomic uint32_t lock;
static const char digits[] = "0123456789abcdef";

void te_lock(void) {
  uint32_t expected = UNLOCKED;
  if (atomic_compare_exchange_strong(&lock, &expected, LOCKED)) return;
  while (atomic_exchange(&lock, CONTENDED) != UNLOCKED)
    TE_SYSTEM(futex, te_address(&lock), FUTEX_WAIT_PRIVATE, CONTENDED);
}

void te_unlock(void) {
  if (atomic_exchange(&lock, UNLOCKED) == CONTENDED)
    TE_SYSTEM(futex, te_address(&lock), FUTEX_WAKE_PRIVATE, 1);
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

void *te_allocate(size_t size) {
  static uint8_t *next;
  static size_t left;
  size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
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

uint64_t te_read_digits(const char **text, uint32_t base) {
  uint64_t number = 0;
  for (const char *digit; (digit = memchr(digits, **text, base)); ++*text)
    number = number * base + (uint64_t)(digit - digits);
  return number;
}

char *te_put_digits(char *text, uint64_t number, uint32_t base) {
  if (number >= base) text = te_put_digits(text, number / base, base);
  *text++ = digits[number % base];
  *text = '\0';
  return text;
}
