/* The six integer dot products of SPV_KHR_integer_dot_product: their operand rules and their arithmetic. */
#include "num/dot.h"
#include "num/real.h"

enum { PACKED_COMPONENTS = 4 };

static bool first_is_signed(tileemu_opcode opcode) {
  return opcode != TILEEMU_OP_UDOT && opcode != TILEEMU_OP_UDOTACCSAT;
}

static bool second_is_signed(tileemu_opcode opcode) {
  return opcode == TILEEMU_OP_SDOT || opcode == TILEEMU_OP_SDOTACCSAT;
}

static bool is_integer(tileemu_type type) {
  return te_types[type].type_class != TE_FLOAT && te_types[type].bits >= 8;
}

static bool is_unsigned(tileemu_type type) {
  return te_types[type].type_class == TE_UNSIGNED;
}

static uint32_t component_bits(const te_dot_form *form) {
  return form->packed ? 8 : te_types[form->a].bits;
}

static te_dot_error check_shape(const te_dot_form *form) {
  const uint32_t count = form->components;
  if (count == 1) {
    if (!form->packed) return TE_DOT_FORMAT_MISSING;
    return te_types[form->a].bits == 32 ? TE_DOT_VALID : TE_DOT_PACKED_WIDTH;
  }
  if (count != 2 && count != 3 && count != 4 && count != 8 && count != 16) return TE_DOT_COMPONENTS;
  return form->packed ? TE_DOT_FORMAT_ON_VECTOR : TE_DOT_VALID;
}

te_dot_error te_dot_check(const te_dot_form *form) {
  if (!is_integer(form->result) || !is_integer(form->a) || !is_integer(form->b)) return TE_DOT_NOT_INTEGER;
  const te_dot_error shape = check_shape(form);
  if (shape != TE_DOT_VALID) return shape;
  const bool mixed = first_is_signed(form->opcode) != second_is_signed(form->opcode);
  if (mixed ? te_types[form->a].bits != te_types[form->b].bits : form->a != form->b)
    return TE_DOT_TYPES_DIFFER;
  if (!first_is_signed(form->opcode) && !is_unsigned(form->result)) return TE_DOT_NOT_UNSIGNED;
  if (!second_is_signed(form->opcode) && !form->packed && !is_unsigned(form->b)) return TE_DOT_NOT_UNSIGNED;
  if (te_types[form->result].bits < component_bits(form)) return TE_DOT_RESULT_NARROW;
  if (te_dot_saturates(form->opcode) && form->accumulator != form->result) return TE_DOT_ACCUMULATOR_TYPE;
  return TE_DOT_VALID;
}

tileemu_capability te_dot_input_capability(const te_dot_form *form) {
  if (form->packed) return TILEEMU_CAPABILITY_INPUT_4X8_PACKED;
  return form->components == 4 && component_bits(form) == 8 ? TILEEMU_CAPABILITY_INPUT_4X8
                                                            : TILEEMU_CAPABILITY_INPUT_ALL;
}

static te_int128 extend(uint64_t bits, uint32_t width, bool is_signed) {
  const uint32_t unused = 64 - width;
  if (is_signed) return (int64_t)(bits << unused) >> unused;
  return bits << unused >> unused;
}

/* high * 2^64 + low: sixteen products of 64-bit components need more than 128 bits. */
typedef struct total {
  te_int128 high, low;
} total;

static void add_magnitude(total *sum, te_uint128 magnitude) {
  sum->high += (te_int128)(magnitude >> 64);
  sum->low += (uint64_t)magnitude;
}

/* The value, or one of its sign that is still beyond every 64-bit range. */
static te_int128 bounded(total sum) {
  const te_int128 far = 4, high = sum.high + (sum.low >> 64);
  return (high > far ? far : high < -far ? -far : high) * ((te_int128)1 << 64) + (uint64_t)sum.low;
}

static te_uint128 magnitude_of(te_int128 value) {
  return (te_uint128)(value < 0 ? -value : value);
}

te_dot_result te_dot(const te_dot_form *form, const uint8_t *a, const uint8_t *b, uint64_t accumulator) {
  const tileemu_type component = form->packed ? TILEEMU_U8 : form->a;
  const uint32_t count = form->packed ? PACKED_COMPONENTS : form->components;
  const uint32_t width = component_bits(form), result_width = te_types[form->result].bits;
  const bool is_signed = first_is_signed(form->opcode);
  const uint64_t mask = UINT64_MAX >> (64 - result_width);
  total positive = {0, 0}, negative = {0, 0};
  for (uint32_t i = 0; i < count; i++) {
    const te_int128 x = extend(te_element_get(component, a, i), width, is_signed);
    const te_int128 y = extend(te_element_get(component, b, i), width, second_is_signed(form->opcode));
    add_magnitude((x < 0) != (y < 0) ? &negative : &positive, magnitude_of(x) * magnitude_of(y));
  }
  total sum = {positive.high - negative.high, positive.low - negative.low};
  if (!te_dot_saturates(form->opcode)) return (te_dot_result){(uint64_t)sum.low & mask, false};

  const te_int128 most = is_signed ? mask >> 1 : mask, least = is_signed ? -most - 1 : 0;
  sum.low += extend(accumulator, result_width, is_signed);
  const te_int128 exact = bounded(sum), clamped = exact > most ? most : exact < least ? least : exact;
  /* No order of addition is given, so the worst counts: all the products of one sign first. */
  return (te_dot_result){(uint64_t)clamped & mask, bounded(positive) > most || -bounded(negative) < least};
}
