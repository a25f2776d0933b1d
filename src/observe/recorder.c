/* The recorder: turns what a machine does into records that replay without the program. */
#include "observe/recorder.h"
#include "core/amx/amx.h"
#include <string.h>

/* No instruction moves more than a 2D block of 32 rows. */
enum { MAX_BYTES = 32 * TE_ROW_BYTES };

static void pack_rows(const te_row *rows, const te_footprint *shape, uint8_t *into) {
  for (uint32_t r = 0; r < shape->rows; r++) memcpy(into + r * shape->row_bytes, &rows[r], shape->row_bytes);
}

static bool read_rows(const te_memory *memory, bool local, const te_footprint *where, uint8_t *into) {
  for (uint32_t r = 0; r < where->rows; r++, into += where->row_bytes) {
    const uint64_t address = te_row_address(where, r);
    if (local)
      memcpy(into, memory->local + address, where->row_bytes);
    else if (!memory->read(memory->context, address, into, where->row_bytes))
      return false;
  }
  return true;
}

/* Another thread may have changed memory since the access, so the machine's own copy is used if it has one.
 */
static bool capture(const te_machine *machine, const te_event *event, uint32_t index, uint8_t *into) {
  const te_footprint *where = &event->footprints[index];
  const bool overlaps =
      where->rows > 1 && where->stride < where->row_bytes && where->stride > -(int64_t)where->row_bytes;
  if (te_form_has(te_ops[event->op->opcode].form, TE_AMX_OPERAND_ADDRESS))
    memcpy(into, event->config, TE_CONFIG_BYTES);
  else if (event->amx.tiles_written || (event->amx.tiles_read && !overlaps && event->footprint_count == 1))
    pack_rows(&machine->state.amx.tiles[event->op->amx.tile].rows[event->first_row + index], where, into);
  else
    return read_rows(&machine->memory, event->local, where, into);
  return true;
}

static void put_data(const te_record_sink *sink, te_record_kind kind, const te_machine *machine,
                     const te_event *event) {
  uint8_t bytes[MAX_BYTES];
  for (uint32_t i = 0; i < event->footprint_count; i++) {
    const te_footprint *where = &event->footprints[i];
    const te_record record = {.kind = kind,
                              .data = {.space = event->local ? TE_SPACE_LOCAL : TE_SPACE_MEMORY,
                                       .where = *where,
                                       .type = where->row_bytes % 4 ? TILEEMU_U8 : TILEEMU_U32,
                                       .bytes = bytes,
                                       .site = kind == TE_RECORD_EXPECT ? event->op->site : 0}};
    const uint64_t size = te_data_size(&record.data);
    if (size > 0 && size <= sizeof bytes && capture(machine, event, i, bytes))
      sink->put(sink->context, &record);
  }
}

/* Ordinary instructions fill the zmm registers, and a replay has none of those. No form both reads and writes
 * a zmm register, so the inputs are still there after the step. */
static void put_zmm_inputs(const te_record_sink *sink, const te_machine *machine, const te_event *event) {
  for (uint32_t left = event->amx.zmm_read; left;) {
    const uint32_t zmm = te_take_register(&left);
    const te_data_record data = {.space = TE_SPACE_ZMM,
                                 .where = {zmm * sizeof(te_row), 0, 1, sizeof(te_row)},
                                 .type = TILEEMU_U32,
                                 .bytes = machine->state.zmm[zmm].bytes};
    sink->put(sink->context, &(te_record){.kind = TE_RECORD_WRITE, .data = data});
  }
}

void te_record_step(const te_record_sink *sink, const te_machine *machine, const te_event *event) {
  const te_fault *fault = &event->fault;
  /* These come from the operating system, which a replay does not have, and they change nothing. */
  if (fault->rule == TE_RULE_XFD || fault->rule == TE_RULE_XCR0) return;
  if (event->access == TE_ACCESS_READ) put_data(sink, TE_RECORD_WRITE, machine, event);
  put_zmm_inputs(sink, machine, event);
  if (fault->kind != TILEEMU_OK) {
    te_record record = {.kind = TE_RECORD_FAULT, .fault = {.kind = fault->kind, .site = event->op->site}};
    if (fault->rule == TE_RULE_MEMORY) {
      /* The byte of the faulting row that is furthest from the rows before it, which may overlap it. */
      const bool descending = !te_opcode_is_xe(event->op->opcode) && event->op->amx.stride < 0;
      record.fault.has_address = true;
      record.fault.address = fault->values[0] + (descending ? 0 : fault->values[1] - 1);
    }
    sink->put(sink->context, &record);
  }
  sink->put(sink->context, &(te_record){.kind = TE_RECORD_OP, .op = *event->op});
  if (event->access == TE_ACCESS_WRITE) put_data(sink, TE_RECORD_EXPECT, machine, event);
}

void te_record_amx_state(const te_record_sink *sink, const te_amx_state *state) {
  uint8_t bytes[sizeof(te_tile)];
  te_record record = {
      .kind = TE_RECORD_WRITE,
      .data = {
          .space = TE_SPACE_CONFIG, .where = {0, 0, 1, TE_CONFIG_BYTES}, .type = TILEEMU_U8, .bytes = bytes}};
  te_config_encode(&state->config, bytes);
  sink->put(sink->context, &record);
  record.data.space = TE_SPACE_TILE;
  for (uint32_t tile = 0; tile < TE_TILES; tile++) {
    const te_footprint shape = {0, 0, state->config.rows[tile], state->config.colsb[tile]};
    if (shape.rows == 0) continue;
    pack_rows(state->tiles[tile].rows, &shape, bytes);
    record.data.where = (te_footprint){tile, 0, 1, shape.rows * shape.row_bytes};
    sink->put(sink->context, &record);
  }
}
