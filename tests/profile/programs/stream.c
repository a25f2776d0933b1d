/* Two loops that strain the profiler. Without arguments, an int8 kernel that prefetches every line of B. With
 * a stride and an offset, nothing but loads from L2. */
#include "../slow/kernel.h"

enum { TILES = 512 };

static void only_load(int stride, int offset) {
  const int8_t *tiles[TILES];
  for (int i = 0, across = stride / 64; i < TILES; i++)
    tiles[i] = a + offset + i / across * 16 * stride + i % across * 64;
  for (int i = 0; i < 1000000; i++) _tile_loadd(0, tiles[i % TILES], stride);
}

int main(int argc, char **argv) {
  configure(16, 64);
  if (argc == 3) only_load(atoi(argv[1]), atoi(argv[2]));
  for (int i = 0; argc == 1 && i < 100000; i++) {
    _tile_loadd(4, a + i % 1024 * 2 * TILE, 64);
    _tile_loadd(5, a + i % 1024 * 2 * TILE + TILE, 64);
    load_b(b + i % 1024 * 2 * TILE);
    for (int line = 0; line < 32; line++) __builtin_prefetch(b + (i + 2) % 1024 * 2 * TILE + 64 * line, 0, 2);
    multiply_2x2();
  }
  _tile_release();
}
