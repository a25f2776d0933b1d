/* The shapes that the Xe instructions take, under each set of rules. */
#include "core/xe/shapes.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define ONLY(n) (UINT64_C(1) << ((n)-1))
#define POWERS (ONLY(1) | ONLY(2) | ONLY(4) | ONLY(8) | ONLY(16) | ONLY(32) | ONLY(64))
#define RANGE(from, to) (UINT64_MAX >> (64 - (to)) & ~(ONLY(from) - 1))
#define DOUBLING(from, to) (POWERS & RANGE(from, to))

typedef struct khronos_family {
  te_block_family family;
  bool in_mlir; /* MLIR's uArch table has it too */
} khronos_family;

/* cl_intel_subgroup_2d_block_io 1.1 */
/* clang-format off */
static const khronos_family khronos[] = {
  /* kind                bits width     heights           counts */
  {{TE_BLOCK_LOAD,       8,   ONLY(32), DOUBLING(1, 32),  DOUBLING(1, 2)}, true},
  {{TE_BLOCK_LOAD,       8,   ONLY(16), DOUBLING(8, 32),  ONLY(4)},        true},
  {{TE_BLOCK_LOAD,       16,  ONLY(16), DOUBLING(1, 32),  DOUBLING(1, 2)}, true},
  {{TE_BLOCK_LOAD,       32,  ONLY(8),  DOUBLING(1, 32),  DOUBLING(1, 2)}, false},
  {{TE_BLOCK_LOAD,       32,  ONLY(16), DOUBLING(1, 32),  ONLY(1)},        true},
  {{TE_BLOCK_TRANSFORM,  8,   ONLY(16), ONLY(32),         DOUBLING(1, 4)}, true},
  {{TE_BLOCK_TRANSFORM,  16,  ONLY(16), DOUBLING(16, 32), DOUBLING(1, 2)}, true},
  {{TE_BLOCK_TRANSPOSE,  32,  ONLY(8),  DOUBLING(16, 32), ONLY(1)},        true},
  {{TE_BLOCK_STORE,      8,   ONLY(16), DOUBLING(1, 8),   ONLY(1)},        true},
  {{TE_BLOCK_STORE,      8,   ONLY(32), DOUBLING(1, 8),   ONLY(1)},        false},
  {{TE_BLOCK_STORE,      16,  ONLY(16), DOUBLING(1, 8),   ONLY(1)},        true},
  {{TE_BLOCK_STORE,      32,  ONLY(16), DOUBLING(1, 8),   ONLY(1)},        true},
  {{TE_BLOCK_PREFETCH,   8,   ONLY(32), DOUBLING(1, 32),  DOUBLING(1, 2)}, true},
  {{TE_BLOCK_PREFETCH,   8,   ONLY(16), ONLY(32),         DOUBLING(1, 2)}, false},
  {{TE_BLOCK_PREFETCH,   8,   ONLY(16), DOUBLING(8, 32),  ONLY(4)},        false},
  {{TE_BLOCK_PREFETCH,   16,  ONLY(16), DOUBLING(1, 32),  DOUBLING(1, 2)}, true},
  {{TE_BLOCK_PREFETCH,   32,  ONLY(8),  DOUBLING(1, 32),  DOUBLING(1, 2)}, false},
  {{TE_BLOCK_PREFETCH,   32,  ONLY(16), DOUBLING(1, 32),  ONLY(1)},        true},
};
/* clang-format on */

static bool has(uint64_t set, uint32_t n) {
  return n - 1 < 64 && (set >> (n - 1) & 1);
}

/* The widths whose rows are whole dwords and at most `row_bytes` long. */
static uint64_t dword_widths(uint32_t bytes, uint32_t row_bytes) {
  const uint64_t whole = bytes == 1   ? UINT64_C(0x8888888888888888)
                         : bytes == 2 ? UINT64_C(0xAAAAAAAAAAAAAAAA)
                                      : UINT64_MAX;
  return whole & RANGE(1, row_bytes / bytes);
}

/* What the hardware takes for one kind, element width and count. False if nothing. */
static bool hardware_family(tileemu_target target, te_block_kind kind, uint32_t bits, uint32_t count,
                            te_block_family *family) {
  if (!te_is_element_width(bits) || !has(DOUBLING(1, 4), count) || bits * count > 64) return false;
  const uint32_t bytes = bits / 8;
  *family =
      (te_block_family){kind, bits, dword_widths(bytes, TE_GRF_BYTES / count), RANGE(1, 32), ONLY(count)};
  switch (kind) {
  case TE_BLOCK_TRANSFORM:
    if (bytes > 2) return false;
    family->widths &= dword_widths(bytes, te_xe_target_of(target)->transform_bytes[bytes - 1]);
    family->heights = RANGE(4 / bytes, 32);
    return true;
  case TE_BLOCK_TRANSPOSE:
    family->widths = bytes == 8 ? DOUBLING(1, 4) : RANGE(1, 8);
    if (bytes == 8) family->heights = ONLY(8);
    return bytes >= 4 && count == 1;
  case TE_BLOCK_STORE:
    family->heights = RANGE(1, 8);
    return count == 1;
  default:
    return true;
  }
}

static bool offers(tileemu_rules rules, const khronos_family *entry) {
  return entry->in_mlir || rules != TILEEMU_RULES_MLIR;
}

bool te_block_family_at(tileemu_target target, tileemu_rules rules, uint32_t index, te_block_family *family) {
  if (rules != TILEEMU_RULES_HW) {
    for (const khronos_family *entry = khronos; entry < khronos + COUNT_OF(khronos); entry++) {
      *family = entry->family;
      if (offers(rules, entry) && index-- == 0) return true;
    }
    return false;
  }
  for (uint32_t kind = 0; kind < TE_BLOCK_KIND_COUNT; kind++)
    for (uint32_t bits = 8; bits <= 64; bits *= 2)
      for (uint32_t count = 1; count <= 4; count *= 2)
        if (hardware_family(target, (te_block_kind)kind, bits, count, family) && index-- == 0) return true;
  return false;
}

static uint32_t size_of(uint64_t set) {
  uint32_t size = 0;
  for (; set; set &= set - 1) size++;
  return size;
}

/* Takes the lowest digit off `index`, in the base that is the set's size, and gives that member. */
static uint32_t take_member(uint64_t set, uint32_t *index) {
  const uint32_t size = size_of(set);
  if (size == 0) return 0;
  for (uint32_t skip = *index % size; skip; skip--) set &= set - 1;
  *index /= size;
  return (uint32_t)__builtin_ctzll(set) + 1;
}

uint32_t te_block_family_size(const te_block_family *family) {
  return size_of(family->widths) * size_of(family->heights) * size_of(family->counts);
}

te_block_form te_block_family_member(const te_block_family *family, uint32_t index) {
  te_block_form form = {family->kind == TE_BLOCK_STORE      ? TILEEMU_OP_STORE2D
                        : family->kind == TE_BLOCK_PREFETCH ? TILEEMU_OP_PREFETCH2D
                                                            : TILEEMU_OP_LOAD2D,
                        {.element_bits = family->element_bits,
                         .transform = family->kind == TE_BLOCK_TRANSFORM,
                         .transpose = family->kind == TE_BLOCK_TRANSPOSE}};
  form.shape.height = take_member(family->heights, &index);
  form.shape.count = take_member(family->counts, &index);
  form.shape.width = take_member(family->widths, &index);
  return form;
}

bool te_block_form_at(tileemu_target target, tileemu_rules rules, uint32_t index, te_block_form *form) {
  te_block_family family;
  for (uint32_t i = 0; te_block_family_at(target, rules, i, &family); i++) {
    if (index < te_block_family_size(&family)) {
      *form = te_block_family_member(&family, index);
      return true;
    }
    index -= te_block_family_size(&family);
  }
  return false;
}

te_block_kind te_block_kind_of(tileemu_opcode opcode, const te_block_shape *shape) {
  if (!shape->transform && !shape->transpose)
    return opcode == TILEEMU_OP_LOAD2D    ? TE_BLOCK_LOAD
           : opcode == TILEEMU_OP_STORE2D ? TE_BLOCK_STORE
                                          : TE_BLOCK_PREFETCH;
  if (opcode != TILEEMU_OP_LOAD2D || shape->transform == shape->transpose) return TE_BLOCK_KIND_COUNT;
  return shape->transform ? TE_BLOCK_TRANSFORM : TE_BLOCK_TRANSPOSE;
}

static bool family_has(const te_block_family *family, te_block_kind kind, const te_block_shape *shape) {
  return family->kind == kind && family->element_bits == shape->element_bits &&
         has(family->widths, shape->width) && has(family->heights, shape->height) &&
         has(family->counts, shape->count);
}

bool te_block_legal(tileemu_target target, tileemu_rules rules, tileemu_opcode opcode,
                    const te_block_shape *shape) {
  const te_block_kind kind = te_block_kind_of(opcode, shape);
  if (kind == TE_BLOCK_KIND_COUNT) return false;
  if (rules == TILEEMU_RULES_HW) {
    te_block_family family;
    return hardware_family(target, kind, shape->element_bits, shape->count, &family) &&
           family_has(&family, kind, shape);
  }
  for (const khronos_family *entry = khronos; entry < khronos + COUNT_OF(khronos); entry++)
    if (family_has(&entry->family, kind, shape)) return offers(rules, entry);
  return false;
}

bool te_khronos_multiply_at(uint32_t index, te_dpas_form *form) {
  const uint32_t row_counts = 4; /* 1, 2, 4 and 8 rows */
  uint32_t skip = index / row_counts;
  for (uint32_t a = 0; a < TE_TYPE_COUNT; a++) {
    const te_type_info *info = &te_types[a];
    if (!info->dpas.has_builtins) continue;
    TE_FOR_EACH (b, info->dpas.partners)
      TE_FOR_EACH (sum, info->dpas.sums & ~TE_TYPE_SET(U32)) { /* their integer sums are all `int` */
        *form = (te_dpas_form){sum, sum, b, a, 1U << index % row_counts};
        if (te_types[b].bits == info->bits && skip-- == 0) return true;
      }
  }
  return false;
}

bool te_lanes_legal(tileemu_rules rules, const te_lanes_shape *shape) {
  const bool narrow = shape->element_bits < 32;
  if (!te_is_element_width(shape->element_bits) || (shape->widened && (!narrow || shape->block)))
    return false;
  if (!has(RANGE(1, shape->block ? 1 : TE_MAX_LANES), shape->lanes)) return false;
  if (rules != TILEEMU_RULES_HW)
    return has(RANGE(1, shape->block ? TE_MAX_RUN_ELEMENTS : TE_MAX_LANE_ELEMENTS), shape->count);
  if (narrow) return shape->count == 1 && !shape->block;
  return has(ONLY(3) | DOUBLING(1, shape->block ? TE_MAX_RUN_ELEMENTS : 8), shape->count);
}
