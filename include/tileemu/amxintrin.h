/* The AMX intrinsics over libtileemu: the same kernel source compiles on any host, with GCC or clang, as C or
 * C++. docs/api.md has the environment variables that control it. */
#ifndef TILEEMU_AMXINTRIN_H
#define TILEEMU_AMXINTRIN_H

/* The compiler's own intrinsics come first, so that including them later cannot undo these. */
#if defined(__x86_64__)
#include <immintrin.h>
#endif
#include <tileemu/amxintrin_permission.h>
#include <tileemu/amxintrin_runtime.h>

/* A program that runs no intrinsic must be told so. */
__attribute__((constructor)) static void tileemu_intrin_announce(void) {
  tileemu_intrin_start();
}

/* As clang's __tile1024i: `col` counts bytes. */
typedef struct tileemu_tile1024i {
  const unsigned short row, col;
  uint8_t tile[1024];
} tileemu_tile1024i;

/* The result of a row move, in the layouts of __m512i, __m512 and __m512bh. */
typedef union tileemu_intrin_row {
  uint8_t bytes[64];
  long long integers __attribute__((vector_size(64)));
  float floats __attribute__((vector_size(64)));
  short words __attribute__((vector_size(64)));
} tileemu_intrin_row;

/* With values, the compiler writes the configuration. Here they take tmm0 on, with no instruction counted. */
static inline void tileemu_intrin_place(tileemu_machine *machine, const tileemu_tile1024i *const *values,
                                        uint32_t count) {
  uint8_t config[64] = {1}, current[64];
  for (uint32_t i = 0; i < count; i++) {
    config[16 + 2 * i] = (uint8_t)values[i]->col;
    config[17 + 2 * i] = (uint8_t)(values[i]->col >> 8);
    config[48 + i] = (uint8_t)(values[i]->row < 255 ? values[i]->row : 255);
  }
  tileemu_set_config(machine, config);
  tileemu_get_config(machine, current);
  if (current[0] == 0) tileemu_intrin_finish(tileemu_ldtilecfg(machine, config)); /* to fault as it would */
  for (uint32_t i = 0; i < count; i++) tileemu_set_tile(machine, i, values[i]->tile);
}

static inline void tileemu_intrin_load_value(tileemu_machine *machine, tileemu_opcode opcode,
                                             tileemu_tile1024i *value, const void *base, int64_t stride) {
  const tileemu_tile1024i *placed = value;
  tileemu_intrin_place(machine, &placed, 1);
  tileemu_intrin_finish(opcode == TILEEMU_OP_TILEZERO
                            ? tileemu_tilezero(machine, 0)
                            : tileemu_transfer(machine, opcode, 0, (uintptr_t)base, stride));
  tileemu_get_tile(machine, 0, value->tile);
}

static inline tileemu_machine *tileemu_intrin_with_value(tileemu_machine *machine, tileemu_tile1024i value) {
  const tileemu_tile1024i *placed = &value;
  tileemu_intrin_place(machine, &placed, 1);
  return machine;
}

static inline void tileemu_intrin_multiply_values(tileemu_machine *machine, tileemu_opcode opcode,
                                                  tileemu_tile1024i *c, tileemu_tile1024i a,
                                                  tileemu_tile1024i b) {
  const tileemu_tile1024i *const placed[] = {c, &a, &b};
  tileemu_intrin_place(machine, placed, 3);
  tileemu_intrin_finish(tileemu_multiply(machine, opcode, 0, 1, 2));
  tileemu_get_tile(machine, 0, c->tile);
}

#define TILEEMU_HERE tileemu_intrin_at(__FILE__, __LINE__)
#define TILEEMU_TRANSFER(NAME, machine, tile, base, stride)                                                  \
  tileemu_intrin_finish(                                                                                     \
      tileemu_transfer(machine, TILEEMU_OP_##NAME, (uint32_t)(tile), (uintptr_t)(base), (int64_t)(stride)))
#define TILEEMU_MULTIPLY(NAME, c, a, b)                                                                      \
  tileemu_intrin_finish(                                                                                     \
      tileemu_multiply(TILEEMU_HERE, TILEEMU_OP_##NAME, (uint32_t)(c), (uint32_t)(a), (uint32_t)(b)))
#define TILEEMU_ROW(NAME, layout, machine, tile, row)                                                        \
  __extension__({                                                                                            \
    tileemu_intrin_row tileemu_moved;                                                                        \
    tileemu_intrin_finish(tileemu_move_row(machine, TILEEMU_OP_##NAME, (uint32_t)(tile), (uint32_t)(row),    \
                                           tileemu_moved.bytes));                                            \
    tileemu_moved.layout;                                                                                    \
  })
#define TILEEMU_LOAD_VALUE(NAME, value, base, stride)                                                        \
  tileemu_intrin_load_value(TILEEMU_HERE, TILEEMU_OP_##NAME, value, base, (int64_t)(stride))
#define TILEEMU_MULTIPLY_VALUES(NAME, c, a, b)                                                               \
  tileemu_intrin_multiply_values(TILEEMU_HERE, TILEEMU_OP_##NAME, c, a, b)
#define TILEEMU_WITH_VALUE(value) tileemu_intrin_with_value(TILEEMU_HERE, value)

#undef _tile_loadconfig
#undef _tile_storeconfig
#undef _tile_release
#undef _tile_zero
#undef _tile_stored
#undef _tile_loadd
#undef _tile_stream_loadd
#undef _tile_loaddrs
#undef _tile_stream_loaddrs
#undef _tile_dpbssd
#undef _tile_dpbsud
#undef _tile_dpbusd
#undef _tile_dpbuud
#undef _tile_dpbf16ps
#undef _tile_dpfp16ps
#undef _tile_cmmimfp16ps
#undef _tile_cmmrlfp16ps
#undef _tile_dpbf8ps
#undef _tile_dpbhf8ps
#undef _tile_dphbf8ps
#undef _tile_dphf8ps
#undef _tile_movrow
#undef _tile_cvtrowd2ps
#undef _tile_cvtrowps2bf16h
#undef _tile_cvtrowps2bf16l
#undef _tile_cvtrowps2phh
#undef _tile_cvtrowps2phl
#undef _tile_movrowi
#undef _tile_cvtrowd2psi
#undef _tile_cvtrowps2bf16hi
#undef _tile_cvtrowps2bf16li
#undef _tile_cvtrowps2phhi
#undef _tile_cvtrowps2phli

#define _tile_loadconfig(config) TILEEMU_TRANSFER(LDTILECFG, TILEEMU_HERE, 0, config, 0)
#define _tile_storeconfig(config) TILEEMU_TRANSFER(STTILECFG, TILEEMU_HERE, 0, config, 0)
#define _tile_release() tileemu_intrin_finish(tileemu_tilerelease(TILEEMU_HERE))
#define _tile_zero(tile) tileemu_intrin_finish(tileemu_tilezero(TILEEMU_HERE, (uint32_t)(tile)))
#define _tile_stored(tile, base, stride) TILEEMU_TRANSFER(TILESTORED, TILEEMU_HERE, tile, base, stride)
#define _tile_loadd(tile, base, stride) TILEEMU_TRANSFER(TILELOADD, TILEEMU_HERE, tile, base, stride)
#define _tile_stream_loadd(tile, base, stride) TILEEMU_TRANSFER(TILELOADDT1, TILEEMU_HERE, tile, base, stride)
#define _tile_loaddrs(tile, base, stride) TILEEMU_TRANSFER(TILELOADDRS, TILEEMU_HERE, tile, base, stride)
#define _tile_stream_loaddrs(tile, base, stride)                                                             \
  TILEEMU_TRANSFER(TILELOADDRST1, TILEEMU_HERE, tile, base, stride)
#define _tile_dpbssd(c, a, b) TILEEMU_MULTIPLY(TDPBSSD, c, a, b)
#define _tile_dpbsud(c, a, b) TILEEMU_MULTIPLY(TDPBSUD, c, a, b)
#define _tile_dpbusd(c, a, b) TILEEMU_MULTIPLY(TDPBUSD, c, a, b)
#define _tile_dpbuud(c, a, b) TILEEMU_MULTIPLY(TDPBUUD, c, a, b)
#define _tile_dpbf16ps(c, a, b) TILEEMU_MULTIPLY(TDPBF16PS, c, a, b)
#define _tile_dpfp16ps(c, a, b) TILEEMU_MULTIPLY(TDPFP16PS, c, a, b)
#define _tile_cmmimfp16ps(c, a, b) TILEEMU_MULTIPLY(TCMMIMFP16PS, c, a, b)
#define _tile_cmmrlfp16ps(c, a, b) TILEEMU_MULTIPLY(TCMMRLFP16PS, c, a, b)
#define _tile_dpbf8ps(c, a, b) TILEEMU_MULTIPLY(TDPBF8PS, c, a, b)
#define _tile_dpbhf8ps(c, a, b) TILEEMU_MULTIPLY(TDPBHF8PS, c, a, b)
#define _tile_dphbf8ps(c, a, b) TILEEMU_MULTIPLY(TDPHBF8PS, c, a, b)
#define _tile_dphf8ps(c, a, b) TILEEMU_MULTIPLY(TDPHF8PS, c, a, b)
#define _tile_movrow(tile, row) TILEEMU_ROW(TILEMOVROW, integers, TILEEMU_HERE, tile, row)
#define _tile_cvtrowd2ps(tile, row) TILEEMU_ROW(TCVTROWD2PS, floats, TILEEMU_HERE, tile, row)
#define _tile_cvtrowps2bf16h(tile, row) TILEEMU_ROW(TCVTROWPS2BF16H, words, TILEEMU_HERE, tile, row)
#define _tile_cvtrowps2bf16l(tile, row) TILEEMU_ROW(TCVTROWPS2BF16L, words, TILEEMU_HERE, tile, row)
#define _tile_cvtrowps2phh(tile, row) TILEEMU_ROW(TCVTROWPS2PHH, words, TILEEMU_HERE, tile, row)
#define _tile_cvtrowps2phl(tile, row) TILEEMU_ROW(TCVTROWPS2PHL, words, TILEEMU_HERE, tile, row)
#define _tile_movrowi _tile_movrow
#define _tile_cvtrowd2psi _tile_cvtrowd2ps
#define _tile_cvtrowps2bf16hi _tile_cvtrowps2bf16h
#define _tile_cvtrowps2bf16li _tile_cvtrowps2bf16l
#define _tile_cvtrowps2phhi _tile_cvtrowps2phh
#define _tile_cvtrowps2phli _tile_cvtrowps2phl

#define __tile1024i tileemu_tile1024i
#define __tile_zero(value) TILEEMU_LOAD_VALUE(TILEZERO, value, NULL, 0)
#define __tile_stored(base, stride, value)                                                                   \
  TILEEMU_TRANSFER(TILESTORED, TILEEMU_WITH_VALUE(value), 0, base, stride)
#define __tile_loadd(value, base, stride) TILEEMU_LOAD_VALUE(TILELOADD, value, base, stride)
#define __tile_stream_loadd(value, base, stride) TILEEMU_LOAD_VALUE(TILELOADDT1, value, base, stride)
#define __tile_loaddrs(value, base, stride) TILEEMU_LOAD_VALUE(TILELOADDRS, value, base, stride)
#define __tile_stream_loaddrs(value, base, stride) TILEEMU_LOAD_VALUE(TILELOADDRST1, value, base, stride)
#define __tile_dpbssd(c, a, b) TILEEMU_MULTIPLY_VALUES(TDPBSSD, c, a, b)
#define __tile_dpbsud(c, a, b) TILEEMU_MULTIPLY_VALUES(TDPBSUD, c, a, b)
#define __tile_dpbusd(c, a, b) TILEEMU_MULTIPLY_VALUES(TDPBUSD, c, a, b)
#define __tile_dpbuud(c, a, b) TILEEMU_MULTIPLY_VALUES(TDPBUUD, c, a, b)
#define __tile_dpbf16ps(c, a, b) TILEEMU_MULTIPLY_VALUES(TDPBF16PS, c, a, b)
#define __tile_dpfp16ps(c, a, b) TILEEMU_MULTIPLY_VALUES(TDPFP16PS, c, a, b)
#define __tile_cmmimfp16ps(c, a, b) TILEEMU_MULTIPLY_VALUES(TCMMIMFP16PS, c, a, b)
#define __tile_cmmrlfp16ps(c, a, b) TILEEMU_MULTIPLY_VALUES(TCMMRLFP16PS, c, a, b)
#define __tile_dpbf8ps(c, a, b) TILEEMU_MULTIPLY_VALUES(TDPBF8PS, c, a, b)
#define __tile_dpbhf8ps(c, a, b) TILEEMU_MULTIPLY_VALUES(TDPBHF8PS, c, a, b)
#define __tile_dphbf8ps(c, a, b) TILEEMU_MULTIPLY_VALUES(TDPHBF8PS, c, a, b)
#define __tile_dphf8ps(c, a, b) TILEEMU_MULTIPLY_VALUES(TDPHF8PS, c, a, b)
#define __tile_movrow(value, row) TILEEMU_ROW(TILEMOVROW, integers, TILEEMU_WITH_VALUE(value), 0, row)
#define __tile_cvtrowd2ps(value, row) TILEEMU_ROW(TCVTROWD2PS, floats, TILEEMU_WITH_VALUE(value), 0, row)
#define __tile_cvtrowps2bf16h(value, row)                                                                    \
  TILEEMU_ROW(TCVTROWPS2BF16H, words, TILEEMU_WITH_VALUE(value), 0, row)
#define __tile_cvtrowps2bf16l(value, row)                                                                    \
  TILEEMU_ROW(TCVTROWPS2BF16L, words, TILEEMU_WITH_VALUE(value), 0, row)
#define __tile_cvtrowps2phh(value, row) TILEEMU_ROW(TCVTROWPS2PHH, words, TILEEMU_WITH_VALUE(value), 0, row)
#define __tile_cvtrowps2phl(value, row) TILEEMU_ROW(TCVTROWPS2PHL, words, TILEEMU_WITH_VALUE(value), 0, row)

#endif
