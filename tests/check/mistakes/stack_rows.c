/* Stores a tile of 16 rows into a stack array of 12, and so over the return address. */
#include "amx.h"

__attribute__((noinline)) static int32_t first_of_tail(void) {
  int32_t tail[MENDED ? 16 : 12][16];
  _tile_zero(0);
  _tile_stored(0, tail, sizeof tail[0]); /* finding: out-of-bounds */
  BARRIER(tail);
  return tail[0][0];
}

int main(void) {
  if (!request_amx()) return 77;
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  const int32_t value = first_of_tail();
  _tile_release();
  return value;
}
