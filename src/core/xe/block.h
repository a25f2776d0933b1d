/* The geometry of 2D blocks: their register image, their clipping, and the surface rules. */
#ifndef TE_CORE_XE_BLOCK_H
#define TE_CORE_XE_BLOCK_H

#include "core/memory.h"
#include "core/xe/shapes.h"

/* All of these need a legal shape. */

/* One block's image with its padding, in bytes. */
uint32_t te_block_bytes(const te_block_shape *shape);

/* From one block's image to the next: whole registers. An op covers `count` times this. */
static inline uint32_t te_block_stride(const te_block_shape *shape) {
  return te_registers_for(te_block_bytes(shape)) * TE_GRF_BYTES;
}

/* Where the element at (row, column), in memory order, lies in its block's image, counted in elements. */
uint32_t te_block_index(const te_block_shape *shape, uint32_t row, uint32_t column);

/* The inverse. False for padding. */
bool te_block_position(const te_block_shape *shape, uint32_t index, uint32_t *row, uint32_t *column);

/* A lane's view: its value [block * units + i] is the `unit_bytes` at (16 * i + lane) * unit_bytes of that
 * block's image. */
typedef struct te_lane_view {
  uint32_t unit_bytes, units;
} te_lane_view;

te_lane_view te_block_lane_view(const te_block_shape *shape);

/* The part of all the blocks, side by side, that lies on the surface. */
typedef struct te_block_window {
  te_footprint footprint;         /* no rows if nothing does */
  uint32_t first_row, first_byte; /* where it starts among the blocks */
} te_block_window;

static inline te_block_window te_block_clip(const te_block_operands *block) {
  const te_surface *surface = &block->surface;
  const int64_t bytes = block->shape.element_bits / 8, x = block->x * bytes, y = block->y;
  /* An element that the right edge cuts is outside. */
  const int64_t width = surface->width & -bytes, x_end = x + bytes * block->shape.width * block->shape.count,
                y_end = y + block->shape.height;
  const int64_t left = x > 0 ? x : 0, right = x_end < width ? x_end : width;
  const int64_t top = y > 0 ? y : 0, bottom = y_end < surface->height ? y_end : surface->height;
  if (left >= right || top >= bottom) return (te_block_window){{surface->base, surface->pitch, 0, 0}, 0, 0};
  const uint64_t address = surface->base + (uint64_t)top * surface->pitch + (uint64_t)left;
  return (te_block_window){{address, surface->pitch, (uint32_t)(bottom - top), (uint32_t)(right - left)},
                           (uint32_t)(top - y),
                           (uint32_t)(left - x)};
}

typedef enum te_surface_rule {
  TE_SURFACE_BASE_ALIGNMENT,
  TE_SURFACE_WIDTH_MINIMUM,
  TE_SURFACE_WIDTH_MAXIMUM,
  TE_SURFACE_WIDTH_MULTIPLE,
  TE_SURFACE_HEIGHT_MINIMUM,
  TE_SURFACE_HEIGHT_MAXIMUM,
  TE_SURFACE_PITCH_MINIMUM,
  TE_SURFACE_PITCH_MAXIMUM,
  TE_SURFACE_PITCH_MULTIPLE,
  TE_SURFACE_X_MULTIPLE,
  TE_SURFACE_RULE_COUNT
} te_surface_rule;

/* A bit for each rule that the op breaks. */
uint32_t te_surface_check(tileemu_target target, const te_op *op);

enum { TE_SURFACE_ALIGNMENT = 64, TE_SURFACE_MIN_WIDTH = 64, TE_SURFACE_MAX_SIZE = 1 << 24 };

/* The limits that depend on the op. All are powers of two. */
typedef struct te_surface_multiples {
  uint32_t width, pitch, x;
} te_surface_multiples;

te_surface_multiples te_surface_multiples_of(tileemu_target target, const te_op *op);

#endif
