/* Two loops that strain the profiler. Without an argument, an int8 kernel that prefetches every line of B;
 * with one, nothing but loads from L2. */
#include "../slow/kernel.h"

int main(int argc, char **argv) {
  (void)argv;
  configure(16, 64);
  for (int i = 0; argc > 1 && i < 1000000; i++) _tile_loadd(0, a + i % 512 * TILE, 64);
  for (int i = 0; argc == 1 && i < 100000; i++) {
    _tile_loadd(4, a + i % 1024 * 2 * TILE, 64);
    _tile_loadd(5, a + i % 1024 * 2 * TILE + TILE, 64);
    load_b(b + i % 1024 * 2 * TILE);
    for (int line = 0; line < 32; line++) __builtin_prefetch(b + (i + 2) % 1024 * 2 * TILE + 64 * line, 0, 2);
    multiply_2x2();
  }
  _tile_release();
}
