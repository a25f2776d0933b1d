/* Gives the stride of a store in elements, where bytes are wanted. The loop is unrolled. */
#include "amx.h"

int main(void) {
  if (!request_amx()) return 77;
  static float c[4][16][16];
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  _tile_zero(0);
#pragma GCC unroll 4
  for (int block = 0; block < 4; block++)
    _tile_stored(0, c[block], MENDED ? 16 * sizeof(float) : 16); /* finding: overlapping-store */
  _tile_release();
  return 0;
}
