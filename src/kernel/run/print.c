/* OpenCL's printf, and C's assert. Each component goes to the host's printf as its widest type. */
#include "kernel/run/hooks.h"
#include <locale.h>
#include <math.h>
#include <string.h>

enum { MAX_FLAGS = 16, MAX_DIGITS = 4 /* of a width or precision */ };

/* Where the host can read it. NULL unless a whole string lies in a buffer. */
static const char *string_at(const te_device *device, uint64_t address) {
  const te_buffer *buffer = te_guest_buffer_holding(&device->memory, address, 1);
  if (!buffer) return NULL;
  const uint64_t offset = address - buffer->declared.address;
  return memchr(buffer->bytes + offset, 0, buffer->size - offset) ? (const char *)buffer->bytes + offset
                                                                  : NULL;
}

static const char *string_in(const te_device *device, const te_frame_slot *slot, const uint8_t *frame) {
  return slot->type == TILEEMU_U64 && slot->components == 1
             ? string_at(device, te_element_get(TILEEMU_U64, frame + slot->offset, 0))
             : NULL;
}

void te_item_fails_assertion(te_worker *worker, te_site site, uint64_t condition, uint64_t file,
                             uint32_t line) {
  const char *text = string_at(worker->device, condition), *name = string_at(worker->device, file);
  worker->current_site = site;
  te_worker_fail(worker, TE_STOP_ERROR, "the assertion '%.400s' of %.400s:%u failed", text ? text : "?",
                 name ? name : "?", line);
  te_lane_abort(worker);
}

typedef struct conversion {
  char flags[MAX_FLAGS + 1]; /* with the width and the precision */
  uint32_t bits;             /* what `hh` or `h` narrows an integer to, or 64 */
  char letter;
} conversion;

/* `at` follows the percent sign. Returns the end of the conversion, or NULL. */
static const char *parse_conversion(const char *at, conversion *parsed) {
  const char *start = at;
  at += strspn(at, "-+ #0");
  const size_t width = strspn(at, "0123456789"),
               precision = at[width] == '.' ? strspn(at + width + 1, "0123456789") : 0;
  at += width + (at[width] == '.') + precision;
  if (width > MAX_DIGITS || precision > MAX_DIGITS || at - start > MAX_FLAGS) return NULL;
  *parsed = (conversion){.bits = 64};
  memcpy(parsed->flags, start, (size_t)(at - start));
  if (*at == 'v') at += 1 + strspn(at + 1, "0123456789");
  if (at[0] == 'h' && at[1] != 'l') parsed->bits = at[1] == 'h' ? 8 : 16;
  at += strspn(at, "hlz");
  parsed->letter = *at;
  return *at && strchr("diouxXcfFeEgGaAsp", *at) ? at + 1 : NULL;
}

/* Hosts differ in the sign of the NaN that an invalid operation gives. */
static double real_value(tileemu_type type, uint64_t bits) {
  const double value =
      te_types[type].type_class == TE_FLOAT ? te_to_double(type, bits) : (double)te_integer_value(type, bits);
  return isnan(value) ? fabs(value) : value;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* parse_conversion has vetted every character */

static void print_component(FILE *out, const conversion *parsed, tileemu_type type, uint64_t bits) {
  char format[MAX_FLAGS + 8];
  const char letter = parsed->letter;
  const bool is_integer = strchr("diouxX", letter) != NULL;
  snprintf(format, sizeof format, "%%%s%s%c", parsed->flags, is_integer ? "ll" : "", letter);
  const uint32_t unused = 64 - (parsed->bits < te_types[type].bits ? parsed->bits : te_types[type].bits);
  if (letter == 'd' || letter == 'i')
    fprintf(out, format, (long long)(bits << unused) >> unused);
  else if (is_integer)
    fprintf(out, format, (unsigned long long)(bits << unused >> unused));
  else if (letter == 'c')
    fprintf(out, format, (int)(uint8_t)bits);
  else if (letter == 'p' || letter == 's')
    fprintf(out, format, te_host_pointer(bits));
  else
    fprintf(out, format, real_value(type, bits));
}

#pragma GCC diagnostic pop

static int32_t print(te_worker *worker, const te_call_site *call_site, const uint8_t *frame) {
  FILE *out = worker->output;
  const char *at = string_in(worker->device, &call_site->operands[0], frame);
  const te_frame_slot *slot = call_site->operands, *last = &call_site->operands[call_site->operand_count - 1];
  while (at && *at) {
    if (at[0] != '%' || at[1] == '%') {
      fputc(*at, out);
      at += *at == '%' ? 2 : 1;
      continue;
    }
    conversion parsed;
    const char *end = parse_conversion(at + 1, &parsed);
    const char *text = NULL;
    if (!end || slot++ == last ||
        (parsed.letter == 's' && !(text = string_in(worker->device, slot, frame)))) {
      fputs(at, out);
      return -1;
    }
    for (uint32_t i = 0; i < slot->components; i++) {
      if (i > 0) fputc(',', out);
      print_component(out, &parsed, slot->type,
                      text ? (uintptr_t)text : te_element_get(slot->type, frame + slot->offset, i));
    }
    at = end;
  }
  return at ? 0 : -1;
}

/* The program around the kernel may have a locale with a decimal comma. */
int32_t te_item_prints(te_worker *worker, const te_call_site *call_site, const uint8_t *frame) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) return -1;
  locale_t before = uselocale(plain);
  const int32_t status = print(worker, call_site, frame);
  uselocale(before);
  freelocale(plain);
  return status;
}
