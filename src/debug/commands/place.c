/* Parses places: NAME [INDEX] [TYPE] [SHAPE] [pitch=BYTES] [vnni]. */
#include "debug/commands/place.h"
#include "text/literal.h"
#include "text/print.h"
#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* No shape that a user gives can overflow an offset. */
#define MAX_EXTENT (UINT64_C(1) << 28)
#define TO_THE_END UINT64_MAX

typedef struct request {
  te_space space;
  uint64_t start;
  uint64_t register_count; /* from rN-rM, or 0 */
  const te_buffer *buffer; /* if it is meant whole */
  te_range index[2];
  uint32_t index_count;
  bool has_type, unpack;
  tileemu_type type;
  uint64_t rows, columns, pitch; /* 0 where not given */
} request;

static bool is_register(te_word name, const char *prefix, uint64_t *number) {
  const size_t length = strlen(prefix);
  if (name.length <= length || strncasecmp(name.text, prefix, length) != 0 ||
      strspn(name.text + length, "0123456789") != name.length - length)
    return false;
  *number = strtoull(name.text + length, NULL, 10);
  return true;
}

static bool take_offset(te_scanner *in, request *wanted) {
  for (;;) {
    const bool minus = te_scan_accept(in, '-');
    if (!minus && !te_scan_accept(in, '+')) return true;
    uint64_t offset;
    if (!te_need_number(in, "an offset in bytes", &offset)) return false;
    wanted->start += minus ? -offset : offset;
    wanted->buffer = NULL;
  }
}

static bool take_address(te_scanner *in, const te_guest *guest, request *wanted) {
  wanted->space = TE_SPACE_MEMORY;
  if (te_scan_number(in, &wanted->start)) return take_offset(in, wanted);
  const te_word name = te_scan_word(in);
  for (uint32_t i = 0; i < guest->buffer_count; i++) {
    const te_buffer *buffer = &guest->buffers[i];
    if (strlen(buffer->declared.name) != name.length ||
        memcmp(buffer->declared.name, name.text, name.length) != 0)
      continue;
    wanted->buffer = buffer;
    wanted->start = buffer->declared.address;
    return take_offset(in, wanted);
  }
  if (te_name_equals(name.text, name.length, "slm")) {
    wanted->space = TE_SPACE_LOCAL;
    return take_offset(in, wanted);
  }
  if (!name.length) return TE_FAIL(in->error, "expected a tile, a register, a buffer or an address");
  return TE_FAIL(in->error, "there is no tile, register or buffer '%.*s' here; see `info buffers`",
                 TE_WORD(name));
}

static bool take_registers(te_scanner *in, const te_settings *settings, uint64_t first, request *wanted) {
  const uint64_t count = settings->registers;
  uint64_t last = first, offset = 0;
  if (te_scan_accept(in, '-')) {
    if (!is_register(te_scan_word(in), "r", &last) || last < first)
      return TE_FAIL(in->error, "a range of registers looks like r8-r15");
    wanted->register_count = last - first + 1;
  } else if (te_scan_accept(in, '+') && !te_need_number(in, "an offset in bytes", &offset)) {
    return false;
  }
  if (last >= count || offset >= (count - first) * TE_GRF_BYTES)
    return TE_FAIL(in->error, "the registers are r0 to r%" PRIu64, count - 1);
  wanted->space = TE_SPACE_REGISTERS;
  wanted->start = TE_GRF_OFFSET + first * TE_GRF_BYTES + offset;
  return true;
}

static bool take_base(te_scanner *in, const te_contents *contents, request *wanted) {
  if (te_scan_accept(in, '['))
    return take_address(in, &contents->guest, wanted) &&
           (te_scan_accept(in, ']') || TE_FAIL(in->error, "a ']' is missing"));
  if (!te_scan_accept(in, '$')) te_scan_accept(in, '*');
  const te_word name = te_scan_word(in);
  const te_target *target = contents->machine->target;
  const bool is_xe = te_target_has(target, TE_FEATURE_XE);
  uint64_t number;
  if (is_xe && is_register(name, "r", &number))
    return take_registers(in, &contents->machine->settings, number, wanted);
  const bool is_tile = is_register(name, "tmm", &number);
  if (!is_tile && !is_register(name, "zmm", &number)) {
    in->at = name.text;
    return take_address(in, &contents->guest, wanted);
  }
  if (is_xe)
    return TE_FAIL(in->error, "%s has no %.*s: its registers are r0 and up", target->name, TE_WORD(name));
  if (number >= (is_tile ? TE_TILES : TE_ZMM_COUNT))
    return TE_FAIL(in->error, "there are only %s", is_tile ? "tmm0 to tmm7" : "zmm0 to zmm31");
  wanted->space = is_tile ? TE_SPACE_TILE : TE_SPACE_ZMM;
  wanted->start =
      is_tile ? TE_TILES_OFFSET + number * sizeof(te_tile) : TE_ZMM_OFFSET + number * TE_ROW_BYTES;
  return true;
}

/* "3", "2:5", "2:", ":5" or ":". The end is left out, as in NumPy. */
static bool take_range(te_scanner *in, te_range *range) {
  *range = (te_range){0, 1};
  const bool has_first = te_scan_number(in, &range->first);
  if (!te_scan_accept(in, ':'))
    return has_first || TE_FAIL(in->error, "an index looks like [3,5] or [0:4,:]");
  uint64_t end;
  range->count = TO_THE_END;
  if (!te_scan_number(in, &end)) return true;
  range->count = end - range->first;
  return end > range->first ||
         TE_FAIL(in->error, "the range %" PRIu64 ":%" PRIu64 " is empty", range->first, end);
}

static bool take_index(te_scanner *in, request *wanted) {
  while (te_scan_accept(in, '[')) {
    do {
      if (wanted->index_count == 2) return TE_FAIL(in->error, "an index has a row and a column at most");
      if (!take_range(in, &wanted->index[wanted->index_count++])) return false;
    } while (te_scan_accept(in, ','));
    if (!te_scan_accept(in, ']')) return TE_FAIL(in->error, "a ']' is missing");
  }
  return true;
}

static bool in_range(uint64_t extent, te_error *error) {
  return (extent && extent <= MAX_EXTENT) ||
         TE_FAIL(error, "a size must lie between 1 and %" PRIu64 ", unlike %" PRIu64, MAX_EXTENT, extent);
}

static bool take_modifier(te_scanner *in, request *wanted) {
  if (te_scan_number(in, &wanted->columns)) {
    wanted->rows = 1;
    if (*in->at == 'x') {
      in->at++;
      wanted->rows = wanted->columns;
      if (!te_need_number(in, "the number of columns", &wanted->columns)) return false;
    }
    return in_range(wanted->rows, in->error) && in_range(wanted->columns, in->error);
  }
  if (te_scan_keyword(in, "vnni")) return wanted->unpack = true;
  if (te_scan_keyword(in, "pitch")) {
    te_scan_accept(in, '=');
    return te_need_number(in, "the pitch", &wanted->pitch) && in_range(wanted->pitch, in->error);
  }
  const te_word word = te_scan_word(in);
  in->at = word.text;
  uint32_t type;
  if (!word.length) return te_need_end(in);
  if (!te_scan_name(in, &te_type_names, &type)) return false;
  wanted->type = (tileemu_type)type;
  return wanted->has_type = true;
}

static te_grid register_rows(const request *wanted, uint64_t count) {
  return te_dense_grid(wanted->space, wanted->start, wanted->type, count,
                       TE_GRF_BYTES * 8 / te_types[wanted->type].bits);
}

static te_grid memory_grid(const request *wanted, te_place_rules rules) {
  if (!wanted->buffer) {
    const te_range *last = &wanted->index[wanted->index_count == 2];
    const bool has_end = wanted->index_count && last->first <= MAX_EXTENT && last->count <= MAX_EXTENT;
    return te_dense_grid(wanted->space, wanted->start, wanted->type, 1,
                         has_end ? last->first + last->count : rules.default_count);
  }
  const te_buffer_record *declared = &wanted->buffer->declared;
  return te_grid_stored(te_dense_grid(TE_SPACE_MEMORY, wanted->start, declared->type,
                                      declared->rows ? declared->rows : 1, declared->columns),
                        wanted->type);
}

/* The shape that a place has when none is given, as it is stored. */
static te_grid natural_grid(const request *wanted, const te_machine *machine, const te_reading *reading,
                            te_place_rules rules) {
  if (wanted->space == TE_SPACE_TILE) {
    const uint32_t tile = (uint32_t)((wanted->start - TE_TILES_OFFSET) / sizeof(te_tile));
    return rules.whole_tiles ? register_rows(wanted, TE_TILE_ROWS)
                             : te_tile_grid(&machine->state.amx.config, tile, wanted->type);
  }
  if (te_space_is_memory(wanted->space)) return memory_grid(wanted, rules);
  if (wanted->register_count) return register_rows(wanted, wanted->register_count);
  if (reading->whole.rows && reading->whole.start == wanted->start)
    return te_grid_stored(reading->whole, wanted->type);
  if (reading->operand.rows && reading->operand.start == wanted->start)
    return te_grid_stored(reading->operand, wanted->type);
  return register_rows(wanted, 1);
}

/* A shape that is given with `vnni` is the logical K x N. */
static te_grid given_grid(const request *wanted) {
  const uint32_t bits = te_types[wanted->type].bits, pack = wanted->unpack && bits < 32 ? 32 / bits : 1;
  te_grid grid = te_dense_grid(wanted->space, wanted->start, wanted->type, (wanted->rows + pack - 1) / pack,
                               wanted->columns * pack);
  if (wanted->space == TE_SPACE_TILE) grid.pitch = TE_ROW_BYTES;
  return grid;
}

static bool select_range(te_range given, uint64_t extent, const char *what, te_range *range,
                         te_error *error) {
  if (given.first >= extent || (given.count != TO_THE_END && given.count > extent - given.first))
    return TE_FAIL(error, "the %s go from 0 to %" PRIu64, what, extent - 1);
  *range = (te_range){given.first, given.count == TO_THE_END ? extent - given.first : given.count};
  return true;
}

static bool select_part(const request *wanted, te_place *place, te_error *error) {
  const te_range all = {0, TO_THE_END};
  te_range rows = wanted->index_count ? wanted->index[0] : all;
  te_range columns = wanted->index_count == 2 ? wanted->index[1] : all;
  if (wanted->index_count == 1 && place->grid.rows == 1) {
    columns = rows;
    rows = all;
  }
  place->indexed = wanted->index_count || wanted->rows;
  return select_range(rows, place->grid.rows, "rows", &place->rows, error) &&
         select_range(columns, place->grid.columns, "columns", &place->columns, error);
}

static bool check_grid(const te_grid *grid, const te_machine *machine, te_error *error) {
  char name[TE_GRID_NAME_SIZE];
  te_grid_name(grid, NULL, name);
  if (!grid->rows && grid->space == TE_SPACE_TILE) {
    const uint64_t tile = (grid->start - TE_TILES_OFFSET) / sizeof(te_tile);
    if (!machine->state.amx.config.rows[tile]) return TE_FAIL(error, "%s is not configured here", name);
  }
  if (!grid->rows) return TE_FAIL(error, "its rows do not hold whole elements of that type");
  const uint64_t end = grid->space == TE_SPACE_TILE ? grid->start + sizeof(te_tile)
                       : grid->space == TE_SPACE_ZMM
                           ? TE_ZMM_OFFSET + TE_ZMM_COUNT * TE_ROW_BYTES
                           : TE_GRF_OFFSET + machine->settings.registers * TE_GRF_BYTES;
  if (te_grid_in_state(grid) && te_grid_span(grid) > end - grid->start)
    return TE_FAIL(error, "that shape does not fit from %s on", name);
  return true;
}

bool te_parse_place(te_timeline *timeline, uint32_t thread, te_scanner *in, te_place_rules rules,
                    te_place *place) {
  if (!te_live_thread(&timeline->replay, thread) &&
      te_timeline_previous_on(timeline, thread, te_timeline_done(timeline) + 1))
    return TE_FAIL(in->error, "thread %" PRIu32 " has ended; go back to see what it held", thread);
  te_contents contents = te_timeline_contents(timeline, thread);
  request wanted = {.type = TILEEMU_U8};
  if (!take_base(in, &contents, &wanted) || !take_index(in, &wanted)) return false;
  while (te_scan_peek(in))
    if (!take_modifier(in, &wanted) || !take_index(in, &wanted)) return false;

  *place = (te_place){.reading.type = TILEEMU_U8};
  const te_buffer *buffer = te_guest_buffer_holding(&contents.guest, wanted.start, 1);
  if (wanted.space == TE_SPACE_MEMORY && buffer) place->reading.type = buffer->declared.type;
  if (!te_space_is_memory(wanted.space)) {
    place->reading = te_reading_of(timeline, thread, wanted.start);
    contents = te_timeline_contents(timeline, thread);
  }
  if (!wanted.has_type) wanted.type = place->reading.type;
  place->grid =
      wanted.rows ? given_grid(&wanted) : natural_grid(&wanted, contents.machine, &place->reading, rules);
  if (wanted.pitch) place->grid.pitch = wanted.pitch;
  if (wanted.unpack) place->grid = te_grid_unpacked(place->grid);
  return check_grid(&place->grid, contents.machine, in->error) && select_part(&wanted, place, in->error);
}

void te_print_element_name(FILE *out, const te_guest *guest, const te_grid *grid, uint64_t row,
                           uint64_t column) {
  char name[TE_GRID_NAME_SIZE];
  te_grid_name(grid, guest, name);
  const bool is_sum = strchr(name, '+') != NULL;
  if (is_sum && grid->rows * grid->columns > 1) fputc('(', out);
  te_print_safe(out, name);
  if (is_sum && grid->rows * grid->columns > 1) fputc(')', out);
  if (grid->rows > 1 || grid->space == TE_SPACE_TILE)
    fprintf(out, "[%" PRIu64 ",%" PRIu64 "]", row, column);
  else if (grid->columns > 1)
    fprintf(out, "[%" PRIu64 "]", column);
}

void te_print_value(FILE *out, tileemu_type type, uint64_t bits) {
  char number[TE_LITERAL_SIZE], pattern[TE_LITERAL_SIZE];
  fprintf(out, "%s (%s)", te_literal_number(type, bits, number), te_literal_bits(type, bits, pattern));
}
