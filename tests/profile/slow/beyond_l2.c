/* Each of 16 panels of A meets all 3 MiB of B, which its twin takes 256 KiB at a time. */
#include "kernel.h"

int main(void) {
  const int pairs = 1536, block = MENDED ? 128 : pairs;
  configure(16, 64);
  for (int first = 0; first < pairs; first += block)
    for (int m = 0; m < 16; m++)
      for (int pair = first; pair < first + block; pair++) {
        _tile_loadd(4, a + 2 * TILE * m, 64);
        _tile_loadd(5, a + 2 * TILE * m + TILE, 64);
        _tile_loadd(6, b + 2 * TILE * pair, 64);        /* advice: beyond-l2 */
        _tile_loadd(7, b + 2 * TILE * pair + TILE, 64); /* advice: beyond-l2 */
        multiply_2x2();
      }
  store_2x2();
  _tile_release();
}
