/* Makes plans, and runs their rarer ops. */
#include "core/amx/plan.h"
#include "core/amx/amx.h"

void te_plan_start(te_tile_plan *plan, const te_machine *machine) {
  plan->machine = machine;
  plan->config = machine->state.amx.config;
  plan->target = machine->settings.target;
  plan->numerics = machine->settings.numerics;
  plan->has_floats = false;
  plan->count = 0;
}

/* No op of a plan changes the configuration, as long as start_row is 0. */
bool te_plan_add(te_tile_plan *plan, te_machine *machine, const te_op *op) {
  const te_op_info *info = &te_ops[op->opcode];
  const te_amx_operands *operands = &op->amx;
  if (plan->count == TE_PLAN_OPS || !te_can_be_planned(op->opcode) || plan->config.start_row ||
      operands->address32 || !te_target_has(machine->target, info->feature) || !te_amx_is_legal(machine, op))
    return false;
  te_plan_totals totals = plan->count ? plan->ops[plan->count - 1].totals : (te_plan_totals){0};
  te_planned_op *planned = &plan->ops[plan->count++];
  *planned = (te_planned_op){.product.c = &machine->state.amx.tiles[operands->tile],
                             .wide = &machine->widened[operands->tile],
                             .site = op->site,
                             .opcode = (uint8_t)op->opcode,
                             .action = (uint8_t)info->action,
                             .tile = operands->tile,
                             .rows = plan->config.rows[operands->tile],
                             .colsb = (uint8_t)plan->config.colsb[operands->tile]};
  const uint32_t bytes = (uint32_t)planned->rows * planned->colsb;
  planned->loads_all = info->action == TE_ACTION_LOAD && bytes == sizeof(te_tile);
  if (info->action == TE_ACTION_LOAD) totals.bytes_loaded += bytes;
  if (info->action == TE_ACTION_STORE) totals.bytes_stored += bytes;
  if (info->action == TE_ACTION_MULTIPLY) {
    planned->product = te_amx_product_to_run(machine, op);
    const te_amx_product *product = &planned->product;
    planned->a = operands->a;
    planned->b = operands->b;
    planned->macs = (uint16_t)te_amx_macs(product);
    totals.macs += planned->macs;
    totals.tile_cells += product->rows * product->columns * product->depth;
    plan->has_floats |= product->math != TE_MATH_INT8;
  }
  planned->totals = totals;
  return true;
}

void te_plan_copy(te_machine *machine, const te_planned_op *op, const te_footprint *rows, uint8_t *host) {
  if (op->action == TE_ACTION_LOAD) {
    te_load_rows(machine, op->tile, 0, rows, host);
  } else {
    te_amx_settle(op->product.c, op->wide);
    te_store_rows(machine, op->tile, 0, rows, host);
  }
}
