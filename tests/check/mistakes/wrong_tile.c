/* Loads B into one tile and multiplies by another. */
#include "amx.h"

int main(void) {
  if (!request_amx()) return 77;
  static int8_t a[16][64], b[16][64];
  static int32_t c[16][16];
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  _tile_loadd(1, a, 64);
  _tile_loadd(3, b, 64);
  if (MENDED) _tile_loadd(2, b, 64);
  _tile_dpbssd(0, 1, 2); /* finding: uninitialized */
  _tile_stored(0, c, 64);
  _tile_release();
  return 0;
}
