/* Works out the matrix in memory that a load or store belongs to, and the part of it to show. */
#include "view/footprint.h"
#include "core/amx/amx.h"
#include "core/xe/xe.h"

enum { SHOWN_ROWS = 64, SHOWN_COLUMNS = 64, WIDEST = 256, NEIGHBOURS = 1024, MAX_PITCH = 1 << 30 };

static uint64_t magnitude(int64_t value) {
  return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static bool holds(const te_footprint *footprint, uint64_t address) {
  if (!footprint->rows) return false;
  const uint64_t pitch = magnitude(footprint->stride);
  const uint64_t offset =
      address - te_row_address(footprint, footprint->stride < 0 ? footprint->rows - 1 : 0);
  const uint64_t row = pitch && offset / pitch < footprint->rows ? offset / pitch : footprint->rows - 1;
  return offset - row * pitch < footprint->row_bytes;
}

static bool in_cells(te_cells cells, int64_t row, int64_t column) {
  return row >= cells.row && row < cells.row + cells.rows && column >= cells.column &&
         column < cells.column + cells.columns;
}

te_cell_kind te_memory_cell(const te_memory_window *window, int64_t row, int64_t column) {
  const bool inside = (uint64_t)row < window->matrix.rows && (uint64_t)column < window->matrix.columns;
  if (window->block.rows) {
    if (in_cells(window->block, row, column)) return inside ? TE_CELL_TOUCHED : TE_CELL_CLIPPED;
    return inside ? TE_CELL_PLAIN : TE_CELL_OUTSIDE;
  }
  if ((uint64_t)column >= window->matrix.columns) return TE_CELL_OUTSIDE;
  const uint64_t address = te_cell_address(window, row, column);
  for (uint32_t i = 0; i < window->touched_count; i++)
    if (holds(&window->touched[i], address)) return TE_CELL_TOUCHED;
  if (holds(&window->wanted, address)) return TE_CELL_CLIPPED;
  return inside ? TE_CELL_PLAIN : TE_CELL_OUTSIDE;
}

static void set_matrix(te_memory_window *window, uint64_t start, uint64_t size, uint64_t pitch) {
  const uint64_t element = te_types[window->matrix.type].bits / 8U;
  window->matrix.start = start;
  window->matrix.pitch = pitch;
  window->matrix.rows = (size + pitch - 1) / pitch;
  window->matrix.columns = pitch >= element ? pitch / element : 1;
}

/* Tiles with the same stride that lie next to each other are taken for one matrix. */
static void guess_extent(te_timeline *timeline, const te_memory_window *window, uint64_t *low,
                         uint64_t *high) {
  const uint64_t first = window->number > NEIGHBOURS ? window->number - NEIGHBOURS : 1;
  const uint64_t pitch = magnitude(window->wanted.stride);
  uint64_t starts[2 * NEIGHBOURS + 1], count = 0;
  for (uint64_t number = first;
       number <= window->number + NEIGHBOURS && number <= timeline->instructions.count; number++) {
    const te_op op = te_timeline_op(timeline, number);
    if (te_form_has(te_ops[op.opcode].form, TE_AMX_OPERAND_STRIDED) &&
        op.amx.stride == window->wanted.stride && op.amx.tile == window->op.amx.tile)
      starts[count++] = op.amx.address - (window->wanted.address - *low);
  }
  const uint64_t size = *high - *low;
  for (uint32_t pass = 0; pass < SHOWN_ROWS; pass++)
    for (uint64_t i = 0; i < count; i++) {
      if (starts[i] > *high + pitch + size || starts[i] + 2 * size + pitch < *low) continue;
      if (starts[i] < *low) *low = starts[i];
      if (starts[i] + size > *high) *high = starts[i] + size;
    }
}

/* For tiles and lanes: the buffer that holds the footprint, cut into rows at the stride or its own width. */
static te_cells place_by_address(te_timeline *timeline, te_memory_window *window, uint64_t low,
                                 uint64_t high) {
  const te_footprint *wanted = &window->wanted;
  const te_buffer *buffer =
      window->matrix.space == TE_SPACE_MEMORY ? te_guest_buffer_below(&timeline->replay.guest, low) : NULL;
  if (buffer && low - buffer->declared.address >= buffer->size + TE_PAGE_BYTES) buffer = NULL;
  const uint64_t element = te_types[window->matrix.type].bits / 8U;
  uint64_t pitch = wanted->rows > 1 ? magnitude(wanted->stride) : 0;
  if (!pitch || pitch > MAX_PITCH)
    pitch = buffer && buffer->declared.rows && buffer->size >= buffer->declared.rows
                ? buffer->size / buffer->declared.rows
            : wanted->rows ? wanted->row_bytes
                           : 32 * element;
  uint64_t start = low, end = high;
  if (buffer) {
    start = buffer->declared.address;
    end = start + buffer->size;
  } else if (wanted->rows) {
    guess_extent(timeline, window, &start, &end);
  } else {
    start -= low % pitch;
  }
  window->guessed = !buffer && window->matrix.space == TE_SPACE_MEMORY;
  set_matrix(window, start, end - start, pitch);
  const uint64_t row = (low - start) / pitch, rows = (high - 1 - start) / pitch - row + 1;
  const uint64_t columns = wanted->rows ? wanted->row_bytes / element : 1;
  return (te_cells){(int64_t)row, (int64_t)((low - start) % pitch / element),
                    rows < SHOWN_ROWS ? (int64_t)rows : SHOWN_ROWS, (int64_t)columns};
}

static te_cells place_block(te_memory_window *window) {
  const te_block_operands *block = &window->op.block;
  window->matrix.start = block->surface.base;
  window->matrix.pitch = block->surface.pitch;
  window->matrix.rows = block->surface.height;
  window->matrix.columns = block->surface.width / (block->shape.element_bits / 8);
  window->block =
      (te_cells){block->y, block->x, block->shape.height, block->shape.width * block->shape.count};
  return window->block;
}

static bool find_extent(const te_memory_window *window, uint64_t *low, uint64_t *high) {
  const te_footprint *parts = window->wanted.rows ? &window->wanted : window->touched;
  *low = UINT64_MAX;
  *high = 0;
  for (uint32_t i = 0; i < (window->wanted.rows ? 1 : window->touched_count); i++) {
    uint64_t lowest, size;
    if (!te_footprint_extent(&parts[i], &lowest, &size)) continue;
    if (lowest < *low) *low = lowest;
    if (lowest + size > *high) *high = lowest + size;
  }
  return *low < *high && *high - *low < UINT64_C(1) << 48;
}

/* Centres a stretch of `limit` on the part, within the matrix and the part together. */
static void frame(int64_t first, int64_t count, uint64_t extent, int64_t limit, int64_t *start,
                  int64_t *length) {
  const int64_t low = first < 0 ? first : 0;
  const int64_t high = first + count > (int64_t)extent ? first + count : (int64_t)extent;
  if (limit < count + count / 2) limit = count + count / 2 < WIDEST ? count + count / 2 : WIDEST;
  *length = high - low < limit ? high - low : limit;
  *start = first + count / 2 - *length / 2;
  if (*start > high - *length) *start = high - *length;
  if (*start < low) *start = low;
}

static tileemu_type type_to_show(te_timeline *timeline, uint32_t thread, const te_op *op,
                                 const te_grid *data) {
  const te_form form = te_ops[op->opcode].form;
  tileemu_type type = data->rows ? te_reading_of(timeline, thread, data->start).type : TILEEMU_U8;
  if (te_types[type].bits < 8) type = TILEEMU_U8;
  if (form != TE_FORM_BLOCK && form != TE_FORM_LANES && form != TE_FORM_MATRIX) return type;
  const uint32_t bits = form == TE_FORM_BLOCK   ? op->block.shape.element_bits
                        : form == TE_FORM_LANES ? op->lanes.shape.element_bits
                                                : op->matrix.element_bits;
  const te_buffer *buffer = form == TE_FORM_BLOCK
                                ? te_guest_buffer_holding(&timeline->replay.guest, op->block.surface.base, 1)
                                : NULL;
  if (buffer && !data->rows) type = buffer->declared.type;
  return te_types[type].bits == bits ? type : te_unsigned_type(bits);
}

void te_memory_window_of(te_timeline *timeline, uint64_t number, te_memory_window *window) {
  *window = (te_memory_window){.matrix.pack = 1};
  if (!number || !te_timeline_seek(timeline, te_after(number))) return;
  const te_event *event = &timeline->replay.event;
  if (event->fault.kind != TILEEMU_OK && event->fault.kind != TILEEMU_FAULT_PF) return;
  const te_op op = window->op = timeline->op.op;
  const te_form form = te_ops[op.opcode].form;
  const te_machine *machine = &timeline->replay.thread->machine;
  const te_grid data = te_operands_of(machine, &op).data;
  window->matrix.space = event->local ? TE_SPACE_LOCAL : TE_SPACE_MEMORY;
  window->touched_count = event->footprint_count;
  memcpy(window->touched, event->footprints, event->footprint_count * sizeof *event->footprints);
  window->bytes = event->bytes;
  window->clipped_bytes = form == TE_FORM_BLOCK ? event->xe.clipped_bytes : 0;
  if (te_form_has(form, TE_AMX_OPERAND_STRIDED))
    window->wanted = te_amx_rows_of(&machine->state.amx.config, &op.amx);
  window->matrix.type = type_to_show(timeline, timeline->replay.thread_id, &op, &data);

  uint64_t low, high;
  if (form != TE_FORM_BLOCK && !find_extent(window, &low, &high)) return;
  const te_cells part =
      form == TE_FORM_BLOCK ? place_block(window) : place_by_address(timeline, window, low, high);
  te_cells *shown = &window->shown;
  frame(part.row, part.rows, window->matrix.rows, SHOWN_ROWS, &shown->row, &shown->rows);
  frame(part.column, part.columns, window->matrix.columns, SHOWN_COLUMNS, &shown->column, &shown->columns);
  window->number = number;
}
