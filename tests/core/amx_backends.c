/* Every backend of this host against the reference, and against results from silicon. */
#include "core/kernels.h"
#include "selftest/backends.h"
#include <stdio.h>
#include <stdlib.h>

enum { FIRST = TILEEMU_OP_TDPBSSD, MULTIPLIES = TILEEMU_OP_TDPHF8PS - FIRST + 1 };

static te_machine machines[2];
static tileemu_backend backends[TE_BACKEND_COUNT]; /* the reference first */
static te_kernels kernels[MAX_KERNEL_SETS];
static uint32_t backend_count, kernel_count;

/* machines[1] is the reference. */
static void start_machines(uint32_t set, tileemu_numerics numerics, const te_amx_case *operands) {
  const te_settings settings = {
      .target = TILEEMU_DMR, .backend = TILEEMU_BACKEND_REFERENCE, .numerics = numerics};
  for (uint32_t m = 0; m < 2; m++) {
    te_machine_init(&machines[m], &settings, &te_host_memory);
    te_load_amx_case(&machines[m], operands);
  }
  machines[0].kernels = kernels[set];
}

static void compare_kernels(tileemu_opcode opcode, tileemu_numerics numerics, const te_amx_case *operands,
                            uint32_t round) {
  const te_op op = {.opcode = opcode, .amx = {.a = 1, .b = 2}};
  for (uint32_t set = 0; set < kernel_count; set++) {
    te_error error;
    start_machines(set, numerics, operands);
    if (!te_step_both(&machines[0], &machines[1], &op, round, &error))
      ck_abort_msg("kernels %u, round %u: %s", set, round, error.message);
  }
}

START_TEST(fast_paths_have_the_reference_bits) {
  const tileemu_opcode opcode = _i < MULTIPLIES ? (tileemu_opcode)(FIRST + _i) : TILEEMU_OP_TDPBF16PS;
  uint64_t seed = 2026;
  for (uint32_t round = 0; round < 400; round++) {
    te_amx_case operands;
    te_make_amx_case(opcode, (te_aim)(round / 8 % TE_AIM_COUNT), &seed, &operands);
    compare_kernels(opcode, _i < MULTIPLIES ? TILEEMU_NUMERICS_SILICON : TILEEMU_NUMERICS_LLVM, &operands,
                    round);
  }
}
END_TEST

START_TEST(the_same_nan_wins_among_many) {
  const tileemu_opcode opcodes[] = {TILEEMU_OP_TDPBF16PS, TILEEMU_OP_TDPBF16PS, TILEEMU_OP_TDPFP16PS,
                                    TILEEMU_OP_TCMMRLFP16PS, TILEEMU_OP_TCMMIMFP16PS};
  uint64_t seed = 3;
  for (uint32_t round = 0; round < 27; round++) {
    te_amx_case operands = {.rows = 16, .columns = 16, .depth = 16};
    for (uint32_t i = 0; i < 3 * 512; i++) {
      const uint16_t bits = (uint16_t)test_random(&seed), special = _i < 2 || i % 3 == 2 ? 0x7F80 : 0x7C00;
      const uint16_t few_payloads = bits & 0x8241; /* with no payload, it is an infinity */
      (i % 3 == 0   ? &operands.a
       : i % 3 == 1 ? &operands.b
                    : &operands.c)
          ->rows[i / 96]
          .words[i / 3 % 32] = test_below(&seed, 2U << round % 9) ? bits & 0xBBBB : few_payloads | special;
    }
    compare_kernels(opcodes[_i], _i == 1 ? TILEEMU_NUMERICS_LLVM : TILEEMU_NUMERICS_SILICON, &operands,
                    round);
  }
}
END_TEST

/* Most elements are the largest of `fields` exponents, so that sums come near their bound. */
static void fill_fp8(te_tile *tile, tileemu_type type, uint32_t fields, bool one_sign, uint64_t *seed) {
  const uint32_t fraction = te_types[type].fraction_bits, largest = type == TILEEMU_E4M3 ? 0x7E : 0x7B;
  const uint32_t lowest = test_below(seed, (largest >> fraction) + 2 - fields) << fraction,
                 span = fields << fraction;
  for (uint32_t i = 0; i < sizeof *tile; i++) {
    const uint32_t size = lowest + (test_below(seed, 16) ? span - 1 : test_below(seed, span));
    ((uint8_t *)tile)[i] =
        (uint8_t)((size < largest ? size : largest) | (one_sign ? 0 : test_below(seed, 2) << 7));
  }
}

/* The range of the exponents decides between integers, doubles and pairs of doubles. */
START_TEST(fp8_is_exact_over_every_range) {
  const te_op_info *info = &te_ops[_i];
  uint64_t seed = 5;
  for (uint32_t round = 0; round < 160; round++) {
    te_amx_case operands = {.rows = 2, .columns = 16, .depth = 16};
    const uint32_t a_fields = 1 + test_below(&seed, info->a_type == TILEEMU_E4M3 || round % 4 < 2 ? 16 : 31);
    const uint32_t b_fields = 1 + test_below(&seed, info->b_type == TILEEMU_E4M3 || round % 4 < 2 ? 16 : 31);
    fill_fp8(&operands.a, info->a_type, a_fields, round % 2, &seed);
    fill_fp8(&operands.b, info->b_type, b_fields, round % 2, &seed);
    memset(&operands.a.rows[2], 0, 14 * sizeof(te_row));
    compare_kernels((tileemu_opcode)_i, TILEEMU_NUMERICS_SILICON, &operands, round);
  }
}
END_TEST

static te_op random_op(uint64_t *seed, const uint8_t *memory, tileemu_opcode *multiply) {
  te_op op = {.amx = {.tile = (uint8_t)test_below(seed, 4), .a = (uint8_t)test_below(seed, 4)}};
  op.amx.b = (uint8_t)test_below(seed, 4);
  op.amx.address = (uintptr_t)memory + 2048 + 2 * test_below(seed, 64);
  op.amx.stride = 2 * ((int64_t)test_below(seed, 120) - 60);
  const uint32_t roll = test_below(seed, 40);
  if (roll < 3)
    *multiply = roll ? (tileemu_opcode)(FIRST + test_below(seed, MULTIPLIES)) : TILEEMU_OP_TDPBF16PS;
  op.opcode = roll < 16 ? TILEEMU_OP_TILELOADD : roll < 18 ? TILEEMU_OP_TILEZERO : *multiply;
  return op;
}

/* A load guesses how its tile will be used, and a multiply keeps what it widened. */
START_TEST(no_sequence_finds_a_stale_widened_tile) {
  static uint16_t memory[2304];
  uint64_t seed = (uint64_t)_i;
  for (size_t i = 0; i < sizeof memory / sizeof *memory; i++)
    memory[i] = (uint16_t)(test_random(&seed) & 0xBBBB); /* finite in every type */
  const te_amx_case full = {.rows = 16, .columns = 16, .depth = 16};
  for (uint32_t set = 0; set < kernel_count; set++) {
    start_machines(set, _i ? TILEEMU_NUMERICS_LLVM : TILEEMU_NUMERICS_SILICON, &full);
    for (uint32_t m = 0; m < 2; m++) {
      machines[m].state.amx.config.rows[3] = TE_TILE_ROWS;
      machines[m].state.amx.config.colsb[3] = TE_ROW_BYTES;
    }
    tileemu_opcode multiply = TILEEMU_OP_TDPBF16PS;
    for (uint32_t step = 0; step < 1500; step++) {
      const te_op op = random_op(&seed, (const uint8_t *)memory, &multiply);
      te_error error;
      ck_assert_msg(te_step_both(&machines[0], &machines[1], &op, step, &error), "step %u: %s", step,
                    error.message);
    }
  }
}
END_TEST

static uint32_t first_result(tileemu_backend backend, const te_amx_case *operands) {
  te_event event;
  te_machine_init(machines, &(te_settings){.backend = backend}, &te_host_memory);
  te_load_amx_case(machines, operands);
  ck_assert(te_step(machines, &(te_op){.opcode = TILEEMU_OP_TDPBF16PS, .amx = {.a = 1, .b = 2}}, &event));
  return machines->state.amx.tiles[0].rows[0].dwords[0];
}

/* A line is: name, K, C before, the 2K values of A, those of B, C after. */
static void check_vector(char *line) {
  char *at = line + strcspn(line, "\t");
  te_amx_case operands = {.rows = 1, .columns = 1, .depth = (uint32_t)strtoul(at, &at, 10)};
  ck_assert(operands.depth >= 1 && operands.depth <= TE_ROW_DWORDS);
  operands.c.rows[0].dwords[0] = (uint32_t)strtoul(at, &at, 16);
  for (uint32_t t = 0; t < 2 * operands.depth; t++)
    operands.a.rows[0].words[t] = (uint16_t)strtoul(at, &at, 16);
  for (uint32_t t = 0; t < 2 * operands.depth; t++)
    operands.b.rows[t / 2].words[t % 2] = (uint16_t)strtoul(at, &at, 16);
  const uint32_t expected = (uint32_t)strtoul(at, &at, 16);
  ck_assert_msg(*at == '\n' || *at == '\0', "%.40s: the line has more fields", line);
  for (uint32_t i = 0; i < backend_count; i++) {
    const uint32_t got = first_result(backends[i], &operands);
    if (got != expected)
      ck_abort_msg("%.40s: %08x, not %08x, on backend %d", line, got, expected, backends[i]);
  }
}

START_TEST(silicon_vectors_match) {
  static const struct {
    const char *name;
    uint32_t lines;
  } files[] = {{"bf16_recorded_emr.tsv", 23}, {"bf16_replayed_emr.tsv", 2848}};
  char line[4096];
  snprintf(line, sizeof line, "%s/%s", getenv("TILEEMU_VECTORS"), files[_i].name);
  FILE *stream = fopen(line, "r");
  ck_assert_msg(stream && fgets(line, sizeof line, stream), "cannot read %s", line);
  uint32_t count = 0;
  for (; fgets(line, sizeof line, stream); count++) check_vector(line);
  fclose(stream);
  ck_assert_uint_eq(count, files[_i].lines);
}
END_TEST

void test_suite(TCase *tests) {
  for (uint32_t backend = TILEEMU_BACKEND_REFERENCE; backend < TE_BACKEND_COUNT; backend++)
    if (te_backend_available((tileemu_backend)backend)) backends[backend_count++] = (tileemu_backend)backend;
  kernel_count = list_kernels(kernels);
  if (kernel_count) {
    tcase_add_loop_test(tests, fast_paths_have_the_reference_bits, 0, MULTIPLIES + 1);
    tcase_add_loop_test(tests, the_same_nan_wins_among_many, 0, 5);
    tcase_add_loop_test(tests, fp8_is_exact_over_every_range, TILEEMU_OP_TDPBF8PS, TILEEMU_OP_TDPHF8PS + 1);
    tcase_add_loop_test(tests, no_sequence_finds_a_stale_widened_tile, 0, 2);
  } else {
    test_skip("fast paths", "this CPU has only the reference");
  }
  if (getenv("TILEEMU_VECTORS"))
    tcase_add_loop_test(tests, silicon_vectors_match, 0, 2);
  else
    test_skip("silicon vectors", "TILEEMU_VECTORS names no folder");
}
