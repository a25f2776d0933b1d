/* Reads the words, numbers and operands of vISA. */
#include "kernel/visa/reader.h"
#include "num/real.h"
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

bool te_visa_fail(te_visa_reader *in, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!in->reason[0]) vsnprintf(in->reason, sizeof in->reason, format, arguments);
  va_end(arguments);
  return false;
}

static const char *skip_spaces(te_visa_reader *in) {
  return in->at += strspn(in->at, " \t\r");
}

size_t te_visa_name_length(const char *text) {
  return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

bool te_visa_take(te_visa_reader *in, const char *text) {
  if (strncasecmp(skip_spaces(in), text, strlen(text)) != 0) return false;
  in->at += strlen(text);
  return true;
}

bool te_visa_take_word(te_visa_reader *in, const char *word) {
  const char *start = in->at;
  if (te_visa_take(in, word) && te_visa_name_length(in->at) == 0) return true;
  in->at = start;
  return false;
}

bool te_visa_expect(te_visa_reader *in, const char *text) {
  return te_visa_take(in, text) || te_visa_fail(in, "expected '%s'", text);
}

static size_t digits_at(const char *text) {
  return strspn(text, "0123456789");
}

bool te_visa_count(te_visa_reader *in, uint32_t *count) {
  const size_t digits = digits_at(skip_spaces(in));
  *count = digits <= 5 ? (uint32_t)strtoul(in->at, NULL, 10) : UINT32_MAX;
  in->at += digits;
  return (digits > 0 && *count <= UINT16_MAX) || te_visa_fail(in, "expected a number below 65536");
}

bool te_visa_integer(te_visa_reader *in, int64_t *value) {
  te_visa_take(in, "+");
  const bool negative = te_visa_take(in, "-"), hexadecimal = te_visa_take(in, "0x");
  const size_t digits = hexadecimal ? strspn(in->at, "0123456789abcdefABCDEF") : digits_at(in->at);
  if (digits == 0 || digits > (hexadecimal ? 16 : 19))
    return te_visa_fail(in, "expected a number of 64 bits");
  const uint64_t magnitude = strtoull(in->at, NULL, hexadecimal ? 16 : 10);
  *value = (int64_t)(negative ? -magnitude : magnitude);
  in->at += digits;
  return true;
}

static const struct {
  const char *name;
  tileemu_type type;
} type_names[] = {{"ub", TILEEMU_U8},  {"b", TILEEMU_S8},    {"uw", TILEEMU_U16}, {"w", TILEEMU_S16},
                  {"ud", TILEEMU_U32}, {"d", TILEEMU_S32},   {"uq", TILEEMU_U64}, {"q", TILEEMU_S64},
                  {"hf", TILEEMU_F16}, {"bf", TILEEMU_BF16}, {"f", TILEEMU_F32},  {"df", TILEEMU_F64}};

bool te_visa_type(te_visa_reader *in, tileemu_type *type) {
  for (size_t i = 0; i < TE_COUNT(type_names); i++)
    if (te_visa_take_word(in, type_names[i].name)) {
      *type = type_names[i].type;
      return true;
    }
  return te_visa_fail(in, "expected one of the types ub, b, uw, w, ud, d, uq, q, hf, bf, f and df");
}

const char *te_visa_type_name(tileemu_type type) {
  size_t i = 0;
  while (i + 1 < TE_COUNT(type_names) && type_names[i].type != type) i++;
  return type_names[i].name;
}

const te_visa_variable *te_visa_variable_named(te_visa_reader *in) {
  uint32_t index = 0;
  if (te_visa_take(in, "$") && te_visa_count(in, &index) && index < in->program->argument_count)
    return &in->variables.items[index];
  const size_t length = te_visa_name_length(in->at);
  for (uint64_t i = in->variables.count; length > 0 && i-- > 0;) {
    const te_visa_variable *variable = &in->variables.items[i];
    if (variable->name_length != length || strncmp(variable->name, in->at, length) != 0) continue;
    in->at += length;
    return variable;
  }
  te_visa_fail(in, length ? "'%.*s' is not declared" : "expected a variable%.*s",
               length < 40 ? (int)length : 40, in->at);
  return NULL;
}

/* strtod would follow the locale of the program that tileemu is in. Both terms of the quotient are exact. */
static bool read_fraction(te_visa_reader *in, bool negative, te_visa_operand *operand) {
  const size_t whole = digits_at(in->at), places = digits_at(in->at + whole + 1);
  if (whole + places > 15) return te_visa_fail(in, "a decimal may have 15 digits: give its bits instead");
  double value = 0, scale = negative ? -1 : 1;
  for (size_t i = 0; i <= whole + places; i++, in->at++) {
    if (i != whole) value = 10 * value + (*in->at - '0');
    if (i > whole) scale *= 10;
  }
  value /= scale;
  if (!te_visa_expect(in, ":") || !te_visa_type(in, &operand->type)) return false;
  if (te_types[operand->type].type_class != TE_FLOAT) return te_visa_fail(in, "an integer has no fraction");
  memcpy(&operand->bits, &value, sizeof value);
  operand->bits = te_convert(operand->type, TILEEMU_F64, operand->bits);
  return true;
}

/* A whole number gives the bits, even of a float. */
static bool read_immediate(te_visa_reader *in, te_visa_operand *operand) {
  const char *digits = in->at + (*in->at == '-');
  operand->kind = TE_VISA_IMMEDIATE;
  if (digits[digits_at(digits)] == '.') return read_fraction(in, te_visa_take(in, "-"), operand);
  int64_t value = 0;
  if (!te_visa_integer(in, &value) || !te_visa_expect(in, ":") || !te_visa_type(in, &operand->type))
    return false;
  operand->bits = (uint64_t)value & UINT64_MAX >> (64 - te_types[operand->type].bits);
  return true;
}

/* (ROW, COLUMN), in registers and elements. */
static bool read_origin(te_visa_reader *in, tileemu_type type, uint32_t *offset) {
  uint32_t row = 0, column = 0;
  const bool read = te_visa_expect(in, "(") && te_visa_count(in, &row) && te_visa_expect(in, ",") &&
                    te_visa_count(in, &column) && te_visa_expect(in, ")");
  *offset = row * TE_GRF_BYTES + column * te_types[type].bits / 8;
  return read;
}

static bool is_stride(uint32_t value, uint32_t most) {
  return value <= most && (value & (value - 1)) == 0;
}

/* NAME(ROW, COLUMN)<VERTICAL; WIDTH, HORIZONTAL>, or with only one stride. */
static bool read_region(te_visa_reader *in, const te_visa_variable *variable, uint32_t channels,
                        te_visa_operand *operand) {
  uint32_t start = 0;
  operand->kind = TE_VISA_REGION;
  operand->type = variable->type;
  operand->width = 1;
  if (!read_origin(in, variable->type, &start) || !te_visa_expect(in, "<") ||
      !te_visa_count(in, &operand->vertical) ||
      (te_visa_take(in, ";") && !(te_visa_count(in, &operand->width) && te_visa_expect(in, ",") &&
                                  te_visa_count(in, &operand->horizontal))) ||
      !te_visa_expect(in, ">"))
    return false;
  if (!is_stride(operand->vertical, 32) || !is_stride(operand->width, 16) ||
      !is_stride(operand->horizontal, 4) || operand->width == 0 || operand->width > channels)
    return te_visa_fail(in, "the region <%u;%u,%u> is not legal for %u channels", operand->vertical,
                        operand->width, operand->horizontal, channels);
  const uint32_t last =
      (channels / operand->width - 1) * operand->vertical + (operand->width - 1) * operand->horizontal;
  const uint32_t end = start + (last + 1) * te_types[variable->type].bits / 8;
  operand->offset = variable->offset + start;
  return end <= variable->bytes ||
         te_visa_fail(in, "a region ends at byte %u of a variable of %u", end, variable->bytes);
}

bool te_visa_source(te_visa_reader *in, uint32_t channels, te_visa_operand *operand) {
  if (te_visa_take(in, "(")) {
    operand->inverted = te_visa_take(in, "~");
    operand->negated = !operand->inverted && te_visa_take(in, "-");
    operand->absolute = !operand->inverted && te_visa_take(in, "abs");
    if (!te_visa_expect(in, ")")) return false;
  }
  if (*skip_spaces(in) == '-' || digits_at(in->at)) return read_immediate(in, operand);
  const te_visa_variable *variable = te_visa_variable_named(in);
  if (variable && variable->is_predicate) return te_visa_fail(in, "tileemu takes no predicate as a source");
  return variable && read_region(in, variable, channels, operand);
}

bool te_visa_result(te_visa_reader *in, uint32_t channels, te_visa_operand *operand) {
  const te_visa_variable *variable = te_visa_variable_named(in);
  if (variable && variable->is_predicate) {
    *operand = (te_visa_operand){TE_VISA_PREDICATE, TILEEMU_U32, .offset = variable->offset};
    return true;
  }
  return variable && read_region(in, variable, channels, operand) &&
         ((operand->width == 1 && operand->vertical > 0) ||
          te_visa_fail(in, "a result has one stride, above 0"));
}

bool te_visa_raw(te_visa_reader *in, te_visa_operand *operand, uint32_t *room) {
  uint32_t start = 0;
  *room = 0;
  if (te_visa_take_word(in, "%null")) return !te_visa_take(in, ".") || te_visa_count(in, &start);
  const te_visa_variable *variable = te_visa_variable_named(in);
  if (!variable || (te_visa_take(in, ".") && !te_visa_count(in, &start)) ||
      (*in->at == '(' && !read_origin(in, variable->type, &start)))
    return false;
  if (variable->is_predicate || start >= variable->bytes)
    return te_visa_fail(in, "expected registers within a general variable");
  *operand =
      (te_visa_operand){TE_VISA_REGION, variable->type, variable->offset + start, .vertical = 1, .width = 1};
  const uint32_t end = te_registers_for(variable->offset + variable->bytes) * TE_GRF_BYTES;
  *room = end - operand->offset;
  return true;
}

bool te_visa_channels(te_visa_reader *in, te_visa_instruction *instruction) {
  uint32_t group = 1;
  if (!te_visa_expect(in, "(")) return false;
  if (te_visa_take(in, "M")) {
    if (!te_visa_count(in, &group)) return false;
    instruction->no_mask = te_visa_take(in, "_NM");
    if (!te_visa_expect(in, ",")) return false;
  }
  if (!te_visa_count(in, &instruction->channels) || !te_visa_expect(in, ")")) return false;
  instruction->first_lane = 4 * (group - 1);
  return (group >= 1 && instruction->channels > 0 && is_stride(instruction->channels, TE_MAX_LANES) &&
          instruction->first_lane + instruction->channels <= TE_MAX_LANES) ||
         te_visa_fail(in, "there are 1, 2, 4, 8, 16 or 32 channels, within M1 to M8");
}
