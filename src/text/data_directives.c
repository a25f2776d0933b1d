/* Parses the directives that hold data: .buffer, .tilecfg, .set, .write and .expect. */
#include "base/grow.h"
#include "core/amx/amx.h"
#include "text/array/npy.h"
#include "text/literal.h"
#include "text/parser.h"
#include "trace/guest.h"
#include <inttypes.h>

/* The bytes that a directive is about. */
typedef struct subject {
  const te_symbol *buffer; /* if it is a whole buffer */
  uint64_t size;           /* 0 if the data decides */
} subject;

static bool over_limit(const te_parser *parser, const char *what) {
  return TE_FAIL(parser->in.error,
                 "%s more than the limit of %" PRIu64 " bytes of memory; --max-memory raises it", what,
                 parser->limits.memory);
}

static bool parse_literal(te_parser *parser, tileemu_type type, uint64_t *bits) {
  te_scanner *in = &parser->in;
  if (te_scan_peek(in) == '\0') return te_scan_expected(in, "a value");
  const size_t length = strcspn(in->at + 1, " \t\f\v,}#;/\xC2") + 1;
  in->at += length;
  return te_literal_parse(type, in->at - length, length, bits, in->error);
}

static bool parse_values(te_parser *parser, tileemu_type type, uint64_t *count) {
  te_scanner *in = &parser->in;
  uint64_t capacity = 0;
  for (*count = 0; !te_scan_accept(in, '}');) {
    if (te_scan_accept(in, ',')) continue;
    if (te_scan_peek(in) == '\0') {
      const te_next next = te_scan_line(in);
      if (next == TE_NEXT_END)
        return TE_FAIL(in->error, "the '{' on line %" PRIu32 " is never closed", parser->statement.line);
      if (next == TE_NEXT_ERROR) return false;
      continue;
    }
    uint64_t bits;
    const uint64_t used = (*count * te_types[type].bits + 7) / 8, needed = used + sizeof bits;
    if (!parse_literal(parser, type, &bits)) return false;
    if (used > parser->limits.memory) return over_limit(parser, "the values need");
    if (!te_grow(&parser->statement.owned, &capacity, needed, 1)) return TE_FAIL(in->error, "out of memory");
    memset((uint8_t *)parser->statement.owned + used, 0, sizeof bits);
    te_element_set(type, parser->statement.owned, (*count)++, bits);
  }
  return true;
}

char *te_parse_path(te_scanner *in, const char *trace) {
  char *given = te_scan_string(in), *path;
  if (!given) return NULL;
  const char *slash = given[0] == '/' || strncmp(trace, "/dev/", 5) == 0 ? NULL : strrchr(trace, '/');
  const bool joined = asprintf(&path, "%.*s%s", slash ? (int)(slash - trace) + 1 : 0, trace, given) >= 0;
  free(given);
  if (!joined) te_error_set(in->error, "out of memory");
  return joined ? path : NULL;
}

static bool parse_file(te_parser *parser, tileemu_type type, const te_symbol *buffer, uint64_t *count) {
  const char *path = parser->statement.owned = te_parse_path(&parser->in, parser->name);
  if (!path) return false;
  te_array_reader *reader = te_array_open(path, &type, parser->in.error);
  if (!reader) return false;
  const te_array_info info = *te_array_describe(reader);
  te_array_close(reader);
  *count = info.elements;
  const uint64_t *extents = info.shape.extents;
  if (buffer && buffer->type == type && info.shape.rank == 2 && buffer->rows > 1 && buffer->columns > 1 &&
      extents[0] != extents[1] && extents[0] == buffer->columns && extents[1] == buffer->rows)
    return TE_FAIL(parser->in.error,
                   "%s is %" PRIu64 "x%" PRIu64 ", but the buffer is %" PRIu64 "x%" PRIu64
                   "; transpose or reshape it",
                   path, extents[0], extents[1], buffer->rows, buffer->columns);
  return true;
}

static bool check_count(te_parser *parser, const subject *what, tileemu_type type, uint64_t count) {
  const te_type_info *info = &te_types[type];
  te_data_statement *data = &parser->statement.data;
  if (what->size && count * info->bits != what->size * 8)
    return TE_FAIL(parser->in.error,
                   "%s has %" PRIu64 " values, but %" PRIu64 " bytes hold %" PRIu64 " of type %s",
                   data->origin == TE_DATA_FILE ? (const char *)parser->statement.owned : "the list", count,
                   what->size, what->size * 8 / info->bits, info->name);
  if (count == 0) return TE_FAIL(parser->in.error, "there are no values");
  if (count * info->bits % 8)
    return TE_FAIL(parser->in.error, "%" PRIu64 " values of type %s are not whole bytes", count, info->name);
  data->size = count * info->bits / 8;
  return true;
}

/* What follows the equals sign. It completes the statement, but does not emit it. */
static bool parse_data(te_parser *parser, const subject *what) {
  te_scanner *in = &parser->in;
  te_data_statement *data = &parser->statement.data;
  const tileemu_type type = parser->statement.record.data.type;
  uint64_t count = what->size * 8 / te_types[type].bits;
  bool parsed;
  parser->statement.kind = TE_STATEMENT_DATA;
  if (te_scan_accept(in, '{')) {
    parsed = parse_values(parser, type, &count);
  } else if (te_scan_keyword(in, "file")) {
    data->origin = TE_DATA_FILE;
    parsed = parse_file(parser, type, what->buffer, &count);
  } else if (te_scan_keyword(in, "fill")) {
    data->origin = TE_DATA_FILL;
    parsed = parse_literal(parser, type, &data->number);
  } else if (te_scan_keyword(in, "random")) {
    data->origin = TE_DATA_RANDOM;
    parsed = te_parse_constant(parser, INT64_MIN, INT64_MAX, "the seed", (int64_t *)&data->number);
  } else {
    return te_scan_expected(in, "{ values }, fill VALUE, random SEED or file \"PATH\"");
  }
  if (!parsed) return false;
  if (!what->size && (data->origin == TE_DATA_FILL || data->origin == TE_DATA_RANDOM))
    return TE_FAIL(in->error, "say how many values with count=N before the '='");
  if (check_count(parser, what, type, count)) return true;
  in->line = parser->statement.line; /* blame the directive, not the closing brace */
  return false;
}

static bool parse_type(te_parser *parser, tileemu_type *type) {
  uint32_t value;
  if (!te_scan_name(&parser->in, &te_type_names, &value)) return false;
  *type = (tileemu_type)value;
  return true;
}

/* "N" leaves *rows at -1; "RxC" sets both. */
static bool parse_shape(te_parser *parser, te_shape_mode mode, int64_t *rows, int64_t *columns) {
  const int64_t smallest = mode == TE_TILE_SHAPE ? 0 : 1;
  *rows = -1;
  parser->shape_mode = mode;
  bool parsed = te_parse_constant(parser, smallest, INT64_MAX, "the size", columns);
  if (parsed && (te_scan_accept(&parser->in, 'x') || te_scan_accept(&parser->in, 'X'))) {
    *rows = *columns;
    parsed = te_parse_constant(parser, smallest, INT64_MAX, "the size", columns);
  }
  parser->shape_mode = TE_NOT_SHAPE;
  return parsed;
}

/* Defines and emits a buffer, and leaves the statement as a write to it. */
static bool declare(te_parser *parser, te_word name, te_buffer_record buffer, te_symbol *symbol) {
  *symbol = (te_symbol){
      .kind = TE_SYMBOL_BUFFER, .rows = buffer.rows, .columns = buffer.columns, .type = buffer.type};
  symbol->values[0] = te_constant((int64_t)buffer.address);
  if (!te_buffer_size(&buffer, &symbol->size) || symbol->size > parser->limits.memory - parser->buffer_bytes)
    return over_limit(parser, "the buffers need");
  if (!te_define(parser, name, *symbol)) return false;
  buffer.name = parser->statement.owned = strndup(name.text, name.length);
  if (!buffer.name) return TE_FAIL(parser->in.error, "out of memory");
  parser->buffer_bytes += symbol->size;
  parser->buffers_end = buffer.address + symbol->size;
  if (!te_parser_emit_record(parser, (te_record){.kind = TE_RECORD_BUFFER, .buffer = buffer})) return false;
  parser->statement.record =
      (te_record){.kind = TE_RECORD_WRITE,
                  .data = {.where = {.address = buffer.address, .rows = 1}, .type = buffer.type}};
  return true;
}

bool te_parse_buffer(te_parser *parser) {
  te_scanner *in = &parser->in;
  te_word name;
  te_buffer_record buffer = {0};
  int64_t rows, columns, address = (int64_t)te_next_buffer_address(parser->buffers_end);
  if (!te_parse_new_name(parser, &name) || !parse_type(parser, &buffer.type) ||
      !parse_shape(parser, TE_BUFFER_SHAPE, &rows, &columns))
    return false;
  if (te_scan_key(in, "at") &&
      !te_parse_constant(parser, (int64_t)parser->buffers_end, INT64_MAX / 2, "the address", &address))
    return false;
  buffer.address = (uint64_t)address;
  buffer.rows = rows < 0 ? 0 : (uint64_t)rows;
  buffer.columns = (uint64_t)columns;
  const bool initialized = te_scan_accept(in, '=');
  buffer.undefined = initialized && te_scan_keyword(in, "undefined");
  te_symbol symbol;
  if (!declare(parser, name, buffer, &symbol)) return false;
  if (initialized && !buffer.undefined)
    return parse_data(parser, &(subject){&symbol, symbol.size}) && te_parser_emit(parser);
  parser->statement.record = (te_record){0};
  return true;
}

static bool parse_byte(te_parser *parser, const char *what, uint8_t *byte) {
  int64_t value;
  if (!te_parse_constant(parser, 0, UINT8_MAX, what, &value)) return false;
  *byte = (uint8_t)value;
  return true;
}

static bool parse_tile_shape(te_parser *parser, te_tile_config *config, uint32_t *seen) {
  te_error *error = parser->in.error;
  te_expression number;
  uint8_t tile = 0;
  int64_t rows, colsb;
  if (!te_register_is_next(parser, "tmm"))
    return te_scan_expected(&parser->in, "tmmN=ROWSxBYTES, palette=N or start_row=N");
  if (!te_parse_register(parser, "tmm", &number) ||
      !te_field_set(&TE_FIELD(tile, 0, TE_TILES - 1, "the tile number"), &tile, number.constant, error) ||
      !te_scan_expect(&parser->in, '=') || !parse_shape(parser, TE_TILE_SHAPE, &rows, &colsb))
    return false;
  if (rows < 0) return te_scan_expected(&parser->in, "'x' and the bytes in a row");
  if (*seen >> tile & 1) return TE_FAIL(error, "tmm%u is given twice", tile);
  *seen |= 1U << tile;
  return te_field_set(&TE_FIELD(config->rows[0], 0, UINT8_MAX, "the number of rows"), &config->rows[tile],
                      rows, error) &&
         te_field_set(&TE_FIELD(config->colsb[0], 0, UINT16_MAX, "the width"), &config->colsb[tile], colsb,
                      error);
}

bool te_parse_tilecfg(te_parser *parser) {
  te_scanner *in = &parser->in;
  te_word name;
  te_tile_config config = {.palette = 1};
  if (!te_parse_new_name(parser, &name)) return false;
  for (uint32_t seen = 0; te_scan_peek(in);) {
    if (te_scan_accept(in, ',')) continue;
    const bool parsed = te_scan_key(in, "palette")     ? parse_byte(parser, "the palette", &config.palette)
                        : te_scan_key(in, "start_row") ? parse_byte(parser, "start_row", &config.start_row)
                                                       : parse_tile_shape(parser, &config, &seen);
    if (!parsed) return false;
  }
  te_symbol symbol;
  const te_buffer_record buffer = {
      .type = TILEEMU_U8, .address = te_next_buffer_address(parser->buffers_end), .columns = TE_CONFIG_BYTES};
  if (!declare(parser, name, buffer, &symbol)) return false;
  if (!(parser->statement.owned = malloc(TE_CONFIG_BYTES))) return TE_FAIL(in->error, "out of memory");
  te_config_encode(&config, parser->statement.owned);
  parser->statement.kind = TE_STATEMENT_DATA;
  parser->statement.data.size = TE_CONFIG_BYTES;
  return te_parser_emit(parser);
}

/* "r8", or "r8+32" for a byte offset. */
static bool parse_register_offset(te_parser *parser, const char *prefix, int64_t count,
                                  te_data_record *data) {
  te_expression offset, extra = te_constant(0);
  return te_parse_register(parser, prefix, &offset) &&
         te_combine(parser, &offset, TE_NODE_MULTIPLY, te_constant(TE_GRF_BYTES)) &&
         (!te_scan_accept(&parser->in, '+') || te_parse_expression(parser, &extra)) &&
         te_combine(parser, &offset, TE_NODE_ADD, extra) &&
         te_bind(
             parser, offset,
             TE_FIELD(data->where.address, 0, count * TE_GRF_BYTES - 1, "the byte offset of the register"));
}

static bool parse_subject(te_parser *parser, te_data_record *data, subject *what) {
  te_scanner *in = &parser->in;
  const te_word word = te_scan_word(in);
  const te_symbol *symbol = te_symbols_find(&parser->symbols, word);
  const bool bracket = te_scan_peek(in) == '[';
  if (bracket && (word.length == 0 || te_name_equals(word.text, word.length, "slm"))) {
    data->space = word.length ? TE_SPACE_LOCAL : TE_SPACE_MEMORY;
    return te_parse_address_field(parser, &data->where.address);
  }
  const bool buffer = symbol && symbol->kind == TE_SYMBOL_BUFFER;
  in->at = word.text;
  if (!buffer && te_scan_keyword(in, "tilecfg")) {
    data->space = TE_SPACE_CONFIG;
    what->size = TE_CONFIG_BYTES;
    return true;
  }
  if (!buffer && te_register_is_next(parser, "tmm")) {
    data->space = TE_SPACE_TILE;
    return te_parse_register_field(parser, "tmm",
                                   TE_FIELD(data->where.address, 0, TE_TILES - 1, "the tile number"));
  }
  if (!buffer && te_register_is_next(parser, "zmm")) {
    data->space = TE_SPACE_ZMM;
    return parse_register_offset(parser, "zmm", TE_ZMM_COUNT, data);
  }
  if (!buffer && te_register_is_next(parser, "r")) {
    data->space = TE_SPACE_REGISTERS;
    return parse_register_offset(parser, "r", TE_GRF_MAX, data);
  }
  if (!(what->buffer = te_parse_symbol(parser, TE_SYMBOL_BUFFER))) return false;
  data->where.address = (uint64_t)what->buffer->values[0].constant;
  what->size = what->buffer->size;
  return true;
}

static bool parse_attributes(te_parser *parser, te_record *record, subject *what) {
  te_scanner *in = &parser->in;
  te_data_record *data = &record->data;
  const bool addressed = !what->size && te_space_is_memory(data->space);
  const uint32_t bits = te_types[data->type].bits;
  for (int64_t value = 0; !te_scan_accept(in, '=');) {
    if (record->kind == TE_RECORD_EXPECT && te_scan_key(in, "ulp")) {
      if (!te_parse_constant(parser, 0, INT64_MAX, "the tolerance", &value)) return false;
      data->ulp = (uint64_t)value;
    } else if (!what->size && te_scan_key(in, "count")) {
      if (!te_parse_constant(parser, 1, INT64_MAX / 64, "the count", &value)) return false;
      what->size = ((uint64_t)value * bits + 7) / 8;
      if (what->size > parser->limits.memory) return over_limit(parser, "the values need");
    } else if (addressed && te_scan_key(in, "rows")) {
      if (!te_parse_constant(parser, 1, TE_MAX_RECORD_BYTES, "the number of rows", &value)) return false;
      data->where.rows = (uint32_t)value;
      if (!te_scan_key(in, "stride")) return te_scan_expected(in, "stride=BYTES");
      if (!te_parse_field(parser, TE_FIELD(data->where.stride, INT64_MIN, INT64_MAX, "the stride")))
        return false;
    } else {
      return te_scan_expected(in, "'='");
    }
  }
  return true;
}

static bool parse_transfer(te_parser *parser, te_record_kind kind) {
  te_statement *statement = &parser->statement;
  te_data_record *data = &statement->record.data;
  subject what = {0};
  statement->record.kind = kind;
  data->where.rows = 1;
  if (!parse_subject(parser, data, &what) || !parse_type(parser, &data->type) ||
      !parse_attributes(parser, &statement->record, &what))
    return false;
  if (data->space != TE_SPACE_MEMORY &&
      !te_parser_use_machine(parser, data->space == TE_SPACE_LOCAL || data->space == TE_SPACE_REGISTERS))
    return false;
  if ((kind == TE_RECORD_EXPECT && !te_parser_site(parser, &data->site)) || !parse_data(parser, &what))
    return false;
  const uint64_t size = statement->data.size, rows = data->where.rows;
  if (rows > 1 && (size > TE_MAX_RECORD_BYTES || size % rows || size / rows * 8 % te_types[data->type].bits))
    return TE_FAIL(parser->in.error,
                   "the values must divide evenly into the %" PRIu64 " rows, and take at most 64 KiB", rows);
  if (!te_space_is_memory(data->space) && size > TE_GRF_MAX * TE_GRF_BYTES)
    return TE_FAIL(parser->in.error, "%" PRIu64 " bytes are more than the registers hold", size);
  return te_parser_emit(parser);
}

bool te_parse_write(te_parser *parser) {
  return parse_transfer(parser, TE_RECORD_WRITE);
}

bool te_parse_expect(te_parser *parser) {
  return parse_transfer(parser, TE_RECORD_EXPECT);
}
