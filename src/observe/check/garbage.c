/* Follows garbage, which is memory that was never written, through tile multiplies to a stored result.
 *
 * Kernels compute whole tiles at the edge of a matrix, and ordinary code then takes only the rows and columns
 * that exist. That code is not seen, so the shape of the garbage must tell: a row of A spoils a row of the
 * result, a column of B a column, and only the last of those lines can be unused. */
#include "core/amx/amx.h"
#include "observe/check/marker.h"
#include "observe/check/parts.h"
#include <string.h>

/* The last byte of each dword. Where data ends within a dword, its bytes may match the marker by chance. */
#define SURE_BYTES UINT64_C(0x8888888888888888)

enum { PART_ALIGNMENT = 128 };

/* An operand as the rows or the columns of its matrix. Each mask has a bit for each byte along the line. */
typedef struct lines {
  char operand;
  bool are_columns;
  uint32_t tile, count, element_bytes;
  uint64_t garbage[TE_TILE_ROWS], data[TE_TILE_ROWS];
} lines;

typedef struct multiply {
  te_checker *checker;
  const te_machine *machine;
  const te_op *op;
} multiply;

static te_tile_state *state_of(const multiply *step, uint32_t tile) {
  return &step->checker->state.amx.tiles[tile];
}

static bool holds_garbage(const multiply *step, uint32_t number, tileemu_type type) {
  const te_amx_state *amx = &step->machine->state.amx;
  te_tile_state *tile = state_of(step, number);
  if (tile->history.suspect && te_types[type].bits == 16)
    tile->any_undefined |=
        te_find_marked_halves(&amx->tiles[number], amx->config.rows[number], tile->undefined);
  tile->history.suspect = false;
  return tile->any_undefined;
}

static uint64_t nonzero_bytes(const te_row *row) {
  const uint64_t low = UINT64_C(0x7F7F7F7F7F7F7F7F);
  uint64_t mask = 0, word;
  _Pragma("GCC unroll 8") for (uint32_t at = 0; at < TE_ROW_BYTES; at += sizeof word) {
    memcpy(&word, row->bytes + at, sizeof word);
    mask |= te_top_bits(((word & low) + low) | word) << at;
  }
  return mask;
}

/* Of a 16 by 16 matrix of 4-bit elements, by swapping ever smaller quarters. */
static void transpose(uint64_t masks[TE_TILE_ROWS]) {
  uint64_t low = UINT32_MAX;
  for (uint32_t side = TE_TILE_ROWS / 2; side; side /= 2, low ^= low << 4 * side) {
    for (uint32_t row = 0; row < TE_TILE_ROWS; row = (row + side + 1) & ~side) {
      const uint64_t change = (masks[row] >> 4 * side ^ masks[row + side]) & low;
      masks[row] ^= change << 4 * side;
      masks[row + side] ^= change;
    }
  }
}

static lines lines_of(const multiply *step, char operand, uint32_t number, tileemu_type type, bool columns) {
  const te_amx_state *amx = &step->machine->state.amx;
  lines all = {.operand = operand,
               .are_columns = columns,
               .tile = number,
               .count = columns ? amx->config.colsb[number] / 4U : amx->config.rows[number],
               .element_bytes = te_types[type].bits / 8U};
  memcpy(all.garbage, state_of(step, number)->undefined, sizeof all.garbage);
  for (uint32_t row = 0; row < amx->config.rows[number]; row++)
    if (operand != 'C' && ~all.garbage[row])
      all.data[row] = nonzero_bytes(&amx->tiles[number].rows[row]) & ~all.garbage[row];
  if (columns) {
    transpose(all.garbage);
    transpose(all.data);
  }
  return all;
}

/* The bytes of K at which a factor is not zero padding. Its unused lines have no say, if it has others. */
static uint64_t unpadded(const lines *factor) {
  uint64_t of_used = 0, of_all = 0;
  for (uint32_t line = 0; line < factor->count; line++) {
    of_all |= factor->garbage[line];
    if (factor->data[line]) of_used |= factor->garbage[line] | factor->data[line];
  }
  return of_used ? of_used : of_all;
}

static void doubt(const multiply *step, const te_tile_state *tile) {
  const te_check_host *host = step->checker->host;
  if (host->doubted) host->doubted(host->context, tile->load_site);
}

/* Whole dwords of a factor of bytes have been looked for as it was loaded. This adds the end of the last. */
static void find_tail(const multiply *step, bool in_b) {
  const te_amx_state *amx = &step->machine->state.amx;
  const te_amx_operands *tiles = &step->op->amx;
  const uint32_t number = in_b ? tiles->b : tiles->a;
  te_tile_state *tile = state_of(step, number);
  if (!tile->history.loaded) return;
  const te_marked_tail tail = te_find_marked_tail(
      &amx->tiles[number], in_b, in_b ? amx->config.colsb[number] / 4U : amx->config.rows[number],
      amx->config.rows[tiles->b]);
  if (tile->history.lone) doubt(step, tile);
  if (tail.is_sure) {
    for (uint32_t line = 0; line < tail.lines; line++)
      tile->undefined[in_b ? tail.dword : line] |= (uint64_t)tail.bytes << 4 * (in_b ? line : tail.dword);
    tile->any_undefined = true;
  } else if (tail.bytes) {
    const lines other = lines_of(step, in_b ? 'A' : 'B', in_b ? tiles->a : tiles->b, TILEEMU_U8, !in_b);
    if (unpadded(&other) >> 4 * tail.dword & tail.bytes) doubt(step, tile);
  }
}

static te_finding cause_of(const multiply *step, const lines *from, uint32_t line, uint32_t along,
                           bool meets_padding) {
  const te_check_host *host = step->checker->host;
  const te_tile_state *tile = state_of(step, from->tile);
  const uint32_t row = from->are_columns ? along / 4 : line, k = along / from->element_bytes;
  const uint32_t byte = from->are_columns ? line * 4 + along % 4 : along;
  uint32_t last = byte;
  while (last + 1 < TE_ROW_BYTES && tile->undefined[row] >> (last + 1) & 1) last++;
  const bool loaded = tile->history.loaded;
  te_allocation allocation;
  if (!loaded || !host->find_allocation || !host->find_allocation(host->context, tile->address, &allocation))
    allocation = (te_allocation){.kind = TE_ALLOCATION_UNKNOWN};
  const te_noted_element element = {.operand = from->operand,
                                    .holder = {TE_SPACE_TILE, from->tile},
                                    .row = from->are_columns ? k : line,
                                    .column = from->are_columns ? line : k,
                                    .meets_padding = meets_padding,
                                    .has_address = loaded && allocation.kind == TE_ALLOCATION_UNKNOWN,
                                    .address = tile->address + (uint64_t)tile->stride * row + byte};
  return (te_finding){TE_FINDING_STORED_GARBAGE, loaded ? tile->load_site : step->op->site, allocation.site,
                      step->op->site,
                      .stored_garbage = {te_note_allocation(&allocation), element, (uint8_t)row,
                                         (uint8_t)byte, (uint8_t)last}};
}

/* Rows that overlap in memory are windows of a convolution, and the first that slides off the image still
 * has some of it. That is no K tail, whose garbage would meet padding. */
static bool is_blank(const multiply *step, const lines *from, uint32_t line, uint64_t met) {
  const te_tile_state *tile = state_of(step, from->tile);
  const bool slides = from->operand == 'A' && tile->history.loaded && tile->stride > 0 &&
                      tile->stride < step->machine->state.amx.config.colsb[from->tile];
  return !from->data[line] ||
         (slides && from->garbage[line] > from->data[line] && (from->garbage[line] & met));
}

/* Garbage counts at the bytes of `harmful`, and is explained as meeting zeros outside `met`. */
static void add_lines(const multiply *step, te_stain *stain, const lines *from, uint64_t harmful,
                      uint64_t met) {
  const bool may_be_chance = step->checker->host->has_marker && from->element_bytes == 1;
  for (uint32_t line = 0; line < from->count; line++) {
    const uint64_t garbage = from->garbage[line] & harmful;
    const uint16_t bit = (uint16_t)(1U << line);
    if (from->data[line]) stain->data |= bit;
    if (!(may_be_chance ? garbage & SURE_BYTES : garbage)) continue;
    /* The first line with garbage is the likeliest to be used. */
    if (!(stain->garbage & (2 * bit - 1))) {
      const uint32_t along = (uint32_t)__builtin_ctzll(garbage) & -from->element_bytes;
      stain->cause = cause_of(step, from, line, along, !(met >> along & te_low_bits(from->element_bytes)));
    }
    stain->garbage |= bit;
    if (is_blank(step, from, line, met)) stain->blank |= bit;
  }
}

/* A column that is garbage from top to bottom does not spoil the rows that it crosses. */
static void add_accumulator(const multiply *step, te_tile_state *sums, tileemu_type type) {
  const uint32_t number = step->op->amx.tile;
  lines rows = lines_of(step, 'C', number, type, false), columns = lines_of(step, 'C', number, type, true);
  uint64_t crossing = 0;
  for (uint32_t column = 0; column < columns.count; column++) {
    if (columns.garbage[column] == te_low_bits(4 * rows.count))
      crossing |= UINT64_C(0xF) << 4 * column;
    else
      columns.garbage[column] = 0;
  }
  const uint64_t whole = te_low_bits(4 * columns.count);
  for (uint32_t row = 0; row < rows.count; row++)
    if (rows.garbage[row] & ~crossing) rows.data[row] = whole & ~rows.garbage[row];
  add_lines(step, &sums->rows, &rows, crossing == whole ? whole : ~crossing, UINT64_MAX);
  add_lines(step, &sums->columns, &columns, UINT64_MAX, UINT64_MAX);
}

/* A library keeps its buffers in one block, each at an aligned address after some padding. Unused rows may
 * run through that into the next. */
static uint16_t rows_that_may_start_a_part(const multiply *step, const lines *a) {
  const te_check_host *host = step->checker->host;
  const te_tile_state *tile = state_of(step, a->tile);
  te_allocation block;
  if (!tile->history.loaded || tile->stride <= 0 || !host->find_allocation ||
      !host->find_allocation(host->context, tile->address, &block) || block.kind != TE_ALLOCATION_HEAP)
    return 0;
  uint32_t starts = 0;
  for (uint32_t row = 0; row < a->count; row++) {
    const uint64_t address = tile->address + (uint64_t)tile->stride * row;
    starts |=
        (uint32_t)(address % PART_ALIGNMENT == 0 && address + sizeof(te_tile) <= block.address + block.size)
        << row;
  }
  return (uint16_t)starts;
}

/* An integer that meets zero padding does no harm. A float may be a NaN, which no zero cancels. */
static void add_factors(const multiply *step, te_tile_state *sums, const te_op_info *info) {
  const lines a = lines_of(step, 'A', step->op->amx.a, info->a_type, false),
              b = lines_of(step, 'B', step->op->amx.b, info->b_type, true);
  const uint64_t uncancelled = te_types[info->a_type].type_class == TE_FLOAT ? UINT64_MAX : 0;
  const uint64_t in_a = unpadded(&a), in_b = unpadded(&b);
  add_lines(step, &sums->rows, &a, in_b | uncancelled, in_b);
  add_lines(step, &sums->columns, &b, in_a | uncancelled, in_a);
  if (sums->rows.blank << 1 & sums->rows.all & ~sums->rows.garbage)
    sums->rows.starts |= rows_that_may_start_a_part(step, &a);
}

/* Clean multiplies are not looked into, so every line counts as having had data from them. */
static void start_stain(te_stain *stain, uint32_t count, bool summed) {
  stain->all = (uint16_t)te_low_bits(count);
  stain->garbage = stain->blank = stain->starts = 0;
  stain->data = summed ? stain->all : 0;
}

uint32_t te_follow_garbage(te_checker *checker, const te_machine *machine, const te_op *op) {
  const multiply step = {checker, machine, op};
  const te_op_info *info = &te_ops[op->opcode];
  const te_tile_shape shape = te_shape_of(&machine->state.amx.config, op->amx.tile);
  te_tile_state *sums = state_of(&step, op->amx.tile), *a = state_of(&step, op->amx.a),
                *b = state_of(&step, op->amx.b);
  const uint8_t own = (uint8_t)(1U << op->amx.tile);
  if (checker->host->has_marker && te_types[info->a_type].bits == 8) {
    find_tail(&step, false);
    find_tail(&step, true);
  }
  if (sums->history.loaded && sums->history.lone) doubt(&step, sums);
  const bool in_a = holds_garbage(&step, op->amx.a, info->a_type),
             in_b = holds_garbage(&step, op->amx.b, info->b_type),
             in_sums = sums->history.loaded && sums->any_undefined;
  if (!sums->history.stained && (in_a || in_b || in_sums)) {
    start_stain(&sums->rows, (uint32_t)shape.rows, sums->history.summed);
    start_stain(&sums->columns, (uint32_t)shape.colsb / 4, sums->history.summed);
    sums->history.stained = true;
  }
  sums->history.at_edge |= ((a->history.fed | b->history.fed) & ~own) != 0;
  sums->history.summed = true;
  a->history.fed |= own;
  b->history.fed |= own;
  if (!sums->history.stained) return (uint32_t)shape.rows;
  if (in_sums) add_accumulator(&step, sums, info->result_type);
  add_factors(&step, sums, info);
  return sums->columns.garbage ? 0 : (uint32_t)__builtin_ctz(sums->rows.garbage | 1U << shape.rows);
}

/* Garbage that starts after a clean line, and goes on to a blank last one. Unused lines may have data as
 * well: a buffer's last user has left some, and a convolution's window slides over the end of its image. */
static bool ends_unused(const te_stain *stain, uint32_t garbage) {
  const uint32_t clean = stain->all & ~garbage, last = stain->all / 2U + 1;
  return !garbage || (clean && !(clean & (clean + 1)) && (stain->blank & last));
}

/* Before that there may be the padding of a pool. One line by itself is more likely to have been skipped. */
static bool is_in_unused_lines(const te_stain *stain) {
  const uint32_t garbage = stain->garbage, first = garbage & -garbage, next = (garbage + first) & ~garbage;
  const uint32_t run = next - first, blank = run & stain->blank;
  const bool is_padding = first > 1 && next & stain->starts && blank & (blank - 1);
  return ends_unused(stain, is_padding ? garbage & ~run : garbage);
}

static bool is_all_garbage(const te_stain *stain) {
  return stain->garbage == stain->all && !stain->data;
}

static void excuse(te_checker *checker, te_tile_state *tile) {
  const te_check_host *host = checker->host;
  uint64_t columns = 0;
  for (uint32_t column = 0; column < TE_ROW_DWORDS; column++)
    columns |= (tile->columns.garbage >> column & 1 ? UINT64_C(0xF) : 0) << 4 * column;
  for (uint32_t row = 0; row < TE_TILE_ROWS; row++)
    tile->undefined[row] = tile->rows.garbage >> row & 1 ? UINT64_MAX : columns;
  tile->any_undefined = true;
  if (host->excused)
    host->excused(host->context, (tile->rows.garbage ? &tile->rows : &tile->columns)->cause.site);
}

void te_judge_garbage(te_checker *checker, te_tile_state *tile) {
  const te_stain *rows = &tile->rows, *columns = &tile->columns;
  if (!rows->garbage && !columns->garbage) return;
  /* A block of several accumulators may reach past the matrix by a whole tile. */
  const bool is_beyond = tile->history.at_edge && (is_all_garbage(rows) || is_all_garbage(columns));
  const bool in_rows = !is_beyond && !is_in_unused_lines(rows),
             in_columns = !is_beyond && !is_in_unused_lines(columns);
  if (in_rows) te_log_finding(&checker->log, &rows->cause);
  if (in_columns && !(in_rows && rows->cause.site == columns->cause.site))
    te_log_finding(&checker->log, &columns->cause);
  if (in_rows || in_columns)
    tile->history.stained = false;
  else
    excuse(checker, tile);
}
