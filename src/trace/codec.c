/* Records to bytes and back. docs/trace-formats.md specifies the fields. */
#include "trace/codec.h"
#include <string.h>

static const char cut_short[] = "a record runs past the end of its chunk";

/* LEB128. */
uint64_t te_code_long_number(te_codec *codec, uint64_t value) {
  if (codec->writing) {
    uint64_t rest = value;
    for (; rest >= 0x80; rest >>= 7) *codec->at++ = (uint8_t)(rest | 0x80);
    *codec->at++ = (uint8_t)rest;
    return value;
  }
  value = 0;
  for (uint32_t shift = 0; codec->at < codec->end; shift += 7) {
    const uint8_t byte = *codec->at++;
    if (shift == 63 && byte > 1) {
      te_codec_require(codec, false, "a number is over 64 bits");
      return 0;
    }
    value |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  te_codec_require(codec, false, cut_short);
  return 0;
}

static const uint8_t *code_bytes(te_codec *codec, const void *bytes, uint64_t size) {
  te_codec_require(codec, size <= (uint64_t)(codec->end - codec->at), cut_short);
  if (codec->problem) return NULL;
  if (codec->writing) memcpy(codec->at, bytes, size);
  codec->at += size;
  return codec->at - size;
}

/* The result points into the coded bytes. A name over the limit, as a C++ function's can be, is cut. */
static const char *code_name(te_codec *codec, const char *name) {
  const size_t room = (size_t)(codec->end - codec->at);
  const size_t length =
      codec->writing ? strnlen(name, TE_MAX_NAME_BYTES - 1) : strnlen((const char *)codec->at, room);
  te_codec_require(codec, length < TE_MAX_NAME_BYTES, "a name is too long");
  const char *coded = (const char *)code_bytes(codec, name, length);
  return code_bytes(codec, "", 1) ? coded : "";
}

__attribute__((always_inline)) static inline void code_amx(te_codec *codec, uint64_t addresses[TE_TILES],
                                                           te_form form, te_amx_operands *amx) {
  static const char *const too_large[] = {[TE_AMX_OPERAND_TILE] = "a tile number is over 7",
                                          [TE_AMX_OPERAND_ZMM] = "a zmm number is over 31",
                                          [TE_AMX_OPERAND_ROW] = "a row number is over 255"};
  _Pragma("GCC unroll 5") for (uint32_t field = 0; field < TE_NUMBER_FIELDS; field++) {
    TE_EACH_OPERAND(operand, form) {
      if (operand->kind == TE_AMX_OPERAND_NONE || operand->field != field) continue;
      amx->numbers[field] = (uint8_t)te_code_up_to(
          codec, amx->numbers[field], te_largest_number(operand->kind), too_large[operand->kind]);
    }
  }
  if (te_form_has(form, TE_AMX_OPERAND_ADDRESS)) {
    amx->address = te_code_number(codec, amx->address);
  } else if (te_form_has(form, TE_AMX_OPERAND_STRIDED)) {
    amx->address = te_code_delta(codec, amx->address, &addresses[amx->tile]);
    amx->stride = te_code_signed(codec, amx->stride);
  } else {
    return;
  }
  amx->address32 = te_code_flag(codec, amx->address32);
  if (amx->address32) amx->segment_base = te_code_number(codec, amx->segment_base);
}

static inline void code_op(te_codec *codec, te_op *op) {
  const uint64_t opcode = te_code_number(codec, op->opcode);
  te_codec_require(codec, te_opcode_valid(opcode), "unknown instruction; a newer tileemu may know it");
  if (codec->problem) return;
  op->opcode = (tileemu_opcode)opcode;
  op->site = te_code_delta(codec, op->site, &codec->site);
  const te_form form = te_ops[opcode].form; /* the usual two are far cheaper as constants */
  if (te_opcode_is_xe(op->opcode))
    te_code_xe_operands(codec, op);
  else if (form == TE_FORM_MULTIPLY)
    code_amx(codec, codec->tile_address, TE_FORM_MULTIPLY, &op->amx);
  else if (form == TE_FORM_LOAD)
    code_amx(codec, codec->tile_address, TE_FORM_LOAD, &op->amx);
  else
    code_amx(codec, codec->tile_address, form, &op->amx);
}

static void code_machine(te_codec *codec, te_machine_record *machine) {
  te_settings *settings = &machine->settings;
  settings->target =
      (tileemu_target)te_code_up_to(codec, settings->target, TE_TARGET_COUNT - 1, "unknown target");
  settings->numerics =
      (tileemu_numerics)te_code_up_to(codec, settings->numerics, TE_NUMERICS_COUNT - 1, "unknown numerics");
  settings->rules =
      (tileemu_rules)te_code_up_to(codec, settings->rules, TE_RULE_SET_COUNT - 1, "unknown rules");
  settings->registers = te_code_u32(codec, settings->registers);
  te_codec_require(codec,
                   settings->registers == 0 || settings->registers == TE_GRF_MAX / 2 ||
                       settings->registers == TE_GRF_MAX,
                   "the register count is neither 128 nor 256");
  settings->flush = te_code_up_to(codec, settings->flush, TE_FLUSH_ALL, "unknown denormal mode");
  machine->open_memory = te_code_flag(codec, machine->open_memory);
}

static void code_site(te_codec *codec, te_location *site) {
  te_location *last = &codec->location;
  const bool same = codec->writing && last->file && strcmp(site->file, last->file) == 0 &&
                    strcmp(site->function, last->function) == 0;
  if (!te_code_flag(codec, same)) {
    last->file = code_name(codec, site->file);
    last->function = code_name(codec, site->function);
  }
  te_codec_require(codec, last->file != NULL, "the first site of a chunk has no names");
  uint64_t line = last->line;
  te_codec_require(codec, te_code_delta(codec, site->line, &line) <= UINT32_MAX,
                   "a line number is over 32 bits");
  last->line = (uint32_t)line;
  *site = *last;
}

static void code_buffer(te_codec *codec, te_buffer_record *buffer) {
  buffer->name = code_name(codec, buffer->name);
  buffer->type = te_code_type(codec, buffer->type);
  buffer->address = te_code_number(codec, buffer->address);
  buffer->rows = te_code_number(codec, buffer->rows);
  buffer->columns = te_code_number(codec, buffer->columns);
  buffer->undefined = te_code_flag(codec, buffer->undefined);
}

static void code_data(te_codec *codec, te_data_record *data, bool expectation) {
  te_footprint *where = &data->where;
  data->space = (te_space)te_code_up_to(codec, data->space, TE_SPACE_CONFIG, "unknown space");
  data->type = te_code_type(codec, data->type);
  where->address = te_code_delta(codec, where->address, &codec->data_address);
  where->row_bytes = te_code_u32(codec, where->row_bytes);
  where->rows = te_code_u32(codec, where->rows);
  if (where->rows > 1) where->stride = te_code_signed(codec, where->stride);
  if (expectation) {
    data->site = te_code_delta(codec, data->site, &codec->site);
    data->ulp = te_code_number(codec, data->ulp);
    data->continued = te_code_flag(codec, data->continued);
  }
  const uint64_t size = te_data_size(data);
  te_codec_require(codec, size > 0 && size <= TE_MAX_RECORD_BYTES, "data is empty or over 64 KiB");
  te_codec_require(codec, (uint64_t)where->row_bytes * 8 % te_types[data->type].bits == 0,
                   "data ends inside an element");
  te_codec_require(codec, where->rows == 1 || (te_space_is_memory(data->space) && !data->continued),
                   "this data cannot have several rows");
  data->bytes = code_bytes(codec, data->bytes, size);
}

static void code_fault(te_codec *codec, te_fault_record *fault) {
  fault->kind = (tileemu_status)te_code_up_to(codec, fault->kind, TILEEMU_FAULT_ILLEGAL, "unknown fault");
  te_codec_require(codec, fault->kind != TILEEMU_OK, "unknown fault");
  fault->site = te_code_delta(codec, fault->site, &codec->site);
  fault->has_address = te_code_flag(codec, fault->has_address);
  if (fault->has_address) fault->address = te_code_number(codec, fault->address);
}

static void code_fill(te_codec *codec, te_fill_record *fill) {
  fill->type = te_code_type(codec, fill->type);
  fill->address = te_code_number(codec, fill->address);
  fill->count = te_code_number(codec, fill->count);
  fill->bits = te_code_number(codec, fill->bits);
  const uint32_t width = te_types[fill->type].bits;
  te_codec_require(codec, width >= 8 && fill->count > 0 && fill->bits >> (width - 1) <= 1,
                   "a fill has no whole elements");
}

static void code_prefetch(te_codec *codec, te_prefetch_record *prefetch) {
  prefetch->hint = (te_hint)te_code_up_to(codec, prefetch->hint, TE_HINT_COUNT - 1, "unknown prefetch hint");
  prefetch->site = te_code_delta(codec, prefetch->site, &codec->site);
  prefetch->address = te_code_delta(codec, prefetch->address, &codec->data_address);
}

__attribute__((noinline)) static bool code_any_record(te_codec *codec, te_record *record) {
  if (!codec->writing) memset(record, 0, sizeof *record);
  record->kind = (te_record_kind)te_code_up_to(codec, record->kind, TE_RECORD_PREFETCH,
                                               "unknown record; a newer tileemu may know it");
  switch (record->kind) {
  case TE_RECORD_OP:
    code_op(codec, &record->op);
    break;
  case TE_RECORD_MACHINE:
    code_machine(codec, &record->machine);
    break;
  case TE_RECORD_SITE:
    code_site(codec, &record->site);
    break;
  case TE_RECORD_BUFFER:
    code_buffer(codec, &record->buffer);
    break;
  case TE_RECORD_WRITE:
  case TE_RECORD_EXPECT:
    code_data(codec, &record->data, record->kind == TE_RECORD_EXPECT);
    break;
  case TE_RECORD_FAULT:
    code_fault(codec, &record->fault);
    break;
  case TE_RECORD_THREAD:
    record->thread = te_code_u32(codec, record->thread);
    te_codec_require(codec, record->thread != 0, "threads are numbered from 1");
    break;
  case TE_RECORD_FILL:
    code_fill(codec, &record->fill);
    break;
  case TE_RECORD_PREFETCH:
    code_prefetch(codec, &record->prefetch);
    break;
  case TE_RECORD_THREAD_END:
    break;
  }
  return codec->problem == NULL;
}

/* Nearly every record of a long trace is an AMX op. With the direction known, a private cursor and a constant
 * form, the compiler keeps all in registers. */
static inline bool read_amx_op(te_codec *codec, tileemu_opcode opcode, te_form form, te_op *op) {
  te_codec cursor = {.at = codec->at + 2, .end = codec->end};
  op->opcode = opcode;
  op->site = te_code_delta(&cursor, 0, &codec->site);
  op->amx = (te_amx_operands){0};
  code_amx(&cursor, codec->tile_address, form, &op->amx);
  codec->at = cursor.at;
  codec->problem = cursor.problem;
  return cursor.problem == NULL;
}

__attribute__((flatten)) bool te_code_record(te_codec *codec, te_record *record) {
  if (codec->writing || codec->end - codec->at < 2 || codec->at[0] != TE_RECORD_OP ||
      codec->at[1] >= TE_OPCODE_LIMIT)
    return code_any_record(codec, record);
  const tileemu_opcode opcode = (tileemu_opcode)codec->at[1];
  const te_form form = te_ops[opcode].form;
  record->kind = TE_RECORD_OP;
  if (form == TE_FORM_MULTIPLY) return read_amx_op(codec, opcode, TE_FORM_MULTIPLY, &record->op);
  if (form == TE_FORM_LOAD) return read_amx_op(codec, opcode, TE_FORM_LOAD, &record->op);
  return code_any_record(codec, record);
}
