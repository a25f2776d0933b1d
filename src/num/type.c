/* Element types: their names and layouts, and access to packed little-endian elements. */
#include "num/type.h"
#include "num/real.h"

const te_type_info te_types[TE_TYPE_COUNT] = {
#define TE_TYPE(ID, text, CLASS, ...) [TILEEMU_##ID] = {text, TE_##CLASS, .bits = __VA_ARGS__},
#include "num/types.def"
};

uint64_t te_element_get(tileemu_type type, const uint8_t *data, uint64_t index) {
  const uint32_t width = te_types[type].bits;
  const uint8_t *at = data + index * width / 8;
  if (width < 8) return (uint64_t)(*at >> (index * width % 8)) & ((1U << width) - 1);
  uint64_t bits = 0;
  for (uint32_t i = 0; i < width / 8; i++) bits |= (uint64_t)at[i] << 8 * i;
  return bits;
}

void te_element_set(tileemu_type type, uint8_t *data, uint64_t index, uint64_t bits) {
  const uint32_t width = te_types[type].bits;
  uint8_t *at = data + index * width / 8;
  if (width < 8) {
    const uint32_t shift = (uint32_t)(index * width % 8), mask = ((1U << width) - 1) << shift;
    *at = (uint8_t)((*at & ~mask) | (bits << shift & mask));
    return;
  }
  for (uint32_t i = 0; i < width / 8; i++) at[i] = (uint8_t)(bits >> 8 * i);
}

int64_t te_integer_value(tileemu_type type, uint64_t bits) {
  const uint32_t unused = 64U - te_types[type].bits;
  if (te_types[type].type_class == TE_SIGNED) return (int64_t)(bits << unused) >> unused;
  return (int64_t)(bits << unused >> unused);
}

/* The position of an element on the number line, counted in representable values from zero. */
static te_int128 rank(tileemu_type type, uint64_t bits) {
  const te_type_info *info = &te_types[type];
  if (info->type_class == TE_UNSIGNED) return bits;
  if (info->type_class == TE_SIGNED) return te_integer_value(type, bits);
  const uint64_t sign = UINT64_C(1) << (info->bits - 1);
  const te_int128 magnitude =
      (bits & (sign - 1)) >> (info->bits - 1 - info->exponent_bits - info->fraction_bits);
  return bits & sign ? -magnitude : magnitude;
}

uint64_t te_ulp_distance(tileemu_type type, uint64_t a, uint64_t b) {
  if (te_is_nan(type, a) || te_is_nan(type, b)) return UINT64_MAX;
  const te_int128 distance = rank(type, a) - rank(type, b);
  return (uint64_t)(distance < 0 ? -distance : distance);
}
