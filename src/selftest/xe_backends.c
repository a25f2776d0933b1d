/* Seeded DPAS and 2D block loads, aimed at where a fast backend leaves one path for another. */
#include "selftest/xe_backends.h"
#include "core/xe/xe.h"
#include "num/random.h"
#include "text/names.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
  OPERAND_BYTES = TE_DPAS_MAX_ROWS * TE_GRF_BYTES, /* the most that A, B, C or D takes */
  A_AT = 0,
  B_AT = OPERAND_BYTES,
  C_AT = 2 * OPERAND_BYTES,
  D_AT = 3 * OPERAND_BYTES,
  USED_BYTES = 4 * OPERAND_BYTES, /* of the register file; the largest block load fits too */
  SURFACE_ROWS = 48,
  SURFACE_PITCH = 256
};

/* What one line of the report covers. */
typedef struct family {
  uint32_t factors; /* the set of types that A comes from; empty for a load */
  tileemu_numerics numerics;
  te_block_kind kind;
} family;

typedef struct xe_case {
  te_settings settings;
  te_op op;
  uint8_t registers[USED_BYTES];
  alignas(TE_SURFACE_ALIGNMENT) uint8_t memory[SURFACE_ROWS * SURFACE_PITCH];
} xe_case;

/* Completes a case whose target is chosen and whose registers are random. */
typedef void make_case_fn(const family *wanted, te_aim aim, uint64_t *random, xe_case *made);

static bool one_in(uint64_t *random, uint32_t chances) {
  return te_random_below(random, chances) == 0;
}

static void fill_randomly(uint8_t *bytes, size_t size, uint64_t *random) {
  for (size_t i = 0; i < size / sizeof(uint64_t); i++)
    te_element_set(TILEEMU_U64, bytes, i, te_random(random));
}

/* A fast path is chosen from an operand's extremes, so a lone awkward element must be seen wherever it is. */
static void fill_operand(xe_case *made, te_xe_operand operand, te_aim aim, bool sparse, uint64_t *random) {
  const uint32_t count = OPERAND_BYTES * 8 / te_types[operand.type].bits;
  for (uint32_t i = 0; i < count; i++) {
    const te_aim chosen = !sparse || one_in(random, count) ? aim : TE_AIM_ORDINARY;
    te_element_set(operand.type, made->registers + operand.offset, i,
                   te_aimed_element(operand.type, chosen, operand.offset == C_AT, random));
  }
}

static uint64_t scaled(tileemu_type type, uint64_t significand, int32_t exponent) {
  return te_pack(type, (te_real){TE_FINITE, false, exponent, significand}, TE_KEEP_DENORMALS);
}

/* Leaves one output only its C and two large products that cancel. A sum in doubles loses C's last bit
 * between the two, and their size sweeps past the point at which it starts to. */
static void bury_c(xe_case *made, const te_dpas_operands *dpas, uint64_t *random) {
  const tileemu_type type = dpas->a.type;
  const uint32_t k = te_dpas_k(type, type), pair = te_random_below(random, TE_DPAS_DEPTH);
  const uint32_t row = te_random_below(random, dpas->rows), column = te_random_below(random, TE_DPAS_COLUMNS);
  const te_dpas_product layout = {.b_type = type, .k = k};
  const uint32_t first = 2 * pair * k / TE_DPAS_COLUMNS, second = first ^ 1;
  const int32_t exponent = (type == TILEEMU_F16 ? 15 : 28) - (int32_t)te_random_below(random, 12);
  const uint64_t large = scaled(type, 1, exponent), other = scaled(type, 1, type == TILEEMU_F16 ? 15 : 4);
  const uint64_t sign = UINT64_C(1) << (te_types[type].bits - 1);
  const bool in_a = one_in(random, 2);
  uint8_t *const a = made->registers + A_AT, *const b = made->registers + B_AT;
  for (uint32_t i = 0; i < k; i++) {
    const uint64_t factor = in_a ? large : other;
    te_element_set(type, a, te_dpas_a_index(&layout, row, i), i == first || i == second ? factor : 0);
  }
  te_element_set(type, b, te_dpas_b_index(&layout, first, column), in_a ? other : large);
  te_element_set(type, b, te_dpas_b_index(&layout, second, column), (in_a ? other : large) ^ sign);
  te_element_set(dpas->c.type, made->registers + C_AT, row * TE_DPAS_COLUMNS + column,
                 scaled(dpas->c.type, (1 << 23) + 1, -27));
}

/* A member of a set of types. Those that have fast code of their own come more often. */
static tileemu_type pick_type(uint32_t set, uint64_t *random) {
  const uint32_t favourites = set & (TE_TYPE_SET(S8) | TE_TYPE_SET(U8) | TE_TYPE_SET(F32));
  uint32_t chosen = 0, seen = 0;
  TE_FOR_EACH (type, favourites && one_in(random, 2) ? favourites : set)
    if (one_in(random, ++seen)) chosen = type;
  return (tileemu_type)chosen;
}

static void make_dpas(const family *wanted, te_aim aim, uint64_t *random, xe_case *made) {
  te_dpas_operands dpas = {.depth = TE_DPAS_DEPTH};
  const te_xe_target *target = te_xe_target_of(made->settings.target);
  dpas.rows = one_in(random, 2) ? target->dpas_rows : 1 + te_random_below(random, target->dpas_rows);
  dpas.null_c = one_in(random, 5);
  dpas.a = (te_xe_operand){A_AT, pick_type(wanted->factors & target->dpas_types, random)};
  dpas.b = (te_xe_operand){B_AT, pick_type(te_dpas_partners(target, dpas.a.type), random)};
  dpas.c = (te_xe_operand){C_AT, pick_type(te_types[dpas.a.type].dpas.sums, random)};
  dpas.d = (te_xe_operand){C_AT, pick_type(te_types[dpas.a.type].dpas.sums, random)};
  if (one_in(random, 2)) dpas.d.offset = TE_GRF_BYTES * te_random_below(random, D_AT / TE_GRF_BYTES + 1);
  const bool sparse = one_in(random, 2),
             buried = te_types[dpas.a.type].type_class == TE_FLOAT && one_in(random, 3);
  if (buried) aim = TE_AIM_ORDINARY;
  fill_operand(made, dpas.a, aim, sparse, random);
  fill_operand(made, dpas.b, aim, sparse, random);
  fill_operand(made, dpas.c, aim, sparse, random);
  if (buried) bury_c(made, &dpas, random);
  made->op = (te_op){.opcode = TILEEMU_OP_DPAS, .dpas = dpas};
  made->settings.numerics = wanted->numerics;
  if (one_in(random, 3)) made->settings.flush = te_random_below(random, TE_FLUSH_ALL + 1);
}

static te_block_shape pick_shape(const te_settings *settings, te_block_kind kind, uint64_t *random) {
  te_block_family chosen = {0}, candidate;
  for (uint32_t i = 0, seen = 0; te_block_family_at(settings->target, settings->rules, i, &candidate); i++)
    if (candidate.kind == kind && one_in(random, ++seen)) chosen = candidate;
  return te_block_family_member(&chosen, te_random_below(random, te_block_family_size(&chosen))).shape;
}

/* Mostly on the surface; otherwise anywhere from wholly before it to wholly past it. */
static int32_t pick_start(uint32_t block, uint32_t surface, uint64_t *random) {
  if (block <= surface && !one_in(random, 3)) return (int32_t)te_random_below(random, surface - block + 1);
  return (int32_t)te_random_below(random, surface + block + 1) - (int32_t)block;
}

static void make_load(const family *wanted, te_aim aim, uint64_t *random, xe_case *made) {
  (void)aim;
  made->settings.rules = one_in(random, 2) ? TILEEMU_RULES_UARCH : TILEEMU_RULES_HW;
  fill_randomly(made->memory, sizeof made->memory, random);
  te_block_operands block = {.surface.base = (uintptr_t)made->memory};
  block.shape = pick_shape(&made->settings, wanted->kind, random);
  block.surface.pitch = SURFACE_PITCH - 16 * te_random_below(random, 8);
  block.surface.width = block.surface.pitch - 4 * te_random_below(random, 16);
  block.surface.height = SURFACE_ROWS - te_random_below(random, 24);
  block.x = pick_start(block.shape.width * block.shape.count,
                       block.surface.width * 8 / block.shape.element_bits, random);
  block.y = pick_start(block.shape.height, block.surface.height, random);
  made->op = (te_op){.opcode = TILEEMU_OP_LOAD2D, .block = block};
}

static tileemu_target pick_target(uint32_t factors, uint64_t *random) {
  tileemu_target chosen = TE_DEFAULT_XE_TARGET;
  for (uint32_t i = 0, seen = 0; i < TE_XE_TARGET_COUNT; i++)
    if ((!factors || te_xe_targets[i].dpas_types & factors) && one_in(random, ++seen))
      chosen = te_xe_targets[i].id;
  return chosen;
}

static void load_case(te_machine *machine, const xe_case *made, tileemu_backend backend) {
  te_settings settings = made->settings;
  settings.backend = backend;
  te_machine_configure(machine, &settings);
  memcpy(machine->state.grf, made->registers, sizeof made->registers);
}

typedef struct comparison {
  tileemu_backend backend;
  uint64_t seed, count;
  te_comparison_fn *report;
} comparison;

static bool cases_agree(const comparison *asked, make_case_fn *make, const family *wanted, te_error *error) {
  const te_settings start = {.target = TE_DEFAULT_XE_TARGET, .backend = TILEEMU_BACKEND_REFERENCE};
  te_machine fast, reference;
  te_machine_init(&fast, &start, &te_host_memory);
  te_machine_init(&reference, &start, &te_host_memory);
  uint64_t random = asked->seed;
  xe_case made;
  for (uint64_t i = 0; i < asked->count; i++) {
    made.settings = (te_settings){.target = pick_target(wanted->factors, &random)};
    fill_randomly(made.registers, sizeof made.registers, &random);
    make(wanted, (te_aim)(i % TE_AIM_COUNT), &random, &made);
    load_case(&fast, &made, asked->backend);
    load_case(&reference, &made, TILEEMU_BACKEND_REFERENCE);
    if (te_xe_validate(&reference.settings, &made.op).kind != TILEEMU_OK)
      te_error_set(error, "it is illegal, so it compares nothing");
    else if (te_step_both(&fast, &reference, &made.op, (uint32_t)(i / TE_AIM_COUNT), error))
      continue;
    te_error_prefix(error, "case %" PRIu64 " of seed %" PRIu64 ", on %s: ", i, asked->seed,
                    te_targets[made.settings.target].name);
    return false;
  }
  return true;
}

static bool compare(const comparison *asked, const char *name, const char *variant, make_case_fn *make,
                    family wanted) {
  te_error error;
  return asked->report(name, variant, cases_agree(asked, make, &wanted, &error), &error);
}

bool te_compare_xe_backend(tileemu_backend backend, uint64_t seed, uint64_t count, te_comparison_fn *report) {
  static const char *const loads[] = {
      [TE_BLOCK_LOAD] = "", [TE_BLOCK_TRANSFORM] = ".transform", [TE_BLOCK_TRANSPOSE] = ".transpose"};
  const comparison asked = {backend, seed, count, report};
  bool passed = compare(&asked, "dpas", ", integers", make_dpas,
                        (family){.factors = te_types[TILEEMU_S8].dpas.partners});
  for (uint32_t type = 0; type < TE_TYPE_COUNT; type++) {
    if (te_types[type].type_class != TE_FLOAT || !te_types[type].dpas.k) continue;
    for (const tileemu_numerics *model = te_dpas_models; model < te_dpas_models + TE_DPAS_MODELS; model++) {
      char variant[32];
      snprintf(variant, sizeof variant, ", %s, %s", te_types[type].name, te_numerics_names.name(*model));
      passed &= compare(&asked, "dpas", variant, make_dpas,
                        (family){.factors = TE_MEMBER(type), .numerics = *model});
    }
  }
  for (uint32_t kind = 0; kind < sizeof loads / sizeof *loads; kind++)
    passed &= compare(&asked, "load2d", loads[kind], make_load, (family){.kind = (te_block_kind)kind});
  return passed;
}
