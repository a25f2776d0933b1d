/* The marker in tile multiplies of seeded random shapes: where it lies decides whether it is a finding. */
#include "core/amx/amx.h"
#include "lib/harness.h"
#include "observe/check/marker.h"
#include "observe/monitor.h"
#include <string.h>

static te_machine machine;
static te_monitor monitor;
static te_findings findings;
static te_tile c, a, b;

static void step(tileemu_opcode opcode, te_site site, te_amx_operands operands) {
  te_event event;
  if (!te_step(&machine, &(te_op){.opcode = opcode, .site = site, .amx = operands}, &event))
    ck_abort_msg("a fault");
}

static void multiply(tileemu_opcode opcode, uint8_t rows, uint16_t columns, uint8_t depth) {
  static const te_check_host host = {.has_marker = true};
  static te_stats stats;
  const te_tile *const sources[] = {&c, &a, &b};
  uint8_t config[TE_CONFIG_BYTES];
  te_tile result;
  te_machine_init(&machine, &(te_settings){.target = TILEEMU_DMR}, &te_host_memory);
  findings.count = 0;
  const te_finding_log log = {.findings = &findings, .disabled = ~(1U << TE_CODE_UNINITIALIZED)};
  te_monitor_attach(&monitor, &machine, &(te_monitor_setup){.stats = &stats, .log = log, .check = &host});
  te_config_encode(&(te_tile_config){.palette = 1,
                                     .rows = {rows, rows, depth},
                                     .colsb = {4 * columns, 4 * depth, 4 * columns}},
                   config);
  step(TILEEMU_OP_LDTILECFG, 1, (te_amx_operands){.address = (uintptr_t)config});
  for (uint8_t tile = 0; tile < 3; tile++)
    step(
        TILEEMU_OP_TILELOADD, "CAB" [tile],
        (te_amx_operands) { .tile = tile, .address = (uintptr_t)sources[tile], .stride = 64 });
  step(opcode, 1, (te_amx_operands){.tile = 0, .a = 1, .b = 2});
  step(TILEEMU_OP_TILESTORED, 1, (te_amx_operands){.address = (uintptr_t)&result, .stride = 64});
}

/* The marker, but for small positive numbers in the first dwords of the first rows. */
static void fill(te_tile *tile, uint32_t rows, uint32_t dwords, uint64_t *seed) {
  for (uint32_t i = 0; i < TE_TILE_ROWS * TE_ROW_DWORDS; i++)
    tile->rows[i / 16].dwords[i % 16] = i / 16 < rows && i % 16 < dwords
                                            ? ((uint32_t)test_random(seed) & 0x1F1F1F1F) | 0x01010101
                                            : TE_MARKER;
}

static const struct {
  tileemu_opcode opcode;
  uint32_t per_dword;
} forms[] = {
    {TILEEMU_OP_TDPBUSD, 4}, {TILEEMU_OP_TDPBF16PS, 2}, {TILEEMU_OP_TDPFP16PS, 2}, {TILEEMU_OP_TDPBF8PS, 4}};

START_TEST(garbage_is_reported_exactly_when_it_is_within_the_matrix) {
  uint64_t seed = 1;
  for (uint32_t round = 0; round < 90; round++) {
    const uint32_t rows = 2 + test_below(&seed, 15), columns = 2 + test_below(&seed, 15),
                   depth = 3 + test_below(&seed, 14);
    const uint32_t m = 1 + test_below(&seed, rows), n = 1 + test_below(&seed, columns);
    const uint32_t row = test_below(&seed, m), column = test_below(&seed, n),
                   k = test_below(&seed, depth - 1);
    fill(&c, m, n, &seed);
    fill(&a, m, depth, &seed);
    fill(&b, depth, n, &seed);
    /* A hole in the last line that exists looks like the start of the unused ones. */
    const bool in_a = round % 3 == 1 && row + 1 < m, in_b = round % 3 == 2 && column + 1 < n;
    if (in_a) a.rows[row].dwords[k] = a.rows[row].dwords[k + 1] = TE_MARKER;
    if (in_b) b.rows[k].dwords[column] = b.rows[k + 1].dwords[column] = TE_MARKER;
    multiply(forms[_i].opcode, (uint8_t)rows, (uint16_t)columns, (uint8_t)depth);
    ck_assert_msg(findings.count == (in_a || in_b), "round %u", round);
    if (!findings.count) continue;
    const te_noted_element *found = &findings.items[0].stored_garbage.element;
    const uint32_t element = k * forms[_i].per_dword;
    ck_assert_uint_eq(findings.items[0].site, in_a ? 'A' : 'B');
    ck_assert_msg(found->row == (in_a ? row : element) && found->column == (in_a ? element : column),
                  "round %u", round);
  }
}
END_TEST

START_TEST(random_bits_are_not_taken_for_the_marker) {
  uint64_t seed = 2;
  for (uint32_t round = 0; round < 20; round++) {
    for (uint32_t i = 0; i < TE_TILE_ROWS * TE_ROW_DWORDS; i++)
      a.rows[i / 16].dwords[i % 16] = (uint32_t)test_random(&seed);
    memcpy(a.rows[test_below(&seed, 15)].bytes + 2 * test_below(&seed, 32), &(uint32_t){TE_MARKER}, 2);
    b = c = a;
    multiply(forms[_i].opcode, 16, 16, 16);
    ck_assert_uint_eq(findings.count, 0);
  }
}
END_TEST

void test_suite(TCase *tests) {
  const int count = sizeof forms / sizeof *forms;
  tcase_add_loop_test(tests, garbage_is_reported_exactly_when_it_is_within_the_matrix, 0, count);
  tcase_add_loop_test(tests, random_bits_are_not_taken_for_the_marker, 0, count);
}
