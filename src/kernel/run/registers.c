/* Hands out registers, and transposes between their image and the lanes' values. */
#include "kernel/run/registers.h"
#include "kernel/run/worker.h"
#include <string.h>

enum { HASHED_BYTES = 32 };

typedef uint64_t eight_bytes __attribute__((may_alias, aligned(1)));

/* What `filled` holds for eight whole registers. */
static const uint64_t eight_filled = UINT64_C(0x0101010101010101) * TE_GRF_BYTES;

static uint32_t hint_of(const uint8_t *bytes) {
  const eight_bytes *words = (const eight_bytes *)bytes;
  const uint64_t mixed =
      (words[0] + 3 * words[1] + 5 * words[2] + 9 * words[3]) * UINT64_C(0x9E3779B97F4A7C15);
  return (uint32_t)(mixed >> (64 - TE_REGISTER_HINT_BITS));
}

void te_registers_forget(te_registers *registers) {
  if (registers->next) *registers = (te_registers){0};
}

static bool are_filled(const te_registers *registers, uint32_t first, uint32_t size) {
  if (first + te_registers_for(size) > TE_GRF_MAX) return false;
  const uint8_t *filled = registers->filled + first;
  for (; size >= 8 * TE_GRF_BYTES; size -= 8 * TE_GRF_BYTES, filled += 8)
    if (*(const eight_bytes *)filled != eight_filled) return false;
  for (; size >= TE_GRF_BYTES; size -= TE_GRF_BYTES)
    if (*filled++ < TE_GRF_BYTES) return false;
  return size == 0 || *filled >= size;
}

void te_registers_begin(te_registers *registers) {
  registers->pinned_count = 0;
}

static bool overlaps_operand(const te_registers *registers, uint32_t first, uint32_t end) {
  for (uint32_t i = 0; i < registers->pinned_count; i++)
    if (first < registers->pinned[i].end && registers->pinned[i].first < end) return true;
  return false;
}

uint32_t te_registers_result(te_registers *registers, uint32_t size) {
  const uint32_t count = te_registers_for(size);
  uint32_t first = registers->next;
  while (first + count > TE_GRF_MAX || overlaps_operand(registers, first, first + count))
    first = first + count >= TE_GRF_MAX ? 0 : first + 1;
  registers->next = first + count;
  uint8_t *filled = registers->filled + first;
  for (; size >= 8 * TE_GRF_BYTES; size -= 8 * TE_GRF_BYTES, filled += 8)
    *(eight_bytes *)filled = eight_filled;
  for (; size >= TE_GRF_BYTES; size -= TE_GRF_BYTES) *filled++ = TE_GRF_BYTES;
  if (size) *filled = (uint8_t)size;
  return first * TE_GRF_BYTES;
}

static uint32_t find_or_copy(te_worker *worker, const uint8_t *bytes, uint32_t size) {
  te_registers *registers = &worker->registers;
  uint8_t *file = worker->machine.state.grf;
  uint8_t *hint = &registers->hints[size >= HASHED_BYTES ? hint_of(bytes) : 0];
  uint32_t offset = *hint * TE_GRF_BYTES;
  if (are_filled(registers, *hint, size) && memcmp(file + offset, bytes, size) == 0) return offset;
  offset = te_registers_result(registers, size);
  memcpy(file + offset, bytes, size);
  te_monitor_wrote(&worker->monitor, TE_SPACE_REGISTERS, offset, bytes, size);
  *hint = (uint8_t)(offset / TE_GRF_BYTES);
  return offset;
}

uint32_t te_registers_operand(te_worker *worker, const uint8_t *bytes, uint32_t size) {
  te_registers *registers = &worker->registers;
  const uintptr_t in_file = (uintptr_t)bytes - (uintptr_t)worker->machine.state.grf;
  const uint32_t offset =
      in_file < sizeof worker->machine.state.grf ? (uint32_t)in_file : find_or_copy(worker, bytes, size);
  registers->pinned[registers->pinned_count].first = offset / TE_GRF_BYTES;
  registers->pinned[registers->pinned_count++].end = offset / TE_GRF_BYTES + te_registers_for(size);
  return offset;
}

void te_registers_publish(te_worker *worker, uint32_t offset, uint32_t size) {
  for (uint32_t at = offset; at < offset + size; at += TE_GRF_BYTES)
    worker->registers.hints[hint_of(worker->machine.state.grf + at)] = (uint8_t)(at / TE_GRF_BYTES);
}

/* Every x86-64 and AArch64 host has 16-byte vectors, so these need no choice of backend. */
typedef uint16_t words __attribute__((vector_size(16)));
typedef uint32_t dwords __attribute__((vector_size(16)));
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

/* Interleaving the first half of the rows with the second, log2(side) times over, transposes a square. */
INLINE void transpose_square(words *rows, uint32_t side) {
  UNROLL for (uint32_t round = 1; round < side; round *= 2) {
    words mixed[8];
    UNROLL for (uint32_t i = 0; i < side / 2; i++) {
      const words a = rows[i], b = rows[i + side / 2];
      if (side == 8) {
        mixed[2 * i] = __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
        mixed[2 * i + 1] = __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
      } else {
        mixed[2 * i] = (words)__builtin_shufflevector((dwords)a, (dwords)b, 0, 4, 1, 5);
        mixed[2 * i + 1] = (words)__builtin_shufflevector((dwords)a, (dwords)b, 2, 6, 3, 7);
      }
    }
    UNROLL for (uint32_t i = 0; i < side; i++) rows[i] = mixed[i];
  }
}

INLINE void move_squares(const te_work_item *lanes, uint32_t offset, uint32_t unit_bytes, uint32_t units,
                         uint8_t *image, size_t width, bool to_image) {
  const uint32_t side = sizeof(words) / unit_bytes;
  for (size_t unit = 0; unit < units; unit += side) {
    UNROLL for (size_t lane = 0; lane < TE_SUBGROUP_SIZE; lane += side) {
      uint8_t *in_lane[8], *in_image[8];
      words rows[8];
      UNROLL for (size_t i = 0; i < side; i++) {
        in_lane[i] = lanes[lane + i].frame + offset + unit * unit_bytes;
        in_image[i] = image + ((unit + i) * width + lane) * unit_bytes;
        memcpy(&rows[i], to_image ? in_lane[i] : in_image[i], sizeof(words));
      }
      transpose_square(rows, side);
      UNROLL for (size_t i = 0; i < side; i++)
          memcpy(to_image ? in_image[i] : in_lane[i], &rows[i], sizeof(words));
    }
  }
}

INLINE void move_units(const te_work_item *lanes, uint32_t offset, uint32_t unit_bytes, uint32_t units,
                       uint8_t *image, size_t width, bool to_image) {
  for (size_t unit = 0; unit < units; unit++)
    for (size_t lane = 0; lane < TE_SUBGROUP_SIZE; lane++) {
      uint8_t *in_lane = lanes[lane].frame + offset + unit * unit_bytes;
      uint8_t *in_image = image + (unit * width + lane) * unit_bytes;
      memcpy(to_image ? in_image : in_lane, to_image ? in_lane : in_image, unit_bytes);
    }
}

/* Moves 16 lanes of an image that is `width` lanes wide. Each call has a constant size of unit, for the
 * compiler's sake. */
INLINE void move(const te_work_item *lanes, uint32_t offset, te_lane_view view, uint8_t *image, size_t width,
                 bool to_image) {
  const bool whole_squares = view.unit_bytes * view.units % sizeof(words) == 0;
  if (view.unit_bytes == 4 && whole_squares)
    move_squares(lanes, offset, 4, view.units, image, width, to_image);
  else if (view.unit_bytes == 2 && whole_squares)
    move_squares(lanes, offset, 2, view.units, image, width, to_image);
  else if (view.unit_bytes == 4)
    move_units(lanes, offset, 4, view.units, image, width, to_image);
  else if (view.unit_bytes == 2)
    move_units(lanes, offset, 2, view.units, image, width, to_image);
  else
    move_units(lanes, offset, view.unit_bytes, view.units, image, width, to_image);
}

void te_lanes_to_image(const te_collective *collective, uint32_t offset, te_lane_view view, uint8_t *image) {
  for (size_t lane = 0; lane < collective->count; lane += TE_SUBGROUP_SIZE)
    move(collective->lanes + lane, offset, view, image + lane * view.unit_bytes, collective->count, true);
}

void te_image_to_lanes(const te_collective *collective, uint32_t offset, te_lane_view view,
                       const uint8_t *image) {
  for (size_t lane = 0; lane < collective->count; lane += TE_SUBGROUP_SIZE)
    move(collective->lanes + lane, offset, view, (uint8_t *)image + lane * view.unit_bytes, collective->count,
         false);
}
