/* The collectives that are Xe instructions: each turns its lanes' values into register images, and back. */
#include "kernel/run/bundle.h"
#include "kernel/run/collectives.h"
#include "kernel/run/xe_steps.h"

enum { SURFACE_OPERANDS = 5 };

typedef struct image {
  alignas(TE_GRF_BYTES) uint8_t bytes[TE_MAX_IMAGE_BYTES];
} image;

static const uint8_t *image_of(const te_collective *collective, const te_frame_slot *slot, image *room) {
  te_lanes_to_image(collective, slot->offset, te_slot_view(slot), room->bytes);
  return room->bytes;
}

void te_deliver_image(const te_collective *collective, const uint8_t *bytes, uint32_t size) {
  const te_frame_slot *result = &collective->call_site->result;
  const uint32_t wanted = result->bytes * collective->count;
  image padded;
  if (size < wanted) {
    memset(padded.bytes + size, 0, wanted - size);
    bytes = memcpy(padded.bytes, bytes, size);
  }
  te_image_to_lanes(collective, result->offset, te_slot_view(result), bytes);
}

bool te_run_regroup(const te_collective *collective) {
  const te_frame_slot *value = &collective->call_site->operands[0];
  image room;
  collective->worker->counts.exchanges++;
  te_deliver_image(collective, image_of(collective, value, &room), value->bytes * collective->count);
  return true;
}

bool te_run_bundle(const te_collective *collective) {
  const te_bundle *bundle = (const te_bundle *)collective->call_site;
  te_bundle_run run;
  te_collective part = {collective->worker, NULL, collective->lanes, collective->count, &run};
  for (uint32_t i = 0; i < bundle->count; i++) {
    run.member = &bundle->members[i];
    run.result = &run.results[i];
    part.call_site = &run.member->call_site;
    if (!part.call_site->execute(&part)) return false;
  }
  return true;
}

static inline const uint8_t *operand_of(const te_collective *collective, uint32_t index, image *room) {
  const te_passed_on source = collective->bundle->member->operands[index];
  return source.member ? collective->bundle->results[source.member - 1] + source.offset
                       : image_of(collective, &collective->call_site->operands[index], room);
}

/* Whether the lanes want the result too. */
static bool pass_on(const te_collective *collective, const uint8_t *result) {
  *collective->bundle->result = result;
  return result && collective->bundle->member->delivers;
}

static uint8_t *kept_sums(te_worker *worker) {
  return worker->kept[worker->active - worker->sub_groups];
}

uint8_t *te_item_column(te_worker *worker) {
  return kept_sums(worker) + sizeof(uint32_t) * worker->current->lane;
}

bool te_run_dpas(const te_collective *collective) {
  const te_dpas_form *form = &collective->call_site->dpas;
  const te_member *member = collective->bundle->member;
  const uint32_t size = te_dpas_sizes_of(form).d;
  uint8_t *kept = kept_sums(collective->worker);
  image a, b, c;
  const uint8_t *d =
      te_step_dpas(collective, operand_of(collective, 0, &a), operand_of(collective, 1, &b),
                   member->kept_c ? kept + member->kept_c - size : operand_of(collective, 2, &c), form);
  if (pass_on(collective, d)) te_deliver_image(collective, d, size);
  if (d && member->kept_d) memcpy(kept + member->kept_d - size, d, size);
  return d != NULL;
}

/* The first five operands of a 2D block builtin, as they lie in a frame. */
typedef struct __attribute__((packed, may_alias)) block_arguments {
  uint64_t base;
  uint32_t width, height, pitch;
  int32_t x, y;
} block_arguments;

/* Without a branch for each lane, since they nearly always do. */
static bool blocks_agree(const te_collective *collective, uint32_t offset) {
  typedef uint64_t pair __attribute__((vector_size(16), may_alias, aligned(1)));
  const size_t tail = sizeof(block_arguments) - sizeof(pair);
  const uint8_t *first = collective->lanes->frame + offset;
  const pair front = *(const pair *)first, back = *(const pair *)(first + tail);
  pair differences = {0};
  _Pragma("GCC unroll 5") for (uint32_t lane = 1; lane < collective->count; lane++) {
    const uint8_t *other = collective->lanes[lane].frame + offset;
    differences |= (front ^ *(const pair *)other) | (back ^ *(const pair *)(other + tail));
  }
  return !(differences[0] | differences[1]);
}

static void report_uneven_block(const te_collective *collective, uint32_t offset) {
  const te_call_site *call_site = collective->call_site;
  const te_work_item *lanes = collective->lanes, *other = lanes + 1;
  while (memcmp(other->frame + offset, lanes->frame + offset, sizeof(block_arguments)) == 0) other++;
  for (uint32_t i = 0; i < SURFACE_OPERANDS; i++) {
    if (te_lane_scalar(other, &call_site->operands[i]) == te_lane_scalar(lanes, &call_site->operands[i]))
      continue;
    te_monitor_report(
        &collective->worker->monitor,
        &(te_finding){TE_FINDING_UNEVEN_ARGUMENT, call_site->site,
                      .uneven_argument = {te_global_id(other), call_site->block.first_argument + i + 1}});
    return;
  }
}

/* The first lane's are used. */
static bool read_block_operands(const te_collective *collective, te_block_operands *block) {
  const te_block_site *site = &collective->call_site->block;
  const uint32_t offset = collective->call_site->operands[0].offset;
  const uint8_t *frame = collective->lanes->frame + offset;
  if (site->has_payload) return te_read_payload(collective, frame, &site->form.shape, block);
  if (!blocks_agree(collective, offset)) report_uneven_block(collective, offset);
  const block_arguments *given = (const block_arguments *)frame;
  block->surface = (te_surface){given->base, given->width, given->height, given->pitch};
  block->shape = site->form.shape;
  block->x = given->x;
  block->y = given->y;
  return true;
}

static void deliver_blocks(const te_collective *collective, const uint8_t *registers) {
  const te_block_site *site = &collective->call_site->block;
  const uint32_t stride = te_block_stride(&site->form.shape), count = site->form.shape.count;
  image spaced;
  if (site->spacing != stride) {
    memset(spaced.bytes, 0, count * site->spacing);
    for (uint32_t i = 0; i < count; i++)
      memcpy(spaced.bytes + i * site->spacing, registers + i * stride,
             stride < site->spacing ? stride : site->spacing);
    registers = spaced.bytes;
  }
  te_deliver_image(collective, registers, count * site->spacing);
}

bool te_run_block_2d(const te_collective *collective) {
  const te_call_site *call_site = collective->call_site;
  const uint32_t values = call_site->block.has_payload ? 1 : SURFACE_OPERANDS;
  te_op op;
  op.opcode = call_site->block.form.opcode;
  if (!read_block_operands(collective, &op.block)) return false;
  image room;
  const uint8_t *stored = call_site->operand_count > values ? operand_of(collective, values, &room) : NULL;
  collective->worker->check_host.in_extension = call_site->block.in_extension;
  const uint8_t *loaded = te_step_block(collective, &op, stored);
  collective->worker->check_host.in_extension = false;
  if (pass_on(collective, loaded)) deliver_blocks(collective, loaded);
  return loaded != NULL;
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
  const uint32_t bytes = data->bytes * collective->count;
  bool local = false;
  uint64_t address = te_lane_scalar(collective->lanes, &call_site->operands[0]);
  te_expect_uniform(collective, 0, 1);
  if (!te_access_for_group(collective->lanes, call_site->site, kind, &address, bytes, &local)) {
    if (reads && !worker->stop.kind)
      te_deliver_image(collective, te_read_inside(worker, address, bytes, worker->nowhere), bytes);
    return !worker->stop.kind;
  }
  te_op op = {.opcode = call_site->opcode,
              .site = call_site->site,
              .lanes = {.base = address, .mask = 1, .local = local}};
  te_registers_begin(&worker->registers);
  image room;
  const uint32_t offset = reads ? te_registers_result(&worker->registers, bytes)
                                : te_registers_operand(worker, image_of(collective, data, &room), bytes);
  op.lanes.reg = offset / TE_GRF_BYTES;
  worker->check_host.in_extension = true;
  const bool moved = move_bytes(worker, op, bytes);
  worker->check_host.in_extension = false;
  if (!moved) return false;
  if (reads) {
    te_registers_publish(worker, offset, bytes);
    te_deliver_image(collective, worker->machine.state.grf + offset, bytes);
  }
  return true;
}

enum { DOT_BYTES = 4 }; /* OpenCL has only four bytes by four, into a dword */

static te_xe_operand put_dot_operand(const te_collective *collective, const te_frame_slot *slot) {
  uint8_t packed[TE_MAX_LANES * DOT_BYTES];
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
  const uint32_t size = op.dot.lanes * DOT_BYTES;
  op.dot.d = (te_xe_operand){te_registers_result(&worker->registers, size), call_site->result.type};
  if (!te_worker_step(worker, &op)) return false;
  te_registers_publish(worker, op.dot.d.offset, size);
  const uint8_t *result = worker->machine.state.grf + op.dot.d.offset;
  for (const te_work_item *lane = collective->lanes; lane < collective->lanes + collective->count; lane++)
    if (lane->call_site == call_site) {
      memcpy(lane->frame + call_site->result.offset, result, DOT_BYTES);
      result += DOT_BYTES;
    }
  return true;
}
