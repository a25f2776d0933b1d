/* Gather and scatter: one address for each lane, in global or local memory. */
#include "core/xe/step.h"
#include <string.h>

/* The enabled lanes, each with its elements as they lie in memory. */
typedef struct message {
  uint32_t count, lane_bytes;
  uint32_t lanes[TE_MAX_LANES];
  uint64_t addresses[TE_MAX_LANES];
  uint8_t data[TE_MAX_LANES * TE_MAX_LANE_ELEMENTS * sizeof(uint64_t)];
} message;

uint64_t te_lane_address(const te_machine *machine, const te_lanes_operands *lanes, uint32_t lane) {
  if (lanes->shape.block) return lanes->base;
  const uint64_t bits = te_element_get(lanes->offsets.type, machine->state.grf + lanes->offsets.offset, lane);
  return lanes->base + (uint64_t)te_integer_value(lanes->offsets.type, bits);
}

static bool begin(const te_machine *machine, te_event *event, te_access access, message *sent) {
  if (!te_xe_begin(machine, event)) return false;
  const te_lanes_operands *lanes = &event->op->lanes;
  event->access = access;
  event->local = lanes->local;
  sent->count = 0;
  sent->lane_bytes = lanes->shape.count * lanes->shape.element_bits / 8;
  for (uint32_t lane = 0; lane < lanes->shape.lanes; lane++) {
    if (!(lanes->mask >> lane & 1)) continue;
    sent->lanes[sent->count] = lane;
    sent->addresses[sent->count++] = te_lane_address(machine, lanes, lane);
  }
  return true;
}

/* In the order of the lanes, up to a page fault. */
static bool transfer(const te_machine *machine, te_event *event, message *sent) {
  for (uint32_t i = 0; i < sent->count; i++) {
    const te_footprint footprint = {sent->addresses[i], 0, 1, sent->lane_bytes};
    if (!te_xe_transfer(machine, event, &footprint, sent->lanes[i], sent->data + i * sent->lane_bytes, 0))
      return false;
  }
  if (event->local)
    event->xe.bank_conflicts = te_bank_conflicts(sent->addresses, sent->count, sent->lane_bytes,
                                                 te_xe_target_of(machine->settings.target)->local_banks);
  return true;
}

static uint8_t *slot_of(te_machine *machine, const te_lanes_operands *lanes, uint32_t lane,
                        uint32_t element) {
  const te_lanes_layout layout = te_lanes_layout_of(&lanes->shape);
  return machine->state.grf + lanes->reg * TE_GRF_BYTES + element * layout.element_stride +
         lane * layout.lane_stride;
}

bool te_xe_gather(te_machine *machine, te_event *event) {
  message sent;
  if (!begin(machine, event, TE_ACCESS_READ, &sent) || !transfer(machine, event, &sent)) return false;
  const te_lanes_operands *lanes = &event->op->lanes;
  const uint32_t bytes = lanes->shape.element_bits / 8,
                 slot_bytes = te_lanes_layout_of(&lanes->shape).lane_stride;
  const uint8_t *from = sent.data;
  for (uint32_t lane = 0; lane < lanes->shape.lanes; lane++) {
    const bool enabled = lanes->mask >> lane & 1;
    for (uint32_t element = 0; element < lanes->shape.count && (enabled || lanes->zero_masked); element++) {
      uint8_t *const slot = slot_of(machine, lanes, lane, element);
      memset(slot, 0, slot_bytes);
      if (!enabled) continue;
      memcpy(slot, from, bytes);
      from += bytes;
    }
  }
  return true;
}

/* Whether the second of two lanes starts inside the first, and they disagree on a byte. */
static bool collide(const message *sent, uint32_t first, uint32_t second) {
  const uint64_t gap = sent->addresses[second] - sent->addresses[first];
  return gap < sent->lane_bytes &&
         memcmp(sent->data + first * sent->lane_bytes + gap, sent->data + second * sent->lane_bytes,
                sent->lane_bytes - gap) != 0;
}

static uint32_t colliding_pair(const message *sent) {
  for (uint32_t i = 1; i < sent->count; i++)
    for (uint32_t j = 0; j < i; j++)
      if (collide(sent, i, j) || collide(sent, j, i)) return 1U << sent->lanes[i] | 1U << sent->lanes[j];
  return 0;
}

/* Where lanes collide the highest wins here; the hardware's choice is not documented. */
bool te_xe_scatter(te_machine *machine, te_event *event) {
  message sent;
  if (!begin(machine, event, TE_ACCESS_WRITE, &sent)) return false;
  const te_lanes_operands *lanes = &event->op->lanes;
  const uint32_t bytes = lanes->shape.element_bits / 8;
  for (uint32_t i = 0; i < sent.count; i++)
    for (uint32_t element = 0; element < lanes->shape.count; element++)
      memcpy(sent.data + i * sent.lane_bytes + element * bytes,
             slot_of(machine, lanes, sent.lanes[i], element), bytes);
  event->xe.noted_lanes = colliding_pair(&sent);
  if (event->xe.noted_lanes) event->notes |= TE_NOTE_LANES_COLLIDE;
  return transfer(machine, event, &sent);
}
