/* XSAVE and XRSTOR. The offsets are those of Intel's manual, volume 1, chapter 13, and of CPUID leaf 0xD on
 * Sapphire Rapids. */
#include "cases.h"

enum {
  HEADER = 512,
  OPMASK = 1088,
  ZMM_HIGH = 1152,
  ZMM_16 = 1664,
  CONFIG = 2752,
  DATA = 2816,
  SIZE = 11008
};
enum {
  SSE = 1 << 1,
  AVX = 1 << 2,
  AVX512 = 7 << 5,
  TILE_CONFIG = 1 << 17,
  TILES = 3 << 17,
  TILE_BYTES = 1024
};

static uint8_t area[SIZE + 64] __attribute__((aligned(64)));

#define WITH(mnemonic, mask) __asm__ volatile(mnemonic " %0" : "+m"(area) : "a"(mask), "d"(0))

static uint64_t header(size_t word) {
  uint64_t value;
  memcpy(&value, area + HEADER + word * sizeof value, sizeof value);
  return value;
}

static bool is_all(size_t start, size_t size, uint8_t value) {
  while (size && area[start + size - 1] == value) size--;
  return size == 0;
}

static void prepare(void) {
  start_amx();
  multiply_and_check(2, 3);
  memset(area, 0xEE, sizeof area);
  memset(area + HEADER, 0, 64);
}

static void check_tiles_at(size_t config_offset) {
  const tile_config config = full_config();
  const size_t data = config_offset + sizeof config;
  CHECK((header(0) & TILES) == TILES && memcmp(area + config_offset, &config, sizeof config) == 0);
  CHECK(is_all(data + TILE_BYTES, TILE_BYTES, 2) && is_all(data + 2 * TILE_BYTES, TILE_BYTES, 3));
  CHECK(is_all(data + 3 * TILE_BYTES, 5 * TILE_BYTES, 0) && is_all(data + 8 * TILE_BYTES, 64, 0xEE));
  memset(area + data + TILE_BYTES, 5, TILE_BYTES);
  RELEASE();
}

static void check_restored(void) {
  MULTIPLY(0, 1, 2);
  CHECK(accumulator() == ROW_BYTES * (2 * 3 + 5 * 3));
}

#define ROUND_TRIP(save, restore, mask, config_offset)                                                       \
  prepare();                                                                                                 \
  WITH(save, mask);                                                                                          \
  check_tiles_at(config_offset);                                                                             \
  WITH(restore, mask);                                                                                       \
  check_restored()

static void standard(void) {
  ROUND_TRIP("xsave", "xrstor", TILES, CONFIG);
  ROUND_TRIP("xsave64", "xrstor64", TILES, CONFIG);
  ROUND_TRIP("xsaveopt", "xrstor", TILES, CONFIG);
  ROUND_TRIP("xsaveopt64", "xrstor64", TILES, CONFIG);
  CHECK(is_all(0, HEADER, 0xEE) && is_all(HEADER + 64, CONFIG - HEADER - 64, 0xEE));
}

static void compacted(void) {
  ROUND_TRIP("xsavec", "xrstor", TILES, 576);
  CHECK(header(1) == (UINT64_C(1) << 63 | TILES));
  ROUND_TRIP("xsavec64", "xrstor64", TILES | AVX, 576 + 256);
}

static void initial_state(void) {
  prepare();
  WITH("xrstor64", TILES);
  CHECK(current_config().palette == 0);
  WITH("xsave64", TILES);
  CHECK(!(header(0) & TILES));
}

static void other_components_leave_the_tiles(void) {
  prepare();
  WITH("xsave64", AVX | SSE);
  CHECK(is_all(CONFIG, SIZE - CONFIG, 0xEE));
  WITH("xrstor64", AVX | SSE);
  CHECK(accumulator() == ROW_BYTES * 2 * 3);
}

static void data_needs_permission(void) {
  area[HEADER + 2] = TILES >> 16;
  WITH("xrstor64", TILES);
}

static void must_be_aligned(void) {
  __asm__ volatile("xsave64 (%0)" : : "r"(area + 16), "a"(TILES), "d"(0) : "memory");
}

static void vectors(void) {
  uint8_t back[2][64] = {{0}};
  uint16_t mask;
  __asm__ volatile("vpbroadcastb %3, %%zmm1\nvpbroadcastb %4, %%zmm30\nkmovw %3, %%k2\nxsave64 %0\n"
                   "vpxord %%zmm1, %%zmm1, %%zmm1\nvpxord %%zmm30, %%zmm30, %%zmm30\nkxorw %%k2, %%k2, %%k2\n"
                   "xrstor64 %0\nvmovdqu8 %%zmm1, (%2)\nvmovdqu8 %%zmm30, 64(%2)\nkmovw %%k2, %1\nvzeroupper"
                   : "+m"(area), "=m"(mask)
                   : "r"(back), "r"(7), "r"(9), "a"(SSE | AVX | AVX512), "d"(0)
                   : "xmm1", "memory");
  CHECK(is_all(ZMM_HIGH + 32, 32, 7) && is_all(ZMM_16 + 14 * 64, 64, 9) && area[OPMASK + 2 * 8] == 7);
  CHECK(back[0][0] == 7 && back[0][31] == 7 && back[0][63] == 7 && back[1][63] == 9 && mask == 7);
}

MAIN(CASE(standard), CASE(compacted), CASE(initial_state), CASE(other_components_leave_the_tiles),
     CASE(data_needs_permission), CASE(must_be_aligned), CASE(vectors))
