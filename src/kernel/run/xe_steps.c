/* Makes ops of Xe instructions whose operands are register images. */
#include "kernel/run/xe_steps.h"
#include "kernel/check/checks.h"
#include "kernel/run/bundle.h"
#include "kernel/run/collectives.h"

/* Only such a result can come back as an operand that must be looked for. */
static bool leaves_registers(const te_collective *collective) {
  return !collective->bundle || collective->bundle->member->delivers || collective->bundle->member->kept_d;
}

const uint8_t *te_step_dpas(const te_collective *collective, const uint8_t *a, const uint8_t *b,
                            const uint8_t *c, const te_dpas_form *form) {
  te_worker *worker = collective->worker;
  const te_dpas_sizes sizes = te_dpas_sizes_of(form);
  te_op op;
  op.opcode = TILEEMU_OP_DPAS;
  op.site = collective->call_site->site;
  op.dpas = (te_dpas_operands){.depth = TE_DPAS_DEPTH, .rows = form->rows, .null_c = !c};
  te_registers_begin(&worker->registers);
  op.dpas.a = (te_xe_operand){te_registers_operand(worker, a, sizes.a), form->a};
  op.dpas.b = (te_xe_operand){te_registers_operand(worker, b, sizes.b), form->b};
  op.dpas.c = (te_xe_operand){c ? te_registers_operand(worker, c, sizes.c) : 0, form->c};
  op.dpas.d = (te_xe_operand){te_registers_result(&worker->registers, sizes.d), form->d};
  if (!te_worker_step(worker, &op)) return NULL;
  if (leaves_registers(collective)) te_registers_publish(worker, op.dpas.d.offset, TE_GRF_BYTES);
  return worker->machine.state.grf + op.dpas.d.offset;
}

static const uint8_t *load_block(const te_collective *collective, te_op *op) {
  te_worker *worker = collective->worker;
  const uint32_t stride = te_block_stride(&op->block.shape), size = op->block.shape.count * stride;
  const uint32_t offset = te_registers_result(&worker->registers, size);
  uint8_t *image = worker->machine.state.grf + offset;
  op->block.reg = offset / TE_GRF_BYTES;
  /* PVC leaves the rest of a register alone, and Intel's compiler clears it first. */
  if (te_block_bytes(&op->block.shape) != stride &&
      !te_xe_target_of(worker->machine.settings.target)->zeroes_block_tail)
    te_monitor_wrote(&worker->monitor, TE_SPACE_REGISTERS, offset, memset(image, 0, size), size);
  if (!te_worker_step(worker, op)) return NULL;
  if (leaves_registers(collective)) te_registers_publish(worker, offset, size);
  return image;
}

const uint8_t *te_step_block(const te_collective *collective, te_op *op, const uint8_t *stored) {
  te_worker *worker = collective->worker;
  const te_block_shape *shape = &op->block.shape;
  op->site = collective->call_site->site;
  op->block.reg = 0;
  te_registers_begin(&worker->registers);
  const te_settings *settings = &worker->machine.settings;
  if (op->opcode != TILEEMU_OP_PREFETCH2D &&
      te_block_legal(settings->target, settings->rules, op->opcode, shape)) {
    if (worker->checks) te_check_block(worker->checks, collective->lanes, op);
    if (worker->stop.kind) return NULL;
    if (op->opcode == TILEEMU_OP_LOAD2D) return load_block(collective, op);
    op->block.reg = te_registers_operand(worker, stored, te_block_bytes(shape)) / TE_GRF_BYTES;
  }
  return te_worker_step(worker, op) ? worker->machine.state.grf : NULL;
}

bool te_read_payload(const te_collective *collective, const uint8_t *payload, const te_block_shape *shape,
                     te_block_operands *block) {
  te_payload given;
  memcpy(&given, payload, sizeof given);
  *block = (te_block_operands){.surface = {given.base, given.width + 1, given.height + 1, given.pitch + 1},
                               .shape = *shape,
                               .x = given.x,
                               .y = given.y};
  const uint32_t width = given.block_width + 1U, height = given.block_height + 1U,
                 count = given.block_count + 1U;
  if (width == shape->width && height == shape->height && count == shape->count) return true;
  collective->worker->current_site = collective->call_site->site;
  return te_worker_fail(collective->worker, TE_STOP_ERROR,
                        "the address payload was made for a block of %ur%ux%uc, but the instruction has "
                        "%ur%ux%uc",
                        height, width, count, shape->height, shape->width, shape->count);
}

/* Runs the lanes of the op's mask, whose offsets have been checked. */
static bool step_in_one_memory(te_worker *worker, te_op op, const uint64_t *offsets, uint8_t *data) {
  const te_lanes_shape *shape = &op.lanes.shape;
  const uint32_t unit = te_lanes_unit(shape), run = te_lanes_run(shape), size = shape->count * run;
  const bool stores = op.opcode == TILEEMU_OP_SCATTER;
  te_registers_begin(&worker->registers);
  op.lanes.offsets =
      (te_xe_operand){te_registers_operand(worker, (const uint8_t *)offsets, 8 * shape->lanes), TILEEMU_U64};
  const uint32_t offset =
      stores ? te_registers_operand(worker, data, size) : te_registers_result(&worker->registers, size);
  op.lanes.reg = offset / TE_GRF_BYTES;
  if (!te_worker_step(worker, &op)) return false;
  for (uint32_t mask = stores ? 0 : op.lanes.mask; mask;)
    for (uint32_t at = te_take_register(&mask) * unit; at < size; at += run)
      memcpy(data + at, worker->machine.state.grf + offset + at, unit);
  return true;
}

bool te_step_lanes(const te_collective *collective, const te_lanes_call *call, uint8_t *data) {
  te_worker *worker = collective->worker;
  const te_site site = collective->call_site->site;
  const te_item_access kind = call->stores ? TE_ITEM_STORE : TE_ITEM_LOAD;
  const uint32_t bytes = call->shape.count * call->shape.element_bits / 8;
  uint64_t offsets[TE_MAX_LANES] = {0};
  uint32_t masks[2] = {0}; /* in global and in local memory */
  for (uint32_t mask = call->mask; mask;) {
    const uint32_t lane = te_take_register(&mask);
    const te_work_item *item = &collective->lanes[lane % collective->count];
    bool local = false;
    offsets[lane] = call->addresses[lane];
    if (te_access_for_group(item, site, kind, &offsets[lane], bytes, &local)) masks[local] |= 1U << lane;
    if (worker->stop.kind) return false;
  }
  te_op op = {.opcode = call->stores ? TILEEMU_OP_SCATTER : TILEEMU_OP_GATHER, .site = site};
  for (uint32_t local = 0; local < 2; local++) {
    op.lanes = (te_lanes_operands){
        .shape = call->shape, .mask = masks[local], .local = local, .zero_masked = !call->stores};
    if (masks[local] && !step_in_one_memory(worker, op, offsets, data)) return false;
  }
  return true;
}
