/* The geometry of 2D blocks: their register image, their clipping, and the surface rules. */
#include "core/xe/block.h"

static uint32_t power_above(uint32_t value) {
  return value <= 1 ? 1 : 1U << (32 - __builtin_clz(value - 1));
}

/* The rows that a transform packs into one dword. */
static uint32_t packed_rows(const te_block_shape *shape) {
  return !shape->transform ? 1 : shape->element_bits == 8 ? 4 : 2;
}

uint32_t te_block_bytes(const te_block_shape *shape) {
  const uint32_t bytes = shape->element_bits / 8, packed = packed_rows(shape);
  if (shape->transpose) return shape->width * power_above(shape->height) * bytes;
  return ((shape->height + packed - 1) & -packed) * power_above(shape->width) * bytes;
}

uint32_t te_block_index(const te_block_shape *shape, uint32_t row, uint32_t column) {
  if (shape->transpose) return column * power_above(shape->height) + row;
  const uint32_t packed = packed_rows(shape), within = row & (packed - 1);
  return (row - within) * power_above(shape->width) + column * packed + within;
}

bool te_block_position(const te_block_shape *shape, uint32_t index, uint32_t *row, uint32_t *column) {
  if (shape->transpose) {
    *row = index % power_above(shape->height);
    *column = index / power_above(shape->height);
  } else {
    const uint32_t packed = packed_rows(shape), width = power_above(shape->width);
    *row = index / packed / width * packed + index % packed;
    *column = index / packed % width;
  }
  return *row < shape->height && *column < shape->width;
}

te_lane_view te_block_lane_view(const te_block_shape *shape) {
  uint32_t unit_bytes = shape->transform ? 4 : shape->element_bits / 8;
  if (!shape->transform && !shape->transpose && shape->width > TE_SUBGROUP_SIZE)
    unit_bytes *= power_above(shape->width) / TE_SUBGROUP_SIZE;
  const uint32_t vector_bytes = TE_SUBGROUP_SIZE * unit_bytes;
  return (te_lane_view){unit_bytes, (te_block_bytes(shape) + vector_bytes - 1) / vector_bytes};
}

te_surface_multiples te_surface_multiples_of(tileemu_target target, const te_op *op) {
  const te_xe_target *xe = te_xe_target_of(target);
  const uint32_t bits = op->block.shape.element_bits;
  const bool lax = op->block.shape.transpose || op->opcode == TILEEMU_OP_PREFETCH2D;
  return (te_surface_multiples){.width = bits == 64 ? 8 : 4,
                                .pitch = lax ? xe->transpose_pitch_multiple : xe->pitch_multiple,
                                .x = bits == 8    ? 4
                                     : bits == 16 ? 2
                                                  : 1};
}

static uint32_t broken_if(bool broken, te_surface_rule rule) {
  return (uint32_t)broken << rule;
}

__attribute__((flatten)) uint32_t te_surface_check(tileemu_target target, const te_op *op) {
  const te_surface *surface = &op->block.surface;
  const te_surface_multiples multiple = te_surface_multiples_of(target, op);
  return broken_if(surface->base % TE_SURFACE_ALIGNMENT, TE_SURFACE_BASE_ALIGNMENT) |
         broken_if(surface->width < TE_SURFACE_MIN_WIDTH, TE_SURFACE_WIDTH_MINIMUM) |
         broken_if(surface->width > TE_SURFACE_MAX_SIZE, TE_SURFACE_WIDTH_MAXIMUM) |
         broken_if(surface->width & (multiple.width - 1), TE_SURFACE_WIDTH_MULTIPLE) |
         broken_if(surface->height == 0, TE_SURFACE_HEIGHT_MINIMUM) |
         broken_if(surface->height > TE_SURFACE_MAX_SIZE, TE_SURFACE_HEIGHT_MAXIMUM) |
         broken_if(surface->pitch < surface->width, TE_SURFACE_PITCH_MINIMUM) |
         broken_if(surface->pitch > TE_SURFACE_MAX_SIZE, TE_SURFACE_PITCH_MAXIMUM) |
         broken_if(surface->pitch & (multiple.pitch - 1), TE_SURFACE_PITCH_MULTIPLE) |
         broken_if((uint32_t)op->block.x & (multiple.x - 1), TE_SURFACE_X_MULTIPLE);
}
