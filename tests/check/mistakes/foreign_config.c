/* Configures the tiles once, and trusts that to outlast a call to another library. With an argument, that
 * library releases the tiles; without, it leaves its own configuration. */
#include "amx.h"
#include "other_library.h"

int main(int argc, char **argv) {
  (void)argv;
  if (!request_amx()) return 77;
  static uint8_t out[16][64];
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  other_library_run(argc > 1);
  if (MENDED) LOAD_CONFIG(config);
  _tile_zero(0); /* finding: foreign-config */
  _tile_stored(0, out, 64);
  _tile_release();
  return 0;
}
