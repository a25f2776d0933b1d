/* Seeded multiply operands, aimed at where implementations part. */
#include "selftest/cases.h"
#include "num/random.h"
#include <string.h>

static int32_t between(uint64_t *random, int32_t lowest, int32_t highest) {
  return lowest + (int32_t)te_random_below(random, (uint32_t)(highest - lowest + 1));
}

/* 2^exponent times a random significand, or times 1 if `round`. */
static uint64_t near_power(tileemu_type type, int32_t exponent, bool round, uint64_t *random) {
  const uint64_t bits = te_random(random), top = UINT64_C(1) << 31;
  return te_pack(type, (te_real){TE_FINITE, bits >> 63, exponent - 31, round ? top : top | (uint32_t)bits},
                 TE_KEEP_DENORMALS);
}

static uint64_t special(tileemu_type type, te_real_kind kind, uint64_t *random) {
  const uint64_t payload = te_random(random),
                 quiet_bit = UINT64_C(1) << (te_types[type].bits - 2 - te_types[type].exponent_bits);
  const uint64_t bits = te_pack(type, (te_real){kind, payload & 1, 0, payload}, TE_KEEP_DENORMALS);
  return kind == TE_NAN && payload & 2 ? bits ^ quiet_bit : bits;
}

uint64_t te_aimed_element(tileemu_type type, te_aim aim, bool accumulator, uint64_t *random) {
  const te_type_info *info = &te_types[type];
  const uint64_t all = UINT64_MAX >> (64 - info->bits);
  if (info->type_class != TE_FLOAT) {
    const uint64_t extremes[] = {0, all, all / 2, all / 2 + 1};
    return aim == TE_AIM_ORDINARY || aim == TE_AIM_ANY_BITS
               ? te_random(random) & all
               : extremes[aim == TE_AIM_OVERFLOW ? 3 : te_random_below(random, 4)];
  }
  const int32_t bias = (1 << (info->exponent_bits - 1)) - 1, roll = between(random, 0, 99);
  /* Two factors at this exponent make a product at the edge of f32, or as near as their format goes. */
  const int32_t edge = accumulator || bias < 127 ? bias : 64;
  switch (aim) {
  case TE_AIM_ANY_BITS:
    return te_random(random) & all;
  case TE_AIM_UNDERFLOW:
    return roll < 20 ? special(type, TE_ZERO, random)
                     : near_power(type, between(random, -3, 2) - edge, false, random);
  case TE_AIM_BOUNDARY:
    if (roll < 25) return special(type, TE_ZERO, random);
    return roll < 60 ? near_power(type, 1 - edge, true, random)
                     : near_power(type, -edge - between(random, 22, 25), roll < 80, random);
  case TE_AIM_OVERFLOW:
    return near_power(type, edge - between(random, 0, 3), false, random);
  case TE_AIM_ZEROS:
    return roll < 60 ? special(type, TE_ZERO, random)
                     : near_power(type, roll < 80 ? -bias - between(random, 0, 2) : -edge - 6, false, random);
  case TE_AIM_NANS:
    if (roll < 18) return special(type, roll < 6 ? TE_NAN : roll < 12 ? TE_INFINITE : TE_ZERO, random);
    break;
  case TE_AIM_CANCELLING:
    return near_power(type,
                      roll < 40   ? (bias < 24 ? bias : 24)
                      : roll < 70 ? 0
                                  : between(random, 0, 1) - (bias < 24 ? bias : 12),
                      true, random);
  default:
    break;
  }
  return near_power(type, between(random, -4, 4), false, random);
}

static void fill(te_tile *tile, tileemu_type type, uint32_t rows, uint32_t dwords, te_aim aim,
                 uint64_t *random) {
  memset(tile, 0, sizeof *tile);
  for (uint32_t r = 0; r < rows; r++)
    for (uint32_t i = 0; i < dwords * 32 / te_types[type].bits; i++)
      te_element_set(type, tile->rows[r].bytes, i,
                     te_aimed_element(type, aim, te_types[type].bits == 32, random));
}

/* Full tiles have code of their own, so they need short sums too: most elements become zeros of their sign.
 */
static void thin_out(te_tile *tile, tileemu_type type, uint64_t *random) {
  uint8_t *bytes = (uint8_t *)tile;
  for (uint32_t i = 0; i < 8 * sizeof *tile / te_types[type].bits; i++)
    if (te_random_below(random, 8))
      te_element_set(type, bytes, i,
                     te_element_get(type, bytes, i) & UINT64_C(1) << (te_types[type].bits - 1));
}

void te_make_amx_case(tileemu_opcode opcode, te_aim aim, uint64_t *random, te_amx_case *made) {
  const te_op_info *info = &te_ops[opcode];
  const bool full = te_random_below(random, 8) == 0;
  made->rows = full ? TE_TILE_ROWS : (uint32_t)between(random, 1, TE_TILE_ROWS);
  made->columns = full ? TE_ROW_DWORDS : (uint32_t)between(random, 1, TE_ROW_DWORDS);
  /* A short sum keeps what a long one buries. */
  made->depth =
      full ? TE_ROW_DWORDS : (uint32_t)between(random, 1, between(random, 0, 1) ? 3 : TE_ROW_DWORDS);
  fill(&made->c, info->result_type, made->rows, made->columns, aim, random);
  fill(&made->a, info->a_type, made->rows, made->depth, aim, random);
  fill(&made->b, info->b_type, made->depth, made->columns, aim, random);
  if (full && te_random_below(random, 2)) thin_out(&made->a, info->a_type, random);
}

te_tile_config te_amx_case_config(const te_amx_case *operands) {
  const uint8_t rows = (uint8_t)operands->rows;
  const uint16_t width = (uint16_t)(4 * operands->columns);
  return (te_tile_config){.palette = 1,
                          .rows = {rows, rows, (uint8_t)operands->depth},
                          .colsb = {width, (uint16_t)(4 * operands->depth), width}};
}
