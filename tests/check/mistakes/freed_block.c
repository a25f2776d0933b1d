/* Frees the packed weights before the kernel has read them. */
#include "amx.h"

int main(void) {
  if (!request_amx()) return 77;
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  uint8_t *weights = calloc(16, 64);
  uint8_t *kernel_argument = weights;
  __asm__ volatile("" : "+r"(kernel_argument) : : "memory"); /* hides the mistake from the compiler */
  if (!MENDED) free(weights);
  _tile_loadd(0, kernel_argument, 64); /* finding: out-of-bounds */
  _tile_release();
  BARRIER(kernel_argument);
  if (MENDED) free(weights);
  return 0;
}
