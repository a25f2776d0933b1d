/* Multiplies heap blocks that are written only in part. The first cases are mistakes; the rest are what real
 * kernels do. */
#include "cases.h"
#include <signal.h>

enum { ONE = 0x3F80 };

static uint8_t result[2][TILE];

/* The first `bytes` of the first `rows` hold bf16 ones, which as integers are not zero either. */
static uint8_t *written(int rows, int bytes) {
  static uint8_t *volatile latest;
  latest = malloc(TILE);
  uint8_t *block = latest;
  for (int row = 0; row < rows; row++)
    for (int at = 0; at < bytes; at++) block[row * ROW + at] = (uint8_t)(ONE >> at % 2 * 8);
  return block;
}

/* B with zeros from K = `depth` on. */
static uint8_t *padded(int depth) {
  uint8_t *block = written(ROWS, ROW);
  for (int at = 0; at < TILE; at++)
    if (at / ROW * 4 + at % 4 >= depth) block[at] = 0;
  return block;
}

/* The same for A. */
static uint8_t *zero_from(int depth) {
  uint8_t *block = written(ROWS, ROW);
  for (int row = 0; row < ROWS; row++) memset(block + row * ROW + depth, 0, (size_t)(ROW - depth));
  return block;
}

APART void add(const void *a, const void *b, bool floats) {
  LOAD(1, a, ROW); /* wrong in float_tail, unpadded, one_element, skipped_row, copied, grown, last_step */
  LOAD(2, b, ROW); /* wrong in short_b, whole_tile */
  if (floats)
    _tile_dpbf16ps(0, 1, 2);
  else
    _tile_dpbssd(0, 1, 2);
}

static void multiply(const void *a, const void *b, bool floats) {
  add(a, b, floats);
  STORE(0, result, ROW);
}

static void float_tail(void) {
  multiply(written(ROWS, mended ? ROW : 40), padded(40), true);
}

/* Each operand relies on the other's zeros. */
static void unpadded(void) {
  uint8_t *b = mended ? padded(40) : written(10, ROW);
  multiply(written(ROWS, 40), b, false);
}

static void one_element(void) {
  uint8_t *a = written(0, 0);
  for (int at = 0; at < TILE; at += 2)
    if (mended || at != 3 * ROW + 42) memcpy(a + at, &(uint16_t){ONE}, 2);
  multiply(a, padded(ROW), true);
}

static void skipped_row(void) {
  uint8_t *a = written(mended ? 8 : 7, ROW);
  memset(a + 8 * ROW, 1, 8 * ROW);
  multiply(a, padded(ROW), false);
}

static void short_b(void) {
  multiply(padded(ROW), written(mended ? ROWS : 15, ROW), false);
}

static void whole_tile(void) {
  multiply(padded(ROW), written(mended ? ROWS : 0, ROW), false);
}

static void accumulator(void) {
  LOAD(0, mended ? padded(0) : written(0, 0), ROW); /* wrong in accumulator */
  multiply(padded(ROW), padded(ROW), false);
}

/* The copy is one byte out of step with the marker. */
static void copied(void) {
  static uint8_t copy[TILE + 1];
  memcpy(copy + 1, written(ROWS, mended ? ROW : 32), TILE);
  multiply(copy, padded(ROW), false);
}

static void grown(void) {
  uint8_t *a = realloc(calloc(1, 1), TILE);
  for (int row = 0; row < ROWS; row++) memset(a + row * ROW + (mended ? 0 : 20), 1, mended ? ROW : 44);
  multiply(a, padded(ROW), false);
}

static void last_step(void) {
  add(padded(ROW), padded(ROW), false);
  multiply(written(mended ? ROWS : 0, ROW), padded(ROW), false);
}

static void ragged_a(void) {
  LOAD(1, written(ROWS, mended ? ROW : 61), ROW); /* wrong in ragged_a */
  LOAD(2, padded(ROW), ROW);
  _tile_dpbssd(0, 1, 2);
  STORE(0, result, ROW);
}

/* K is 62, and the columns differ as real ones do. */
static void ragged_b(void) {
  uint8_t *b = written(ROWS - 1, ROW);
  for (int at = TILE - 2 * ROW; at < TILE; at++)
    if (at < TILE - ROW || at % 4 < 2) b[at] = (uint8_t)(at * 37);
  LOAD(1, written(ROWS, ROW), ROW);
  if (mended) LOAD(1, zero_from(62), ROW);
  LOAD(2, b, ROW); /* wrong in ragged_b */
  _tile_dpbssd(0, 1, 2);
  STORE(0, result, ROW);
}

static void one_byte(void) {
  multiply(written(ROWS, 63), padded(mended ? 63 : ROW), false);
}

/* Rows 5 and 6 lie between two parts of a pool, unless the second is out of line. */
static void pooled(void) {
  uint8_t *pool = aligned_alloc(4096, 4096), *a = pool + (mended ? ROW : 0);
  memset(a, 1, 5 * ROW);
  memset(a + 7 * ROW, 1, 2 * TILE);
  LOAD(1, a, ROW); /* wrong in pooled */
  LOAD(2, padded(ROW), ROW);
  _tile_dpbssd(0, 1, 2);
  STORE(0, result, ROW);
}

static void unused_rows(void) {
  add(written(5, ROW), padded(ROW), true);
  multiply(written(5, ROW), padded(40), true);
}

static void unused_columns(void) {
  LOAD(0, written(ROWS, 60), ROW);
  multiply(padded(ROW), written(ROWS, 60), false);
}

static void unused_corner(void) {
  LOAD(0, written(3, 20), ROW);
  multiply(written(3, ROW), written(ROWS, 20), true);
}

/* The last byte of data is the marker's own, and is followed by the rest of a marked dword. */
static void integer_tail(void) {
  uint8_t *a = written(ROWS, 40);
  for (int row = 0; row < ROWS; row++) a[row * ROW + 40] = 0xE5;
  multiply(a, padded(41), false);
}

static void unused_tile(void) {
  add(padded(ROW), padded(ROW), false);
  LOAD(2, written(0, 0), ROW);
  _tile_dpbssd(3, 1, 2);
  STORE(0, result[0], ROW);
  STORE(3, result[1], ROW);
}

static void tick(int number) {
  (void)number;
}

/* The checker forgets what it knew of the tiles when a handler returns. */
static void interrupted_tile(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = tick}, NULL);
  add(padded(ROW), padded(ROW), false);
  raise(SIGUSR1);
  LOAD(2, written(0, 0), ROW);
  _tile_dpbssd(3, 1, 2);
  STORE(3, result[1], ROW);
}

static void sliding_window(void) {
  LOAD(1, written(4, ROW), 16);
  LOAD(2, padded(ROW), ROW);
  _tile_dpbssd(0, 1, 2);
  STORE(0, result, ROW);
}

/* The same multiply is stored on one pass, so it may lose its result on another. */
static void never_stored(void) {
  multiply(padded(ROW), padded(ROW), false);
  add(written(0, 0), padded(ROW), false);
}

static void lookalikes(void) {
  uint8_t *a = padded(ROW);
  memcpy(a + 100, &(uint32_t){0xFFE5FFE5}, 4);
  LOAD(0, a, ROW);
  multiply(a, a, false);
}

static void probe(void) {
  _tile_dpbssd(0, 1, 2);
  _tile_zero(4);
  _tile_zero(5);
  _tile_dpbf16ps(3, 4, 5);
}

static void stored_probe(void) {
  if (mended) _tile_zero(1);
  if (mended) _tile_zero(2);
  _tile_dpbssd(0, 1, 2); /* wrong in stored_probe */
  STORE(0, result, ROW);
}

MAIN(CASE(float_tail), CASE(unpadded), CASE(one_element), CASE(skipped_row), CASE(short_b), CASE(whole_tile),
     CASE(accumulator), CASE(copied), CASE(grown), CASE(last_step), CASE(ragged_a), CASE(ragged_b),
     CASE(one_byte), CASE(pooled), CASE(unused_rows), CASE(unused_columns), CASE(unused_corner),
     CASE(integer_tail), CASE(unused_tile), CASE(interrupted_tile), CASE(sliding_window), CASE(never_stored),
     CASE(lookalikes), CASE(probe), CASE(stored_probe))
