/* Loads the configuration as GCC 12's _tile_loadconfig does, telling the compiler that only 8 bytes are read.
 * An optimizing compiler then drops the stores to the other 56. */
#include "amx.h"

__attribute__((noinline)) static void dirty_the_stack(void) {
  uint8_t junk[1024];
  memset(junk, 0x5A, sizeof junk);
  BARRIER(junk);
}

__attribute__((noinline)) static void configure(void) {
  uint64_t config[8];
  config[0] = 1;  /* the palette */
  config[2] = 64; /* colsb of tmm0 */
  config[6] = 16; /* rows of tmm0 */
  config[1] = config[3] = config[4] = config[5] = config[7] = 0;
  if (MENDED) BARRIER(config);
  __asm__ volatile("ldtilecfg %0" : : "m"(config[0])); /* faults here */
}

int main(void) {
  if (!request_amx()) return 77;
  dirty_the_stack();
  configure();
  _tile_zero(0);
  _tile_release();
  return 0;
}
