/* The 2D block instructions: load, store and prefetch. */
#include "core/xe/step.h"
#include <string.h>

enum { MAX_HEIGHT = 32, HOST_LINE_BYTES = 64 };

static bool same_shape(const te_block_shape *x, const te_block_shape *y) {
  return x->element_bits == y->element_bits && x->width == y->width && x->height == y->height &&
         x->count == y->count && x->transform == y->transform && x->transpose == y->transpose;
}

/* te_xe_begin, but a kernel's few shapes are each looked up in the tables only once. */
static inline bool validate(te_machine *machine, te_event *event) {
  const te_op *op = event->op;
  const te_block_shape *shape = &op->block.shape;
  te_register_use *use = &event->xe.registers;
  const uint64_t offset = (uint64_t)op->block.reg * TE_GRF_BYTES;
  for (const te_block_plan *plan = machine->block_plans; plan < machine->block_plans + TE_BLOCK_PLANS;
       plan++) {
    if (plan->opcode != op->opcode || !same_shape(&plan->shape, shape)) continue;
    if (offset + plan->written + plan->read > machine->settings.registers * TE_GRF_BYTES) break;
    event->xe = (te_xe_effects){0};
    if (plan->written) use->written = (te_register_range){(uint32_t)offset, plan->written};
    if (plan->read) use->read[0] = (te_register_range){(uint32_t)offset, plan->read};
    return true;
  }
  if (!te_xe_begin(machine, event)) return false;
  machine->block_plans[machine->next_block_plan++ % TE_BLOCK_PLANS] =
      (te_block_plan){op->opcode, *shape, use->written.size, use->read[0].size};
  return true;
}

__attribute__((always_inline)) static inline bool begin(te_machine *machine, te_event *event,
                                                        te_access access, te_block_window *window) {
  if (!validate(machine, event)) return false;
  const te_block_shape *shape = &event->op->block.shape;
  *window = te_block_clip(&event->op->block);
  event->access = access;
  event->first_row = window->first_row;
  event->xe.clipped_bytes = shape->height * shape->width * shape->count * shape->element_bits / 8 -
                            window->footprint.rows * window->footprint.row_bytes;
  if (te_surface_check(machine->settings.target, event->op)) event->notes |= TE_NOTE_SURFACE_RULE;
  return true;
}

static void arrange(const te_xe_target *target, const te_block_shape *shape, const uint8_t *rows,
                    int64_t pitch, uint8_t *image) {
  const uint32_t bytes = shape->element_bits / 8, stride = te_block_stride(shape),
                 size = te_block_bytes(shape);
  const uint32_t run =
      shape->transform || shape->transpose ? 1 : shape->width; /* elements that stay together */
  for (uint32_t block = 0; block < shape->count; block++, image += stride, rows += shape->width * bytes) {
    memset(image, 0, size < TE_GRF_BYTES && !target->zeroes_block_tail ? size : stride);
    for (uint32_t row = 0; row < shape->height; row++)
      for (uint32_t column = 0; column < shape->width; column += run)
        memcpy(image + te_block_index(shape, row, column) * bytes, rows + row * pitch + column * bytes,
               run * bytes);
  }
}

/* The host's own prefetcher does not follow rows that lie pages apart. */
static void fetch_ahead(te_machine *machine, const te_op *op, const uint8_t *rows, int64_t pitch) {
  const uintptr_t next = te_walk_on(&machine->block_walks[op->site % TE_BLOCK_WALKS], rows);
  if (next / HOST_LINE_BYTES == (uintptr_t)rows / HOST_LINE_BYTES) return;
  for (int64_t row = 0; row < op->block.shape.height; row++)
    __builtin_prefetch((const void *)(next + (uintptr_t)(row * pitch)));
}

/* A page fault leaves the registers as they were. */
bool te_xe_load_block(te_machine *machine, te_event *event) {
  te_block_window window;
  if (!begin(machine, event, TE_ACCESS_READ, &window)) return false;
  const te_block_shape *shape = &event->op->block.shape;
  alignas(64) uint8_t staged[MAX_HEIGHT * TE_GRF_BYTES];
  const uint8_t *rows = event->xe.clipped_bytes ? NULL : te_xe_map(machine, event, &window.footprint);
  int64_t pitch = window.footprint.stride;
  if (!rows) {
    memset(staged, 0, shape->height * TE_GRF_BYTES);
    if (!te_xe_transfer(machine, event, &window.footprint, window.first_row,
                        staged + window.first_row * TE_GRF_BYTES + window.first_byte, TE_GRF_BYTES))
      return false;
    rows = staged;
    pitch = TE_GRF_BYTES;
  }
  uint8_t *const image = machine->state.grf + event->op->block.reg * TE_GRF_BYTES;
  te_block_arrange_fn *const fast = machine->kernels.arrange_block;
  if (!fast || !fast(shape, rows, pitch, image))
    arrange(te_xe_target_of(machine->settings.target), shape, rows, pitch, image);
  if (rows != staged) fetch_ahead(machine, event->op, rows, pitch);
  return true;
}

/* A page fault keeps the rows above it. */
bool te_xe_store_block(te_machine *machine, te_event *event) {
  te_block_window window;
  if (!begin(machine, event, TE_ACCESS_WRITE, &window)) return false;
  const te_block_operands *block = &event->op->block;
  const uint32_t pitch = te_block_index(&block->shape, 1, 0) * block->shape.element_bits / 8;
  uint8_t *const image = machine->state.grf + block->reg * TE_GRF_BYTES;
  return te_xe_transfer(machine, event, &window.footprint, window.first_row,
                        image + window.first_row * pitch + window.first_byte, pitch);
}

/* A hint: it moves no data and takes no page fault. */
bool te_xe_prefetch_block(te_machine *machine, te_event *event) {
  te_block_window window;
  if (!begin(machine, event, TE_ACCESS_PREFETCH, &window)) return false;
  event->footprints[0] = window.footprint;
  event->footprint_count = window.footprint.rows != 0;
  return true;
}
