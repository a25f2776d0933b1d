/* The collectives that are Xe instructions: each is marshalled into registers and run as an op. */
#include "kernel/run/collectives.h"

enum { MAX_IMAGE_BYTES = 2048, BLOCK_OPERANDS = 5 };

static te_lane_view view_of(const te_frame_slot *slot) {
  return (te_lane_view){.unit_bytes = te_types[slot->type].bits / 8, .units = slot->components};
}

static uint32_t put_operand(const te_collective *collective, const te_frame_slot *slot, te_lane_view view) {
  alignas(TE_GRF_BYTES) uint8_t image[MAX_IMAGE_BYTES];
  te_lanes_to_image(collective->lanes, slot->offset, view, image);
  return te_registers_operand(collective->worker, image, slot->bytes * TE_SUBGROUP_SIZE);
}

static void take_result(const te_collective *collective, uint32_t offset) {
  const te_frame_slot *result = &collective->call_site->result;
  te_image_to_lanes(collective->lanes, result->offset, view_of(result),
                    collective->worker->machine.state.grf + offset);
}

bool te_run_dpas(const te_collective *collective) {
  te_worker *worker = collective->worker;
  const te_call_site *call_site = collective->call_site;
  const te_frame_slot *a = &call_site->operands[0], *b = &call_site->operands[1],
                      *c = &call_site->operands[2];
  te_op op;
  op.opcode = TILEEMU_OP_DPAS;
  op.site = call_site->site;
  op.dpas = (te_dpas_operands){.depth = TE_DPAS_DEPTH, .rows = call_site->dpas.rows};
  te_registers_begin(&worker->registers);
  op.dpas.a = (te_xe_operand){put_operand(collective, a, view_of(a)), call_site->dpas.a};
  op.dpas.b = (te_xe_operand){put_operand(collective, b, view_of(b)), call_site->dpas.b};
  op.dpas.c = (te_xe_operand){put_operand(collective, c, view_of(c)), call_site->dpas.c};
  const uint32_t d = te_registers_result(&worker->registers, call_site->result.bytes * TE_SUBGROUP_SIZE);
  op.dpas.d = (te_xe_operand){d, call_site->dpas.d};
  if (!te_worker_step(worker, &op)) return false;
  te_registers_publish(worker, d, TE_GRF_BYTES);
  take_result(collective, d);
  return true;
}

/* The first five operands of a 2D block builtin, as they lie in a frame. */
typedef struct __attribute__((packed)) block_arguments {
  uint64_t base;
  uint32_t width, height, pitch;
  int32_t x, y;
} block_arguments;

static bool same_block(const te_work_item *lanes) {
  bool differ = false;
  for (uint32_t i = 1; i < TE_SUBGROUP_SIZE; i++)
    differ |= memcmp(lanes[i].frame, lanes[0].frame, sizeof(block_arguments)) != 0;
  return !differ;
}

static bool load_block(const te_collective *collective, te_op *op) {
  te_worker *worker = collective->worker;
  const te_lane_view view = collective->call_site->block.view;
  const uint32_t stride = te_block_stride(&op->block.shape), count = op->block.shape.count;
  const uint32_t offset = te_registers_result(&worker->registers, count * stride);
  uint8_t *image = worker->machine.state.grf + offset;
  op->block.reg = offset / TE_GRF_BYTES;
  /* PVC leaves the rest of a register alone, and Intel's compiler clears it first. */
  if (stride == TE_GRF_BYTES && !te_xe_target_of(worker->machine.settings.target)->zeroes_block_tail)
    te_monitor_wrote(&worker->monitor, TE_SPACE_REGISTERS, offset, memset(image, 0, count * stride),
                     count * stride);
  if (!te_worker_step(worker, op)) return false;
  te_registers_publish(worker, offset, count * stride);
  for (uint32_t block = 0; block < count; block++)
    te_image_to_lanes(collective->lanes,
                      collective->call_site->result.offset + block * view.units * view.unit_bytes, view,
                      image + block * stride);
  return true;
}

bool te_run_block_2d(const te_collective *collective) {
  const te_call_site *call_site = collective->call_site;
  block_arguments given;
  memcpy(&given, collective->lanes->frame, sizeof given);
  if (!same_block(collective->lanes)) te_expect_uniform(collective, 0, BLOCK_OPERANDS);
  te_op op;
  op.opcode = call_site->block.form.opcode;
  op.site = call_site->site;
  op.block = (te_block_operands){.surface = {given.base, given.width, given.height, given.pitch},
                                 .shape = call_site->block.form.shape,
                                 .x = given.x,
                                 .y = given.y};
  te_registers_begin(&collective->worker->registers);
  /* An illegal shape has no view, and goes to the machine only to be refused. */
  if (call_site->result.bytes) return load_block(collective, &op);
  if (call_site->operand_count > BLOCK_OPERANDS)
    op.block.reg =
        put_operand(collective, &call_site->operands[BLOCK_OPERANDS], call_site->block.view) / TE_GRF_BYTES;
  return te_worker_step(collective->worker, &op);
}

/* Moves consecutive bytes by the block form of a gather or scatter: in one op, unless they are too many. */
static bool move_bytes(te_worker *worker, te_op op, uint32_t bytes) {
  const uint32_t element_bytes = bytes > 4 * TE_MAX_RUN_ELEMENTS ? 8 : 4;
  const uint32_t most = element_bytes * TE_MAX_RUN_ELEMENTS;
  for (uint32_t done = 0; done < bytes; done += most) {
    const uint32_t count = (bytes - done < most ? bytes - done : most) / element_bytes;
    op.lanes.shape =
        (te_lanes_shape){.element_bits = 8 * element_bytes, .count = count, .lanes = 1, .block = true};
    if (!te_worker_step(worker, &op)) return false;
    op.lanes.base += most;
    op.lanes.reg += most / TE_GRF_BYTES;
  }
  return true;
}

/* A 1D block read or write. */
bool te_run_block_1d(const te_collective *collective) {
  te_worker *worker = collective->worker;
  const te_call_site *call_site = collective->call_site;
  const bool reads = call_site->opcode == TILEEMU_OP_GATHER;
  const te_item_access kind = reads ? TE_ITEM_LOAD : TE_ITEM_STORE;
  const te_frame_slot *data = reads ? &call_site->result : &call_site->operands[1];
  const uint32_t bytes = data->bytes * TE_SUBGROUP_SIZE;
  const uint64_t address = te_lane_scalar(collective->lanes, &call_site->operands[0]);
  te_expect_uniform(collective, 0, 1);
  const te_buffer *buffer = te_access_buffer(collective->lanes, call_site->site, kind, address, bytes);
  if (!buffer) {
    for (uint32_t i = 0; i < collective->count; i++)
      memset(collective->lanes[i].frame + data->offset, 0, data->bytes);
    return !worker->stop.kind;
  }
  te_op op = {.opcode = call_site->opcode, .site = call_site->site, .lanes = {.base = address, .mask = 1}};
  op.lanes.local = te_local_find(&worker->dispatch.local_layout, address) != NULL;
  if (op.lanes.local)
    op.lanes.base = te_access_local(collective->lanes, call_site->site, kind, buffer, address, bytes);
  te_registers_begin(&worker->registers);
  const uint32_t offset =
      reads ? te_registers_result(&worker->registers, bytes) : put_operand(collective, data, view_of(data));
  op.lanes.reg = offset / TE_GRF_BYTES;
  if (!move_bytes(worker, op, bytes)) return false;
  if (reads) {
    te_registers_publish(worker, offset, bytes);
    take_result(collective, offset);
  }
  return true;
}

enum { DOT_BYTES = 4 }; /* OpenCL has only four bytes by four, into a dword */

static te_xe_operand put_dot_operand(const te_collective *collective, const te_frame_slot *slot) {
  uint8_t packed[TE_SUBGROUP_SIZE * DOT_BYTES];
  uint32_t size = 0;
  for (const te_work_item *lane = collective->lanes; lane < collective->lanes + collective->count; lane++)
    if (lane->call_site == collective->call_site) {
      memcpy(packed + size, lane->frame + slot->offset, DOT_BYTES);
      size += DOT_BYTES;
    }
  return (te_xe_operand){te_registers_operand(collective->worker, packed, size), slot->type};
}

bool te_run_dot(const te_collective *collective) {
  te_worker *worker = collective->worker;
  const te_call_site *call_site = collective->call_site;
  const uint32_t components = call_site->operands[0].components;
  te_op op = {.opcode = call_site->opcode,
              .site = call_site->site,
              .dot = {.components = components, .packed = components == 1}};
  for (uint32_t i = 0; i < collective->count; i++)
    op.dot.lanes += collective->lanes[i].call_site == call_site;
  te_registers_begin(&worker->registers);
  op.dot.a = put_dot_operand(collective, &call_site->operands[0]);
  op.dot.b = put_dot_operand(collective, &call_site->operands[1]);
  if (te_dot_saturates(op.opcode)) op.dot.c = put_dot_operand(collective, &call_site->operands[2]);
  op.dot.d = (te_xe_operand){te_registers_result(&worker->registers, op.dot.lanes * DOT_BYTES),
                             call_site->result.type};
  if (!te_worker_step(worker, &op)) return false;
  te_registers_publish(worker, op.dot.d.offset, TE_GRF_BYTES);
  const uint8_t *result = worker->machine.state.grf + op.dot.d.offset;
  for (const te_work_item *lane = collective->lanes; lane < collective->lanes + collective->count; lane++)
    if (lane->call_site == call_site) {
      memcpy(lane->frame + call_site->result.offset, result, DOT_BYTES);
      result += DOT_BYTES;
    }
  return true;
}
