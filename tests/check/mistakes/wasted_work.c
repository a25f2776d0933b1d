/* Right, but slow: every step of K loads the configuration again, and so takes C through memory. */
#include "amx.h"

enum { STEPS = 10 };

static int8_t a[16][64], b[16][64];
static int32_t c[16][16];

int main(void) {
  if (!request_amx()) return 77;
  const tile_config config = uniform_config(16, 64);
  memset(a, 1, sizeof a);
  memset(b, 2, sizeof b);
  BARRIER(c);
  for (int step = 0; step < STEPS; step++) {
    if (!MENDED || step == 0) {
      LOAD_CONFIG(config);
      _tile_loadd(0, c, 64); /* reloaded here */
    }
    _tile_loadd(1, a, 64);
    _tile_loadd(2, b, 64);
    _tile_dpbssd(0, 1, 2);
    if (!MENDED || step == STEPS - 1) _tile_stored(0, c, 64); /* spilled here */
  }
  _tile_release();
  BARRIER(c);
  return c[0][0] != STEPS * 64 * 2;
}
