/* What the programs in this folder share. Each makes one mistake, and none when built with -DMENDED. A
 * comment of the form "finding: CODE" marks the line that the checker must report. */
#ifndef MISTAKES_AMX_H
#define MISTAKES_AMX_H

#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MENDED
#define MENDED 0
#endif

typedef struct tile_config {
  uint8_t palette, start_row, reserved[14];
  uint16_t colsb[16];
  uint8_t rows[16];
} tile_config;

/* GCC 12's intrinsics do not tell the compiler which memory they touch. */
#define BARRIER(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define LOAD_CONFIG(config) __asm__ volatile("ldtilecfg %0" : : "m"(config))

static inline bool request_amx(void) {
  enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
  return syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
}

/* Eight tiles of one shape. */
static inline tile_config uniform_config(uint8_t rows, uint16_t colsb) {
  tile_config config = {.palette = 1};
  for (int tile = 0; tile < 8; tile++) {
    config.rows[tile] = rows;
    config.colsb[tile] = colsb;
  }
  return config;
}

#endif
