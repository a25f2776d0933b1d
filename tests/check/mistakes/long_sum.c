/* Sums more products of 255 and 255 than 32 bits hold. */
#include "amx.h"

enum { STEPS = 600, STEPS_THAT_FIT = 500 };

int main(void) {
  if (!request_amx()) return 77;
  static uint8_t factors[16][64];
  static int32_t parts[2][16][16];
  const tile_config config = uniform_config(16, 64);
  memset(factors, 255, sizeof factors);
  LOAD_CONFIG(config);
  BARRIER(factors);
  _tile_loadd(1, factors, 64);
  _tile_loadd(2, factors, 64);
  for (int step = 0; step < STEPS; step++) {
    if (MENDED && step == STEPS_THAT_FIT) {
      _tile_stored(0, parts[1], 64);
      _tile_zero(0);
    }
    _tile_dpbuud(0, 1, 2); /* finding: int-overflow */
  }
  _tile_stored(0, parts[0], 64);
  _tile_release();
  return 0;
}
