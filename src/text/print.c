/* Ops, addresses and names as text. */
#include "text/print.h"
#include "text/xe_print.h"
#include <inttypes.h>
#include <string.h>

const te_buffer *te_buffer_near(const te_guest *guest, uint64_t address) {
  return guest ? te_guest_buffer_near(guest, address, UINT64_C(1) << 30) : NULL;
}

void te_print_address(FILE *out, uint64_t address, const te_guest *guest) {
  const te_buffer *buffer = te_buffer_near(guest, address);
  if (!buffer) {
    fprintf(out, "[0x%" PRIx64 "]", address);
    return;
  }
  const uint64_t start = buffer->declared.address;
  if (address == start)
    fprintf(out, "[%s]", buffer->declared.name);
  else
    fprintf(out, "[%s %c %" PRIu64 "]", buffer->declared.name, address < start ? '-' : '+',
            address < start ? start - address : address - start);
}

void te_print_integer(FILE *out, int64_t value) {
  if (value == INT64_MIN)
    fputs("0x8000000000000000", out); /* its magnitude is no 64-bit number */
  else
    fprintf(out, "%" PRId64, value);
}

void te_print_op(FILE *out, const te_op *op, const te_guest *guest) {
  const te_amx_operands *amx = &op->amx;
  const te_form form = te_ops[op->opcode].form;
  fputs(te_ops[op->opcode].mnemonic, out);
  if (te_opcode_is_xe(op->opcode)) te_print_xe_operands(out, op, guest);
  TE_EACH_OPERAND(operand, form) {
    const te_amx_operand_kind kind = operand->kind;
    if (kind == TE_AMX_OPERAND_NONE) break;
    fputs(operand == te_forms[form].operands ? " " : ", ", out);
    if (operand->field == TE_NUMBER_NONE)
      te_print_address(out, amx->address, guest);
    else
      fprintf(out, "%s%u",
              kind == TE_AMX_OPERAND_TILE  ? "tmm"
              : kind == TE_AMX_OPERAND_ZMM ? "zmm"
                                           : "",
              amx->numbers[operand->field]);
    if (kind != TE_AMX_OPERAND_STRIDED) continue;
    fputs(", ", out);
    te_print_integer(out, amx->stride);
  }
  if (te_form_has_memory(form) && amx->address32) fprintf(out, ", addr32=0x%" PRIx64, amx->segment_base);
}

/* The length of the printable UTF-8 character at `at`, or 0. */
static size_t printable_length(const uint8_t *at) {
  if (at[0] < 0x80) return at[0] >= 0x20 && at[0] != 0x7F;
  const size_t length = at[0] >= 0xF8 ? 0 : at[0] >= 0xF0 ? 4 : at[0] >= 0xE0 ? 3 : at[0] >= 0xC0 ? 2 : 0;
  uint32_t code = at[0] & 0x7FU >> length;
  for (size_t i = 1; i < length; i++) {
    if ((at[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (at[i] & 0x3FU);
  }
  const uint32_t smallest = length == 4   ? 0x10000
                            : length == 3 ? 0x800
                                          : 0xA0; /* below 0xA0 are more controls */
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code >= smallest && code <= 0x10FFFF && !surrogate && !reorders ? length : 0;
}

static void print_escaping(FILE *out, const char *text, const char *escaped) {
  while (*text) {
    const size_t length = printable_length((const uint8_t *)text);
    if (strchr(escaped, *text)) putc('\\', out);
    if (length)
      fwrite(text, 1, length, out);
    else
      fprintf(out, "\\x%02x", (uint8_t)*text);
    text += length ? length : 1;
  }
}

void te_print_safe(FILE *out, const char *text) {
  print_escaping(out, text, "");
}

void te_print_safe_lines(FILE *out, const char *text) {
  char line[2048];
  for (; *text; text += *text == '\n') {
    text += snprintf(line, sizeof line, "%.*s", (int)strcspn(text, "\n"), text);
    te_print_safe(out, line);
    putc('\n', out);
  }
}

void te_print_quoted(FILE *out, const char *text) {
  putc('"', out);
  print_escaping(out, text, "\"\\");
  putc('"', out);
}
