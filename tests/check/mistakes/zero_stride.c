/* Spills a tile and reloads it with stride 0, as LLVM's register allocator once did. */
#include "amx.h"

int main(void) {
  if (!request_amx()) return 77;
  static uint8_t in[16][64], spill[16][64], out[16][64];
  for (int row = 0; row < 16; row++) memset(in[row], row, 64);
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  BARRIER(in);
  _tile_loadd(0, in, 64);
  _tile_stored(0, spill, 64);
  _tile_loadd(1, spill, MENDED ? 64 : 0); /* finding: zero-stride */
  _tile_stored(1, out, 64);
  _tile_release();
  BARRIER(out);
  printf("row 15 holds %d\n", out[15][0]);
  return 0;
}
