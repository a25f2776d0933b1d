/* Packs A into a heap block with rows 96 bytes apart, and loads it with rows 64 apart. */
#include "amx.h"

int main(void) {
  enum { PITCH = 48, K = 32, ONE = 0x3F80 };
  static uint16_t b[16][K];
  static float c[16][16];
  if (!request_amx()) return 77;
  uint16_t *a = malloc(16 * PITCH * sizeof *a); /* allocated here */
  for (int m = 0; m < 16; m++)
    for (int k = 0; k < K; k++) a[m * PITCH + k] = b[m][k] = ONE;
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  BARRIER(a);
  _tile_loadd(1, a, (MENDED ? PITCH : K) * sizeof *a); /* finding: uninitialized */
  _tile_loadd(2, b, sizeof b[0]);
  _tile_dpbf16ps(0, 1, 2);
  _tile_stored(0, c, sizeof c[0]);
  BARRIER(c);
  _tile_release();
  free(a);
  return 0;
}
