/* The collectives that are Xe instructions: each is marshalled into registers and run as an op. */
#include "kernel/run/access.h"
#include "kernel/run/collectives.h"

enum { MAX_IMAGE_BYTES = 2048, BLOCK_OPERANDS = 5 };

static te_lane_view view_of(const te_slot *slot) {
  return (te_lane_view){.unit_bytes = te_types[slot->type].bits / 8, .units = slot->components};
}

static uint32_t put_operand(const te_meeting *meeting, const te_slot *slot, te_lane_view view) {
  alignas(TE_GRF_BYTES) uint8_t image[MAX_IMAGE_BYTES];
  te_lanes_to_image(meeting->lanes, slot->offset, view, image);
  return te_registers_operand(meeting->device, image, slot->bytes * TE_SUBGROUP_SIZE);
}

static void take_result(const te_meeting *meeting, uint32_t offset) {
  const te_slot *result = &meeting->point->result;
  te_image_to_lanes(meeting->lanes, result->offset, view_of(result),
                    meeting->device->machine.state.grf + offset);
}

bool te_meet_dpas(const te_meeting *meeting) {
  te_device *device = meeting->device;
  const te_point *point = meeting->point;
  const te_slot *a = &point->operands[0], *b = &point->operands[1], *c = &point->operands[2];
  te_op op;
  op.opcode = TILEEMU_OP_DPAS;
  op.site = point->site;
  op.dpas = (te_dpas_operands){.depth = TE_DPAS_DEPTH, .rows = point->dpas.rows};
  te_registers_begin(&device->registers);
  op.dpas.a = (te_xe_operand){put_operand(meeting, a, view_of(a)), point->dpas.a};
  op.dpas.b = (te_xe_operand){put_operand(meeting, b, view_of(b)), point->dpas.b};
  op.dpas.c = (te_xe_operand){put_operand(meeting, c, view_of(c)), point->dpas.c};
  const uint32_t d = te_registers_result(&device->registers, point->result.bytes * TE_SUBGROUP_SIZE);
  op.dpas.d = (te_xe_operand){d, point->dpas.d};
  if (!te_device_step(device, &op)) return false;
  te_registers_publish(device, d, TE_GRF_BYTES);
  take_result(meeting, d);
  return true;
}

/* The first five operands of a 2D block builtin, as they lie in a frame. */
typedef struct __attribute__((packed)) block_arguments {
  uint64_t base;
  uint32_t width, height, pitch;
  int32_t x, y;
} block_arguments;

static bool same_block(const te_lane *lanes) {
  bool differ = false;
  for (uint32_t i = 1; i < TE_SUBGROUP_SIZE; i++)
    differ |= memcmp(lanes[i].frame, lanes[0].frame, sizeof(block_arguments)) != 0;
  return !differ;
}

static bool load_block(const te_meeting *meeting, te_op *op) {
  te_device *device = meeting->device;
  const te_lane_view view = meeting->point->block.view;
  const uint32_t stride = te_block_stride(&op->block.shape), count = op->block.shape.count;
  const uint32_t offset = te_registers_result(&device->registers, count * stride);
  uint8_t *image = device->machine.state.grf + offset;
  op->block.reg = offset / TE_GRF_BYTES;
  /* PVC leaves the rest of a register alone, and Intel's compiler clears it first. */
  if (stride == TE_GRF_BYTES && !te_xe_target_of(device->machine.settings.target)->zeroes_block_tail)
    te_device_wrote(device, TE_SPACE_REGISTERS, offset, memset(image, 0, count * stride), count * stride);
  if (!te_device_step(device, op)) return false;
  te_registers_publish(device, offset, count * stride);
  for (uint32_t block = 0; block < count; block++)
    te_image_to_lanes(meeting->lanes, meeting->point->result.offset + block * view.units * view.unit_bytes,
                      view, image + block * stride);
  return true;
}

bool te_meet_block(const te_meeting *meeting) {
  const te_point *point = meeting->point;
  block_arguments given;
  memcpy(&given, meeting->lanes->frame, sizeof given);
  if (!same_block(meeting->lanes)) te_expect_uniform(meeting, 0, BLOCK_OPERANDS);
  te_op op;
  op.opcode = point->block.form.opcode;
  op.site = point->site;
  op.block = (te_block_operands){.surface = {given.base, given.width, given.height, given.pitch},
                                 .shape = point->block.form.shape,
                                 .x = given.x,
                                 .y = given.y};
  te_registers_begin(&meeting->device->registers);
  /* An illegal shape has no view, and goes to the machine only to be refused. */
  if (point->result.bytes) return load_block(meeting, &op);
  if (point->operand_count > BLOCK_OPERANDS)
    op.block.reg = put_operand(meeting, &point->operands[BLOCK_OPERANDS], point->block.view) / TE_GRF_BYTES;
  return te_device_step(meeting->device, &op);
}

/* Moves consecutive bytes by the block form of a gather or scatter: in one op, unless they are too many. */
static bool move_run(te_device *device, te_op op, uint32_t bytes) {
  const uint32_t element_bytes = bytes > 4 * TE_MAX_RUN_ELEMENTS ? 8 : 4;
  const uint32_t most = element_bytes * TE_MAX_RUN_ELEMENTS;
  for (uint32_t done = 0; done < bytes; done += most) {
    const uint32_t count = (bytes - done < most ? bytes - done : most) / element_bytes;
    op.lanes.shape =
        (te_lanes_shape){.element_bits = 8 * element_bytes, .count = count, .lanes = 1, .block = true};
    if (!te_device_step(device, &op)) return false;
    op.lanes.base += most;
    op.lanes.reg += most / TE_GRF_BYTES;
  }
  return true;
}

/* A 1D block read or write. */
bool te_meet_run(const te_meeting *meeting) {
  te_device *device = meeting->device;
  const te_point *point = meeting->point;
  const bool reads = point->opcode == TILEEMU_OP_GATHER;
  const te_item_access kind = reads ? TE_ITEM_LOAD : TE_ITEM_STORE;
  const te_slot *data = reads ? &point->result : &point->operands[1];
  const uint32_t bytes = data->bytes * TE_SUBGROUP_SIZE;
  const uint64_t address = te_lane_scalar(meeting->lanes, &point->operands[0]);
  te_expect_uniform(meeting, 0, 1);
  const te_region *region = te_access_region(device, point->site, kind, address, bytes);
  if (!region) {
    for (uint32_t i = 0; i < meeting->count; i++)
      memset(meeting->lanes[i].frame + data->offset, 0, data->bytes);
    return !device->stopped;
  }
  te_op op = {.opcode = point->opcode, .site = point->site, .lanes = {.base = address, .mask = 1}};
  op.lanes.local = te_local_find(&device->local_layout, address) != NULL;
  if (op.lanes.local)
    op.lanes.base = te_access_local(device, point->site, kind, (te_idle_parts){0}, region, address, bytes);
  te_registers_begin(&device->registers);
  const uint32_t offset =
      reads ? te_registers_result(&device->registers, bytes) : put_operand(meeting, data, view_of(data));
  op.lanes.reg = offset / TE_GRF_BYTES;
  if (!move_run(device, op, bytes)) return false;
  if (reads) {
    te_registers_publish(device, offset, bytes);
    take_result(meeting, offset);
  }
  return true;
}

enum { DOT_BYTES = 4 }; /* OpenCL has only four bytes by four, into a dword */

static te_xe_operand put_dot_operand(const te_meeting *meeting, const te_slot *slot) {
  uint8_t packed[TE_SUBGROUP_SIZE * DOT_BYTES];
  uint32_t size = 0;
  for (const te_lane *lane = meeting->lanes; lane < meeting->lanes + meeting->count; lane++)
    if (lane->point == meeting->point) {
      memcpy(packed + size, lane->frame + slot->offset, DOT_BYTES);
      size += DOT_BYTES;
    }
  return (te_xe_operand){te_registers_operand(meeting->device, packed, size), slot->type};
}

bool te_meet_dot(const te_meeting *meeting) {
  te_device *device = meeting->device;
  const te_point *point = meeting->point;
  const uint32_t components = point->operands[0].components;
  te_op op = {.opcode = point->opcode,
              .site = point->site,
              .dot = {.components = components, .packed = components == 1}};
  for (uint32_t i = 0; i < meeting->count; i++) op.dot.lanes += meeting->lanes[i].point == point;
  te_registers_begin(&device->registers);
  op.dot.a = put_dot_operand(meeting, &point->operands[0]);
  op.dot.b = put_dot_operand(meeting, &point->operands[1]);
  if (te_dot_saturates(op.opcode)) op.dot.c = put_dot_operand(meeting, &point->operands[2]);
  op.dot.d = (te_xe_operand){te_registers_result(&device->registers, TE_GRF_BYTES), point->result.type};
  if (!te_device_step(device, &op)) return false;
  te_registers_publish(device, op.dot.d.offset, TE_GRF_BYTES);
  const uint8_t *result = device->machine.state.grf + op.dot.d.offset;
  for (const te_lane *lane = meeting->lanes; lane < meeting->lanes + meeting->count; lane++)
    if (lane->point == point) {
      memcpy(lane->frame + point->result.offset, result, DOT_BYTES);
      result += DOT_BYTES;
    }
  return true;
}
