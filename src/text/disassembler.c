/* Records as a text trace that assembles to the same results. */
#include "text/disassembler.h"
#include "text/literal.h"
#include "text/parser.h"
#include "text/print.h"
#include <inttypes.h>

/* Finding the shortest decimal is slow, and nobody reads a large array. */
enum { LINE_BYTES = 32, MOST_DECIMAL_BYTES = 1024 };

static void print_machine(te_disassembler *d, const te_machine_record *machine) {
  const te_settings *now = &machine->settings, *was = &d->machine.settings;
  if (!d->target_printed || now->target != was->target)
    fprintf(d->out, ".target %s\n", te_targets[now->target].name);
  if (now->numerics != was->numerics)
    fprintf(d->out, ".numerics %s\n", now->numerics ? te_numerics_names.name(now->numerics) : "default");
  if (now->rules != was->rules) fprintf(d->out, ".rules %s\n", te_rules_names.name(now->rules));
  if ((now->registers == TE_GRF_MAX) != (was->registers == TE_GRF_MAX))
    fprintf(d->out, ".registers %d\n", now->registers == TE_GRF_MAX ? TE_GRF_MAX : TE_GRF_MAX / 2);
  if (now->flush != was->flush) {
    fputs(now->flush ? ".flush" : ".flush none", d->out);
    TE_FOR_EACH (bit, now->flush) fprintf(d->out, " %s", te_flush_names.name(TE_MEMBER(bit)));
    putc('\n', d->out);
  }
  if (machine->open_memory != d->machine.open_memory)
    fprintf(d->out, ".memory %s\n", machine->open_memory ? "open" : "buffers");
  d->machine = *machine;
  d->target_printed = true;
}

static void begin_statement(te_disassembler *d, te_site site) {
  if (!d->with_loc || site == d->site) return;
  const te_location location = te_sites_find(&d->sites, site);
  d->site = site;
  fputs(".loc ", d->out);
  te_print_quoted(d->out, location.file);
  fprintf(d->out, ", %" PRIu32, location.line);
  if (*location.function) {
    fputs(", ", d->out);
    te_print_quoted(d->out, location.function);
  }
  putc('\n', d->out);
}

static void end_statement(te_disassembler *d, te_site site) {
  const te_location location = te_sites_find(&d->sites, site);
  if (!d->with_loc && location.line) {
    fputs("  # ", d->out);
    te_print_safe(d->out, location.file);
    fprintf(d->out, ":%" PRIu32, location.line);
  }
  putc('\n', d->out);
}

static bool print_buffer(te_disassembler *d, const te_buffer_record *buffer, te_error *error) {
  const te_buffer *last = d->guest.buffer_count ? &d->guest.buffers[d->guest.buffer_count - 1] : NULL;
  const uint64_t usual = te_next_buffer_address(last ? last->declared.address + last->size : 0);
  if (!te_guest_add_buffer(&d->guest, buffer, false, error)) return false;
  fprintf(d->out, ".buffer %s %s ", buffer->name, te_types[buffer->type].name);
  if (buffer->rows) fprintf(d->out, "%" PRIu64 "x", buffer->rows);
  fprintf(d->out, "%" PRIu64, buffer->columns);
  if (buffer->address != usual) fprintf(d->out, " at=0x%" PRIx64, buffer->address);
  fputs(buffer->undefined ? " = undefined\n" : "\n", d->out);
  return true;
}

/* As a number if that reads back as the same bits. */
static const char *format_value(tileemu_type type, uint64_t bits, char text[TE_LITERAL_SIZE]) {
  const bool exact = te_types[type].type_class != TE_FLOAT
                         ? type != TILEEMU_U32 && type != TILEEMU_U64
                         : !te_is_nan(type, bits) && te_convert(type, type, bits) == bits;
  return exact ? te_literal_number(type, bits, text) : te_literal_bits(type, bits, text);
}

/* The parentheses keep a register from being read as a buffer of the same name. */
static void print_register(const te_disassembler *d, const char *prefix, uint64_t number) {
  char name[TE_LITERAL_SIZE];
  snprintf(name, sizeof name, "%s%" PRIu64, prefix, number);
  if (te_guest_buffer_named(&d->guest, name))
    fprintf(d->out, "%s(%" PRIu64 ")", prefix, number);
  else
    fputs(name, d->out);
}

static void print_subject(const te_disassembler *d, const te_data_record *data) {
  const uint64_t address = data->where.address;
  switch (data->space) {
  case TE_SPACE_MEMORY:
    te_print_address(d->out, address, &d->guest);
    break;
  case TE_SPACE_LOCAL:
    fputs("slm[", d->out);
    te_print_integer(d->out, (int64_t)address);
    putc(']', d->out);
    break;
  case TE_SPACE_REGISTERS:
  case TE_SPACE_ZMM:
    print_register(d, data->space == TE_SPACE_ZMM ? "zmm" : "r", address / TE_GRF_BYTES);
    if (address % TE_GRF_BYTES) fprintf(d->out, "+%" PRIu64, address % TE_GRF_BYTES);
    break;
  case TE_SPACE_TILE:
    print_register(d, "tmm", address);
    break;
  case TE_SPACE_CONFIG:
    fputs("tilecfg", d->out);
  }
}

static void print_data(te_disassembler *d, const te_data_record *data, bool expectation) {
  if (!d->list_open) {
    if (expectation) begin_statement(d, data->site);
    fputs(expectation ? ".expect " : data->space == TE_SPACE_REGISTERS ? ".set " : ".write ", d->out);
    print_subject(d, data);
    fprintf(d->out, " %s", te_types[data->type].name);
    if (data->where.rows > 1) {
      fprintf(d->out, " rows=%" PRIu32 " stride=", data->where.rows);
      te_print_integer(d->out, data->where.stride);
    }
    if (data->ulp) fprintf(d->out, " ulp=%" PRIu64, data->ulp < INT64_MAX ? data->ulp : INT64_MAX);
    fputs(" = {", d->out);
  }
  const uint64_t size = te_data_size(data), bits = te_types[data->type].bits;
  for (uint64_t i = 0; i < size * 8 / bits; i++) {
    char text[TE_LITERAL_SIZE];
    const uint64_t value = te_element_get(data->type, data->bytes, i);
    fputs(size > LINE_BYTES && i * bits % (8 * LINE_BYTES) == 0 ? "\n  " : " ", d->out);
    fputs(size <= MOST_DECIMAL_BYTES ? format_value(data->type, value, text)
                                     : te_literal_bits(data->type, value, text),
          d->out);
  }
  d->list_open = data->continued;
  if (d->list_open) return;
  fputs(" }", d->out);
  end_statement(d, data->site);
}

static void print_fault(te_disassembler *d, const te_fault_record *fault) {
  begin_statement(d, fault->site);
  fprintf(d->out, ".fault %s", te_fault_names.name(fault->kind));
  if (fault->has_address) {
    fputs(" at=", d->out);
    te_print_address(d->out, fault->address, &d->guest);
  }
  end_statement(d, fault->site);
}

static void print_fill(const te_disassembler *d, const te_fill_record *fill) {
  char text[TE_LITERAL_SIZE];
  fputs(".write ", d->out);
  te_print_address(d->out, fill->address, &d->guest);
  fprintf(d->out, " %s count=%" PRIu64 " = fill %s\n", te_types[fill->type].name, fill->count,
          format_value(fill->type, fill->bits, text));
}

bool te_disassemble(te_disassembler *disassembler, const te_record *record, te_error *error) {
  te_disassembler *d = disassembler;
  if (d->list_open && record->kind != TE_RECORD_EXPECT)
    return TE_FAIL(error, "an expectation breaks off half-way");
  /* With no .target, the assembler would guess one. */
  if (!d->target_printed && (record->kind == TE_RECORD_OP || record->kind == TE_RECORD_FAULT))
    print_machine(d, &(te_machine_record){0});
  const uint64_t site_bytes = d->sites.bytes;
  switch (record->kind) {
  case TE_RECORD_OP:
    begin_statement(d, record->op.site);
    te_print_op(d->out, &record->op, &d->guest);
    end_statement(d, record->op.site);
    break;
  case TE_RECORD_MACHINE:
    print_machine(d, &record->machine);
    break;
  case TE_RECORD_SITE:
    if (!te_sites_add(&d->sites, record->site)) return TE_FAIL(error, "out of memory");
    return te_guest_charge(&d->guest, d->sites.bytes - site_bytes, error);
  case TE_RECORD_BUFFER:
    return print_buffer(d, &record->buffer, error);
  case TE_RECORD_WRITE:
  case TE_RECORD_EXPECT:
    print_data(d, &record->data, record->kind == TE_RECORD_EXPECT);
    break;
  case TE_RECORD_FAULT:
    print_fault(d, &record->fault);
    break;
  case TE_RECORD_PREFETCH:
    begin_statement(d, record->prefetch.site);
    fprintf(d->out, ".prefetch %s ", te_hint_names.name(record->prefetch.hint));
    te_print_address(d->out, record->prefetch.address, &d->guest);
    end_statement(d, record->prefetch.site);
    break;
  case TE_RECORD_THREAD:
    fprintf(d->out, ".thread %" PRIu32 "\n", record->thread);
    break;
  case TE_RECORD_THREAD_END:
    fputs(".exit\n", d->out);
    break;
  case TE_RECORD_FILL:
    print_fill(d, &record->fill);
  }
  return true;
}

void te_disassembler_free(te_disassembler *disassembler) {
  te_guest_free(&disassembler->guest);
  te_sites_free(&disassembler->sites);
}
