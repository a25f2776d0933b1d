/* Moves a tile of a cooperative matrix between memory and the lanes. As in Intel's compiler, that is a 2D
 * block where one will do, and otherwise gathers or scatters. */
#include "kernel/run/collectives.h"
#include "kernel/run/xe_steps.h"

enum { TILE_BYTES = TE_DPAS_MAX_ROWS * TE_GRF_BYTES };

typedef struct tile_access {
  const te_collective *collective;
  const te_tile_site *tile;
  te_tile_arguments given;
  uint32_t packing; /* the elements in a dword */
} tile_access;

typedef struct place {
  int64_t y, x; /* in rows and elements of memory */
} place;

/* Of the element with this index in the tile's register image. */
static place place_of(const tile_access *access, uint32_t index) {
  const te_tile_site *tile = access->tile;
  const uint32_t packing = access->packing, together = tile->use == TE_MATRIX_B ? packing : 1;
  const uint32_t row = tile->row + index / together / tile->columns * together + index % together;
  const uint32_t column = tile->column + index / together % tile->columns;
  const place found = access->given.order == TE_ROW_MAJOR ? (place){row, column}
                      : access->given.order == TE_COLUMN_MAJOR
                          ? (place){column, row}
                          : (place){row / packing, column * packing + row % packing};
  return (place){found.y + access->given.row, found.x + access->given.column};
}

static uint64_t address_of(const tile_access *access, place at) {
  return access->given.address +
         ((uint64_t)at.y * (uint64_t)access->given.stride + (uint64_t)at.x) * access->tile->element_bytes;
}

static bool choose_shape(const tile_access *access, te_block_shape *shape) {
  const te_tile_site *tile = access->tile;
  const uint32_t dword_rows = tile->rows / access->packing;
  if (access->given.order == TE_ROW_MAJOR)
    *shape = (te_block_shape){8 * tile->element_bytes, tile->columns, tile->rows, 1,
                              .transform = tile->use == TE_MATRIX_B && access->packing > 1};
  else if (access->given.order == TE_PACKED_ROWS)
    *shape = (te_block_shape){32, tile->columns, dword_rows, .count = 1};
  else
    *shape = (te_block_shape){32, dword_rows, tile->columns, 1, .transpose = true};
  return access->given.order != TE_COLUMN_MAJOR || tile->use == TE_MATRIX_B;
}

/* A checked access has a surface of the kernel's own, which must keep the rules. Another gets the least
 * surface that holds the tile, so only its pitch can break one. */
static bool choose_block(const tile_access *access, tileemu_opcode opcode, te_block_operands *block) {
  const te_worker *worker = access->collective->worker;
  const te_settings *settings = &worker->machine.settings;
  const te_tile_arguments *given = &access->given;
  const uint32_t bytes = access->tile->element_bytes;
  if (!choose_shape(access, &block->shape) ||
      !te_block_legal(settings->target, settings->rules, opcode, &block->shape) || given->stride <= 0 ||
      given->stride > TE_SURFACE_MAX_SIZE / bytes)
    return false;
  const uint32_t unit = block->shape.element_bits / 8, pitch = (uint32_t)given->stride * bytes;
  const place first = place_of(access, 0);
  if (access->tile->checked) {
    block->surface = (te_surface){given->address, given->width * bytes, given->height, pitch};
    block->x = (int32_t)(first.x * bytes / unit);
    block->y = (int32_t)first.y;
    if (first.x * bytes % unit || block->surface.width % unit) return false;
  } else {
    const uint64_t address = address_of(access, first);
    const uint32_t offset = address % TE_SURFACE_ALIGNMENT, end = offset + block->shape.width * unit;
    block->surface = (te_surface){address - offset, end > TE_SURFACE_MIN_WIDTH ? end : TE_SURFACE_MIN_WIDTH,
                                  block->shape.height, pitch};
    block->x = (int32_t)(offset / unit);
    if (offset % 4 || block->surface.width > pitch) return false;
  }
  return te_guest_buffer_holding(&worker->memory, block->surface.base, 1) != NULL;
}

static bool move_elements(const tile_access *access, uint8_t *image) {
  const te_tile_site *tile = access->tile;
  const uint32_t count = tile->rows * tile->columns;
  te_lanes_call call = {tile->stores, {8 * tile->element_bytes, 1, .lanes = TE_SUBGROUP_SIZE}, .mask = 0};
  for (uint32_t first = 0; first < count; first += TE_SUBGROUP_SIZE) {
    call.mask = 0;
    for (uint32_t lane = 0; lane < TE_SUBGROUP_SIZE && first + lane < count; lane++) {
      const place at = place_of(access, first + lane);
      const bool inside = at.y >= 0 && at.y < access->given.height && at.x >= 0 && at.x < access->given.width;
      call.addresses[lane] = address_of(access, at);
      call.mask |= (uint32_t)(inside || !tile->checked) << lane;
    }
    if (!te_step_lanes(access->collective, &call, image + first * tile->element_bytes)) return false;
  }
  return true;
}

bool te_run_tile(const te_collective *collective) {
  const te_call_site *call_site = collective->call_site;
  const te_tile_site *tile = &call_site->tile;
  tile_access access = {collective, tile, .packing = 4 / tile->element_bytes};
  memcpy(&access.given, collective->lanes->frame, sizeof access.given);
  te_expect_uniform(collective, 0, 3);
  collective->worker->current_site = call_site->site;
  if (access.given.order > (tile->use == TE_MATRIX_B ? TE_PACKED_ROWS : TE_COLUMN_MAJOR))
    return te_worker_fail(collective->worker, TE_STOP_ERROR,
                          "a cooperative matrix has the layout %u: 0 is row-major, 1 is column-major, and "
                          "2, for B only, is packed",
                          access.given.order);
  alignas(TE_GRF_BYTES) uint8_t image[TILE_BYTES + TE_GRF_BYTES] = {0};
  if (tile->stores) {
    const te_frame_slot *values = &call_site->operands[TE_TILE_OPERANDS];
    te_lanes_to_image(collective, values->offset, te_slot_view(values), image);
  }
  te_op op = {.opcode = tile->stores ? TILEEMU_OP_STORE2D : TILEEMU_OP_LOAD2D};
  const uint8_t *moved = choose_block(&access, op.opcode, &op.block) ? te_step_block(collective, &op, image)
                         : move_elements(&access, image)             ? image
                                                                     : NULL;
  if (moved && !tile->stores)
    te_deliver_image(collective, moved, tile->rows * tile->columns * tile->element_bytes);
  return moved != NULL;
}
