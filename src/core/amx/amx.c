/* The AMX instructions that touch tile data. Tiles stay zero outside their shapes, so no instruction has to
 * clear that part. */
#include "core/amx/amx.h"
#include "core/amx/rows.h"

static inline bool undefined(te_event *event, te_rule rule, uint64_t first, uint64_t second) {
  return te_raise(event, (te_fault){TILEEMU_FAULT_UD, rule, {first, second}});
}

static inline bool is_tile(te_event *event, uint32_t tile) {
  return tile < TE_TILES || undefined(event, TE_RULE_TILE_NUMBER, tile, 0);
}

static inline bool configured(const te_machine *machine, te_event *event) {
  if (machine->gate == TE_AMX_XCR0_OFF) return undefined(event, TE_RULE_XCR0, 0, 0);
  if (machine->state.amx.config.palette == 0) return undefined(event, TE_RULE_UNCONFIGURED, 0, 0);
  return machine->gate != TE_AMX_XFD_ARMED || te_raise(event, (te_fault){TILEEMU_FAULT_NM, TE_RULE_XFD, {0}});
}

static inline bool has_shape(const te_tile_config *config, te_event *event, uint32_t tile) {
  return config->rows[tile] != 0 || undefined(event, TE_RULE_TILE_EMPTY, tile, 0);
}

static inline bool usable(const te_tile_config *config, te_event *event, uint32_t tile) {
  const te_rule rule = te_check_tile_size(te_shape_of(config, tile));
  return has_shape(config, event, tile) &&
         (rule == TE_RULE_NONE || undefined(event, rule, tile, config->colsb[tile]));
}

static inline bool can_zero(const te_machine *machine, te_event *event) {
  const uint32_t tile = event->op->amx.tile;
  return is_tile(event, tile) && configured(machine, event) &&
         has_shape(&machine->state.amx.config, event, tile);
}

bool te_amx_zero(te_machine *machine, te_event *event) {
  if (!can_zero(machine, event)) return false;
  te_zero_rows(machine, event->op->amx.tile);
  machine->state.amx.config.start_row = 0;
  return true;
}

/* Checks a load or store, and notes the rows that are left to do as its footprint. */
static inline bool begin_transfer(const te_machine *machine, te_event *event, te_access access) {
  const te_tile_config *config = &machine->state.amx.config;
  const te_amx_operands *operands = &event->op->amx;
  const uint32_t tile = operands->tile, first = config->start_row;
  if (!is_tile(event, tile) || !configured(machine, event) || !usable(config, event, tile)) return false;
  if (first >= config->rows[tile])
    return te_raise(event,
                    (te_fault){TILEEMU_FAULT_UD, TE_RULE_START_ROW, {tile, first, config->rows[tile]}});
  const uint32_t rows = config->rows[tile] - first;
  event->access = access;
  event->first_row = first;
  event->bytes = rows * config->colsb[tile];
  event->footprint_count = 1;
  event->footprints[0] =
      (te_footprint){te_amx_row_address(operands, first), operands->stride, rows, config->colsb[tile]};
  return true;
}

static inline uint8_t *map_transfer(const te_machine *machine, const te_event *event) {
  if (event->op->amx.address32) return NULL;
  return machine->memory.map(machine->memory.context, event->footprints, event->access);
}

/* The slow way, which stops at a page fault with start_row on the faulting row. Rows with 32-bit addresses
 * can wrap round, so each of those gets a footprint of its own. */
__attribute__((noinline)) static bool transfer_by_rows(te_machine *machine, te_event *event) {
  te_amx_state *state = &machine->state.amx;
  const te_memory *memory = &machine->memory;
  const te_amx_operands *operands = &event->op->amx;
  const uint32_t rows = state->config.rows[operands->tile], size = state->config.colsb[operands->tile];
  const bool loading = event->access == TE_ACCESS_READ;
  event->bytes = event->footprint_count = event->footprints[0].rows = 0;
  for (uint32_t r = event->first_row; r < rows; r++) {
    te_row *row = &state->tiles[operands->tile].rows[r];
    const uint64_t address = te_amx_row_address(operands, r);
    if (!(loading ? memory->read(memory->context, address, row, size)
                  : memory->write(memory->context, address, row, size))) {
      if (loading) memset(row, 0, (TE_TILE_ROWS - r) * sizeof *row);
      state->config.start_row = (uint8_t)r;
      return te_raise(event, (te_fault){TILEEMU_FAULT_PF, TE_RULE_MEMORY, {address, size, r, event->access}});
    }
    event->bytes += size;
    if (operands->address32 || event->footprint_count == 0)
      event->footprints[event->footprint_count++] = (te_footprint){address, operands->stride, 1, size};
    else
      event->footprints[0].rows++;
  }
  state->config.start_row = 0;
  return true;
}

bool te_amx_load(te_machine *machine, te_event *event) {
  if (!begin_transfer(machine, event, TE_ACCESS_READ)) return false;
  const uint32_t tile = event->op->amx.tile;
  const uint8_t *host = map_transfer(machine, event);
  if (!host) {
    te_amx_forget(&machine->widened[tile]);
    return transfer_by_rows(machine, event);
  }
  te_load_rows(machine, tile, event->first_row, event->footprints, host);
  machine->state.amx.config.start_row = 0;
  return true;
}

bool te_amx_store(te_machine *machine, te_event *event) {
  if (!begin_transfer(machine, event, TE_ACCESS_WRITE)) return false;
  uint8_t *host = map_transfer(machine, event);
  if (!host) return transfer_by_rows(machine, event);
  te_store_rows(machine, event->op->amx.tile, event->first_row, event->footprints, host);
  machine->state.amx.config.start_row = 0;
  return true;
}

/* Whether can_multiply would say yes, in a third of the instructions. Tiles have rows only once configured.
 */
static inline bool plainly_fits(const te_machine *machine, const te_amx_operands *operands) {
  const uint32_t c = operands->tile, a = operands->a, b = operands->b;
  if ((c | a | b) >= TE_TILES || c == a || c == b || a == b || machine->gate != TE_AMX_ENABLED) return false;
  const te_tile_config *config = &machine->state.amx.config;
  return te_check_multiply_shape(te_shape_of(config, c), te_shape_of(config, a), te_shape_of(config, b)) ==
             TE_RULE_NONE &&
         config->rows[c] != 0 && (config->colsb[c] | config->colsb[a]) % 4 == 0;
}

__attribute__((noinline)) static bool can_multiply(const te_machine *machine, te_event *event) {
  const te_tile_config *config = &machine->state.amx.config;
  const uint32_t c = event->op->amx.tile, a = event->op->amx.a, b = event->op->amx.b;
  if (!is_tile(event, c) || !is_tile(event, a) || !is_tile(event, b)) return false;
  if (c == a || c == b || a == b) return undefined(event, TE_RULE_SAME_TILE, a == b ? a : c, 0);
  if (!configured(machine, event) || !usable(config, event, c) || !usable(config, event, a) ||
      !usable(config, event, b))
    return false;
  const te_rule rule =
      te_check_multiply_shape(te_shape_of(config, c), te_shape_of(config, a), te_shape_of(config, b));
  if (rule == TE_RULE_SHAPE_ROWS) return undefined(event, rule, config->rows[c], config->rows[a]);
  if (rule == TE_RULE_SHAPE_COLUMNS) return undefined(event, rule, config->colsb[c], config->colsb[b]);
  return rule == TE_RULE_NONE || undefined(event, rule, config->colsb[a], config->rows[b]);
}

bool te_amx_is_legal(const te_machine *machine, const te_op *op) {
  te_event event;
  event.op = op;
  const te_op_action action = te_ops[op->opcode].action;
  if (action == TE_ACTION_MULTIPLY) return plainly_fits(machine, &op->amx) || can_multiply(machine, &event);
  return action == TE_ACTION_ZERO ? can_zero(machine, &event)
                                  : begin_transfer(machine, &event, TE_ACCESS_NONE);
}

te_amx_register te_amx_register_of(const te_tile_config *config, const te_op *op, te_role role) {
  const te_op_info *info = &te_ops[op->opcode];
  const tileemu_type type = role == TE_ROLE_A   ? info->a_type
                            : role == TE_ROLE_B ? info->b_type
                                                : info->result_type;
  TE_EACH_OPERAND(operand, info->form) {
    if (operand->role != role) continue;
    const uint32_t n = op->amx.numbers[operand->field] & te_largest_number(operand->kind);
    if (operand->kind == TE_AMX_OPERAND_ZMM)
      return (te_amx_register){operand->kind, type,        n, TE_ZMM_OFFSET + n * sizeof(te_row), 1,
                               TE_ROW_BYTES,  TE_ROW_BYTES};
    return (te_amx_register){
        operand->kind,    type,        n, TE_TILES_OFFSET + n * sizeof(te_tile), config->rows[n],
        config->colsb[n], TE_ROW_BYTES};
  }
  return (te_amx_register){.kind = TE_AMX_OPERAND_NONE};
}

static inline te_amx_product product_of(const te_machine *machine, const te_op *op) {
  const te_amx_state *state = &machine->state.amx;
  const te_op_info *info = &te_ops[op->opcode];
  /* LLVM's scalarizer has no other floating-point multiply. */
  const bool llvm = machine->settings.numerics == TILEEMU_NUMERICS_LLVM && info->a_type == TILEEMU_BF16;
  return (te_amx_product){.math = llvm ? TE_MATH_LLVM : info->math,
                          .a_type = info->a_type,
                          .b_type = info->b_type,
                          .rows = state->config.rows[op->amx.tile],
                          .columns = state->config.colsb[op->amx.tile] / 4U,
                          .depth = state->config.rows[op->amx.b],
                          .c = (te_tile *)&state->tiles[op->amx.tile],
                          .a = &state->tiles[op->amx.a],
                          .b = &state->tiles[op->amx.b]};
}

te_amx_product te_amx_product_of(const te_machine *machine, const te_op *op) {
  return product_of(machine, op);
}

static inline te_amx_product product_to_run(te_machine *machine, const te_op *op) {
  te_amx_product product = product_of(machine, op);
  product.wide_a = &machine->widened[op->amx.a];
  product.wide_b = &machine->widened[op->amx.b];
  return product;
}

te_amx_product te_amx_product_to_run(te_machine *machine, const te_op *op) {
  return product_to_run(machine, op);
}

bool te_amx_multiply(te_machine *machine, te_event *event) {
  if (!plainly_fits(machine, &event->op->amx) && !can_multiply(machine, event)) return false;
  const te_amx_operands *operands = &event->op->amx;
  const te_amx_product product = product_to_run(machine, event->op);
  event->macs = te_amx_macs(&product);
  te_amx_forget(&machine->widened[operands->tile]);
  machine->state.amx.config.start_row = 0;
  const bool is_float = product.math != TE_MATH_INT8;
  const uint32_t mode = is_float ? te_amx_enter_mode() : 0;
  machine->kernels.amx_multiply(&product);
  if (is_float) te_amx_leave_mode(mode);
  return true;
}

static uint32_t convert_lane(const te_op_info *info, uint32_t lane) {
  if (info->a_type == info->result_type) return lane;
  if (info->a_type != TILEEMU_F32) return (uint32_t)te_convert(info->result_type, info->a_type, lane);
  const te_real single = te_unpack(TILEEMU_F32, lane, TE_FLUSH_DENORMALS);
  return (uint32_t)te_pack(info->result_type, single, TE_KEEP_DENORMALS) << info->result_shift;
}

bool te_amx_move_row(te_machine *machine, te_event *event) {
  te_amx_state *state = &machine->state.amx;
  const te_amx_operands *operands = &event->op->amx;
  if (!is_tile(event, operands->tile) || !configured(machine, event) ||
      !usable(&state->config, event, operands->tile))
    return false;
  const te_row *row = &state->tiles[operands->tile].rows[operands->row % TE_TILE_ROWS];
  te_row *zmm = &machine->state.zmm[operands->zmm % TE_ZMM_COUNT];
  for (uint32_t lane = 0; lane < TE_ROW_DWORDS; lane++)
    zmm->dwords[lane] = convert_lane(&te_ops[event->op->opcode], row->dwords[lane]);
  state->config.start_row = 0;
  return true;
}
