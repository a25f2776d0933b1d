/* A configuration that is loaded again for each block of C. */
#include "kernel.h"

int main(void) {
  const tile_config config = uniform_config(16, 64);
  configure(16, 64);
  for (int block = 0; block < 100; block++) {
#ifdef RELEASES
    _tile_release();
#endif
    if (!MENDED) LOAD_CONFIG(config); /* advice: redundant-config */
    for (int k = 0; k < 4; k++) {
      _tile_loadd(4, a + 2 * TILE * k, 64);
      _tile_loadd(5, a + 2 * TILE * k + TILE, 64);
      load_b(b + 2 * TILE * k);
      multiply_2x2();
    }
    store_2x2();
  }
  _tile_release();
}
