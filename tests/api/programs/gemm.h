/* The data of gemm.tasm, for programs that read A and B from standard input and write C to standard output.
 */
#ifndef TESTS_LIBRARY_GEMM_H
#define TESTS_LIBRARY_GEMM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

static uint16_t a[32][96], b[48][32];
static float c[32][16];
static const uint8_t config[64] = {1, [16] = 64, [18] = 64, [20] = 64, [48] = 16, [49] = 16, [50] = 16};

static inline bool read_factors(void) {
  return fread(a, sizeof a, 1, stdin) == 1 && fread(b, sizeof b, 1, stdin) == 1;
}

static inline bool write_product(void) {
  return fwrite(c, sizeof c, 1, stdout) == 1;
}

#endif
