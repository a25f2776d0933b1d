/* What the programs in this folder share. Each is slow for one reason, and is cured when built with -DMENDED.
 * A comment of the form "advice: CODE" marks each line that the profile may name. */
#ifndef SLOW_KERNEL_H
#define SLOW_KERNEL_H

#include "../../check/mistakes/amx.h"

enum { TILE = 1024 };

static _Alignas(4096) int8_t a[4 << 20], b[4 << 20], c[1 << 20];

static inline void configure(uint8_t rows, uint16_t colsb) {
  const tile_config config = uniform_config(rows, colsb);
  if (!request_amx()) exit(2);
  LOAD_CONFIG(config);
  BARRIER(a);
  BARRIER(b);
}

/* tmm0 to tmm3 += (tmm4, tmm5) x (tmm6, tmm7). */
static inline void multiply_2x2(void) {
  _tile_dpbssd(0, 4, 6);
  _tile_dpbssd(1, 4, 7);
  _tile_dpbssd(2, 5, 6);
  _tile_dpbssd(3, 5, 7);
}

static inline void store_2x2(void) {
  _tile_stored(0, c, 64);
  _tile_stored(1, c + TILE, 64);
  _tile_stored(2, c + 2 * TILE, 64);
  _tile_stored(3, c + 3 * TILE, 64);
}

/* Two tiles of B that follow each other. */
static inline void load_b(const int8_t *packed) {
  _tile_loadd(6, packed, 64);
  _tile_loadd(7, packed + TILE, 64);
}

#endif
