/* Copies a matrix of 21 rows, 16 at a time, and runs the last 5 under the configuration for 16. */
#include "amx.h"

enum { ROWS = 21, ROW_BYTES = 64 };

int main(void) {
  if (!request_amx()) return 77;
  static uint8_t copy[32][ROW_BYTES];
  uint8_t *matrix = calloc(ROWS, ROW_BYTES); /* allocated here */
  BARRIER(matrix);
  for (size_t row = 0; row < ROWS; row += 16) {
    const tile_config config = uniform_config(MENDED && ROWS - row < 16 ? ROWS - row : 16, ROW_BYTES);
    LOAD_CONFIG(config);
    _tile_loadd(0, matrix + row * ROW_BYTES, ROW_BYTES); /* finding: out-of-bounds */
    _tile_stored(0, copy[row], ROW_BYTES);
  }
  _tile_release();
  BARRIER(copy);
  free(matrix);
  return 0;
}
