/* A library with tile code of its own, for foreign_config.c. */
#include "other_library.h"
#include "amx.h"

void other_library_run(bool release) {
  const tile_config config = uniform_config(4, 64);
  LOAD_CONFIG(config); /* replaced here */
  _tile_zero(0);
  if (release) _tile_release(); /* released here */
}
