/* Mistakes in tile rows that only a sanitizer can know of, once it is told of the rows. */
#include "cases.h"
#include <pthread.h>
#include <stdatomic.h>

static uint8_t ones[TILE] = {1}, result[TILE];

/* AddressSanitizer. */

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *memory, size_t size);

/* Its size is not in the debug information. */
APART void sized_array(void) {
  uint8_t rows[TILE - !mended + getpid() / INT32_MAX];
  STORE(0, rows, ROW); /* wrong in sized_array */
}

static void past_a_global(void) {
  const uint8_t *volatile end = ones + (mended ? 0 : sizeof ones);
  LOAD(0, end, 0); /* wrong in past_a_global */
}

static void poisoned_pool(void) {
  uint8_t *pool = calloc(2, TILE);
  __asan_poison_memory_region(pool + TILE, TILE);
  LOAD(0, pool + (mended ? 0 : 2 * ROW + 8), ROW); /* wrong in poisoned_pool */
  free(pool);
}

/* MemorySanitizer. */

APART void half_filled(void) {
  uint8_t wide[ROWS][3 * ROW];
  for (int row = 0; row < ROWS; row++) memset(wide[row], 1, mended ? 3 * ROW : 2 * ROW);
  LOAD(1, ones, 0);
  for (int column = 0; column < 3 * ROW; column += ROW) {
    _tile_zero(0);
    LOAD(2, &wide[0][column], sizeof wide[0]); /* wrong in half_filled */
    _tile_dpbssd(0, 1, 2);
    STORE(0, result, ROW);
  }
}

/* Only 5 rows exist. The store writes those, and leaves the others as unwritten as A's. */
APART void unused_row(void) {
  uint8_t a[ROWS][ROW], copy[ROWS][ROW], config[ROW];
  int32_t c[ROWS][ROWS];
  memset(a, 2, 5 * sizeof a[0]);
  LOAD(1, a, ROW);
  STORE(1, copy, ROW);
  LOAD(1, copy, ROW);
  LOAD(2, ones, 0);
  _tile_dpbssd(0, 1, 2);
  STORE(0, c, ROW);
  __asm__ volatile("sttilecfg (%0)" : : "r"(config) : "memory");
  /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the assembly has written them */
  if (config[0] != 1 || c[mended ? 4 : 5][0] != 2 * ROWS) exit(3);
}

/* ThreadSanitizer. Relaxed atomics fix the order in time, but order nothing. */

static atomic_bool is_stored;

static void *store_first(void *rows) {
  configure();
  STORE(0, rows, 2 * ROW); /* the first store */
  atomic_store_explicit(&is_stored, true, mended ? memory_order_release : memory_order_relaxed);
  return NULL;
}

static uint8_t *after_other_thread(pthread_t *thread) {
  static _Alignas(ROW) uint8_t shared[3 * TILE];
  pthread_create(thread, NULL, store_first, shared);
  while (!atomic_load_explicit(&is_stored, memory_order_acquire)) sched_yield();
  return shared;
}

static void two_tiles(void) {
  pthread_t thread;
  STORE(0, after_other_thread(&thread) + 30 * ROW, ROW); /* wrong in two_tiles */
  pthread_join(thread, NULL);
}

static void ordinary_read(void) {
  pthread_t thread;
  result[0] = *(volatile uint8_t *)after_other_thread(&thread); /* wrong in ordinary_read */
  pthread_join(thread, NULL);
}

/* The registers must survive the call of the sanitizer. */
static void between_the_rows(void) {
  pthread_t thread;
  const uint8_t *rows = after_other_thread(&thread) + ROW;
  double kept = 1.5;
  long count = 7;
  bool carries;
  __asm__ volatile("stc; tileloadd (%3,%4,1), %%tmm0; setc %2"
                   : "+x"(kept), "+c"(count), "=&q"(carries)
                   : "r"(rows), "r"(2L * ROW)
                   : "memory", "cc");
  pthread_join(thread, NULL);
  if (kept != 1.5 || count != 7 || !carries) exit(3);
}

MAIN(CASE(sized_array), CASE(past_a_global), CASE(poisoned_pool), CASE(half_filled), CASE(unused_row),
     CASE(two_tiles), CASE(ordinary_read), CASE(between_the_rows))
