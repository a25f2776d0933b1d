/* Follows data into, between and out of the tiles. */
#include "core/amx/amx.h"
#include "observe/check/marker.h"
#include "observe/check/parts.h"
#include <string.h>

static te_tile_state *tile_state(te_checker *checker, uint32_t tile) {
  return &checker->state.amx.tiles[tile];
}

static void mark_defined(te_tile_state *tile) {
  if (tile->any_undefined) memset(tile->undefined, 0, sizeof tile->undefined);
  tile->any_undefined = false;
}

static te_tile_state *overwrite(te_checker *checker, uint32_t number, const te_op *op) {
  te_tile_state *tile = tile_state(checker, number);
  if (tile->result.unread)
    te_check_result_destroyed(checker, &tile->result, (te_noted_register){TE_SPACE_TILE, number}, op);
  tile->history = (te_tile_history){0};
  return tile;
}

static te_tile_state *clear(te_checker *checker, uint32_t number, const te_op *op) {
  te_tile_state *tile = overwrite(checker, number, op);
  mark_defined(tile);
  tile->history.empty = true;
  return tile;
}

void te_check_tile_read(te_checker *checker, uint32_t number) {
  te_tile_state *tile = tile_state(checker, number);
  te_result_read(&tile->result);
  if (tile->history.stained) te_judge_garbage(checker, tile);
  if (tile->history.idle) te_log_finding(&checker->log, &tile->unloaded);
  tile->history.idle = false;
}

static void check_reset(te_checker *checker, const te_op *op) {
  bool reported = false; /* one instruction is one occurrence, however many tiles it clears */
  for (uint32_t number = 0; number < TE_TILES; number++) {
    te_result_state *result = &tile_state(checker, number)->result;
    if (reported) result->unread = false;
    reported |= te_result_is_needed(result);
    clear(checker, number, op)->history.unwritten = true;
  }
}

static void check_tile_bounds(te_checker *checker, const te_machine *machine, const te_event *event,
                              te_access access) {
  const te_check_host *host = checker->host;
  const te_op *op = event->op;
  if (op->amx.address32) return;
  const te_footprint rows = te_amx_rows_of(&machine->state.amx.config, &op->amx);
  const te_bounds bounds = te_check_bounds(checker, op->site, &rows, access);
  if (host->accessed && event->fault.kind == TILEEMU_OK) host->accessed(host->context, op, &rows, bounds);
}

static void move_undefined(te_checker *checker, te_tile_state *tile, const te_event *event,
                           te_access access) {
  const te_check_host *host = checker->host;
  uint32_t row = event->first_row;
  for (uint32_t i = 0; i < event->footprint_count; i++) {
    const te_footprint *footprint = &event->footprints[i];
    for (uint32_t j = 0; j < footprint->rows; j++, row++) {
      const uint64_t address = te_row_address(footprint, j);
      if (access == TE_ACCESS_WRITE) {
        host->set_undefined(host->context, false, address, footprint->row_bytes, tile->undefined[row]);
      } else {
        tile->undefined[row] = host->get_undefined(host->context, false, address, footprint->row_bytes);
        tile->any_undefined |= tile->undefined[row] != 0;
      }
    }
  }
}

static void find_marker(te_tile_state *tile, const te_amx_state *amx, uint32_t number) {
  tile->history.suspect = te_may_hold_marker(&amx->tiles[number], amx->config.rows[number]);
  if (tile->history.suspect)
    tile->any_undefined = te_find_marked_dwords(&amx->tiles[number], amx->config.rows[number],
                                                tile->undefined, &tile->history.lone);
}

static void check_load(te_checker *checker, const te_machine *machine, const te_event *event) {
  const te_op *op = event->op;
  te_tile_state *tile = overwrite(checker, op->amx.tile, op);
  tile->history.loaded = !op->amx.address32;
  tile->address = op->amx.address;
  tile->stride = op->amx.stride;
  tile->load_site = op->site;
  if (event->first_row == 0) {
    mark_defined(tile);
    check_tile_bounds(checker, machine, event, TE_ACCESS_READ);
  }
  if (checker->host->any_undefined) move_undefined(checker, tile, event, TE_ACCESS_READ);
  if (checker->host->has_marker) find_marker(tile, &machine->state.amx, op->amx.tile);

  /* A stride of 0 is the usual way to broadcast a bias. It is wrong only for what was a whole tile. */
  if (op->amx.stride != 0 || event->fault.kind != TILEEMU_OK) return;
  const te_tile_store *store = te_find_store(&checker->state.amx.stores, machine, op);
  if (store && store->where.rows > 1 && store->where.stride != 0)
    te_log_finding(&checker->log,
                   &(te_finding){TE_FINDING_ZERO_STRIDE, op->site, store->site,
                                 .zero_stride = {op->amx.tile, store->where.address, store->where.stride}});
}

static void check_store(te_checker *checker, const te_machine *machine, const te_event *event) {
  const te_op *op = event->op;
  te_tile_state *tile = tile_state(checker, op->amx.tile);
  if (event->first_row == 0) check_tile_bounds(checker, machine, event, TE_ACCESS_WRITE);
  if (checker->host->any_undefined) move_undefined(checker, tile, event, TE_ACCESS_WRITE);
  if (event->fault.kind != TILEEMU_OK) return;

  te_remember_store(&checker->state.amx.stores, machine, op);
  const te_tile_config *config = &machine->state.amx.config;
  const uint16_t colsb = config->colsb[op->amx.tile];
  if (config->rows[op->amx.tile] > 1 && op->amx.stride < colsb && op->amx.stride > -colsb)
    te_log_finding(&checker->log, &(te_finding){TE_FINDING_OVERLAPPING_STORE, op->site,
                                                .overlapping_store = {op->amx.tile, colsb, op->amx.stride}});
}

static void check_config_store(te_checker *checker, const te_op *op) {
  const te_check_host *host = checker->host;
  const te_footprint row = {te_amx_row_address(&op->amx, 0), 0, 1, TE_CONFIG_BYTES};
  const te_bounds bounds = te_check_bounds(checker, op->site, &row, TE_ACCESS_WRITE);
  if (host->accessed) host->accessed(host->context, op, &row, bounds);
  if (host->any_undefined) host->set_undefined(host->context, false, row.address, row.row_bytes, 0);
}

static te_site trace_byte(const te_check_product *product, uint32_t byte, te_noted_element *noted) {
  const te_role role = noted->operand == 'A' ? TE_ROLE_A : noted->operand == 'B' ? TE_ROLE_B : TE_ROLE_C;
  const te_amx_register holder = te_amx_register_of(&product->machine->state.amx.config, product->op, role);
  const bool is_tile = holder.kind == TE_AMX_OPERAND_TILE;
  noted->holder = (te_noted_register){is_tile ? TE_SPACE_TILE : TE_SPACE_ZMM, holder.number};
  if (!is_tile) return 0;
  const te_tile_state *tile = tile_state(product->checker, holder.number);
  noted->has_address = tile->history.loaded;
  noted->address = tile->address + (uint64_t)tile->stride * (byte / TE_ROW_BYTES) + byte % TE_ROW_BYTES;
  return tile->history.loaded ? tile->load_site : 0;
}

/* Ordinary instructions fill the zmm registers unseen, so those count as defined. */
static te_check_operand operand_of(te_checker *checker, const te_machine *machine,
                                   const te_amx_register *reg) {
  const te_tile_state *tile = reg->kind == TE_AMX_OPERAND_TILE ? tile_state(checker, reg->number) : NULL;
  return (te_check_operand){reg->type, (const uint8_t *)&machine->state + reg->offset,
                            tile && tile->any_undefined && checker->host->sees_all ? tile->undefined : NULL,
                            0};
}

static bool is_empty(te_checker *checker, const te_amx_register *factor) {
  return factor->kind == TE_AMX_OPERAND_TILE && tile_state(checker, factor->number)->history.empty;
}

/* An accumulator may rely on the configuration's zeroing; a factor of all zeros is of no use to anyone. But a
 * program may multiply empty tiles to see whether it can: then the finding waits in `trial` to be read. */
static void check_factor(te_checker *checker, const te_machine *machine, const te_op *op, char operand,
                         const te_amx_register *factor, te_tile_state *trial) {
  if (factor->kind != TE_AMX_OPERAND_TILE || !tile_state(checker, factor->number)->history.unwritten) return;
  const te_finding finding = {TE_FINDING_UNLOADED_TILE, op->site, machine->state.amx.config_site,
                              .unloaded_tile = {operand, factor->number}};
  if (!trial) {
    te_log_finding(&checker->log, &finding);
  } else if (!trial->history.idle) {
    trial->unloaded = finding;
    trial->history.idle = true;
  }
}

static void check_multiply(te_checker *checker, const te_machine *machine, const te_op *op) {
  const te_tile_config *config = &machine->state.amx.config;
  const te_amx_register a = te_amx_register_of(config, op, TE_ROLE_A),
                        b = te_amx_register_of(config, op, TE_ROLE_B),
                        c = te_amx_register_of(config, op, TE_ROLE_C);
  const uint32_t factor_shift = te_types[a.type].bits / 16U; /* from bytes to elements */
  te_tile_state *sums = tile_state(checker, c.number);
  const bool is_trial = is_empty(checker, &a) && is_empty(checker, &b);
  check_factor(checker, machine, op, 'A', &a, is_trial ? sums : NULL);
  check_factor(checker, machine, op, 'B', &b, is_trial ? sums : NULL);
  /* A trace has no ordinary code that could pick the rows it needs, so there all garbage counts at once. */
  const uint32_t rows = checker->host->sees_all ? c.rows : te_follow_garbage(checker, machine, op);
  te_check_product_values(&(te_check_product){.site = op->site,
                                              .rows = rows,
                                              .columns = c.row_bytes / 4,
                                              .depth = a.row_bytes >> factor_shift,
                                              .a_pitch = a.pitch >> factor_shift,
                                              .crossed = te_ops[op->opcode].math == TE_MATH_COMPLEX_IMAGINARY,
                                              .a = operand_of(checker, machine, &a),
                                              .b = operand_of(checker, machine, &b),
                                              .c = operand_of(checker, machine, &c),
                                              .d_type = c.type,
                                              .d = (const uint8_t *)&machine->state + c.offset,
                                              .near_unsigned_limit = false,
                                              .trace = trace_byte,
                                              .checker = checker,
                                              .machine = machine,
                                              .op = op});
  mark_defined(sums); /* the cause has been noted; its consequences need not be */
  sums->history.unwritten = sums->history.loaded = false;
  if (is_trial) return;
  sums->history.empty = false;
  sums->result.unread = true;
  sums->result.site = op->site;
}

void te_check_amx(te_checker *checker, const te_machine *machine, const te_event *event) {
  const te_op *op = event->op;
  const te_op_action action = te_ops[op->opcode].action;
  const uint32_t read = event->amx.tiles_read, written = event->amx.tiles_written;
  if (op->opcode == TILEEMU_OP_STTILECFG && event->fault.kind == TILEEMU_OK) check_config_store(checker, op);
  if (!(read | written)) return;
  for (uint32_t left = read & ~written; left;) te_check_tile_read(checker, te_take_register(&left));
  if (action == TE_ACTION_LOAD)
    check_load(checker, machine, event);
  else if (action == TE_ACTION_STORE)
    check_store(checker, machine, event);
  else if (action == TE_ACTION_MULTIPLY)
    check_multiply(checker, machine, op);
  else if (action == TE_ACTION_CONFIGURE)
    check_reset(checker, op);
  else
    for (uint32_t left = written; left;) clear(checker, te_take_register(&left), op);
}
