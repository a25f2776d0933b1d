/* The ordinary instructions of vISA, channel by channel. Floats round to nearest-even and keep denormals, as
 * Intel's compiler sets them to. */
#include "kernel/visa/program.h"
#include "num/real.h"
#include <string.h>

static uint32_t channel_offset(const te_visa_operand *operand, uint32_t channel) {
  const uint32_t element =
      channel / operand->width * operand->vertical + channel % operand->width * operand->horizontal;
  return operand->offset + element * te_types[operand->type].bits / 8;
}

uint64_t te_visa_read(const uint8_t *variables, const te_visa_operand *operand, uint32_t channel) {
  uint64_t bits = operand->bits;
  if (operand->kind == TE_VISA_REGION)
    memcpy(&bits, variables + channel_offset(operand, channel), te_types[operand->type].bits / 8);
  return bits;
}

static uint32_t predicate_at(const uint8_t *variables, const te_visa_operand *predicate) {
  uint32_t bits;
  memcpy(&bits, variables + predicate->offset, sizeof bits);
  return predicate->inverted ? ~bits : bits;
}

static uint32_t predicated(const uint8_t *variables, const te_visa_instruction *instruction) {
  if (instruction->predicate.kind == TE_VISA_NONE) return UINT32_MAX;
  return predicate_at(variables, &instruction->predicate) >> instruction->first_lane;
}

uint32_t te_visa_enabled(const uint8_t *variables, const te_visa_instruction *instruction, uint32_t active) {
  uint32_t enabled = UINT32_MAX >> (32 - instruction->channels);
  if (!instruction->no_mask) enabled &= active >> instruction->first_lane;
  /* SEL's predicate chooses a source instead. */
  return instruction->opcode == TE_VISA_SEL ? enabled : enabled & predicated(variables, instruction);
}

static bool is_float(tileemu_type type) {
  return te_types[type].type_class == TE_FLOAT;
}

static te_int128 integer_of(const te_visa_operand *operand, uint64_t bits) {
  const uint32_t width = te_types[operand->type].bits;
  te_int128 value = bits;
  if (te_types[operand->type].type_class == TE_SIGNED && bits >> (width - 1)) value -= (te_int128)1 << width;
  if (operand->absolute && value < 0) value = -value;
  return operand->negated ? -value : operand->inverted ? ~value : value;
}

static uint64_t float_of(const te_visa_operand *operand, uint64_t bits) {
  const uint64_t sign = UINT64_C(1) << (te_types[operand->type].bits - 1);
  if (operand->absolute) bits &= ~sign;
  return operand->negated ? bits ^ sign : bits;
}

static uint64_t clamp(te_int128 value, tileemu_type type) {
  const bool is_signed = te_types[type].type_class == TE_SIGNED;
  const te_int128 most = ((te_int128)1 << (te_types[type].bits - is_signed)) - 1,
                  least = is_signed ? ~most : 0;
  return (uint64_t)(value < least ? least : value > most ? most : value);
}

static uint64_t from_integer(const te_visa_instruction *instruction, te_int128 value) {
  const tileemu_type type = instruction->result.type;
  if (is_float(type)) return te_pack(type, te_real_from_integer(value, 0), TE_KEEP_DENORMALS);
  return instruction->saturates ? clamp(value, type) : (uint64_t)value;
}

/* To an integer it goes toward zero and always saturates, and a NaN gives 0. */
static uint64_t from_float(tileemu_type to, tileemu_type from, uint64_t bits) {
  if (to == from) return bits;
  if (is_float(to)) return te_convert(to, from, bits);
  if (te_is_nan(from, bits)) return 0;
  const double value = te_to_double(from, bits), limit = 0x1p64;
  return clamp((te_int128)(value < -limit ? -limit : value > limit ? limit : value), to);
}

static uint64_t truth(const te_visa_instruction *instruction, uint32_t relation) {
  return instruction->table & relation ? UINT64_MAX : 0;
}

static uint64_t look_up(uint32_t table, uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0;
  for (uint32_t row = 0; row < 8; row++)
    if (table >> row & 1) result |= (row & 1 ? a : ~a) & (row & 2 ? b : ~b) & (row & 4 ? c : ~c);
  return result;
}

static uint64_t compute_integer(const te_visa_instruction *instruction, const uint64_t *bits) {
  te_int128 x[3];
  for (uint32_t i = 0; i < 3; i++) x[i] = integer_of(&instruction->sources[i], bits[i]);
  const uint32_t shift = (uint32_t)x[1] % (te_types[instruction->result.type].bits == 64 ? 64 : 32);
  const uint64_t unsigned_bits = te_types[instruction->sources[0].type].bits == 64 ? UINT64_MAX : UINT32_MAX;
  switch (instruction->opcode) {
  case TE_VISA_ADD:
    return from_integer(instruction, x[0] + x[1]);
  case TE_VISA_MUL:
  case TE_VISA_MAD:
    return (uint64_t)x[0] * (uint64_t)x[1] + (uint64_t)x[2];
  case TE_VISA_MIN:
  case TE_VISA_MAX:
    return from_integer(instruction, (x[0] < x[1]) == (instruction->opcode == TE_VISA_MIN) ? x[0] : x[1]);
  case TE_VISA_CMP:
    return truth(instruction, x[0] < x[1] ? TE_VISA_LESS : x[0] > x[1] ? TE_VISA_GREATER : TE_VISA_EQUAL);
  case TE_VISA_AND:
    return (uint64_t)(x[0] & x[1]);
  case TE_VISA_OR:
    return (uint64_t)(x[0] | x[1]);
  case TE_VISA_XOR:
    return (uint64_t)(x[0] ^ x[1]);
  case TE_VISA_NOT:
    return (uint64_t)~x[0];
  case TE_VISA_BFN:
    return look_up(instruction->table, (uint64_t)x[0], (uint64_t)x[1], (uint64_t)x[2]);
  case TE_VISA_SHL:
    return from_integer(instruction, (te_int128)((te_uint128)x[0] << shift));
  case TE_VISA_SHR:
    return from_integer(instruction, ((uint64_t)x[0] & unsigned_bits) >> shift);
  default:
    return (uint64_t)(x[0] >> shift);
  }
}

/* A number wins over a NaN, and -0 is less than +0. */
static uint32_t extreme_source(const te_visa_instruction *instruction, const double *x) {
  if (__builtin_isunordered(x[0], x[1])) return __builtin_isnan(x[0]) ? 1 : 0;
  const bool first_is_less = x[0] < x[1] || (!(x[0] > x[1]) && __builtin_signbit(x[0]));
  return first_is_less == (instruction->opcode == TE_VISA_MIN) ? 0 : 1;
}

static uint64_t compare_floats(const te_visa_instruction *instruction, const uint64_t *bits) {
  const te_visa_operand *sources = instruction->sources;
  const double x[] = {te_to_double(sources[0].type, bits[0]), te_to_double(sources[1].type, bits[1])};
  if (instruction->opcode == TE_VISA_CMP)
    return truth(instruction, __builtin_isunordered(x[0], x[1]) ? TE_VISA_UNORDERED
                              : x[0] < x[1]                     ? TE_VISA_LESS
                              : x[0] > x[1]                     ? TE_VISA_GREATER
                                                                : TE_VISA_EQUAL);
  const uint32_t chosen = extreme_source(instruction, x);
  return from_float(instruction->result.type, sources[chosen].type, bits[chosen]);
}

static uint64_t compute_float(const te_visa_instruction *instruction, const uint64_t *given) {
  const te_visa_opcode opcode = instruction->opcode;
  const te_visa_operand *sources = instruction->sources;
  const uint64_t bits[] = {float_of(&sources[0], given[0]), float_of(&sources[1], given[1])};
  if (opcode == TE_VISA_MIN || opcode == TE_VISA_MAX || opcode == TE_VISA_CMP)
    return compare_floats(instruction, bits);
  const te_real a = te_unpack(sources[0].type, bits[0], TE_KEEP_DENORMALS),
                b = te_unpack(sources[1].type, bits[1], TE_KEEP_DENORMALS);
  te_real value = opcode == TE_VISA_ADD ? te_real_add(a, b) : te_real_multiply(a, b);
  if (opcode == TE_VISA_MAD)
    value =
        te_real_add(value, te_unpack(sources[2].type, float_of(&sources[2], given[2]), TE_KEEP_DENORMALS));
  return te_pack(instruction->result.type, value, TE_KEEP_DENORMALS);
}

/* vISA has no types for these: UB stands for e5m2, and UD for tf32. */
static uint64_t convert_special(tileemu_type to, uint64_t bits) {
  if (to == TILEEMU_U8) return te_convert(TILEEMU_E5M2, TILEEMU_F16, bits);
  if (to == TILEEMU_F16) return bits << 8;
  if (to == TILEEMU_F32) return bits;
  return te_pack(TILEEMU_TF32, te_unpack(TILEEMU_F32, bits, TE_FLUSH_DENORMALS), TE_FLUSH_DENORMALS);
}

static uint64_t compute_channel(const uint8_t *variables, const te_visa_instruction *instruction,
                                uint32_t channel) {
  const te_visa_operand *source = instruction->sources;
  uint64_t bits[3];
  for (uint32_t i = 0; i < 3; i++) bits[i] = te_visa_read(variables, &source[i], channel);
  if (instruction->opcode == TE_VISA_FCVT) return convert_special(instruction->result.type, bits[0]);
  if (instruction->opcode == TE_VISA_SETP)
    return source->vertical || source->horizontal ? bits[0] : bits[0] >> channel;
  if (instruction->opcode != TE_VISA_MOV && instruction->opcode != TE_VISA_SEL)
    return (is_float(source->type) ? compute_float : compute_integer)(instruction, bits);
  const uint32_t chosen =
      instruction->opcode == TE_VISA_SEL && !(predicated(variables, instruction) >> channel & 1);
  source += chosen;
  return is_float(source->type)
             ? from_float(instruction->result.type, source->type, float_of(source, bits[chosen]))
             : from_integer(instruction, integer_of(source, bits[chosen]));
}

/* To [0, 1], and a NaN gives 0. */
static uint64_t saturate_float(tileemu_type type, uint64_t bits) {
  const double value = te_to_double(type, bits);
  return value > 1 ? te_convert(type, TILEEMU_U8, 1) : value > 0 ? bits : 0;
}

/* All channels read before any writes. */
void te_visa_compute(uint8_t *variables, const te_visa_instruction *instruction, uint32_t active) {
  const te_visa_operand *result = &instruction->result;
  const uint32_t enabled = te_visa_enabled(variables, instruction, active);
  uint64_t values[TE_MAX_LANES];
  for (uint32_t left = enabled; left;) {
    const uint32_t channel = te_take_register(&left);
    values[channel] = compute_channel(variables, instruction, channel);
    if (instruction->saturates && is_float(result->type))
      values[channel] = saturate_float(result->type, values[channel]);
  }
  for (uint32_t left = enabled; left;) {
    const uint32_t channel = te_take_register(&left), bit = instruction->first_lane + channel;
    if (result->kind == TE_VISA_PREDICATE) {
      const uint32_t bits = (predicate_at(variables, result) & ~(1U << bit)) | (uint32_t)(values[channel] & 1)
                                                                                   << bit;
      memcpy(variables + result->offset, &bits, sizeof bits);
    } else {
      memcpy(variables + channel_offset(result, channel), &values[channel], te_types[result->type].bits / 8);
    }
  }
}
