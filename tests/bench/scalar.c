/* Scalar code of several kinds, for a compiler to fill with APX. Prints the CPU time of the best of many
 * short rounds, in seconds, and a checksum. */
#include "rounds.h"
#include <stdint.h>
#include <stdlib.h>

enum { COUNT = 4096, SIDE = 24 };

static uint64_t data[COUNT], checksum;

static void shuffle(void) {
  uint64_t state = 1;
  for (int i = 0; i < COUNT; i++) data[i] = (state = state * 6364136223846793005 + 1) >> 16;
}

static uint64_t rotate(uint64_t x, int count) {
  return x << count | x >> (64 - count);
}

/* Sixteen words are live at once, as in ChaCha or BLAKE2. */
static void mixing(void) {
  uint64_t v[16];
  shuffle();
  memcpy(v, data, sizeof v);
  for (int round = 0; round < COUNT; round++) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
      const int a = i % 4, b = 4 + (i + i / 4) % 4, c = 8 + (i + i / 4 * 2) % 4, d = 12 + (i + i / 4 * 3) % 4;
      v[d] = rotate(v[d] ^ (v[a] += v[b] + data[round]), 32);
      v[b] = rotate(v[b] ^ (v[c] += v[d]), 24);
    }
  }
  for (int i = 0; i < 16; i++) checksum ^= v[i];
}

static void merge_sort(uint64_t *items, uint64_t *spare, int count) {
  if (count < 2) return;
  merge_sort(items, spare, count / 2);
  merge_sort(items + count / 2, spare, count - count / 2);
  for (int i = 0, left = 0, right = count / 2; i < count; i++)
    spare[i] =
        right == count || (left < count / 2 && items[left] <= items[right]) ? items[left++] : items[right++];
  for (int i = 0; i < count; i++) items[i] = spare[i];
}

static void sorting(void) {
  static uint64_t spare[COUNT];
  shuffle();
  merge_sort(data, spare, COUNT);
  checksum += data[COUNT / 3];
}

static int queens(int size, unsigned columns, unsigned left, unsigned right) {
  int found = columns == (1U << size) - 1;
  for (unsigned free = ~(columns | left | right) & ((1U << size) - 1); free; free &= free - 1) {
    const unsigned bit = free & -free;
    found += queens(size, columns | bit, (left | bit) << 1, (right | bit) >> 1);
  }
  return found;
}

static void recursion(void) {
  checksum += (uint64_t)queens(9 + (data[0] == 1), 0, 0, 0);
}

static void matrices(void) {
  shuffle();
  for (int round = 0; round < 20; round++)
    for (int i = 0; i < SIDE; i++)
      for (int j = 0; j < SIDE; j++)
        for (int k = 0; k < SIDE; k++)
          data[2048 + i * SIDE + j] += data[i * SIDE + k] * data[1024 + k * SIDE + j];
  checksum += data[2048 + SIDE];
}

/* AVX10.2 has an instruction for ==. */
static void floats(void) {
  static double values[COUNT];
  shuffle();
  for (int i = 0; i < COUNT; i++) values[i] = (double)(data[i] >> 40);
  for (int key = 0; key < 16; key++)
    for (int i = 0; i < COUNT; i++) checksum += values[i] == values[key];
}

static int by_halves(const void *left, const void *right) {
  const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (uint16_t)a != (uint16_t)b ? (uint16_t)a - (uint16_t)b : (a > b) - (a < b);
}

static void callbacks(void) {
  shuffle();
  qsort(data, COUNT, sizeof *data, by_halves);
  checksum += data[COUNT / 3];
}

int main(int argc, char **argv) {
  static const kind_of_work kinds[] = {{"mixing", mixing},
                                       {"sorting", sorting},
                                       {"recursion", recursion},
                                       {"matrices", matrices},
                                       {"floats", floats},
                                       {"callbacks", callbacks},
                                       {NULL, NULL}};
  const int status = time_named_work(kinds, argc, argv);
  printf("%llx\n", (unsigned long long)checksum);
  return status;
}
