/* Where the bytes in a tile or register came from, and what they are for. */
#include "debug/timeline/origin.h"
#include "base/bisect.h"
#include "core/amx/amx.h"
#include "core/xe/xe.h"
#include <inttypes.h>

/* How far ahead, in instructions, the use of a value is looked for. */
enum { LOOK_AHEAD = 2048 };

static bool writes(const te_instruction *instruction, uint32_t thread, uint64_t byte) {
  return byte - instruction->written_start < instruction->written_size && instruction->thread == thread;
}

static uint64_t last_writer(const te_timeline *timeline, uint32_t thread, te_moment moment, uint64_t byte) {
  uint64_t number = moment / 2;
  while (number && !writes(te_timeline_instruction(timeline, number), thread, byte)) number--;
  return number;
}

/* The last setting of a byte between instruction `writer` and a moment, or NULL. */
static const te_setting *last_setting(const te_timeline *timeline, uint32_t thread, te_moment moment,
                                      uint64_t byte, uint64_t writer) {
  for (uint64_t i = timeline->settings.count; i-- > 0;) {
    const te_setting *setting = &timeline->settings.items[i];
    if (setting->done < writer) break;
    if (te_before(setting->done + 1) <= moment && setting->thread == thread &&
        byte - setting->start < setting->size)
      return setting;
  }
  return NULL;
}

static te_origin tile_transfer(const te_amx_operands *amx, uint64_t number, uint64_t byte) {
  const uint64_t offset = (byte - TE_TILES_OFFSET) % sizeof(te_tile);
  const uint64_t address = te_amx_row_address(amx, (uint32_t)offset / TE_ROW_BYTES);
  return (te_origin){TE_ORIGIN_MEMORY, number, address + offset % TE_ROW_BYTES};
}

static te_origin register_transfer(const te_machine *machine, const te_op *op, uint64_t number,
                                   uint64_t byte) {
  const te_form form = te_ops[op->opcode].form;
  const bool local = form == TE_FORM_MATRIX || (form == TE_FORM_LANES && op->lanes.local);
  te_origin origin = {TE_ORIGIN_CLIPPED, number, 0};
  if (te_xe_validate(&machine->settings, op).kind != TILEEMU_OK) return origin;
  const te_byte_link link = te_xe_byte_link(machine, op, (uint32_t)(byte - TE_GRF_OFFSET), &origin.address);
  if (link == TE_LINK_MEMORY) origin.kind = local ? TE_ORIGIN_LOCAL : TE_ORIGIN_MEMORY;
  if (link == TE_LINK_PADDING) origin.kind = TE_ORIGIN_PADDING;
  return origin;
}

te_origin te_transfer_of(te_timeline *timeline, uint64_t number, uint64_t byte) {
  const te_op op = te_timeline_op(timeline, number);
  if (!te_opcode_is_xe(op.opcode)) return tile_transfer(&op.amx, number, byte);
  if (te_ops[op.opcode].form != TE_FORM_LANES) return register_transfer(&timeline->idle, &op, number, byte);
  /* The lanes' addresses were in registers at the time. */
  const te_moment moment = timeline->moment;
  te_timeline_seek(timeline, te_before(number));
  const uint32_t thread = te_timeline_instruction(timeline, number)->thread;
  const te_origin origin =
      register_transfer(te_timeline_contents(timeline, thread).machine, &op, number, byte);
  te_timeline_seek(timeline, moment);
  return origin;
}

te_origin te_origin_of(te_timeline *timeline, uint32_t thread, te_moment moment, uint64_t byte) {
  const uint64_t writer = last_writer(timeline, thread, moment, byte);
  const te_setting *setting = last_setting(timeline, thread, moment, byte, writer);
  if (setting) return (te_origin){TE_ORIGIN_SET, setting->done, 0};
  if (!writer) return (te_origin){TE_ORIGIN_START, 0, 0};
  if (te_timeline_info(timeline, writer)->action == TE_ACTION_LOAD)
    return te_transfer_of(timeline, writer, byte);
  return (te_origin){TE_ORIGIN_INSTRUCTION, writer, 0};
}

const char *te_origin_text(te_origin origin, const te_guest *guest, char out[TE_ORIGIN_TEXT_SIZE]) {
  static const char *const WORDS[] = {[TE_ORIGIN_START] = "unwritten",
                                      [TE_ORIGIN_SET] = "set",
                                      [TE_ORIGIN_CLIPPED] = "clipped",
                                      [TE_ORIGIN_PADDING] = "padding"};
  const te_grid at = {.space = origin.kind == TE_ORIGIN_LOCAL ? TE_SPACE_LOCAL : TE_SPACE_MEMORY,
                      .start = origin.address};
  if (te_origin_has_address(origin)) return te_grid_name(&at, guest, out);
  if (origin.kind == TE_ORIGIN_INSTRUCTION)
    snprintf(out, TE_ORIGIN_TEXT_SIZE, "#%" PRIu64, origin.number);
  else
    snprintf(out, TE_ORIGIN_TEXT_SIZE, "%s", WORDS[origin.kind]);
  return out;
}

/* Rules out most stores without going back to them. */
static bool may_store_to(const te_op *op, te_space space, uint64_t address) {
  if (!te_opcode_is_xe(op->opcode)) {
    for (uint32_t row = 0; row < TE_TILE_ROWS && space == TE_SPACE_MEMORY; row++)
      if (address - te_amx_row_address(&op->amx, row) < TE_ROW_BYTES) return true;
    return false;
  }
  if (op->opcode == TILEEMU_OP_STORE2D) {
    const te_block_operands *block = &op->block;
    if (space != TE_SPACE_MEMORY || address < block->surface.base) return false;
    return block->surface.pitch < block->surface.width || !block->surface.pitch ||
           (address - block->surface.base) / block->surface.pitch - (uint64_t)block->y < block->shape.height;
  }
  return (space == TE_SPACE_LOCAL) == (op->opcode == TILEEMU_OP_STORE_MATRIX || op->lanes.local);
}

/* The timeline stands before the store. Where rows overlap, the last wins. */
static bool find_stored_byte(te_timeline *timeline, uint64_t number, uint64_t address, uint64_t *byte) {
  const te_op *op = &timeline->op.op;
  const te_contents contents =
      te_timeline_contents(timeline, te_timeline_instruction(timeline, number)->thread);
  const te_grid data = te_operands_of(contents.machine, op).data;
  for (*byte = data.start + te_grid_span(&data); (*byte)-- > data.start;) {
    uint64_t row, column;
    if (!te_grid_find(&data, *byte, &row, &column)) continue;
    const te_origin to = te_opcode_is_xe(op->opcode) ? register_transfer(contents.machine, op, number, *byte)
                                                     : tile_transfer(&op->amx, number, *byte);
    if (te_origin_has_address(to) && to.address == address) return true;
  }
  return false;
}

uint64_t te_last_store(te_timeline *timeline, te_space space, uint64_t address, uint64_t *byte) {
  const te_moment moment = timeline->moment;
  uint64_t number = te_timeline_done(timeline);
  for (; number; number--) {
    const te_instruction *instruction = te_timeline_instruction(timeline, number);
    if (te_ops[instruction->opcode].action != TE_ACTION_STORE || instruction->marks & TE_MARK_FAULT) continue;
    const te_op op = te_timeline_op(timeline, number);
    if (may_store_to(&op, space, address) && te_timeline_seek(timeline, te_before(number)) &&
        find_stored_byte(timeline, number, address, byte))
      break;
  }
  te_timeline_seek(timeline, moment);
  return number;
}

/* Fills in the reading if this multiply uses or makes the byte. Tiles are matched by number, so that it also
 * works before they have been configured. */
static bool take_role(te_timeline *timeline, const te_machine *machine, uint64_t number, uint64_t byte,
                      te_reading *reading) {
  if (te_timeline_info(timeline, number)->action != TE_ACTION_MULTIPLY) return false;
  const te_op op = te_timeline_op(timeline, number);
  const te_operands operands = te_operands_of(machine, &op);
  const bool is_ahead = number > te_timeline_done(timeline);
  const te_grid *grids[] = {is_ahead ? &operands.c : &operands.data, &operands.a, &operands.b};
  for (uint32_t i = 0; i < 3; i++) {
    const te_grid *grid = grids[i];
    if (byte - grid->start >= (grid->space == TE_SPACE_TILE ? sizeof(te_tile) : te_grid_span(grid))) continue;
    reading->operand = *grid;
    reading->multiply = number;
    reading->role = "CAB"[i];
    reading->type = grid->type;
    return true;
  }
  return false;
}

/* The last instruction that is worth looking at after `from`: a record that sets the byte ends its value. */
static uint64_t horizon(const te_timeline *timeline, uint32_t thread, uint64_t from, uint64_t byte) {
  const te_setting *settings = timeline->settings.items;
  TE_BISECT(first, timeline->settings.count,
            settings[first].done < from || te_before(settings[first].done + 1) <= timeline->moment);
  for (uint64_t i = first; i < timeline->settings.count && settings[i].done < from + LOOK_AHEAD; i++)
    if (settings[i].thread == thread && byte - settings[i].start < settings[i].size) return settings[i].done;
  return from + LOOK_AHEAD;
}

/* Looks at the uses of what instruction `writer` wrote, until that is overwritten. */
static bool find_use(te_timeline *timeline, const te_machine *machine, uint32_t thread, uint64_t writer,
                     uint64_t byte, te_reading *reading) {
  const uint64_t done = te_timeline_done(timeline), from = writer > done ? writer : done;
  const uint64_t last = horizon(timeline, thread, from, byte);
  for (uint64_t number = from + 1; number <= timeline->instructions.count && number <= last; number++) {
    const te_instruction *instruction = te_timeline_instruction(timeline, number);
    if (instruction->thread == thread && take_role(timeline, machine, number, byte, reading)) return true;
    if (writes(instruction, thread, byte)) break;
  }
  for (uint64_t number = done; number > writer && number + LOOK_AHEAD > done; number--)
    if (te_timeline_instruction(timeline, number)->thread == thread &&
        take_role(timeline, machine, number, byte, reading))
      return true;
  return false;
}

static bool holds_data(const te_timeline *timeline, uint64_t writer) {
  return writer && te_timeline_info(timeline, writer)->action != TE_ACTION_CONFIGURE;
}

static uint64_t next_writer(const te_timeline *timeline, uint32_t thread, uint64_t byte) {
  const uint64_t done = te_timeline_done(timeline);
  for (uint64_t number = done + 1; number <= timeline->instructions.count && number <= done + LOOK_AHEAD;
       number++)
    if (writes(te_timeline_instruction(timeline, number), thread, byte) && holds_data(timeline, number))
      return number;
  return 0;
}

/* A tile that is not used again keeps the type that it had, for a watchpoint that is set at the end. */
static tileemu_type last_type(te_timeline *timeline, const te_machine *machine, uint32_t thread,
                              uint64_t byte) {
  te_reading reading = {.type = TILEEMU_U32};
  const uint64_t done = te_timeline_done(timeline);
  for (uint64_t number = done; number > 0 && number + LOOK_AHEAD > done; number--)
    if (te_timeline_instruction(timeline, number)->thread == thread &&
        take_role(timeline, machine, number, byte, &reading))
      break;
  return reading.type;
}

static void take_buffer_type(te_timeline *timeline, const te_op *op, te_reading *reading) {
  const te_form form = te_ops[op->opcode].form;
  const bool is_tile = te_form_has(form, TE_AMX_OPERAND_STRIDED);
  if (!is_tile && form != TE_FORM_BLOCK && (form != TE_FORM_LANES || op->lanes.local)) return;
  const uint64_t address = is_tile                 ? op->amx.address
                           : form == TE_FORM_BLOCK ? op->block.surface.base
                                                   : op->lanes.base;
  const te_buffer *buffer = te_guest_buffer_holding(&timeline->replay.guest, address, 1);
  if (buffer && (is_tile || te_types[buffer->declared.type].bits == te_types[reading->type].bits))
    reading->type = buffer->declared.type;
}

te_reading te_reading_of(te_timeline *timeline, uint32_t thread, uint64_t byte) {
  te_timeline_reach(timeline, te_timeline_done(timeline) + LOOK_AHEAD);
  const te_machine *machine = te_timeline_contents(timeline, thread).machine;
  te_reading reading = {.whole.pack = 1, .operand.pack = 1, .type = TILEEMU_U32};
  uint64_t writer = last_writer(timeline, thread, timeline->moment, byte);
  const te_setting *setting = last_setting(timeline, thread, timeline->moment, byte, writer);
  if (setting) {
    reading.type = setting->type;
    find_use(timeline, machine, thread, setting->done, byte, &reading);
    if (reading.operand.rows || setting->start < TE_GRF_OFFSET) return reading;
    const uint32_t row_bytes = setting->size < TE_GRF_BYTES ? setting->size : TE_GRF_BYTES;
    reading.whole = te_grid_stored(
        te_dense_grid(TE_SPACE_REGISTERS, setting->start, TILEEMU_U8, setting->size / row_bytes, row_bytes),
        reading.type);
    return reading;
  }
  if (!holds_data(timeline, writer)) {
    if (find_use(timeline, machine, thread, writer, byte, &reading)) return reading;
    writer = next_writer(timeline, thread, byte);
  }
  if (!writer) {
    reading.type = last_type(timeline, machine, thread, byte);
    return reading;
  }
  const te_op op = te_timeline_op(timeline, writer);
  const te_grid written = te_operands_of(machine, &op).data;
  if (written.rows || written.space == TE_SPACE_TILE) reading.type = written.type;
  if (te_ops[op.opcode].action == TE_ACTION_MULTIPLY) {
    return (te_reading){written, written, writer, 'C', reading.type};
  }
  if (!find_use(timeline, machine, thread, writer, byte, &reading)) take_buffer_type(timeline, &op, &reading);
  reading.whole = written;
  /* A run of memory has no shape but that of the operand which it fills. */
  if (written.rows == 1 && written.space != TE_SPACE_TILE && reading.operand.rows &&
      reading.operand.start == written.start && te_grid_span(&reading.operand) == te_grid_span(&written))
    reading.whole = reading.operand;
  else if (te_types[reading.type].bits == te_types[written.type].bits)
    reading.whole.type = reading.type;
  else
    reading.whole = te_grid_stored(written, reading.type);
  return reading;
}

/* When each register was last written, or 0. One pass over the index serves all of them. */
static void find_ages(const te_timeline *timeline, uint32_t thread, te_moment since[TE_GRF_MAX]) {
  const uint64_t done = te_timeline_done(timeline);
  for (uint64_t number = 1; number <= done; number++) {
    const te_instruction *instruction = te_timeline_instruction(timeline, number);
    if (instruction->thread != thread || instruction->written_start < TE_GRF_OFFSET) continue;
    for (uint32_t at = 0; at < instruction->written_size; at += TE_GRF_BYTES)
      since[(instruction->written_start + at - TE_GRF_OFFSET) / TE_GRF_BYTES] = te_after(number);
  }
  for (uint64_t i = 0; i < timeline->settings.count; i++) {
    const te_setting *setting = &timeline->settings.items[i];
    const te_moment moment = te_before(setting->done + 1);
    if (moment > timeline->moment) break;
    if (setting->thread != thread || setting->start < TE_GRF_OFFSET) continue;
    for (uint32_t at = 0; at < setting->size; at += TE_GRF_BYTES) {
      te_moment *age = &since[(setting->start + at - TE_GRF_OFFSET) / TE_GRF_BYTES];
      if (moment > *age) *age = moment;
    }
  }
}

uint32_t te_held_registers(te_timeline *timeline, uint32_t thread, te_held held[TE_GRF_MAX]) {
  te_moment since[TE_GRF_MAX] = {0};
  find_ages(timeline, thread, since);
  uint32_t count = 0;
  for (uint32_t first = 0, end; first < TE_GRF_MAX; first = end) {
    for (end = first + 1; end < TE_GRF_MAX && since[end] == since[first];) end++;
    if (!since[first]) continue;
    const uint64_t byte = TE_GRF_OFFSET + first * TE_GRF_BYTES, room = (end - first) * TE_GRF_BYTES;
    const te_reading reading = te_reading_of(timeline, thread, byte);
    te_grid grid = reading.whole.rows ? reading.whole : reading.operand;
    /* What is left of a block that was partly overwritten has no shape of its own. */
    if (!grid.rows || grid.start != byte || te_grid_span(&grid) > room)
      grid = te_dense_grid(TE_SPACE_REGISTERS, byte, reading.type, end - first,
                           TE_GRF_BYTES * 8 / te_types[reading.type].bits);
    else
      end = first + (uint32_t)((te_grid_span(&grid) + TE_GRF_BYTES - 1) / TE_GRF_BYTES);
    held[count++] = (te_held){grid, reading, since[first]};
  }
  return count;
}
