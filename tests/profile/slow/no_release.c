/* A thread that never gives its tiles back. */
#include "kernel.h"

int main(void) {
  const tile_config config = uniform_config(16, 64);
  if (!request_amx()) return 2;
  LOAD_CONFIG(config); /* advice: no-release */
  _tile_loadd(4, a, 64);
  load_b(b);
  multiply_2x2();
  store_2x2();
  if (MENDED) _tile_release();
}
