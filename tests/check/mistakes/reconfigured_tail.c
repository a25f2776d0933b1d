/* Loads a narrower configuration for the K tail, which zeroes the sum so far. */
#include "amx.h"

int main(void) {
  if (!request_amx()) return 77;
  static int8_t a[16][64], b[16][64];
  static int32_t c[16][16];
  tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  _tile_loadd(1, a, 64);
  _tile_loadd(2, b, 64);
  _tile_dpbssd(0, 1, 2);
  if (MENDED) _tile_stored(0, c, 64);
  config.colsb[1] = 16;
  config.rows[2] = 4;
  LOAD_CONFIG(config); /* finding: lost-result */
  if (MENDED) _tile_loadd(0, c, 64);
  _tile_loadd(1, a, 64);
  _tile_loadd(2, b, 64);
  _tile_dpbssd(0, 1, 2);
  _tile_stored(0, c, 64);
  _tile_release();
  return 0;
}
