/* Uses tiles without asking Linux for them. */
#include "amx.h"

int main(void) {
  if (MENDED && !request_amx()) return 77;
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  _tile_zero(0); /* finding: no-permission */
  _tile_release();
  return 0;
}
