/* The checker's quick tests of values and bounds, against plain arithmetic on seeded random cases. */
#include "core/amx/amx.h"
#include "lib/harness.h"
#include "observe/monitor.h"
#include "trace/shadow.h"
#include <stdlib.h>
#include <string.h>

static te_machine machine;
static te_monitor monitor;
static te_check_host host;
static te_stats stats;
static te_findings findings;

static void step(tileemu_opcode opcode, te_amx_operands operands) {
  te_event event;
  ck_assert(te_step(&machine, &(te_op){.opcode = opcode, .site = 1, .amx = operands}, &event));
}

static void start(void) {
  te_machine_init(&machine, &(te_settings){.target = TILEEMU_DMR}, &te_host_memory);
  findings.count = 0;
  host = (te_check_host){0};
  te_monitor_attach(&monitor, &machine,
                    &(te_monitor_setup){.stats = &stats, .log.findings = &findings, .check = &host});
  uint8_t config[TE_CONFIG_BYTES];
  te_config_encode(&(te_tile_config){.palette = 1, .rows = {16, 16, 16}, .colsb = {64, 64, 64}}, config);
  step(TILEEMU_OP_LDTILECFG, (te_amx_operands){.address = (uintptr_t)config});
}

static void multiply(tileemu_opcode opcode, const void *c, const void *a, const void *b) {
  const void *const sources[] = {c, a, b};
  start();
  for (uint8_t tile = 0; tile < 3; tile++)
    step(TILEEMU_OP_TILELOADD,
         (te_amx_operands){.tile = tile, .address = (uintptr_t)sources[tile], .stride = 64});
  step(opcode, (te_amx_operands){.tile = 0, .a = 1, .b = 2});
}

START_TEST(overflow_is_reported_exactly_when_the_sum_does_not_fit) {
  uint64_t seed = 1;
  for (uint32_t round = 0; round < 400; round++) {
    uint8_t a[16][64], b[16][64];
    int32_t c[16][16] = {0};
    for (uint32_t i = 0; i < 1024; i++) {
      a[i / 64][i % 64] = round % 8 == 3 ? 255 : (uint8_t)test_random(&seed);
      b[i / 64][i % 64] = round % 8 == 3 ? 255 : (uint8_t)test_random(&seed);
    }
    const bool a_signed = !(round & 2), b_signed = !(round & 1);
    const uint32_t row = test_below(&seed, 16), column = test_below(&seed, 16);
    int64_t sum = 0;
    for (uint32_t k = 0; k < 64; k++) {
      const uint8_t x = a[row][k], y = b[k / 4][column * 4 + k % 4];
      sum += (int64_t)(a_signed ? (int8_t)x : x) * (b_signed ? (int8_t)y : y);
    }
    if (sum == 0) continue;
    const bool over = test_below(&seed, 2);
    c[row][column] = (int32_t)(sum > 0 ? INT32_MAX - sum + over : INT32_MIN - sum - over);
    multiply(TILEEMU_OP_TDPBSSD + round % 4, c, a, b);
    ck_assert_uint_eq(findings.count, over);
    if (!over) continue;
    ck_assert_int_eq(findings.items[0].kind, TE_FINDING_INT_OVERFLOW);
    const te_int_overflow_finding *found = &findings.items[0].int_overflow;
    ck_assert(found->row == row && found->column == column && found->c == c[row][column] &&
              found->sum == sum);
  }
}
END_TEST

static const struct {
  tileemu_opcode opcode;
  uint32_t bytes, crossed;
  uint16_t one, nan;
} float_cases[] = {
    {TILEEMU_OP_TDPBF16PS, 2, 0, 0x3F80, 0xFFC1},    {TILEEMU_OP_TDPFP16PS, 2, 0, 0x3C00, 0x7C01},
    {TILEEMU_OP_TCMMRLFP16PS, 2, 0, 0x3C00, 0x7E00}, {TILEEMU_OP_TCMMIMFP16PS, 2, 1, 0x3C00, 0x7E00},
    {TILEEMU_OP_TDPBF8PS, 1, 0, 0x3C, 0x7E},         {TILEEMU_OP_TDPHF8PS, 1, 0, 0x38, 0x7F}};

START_TEST(a_nan_is_reported_exactly_when_it_meets_the_padding) {
  const size_t size = float_cases[_i].bytes;
  const uint32_t depth = 64 / (uint32_t)size, per_dword = 4 / (uint32_t)size;
  uint64_t seed = 2;
  for (uint32_t round = 0; round < 20; round++) {
    uint8_t a[1024], b[1024], c[1024] = {0};
    for (size_t at = 0; at < 1024; at += size) {
      memcpy(a + at, &float_cases[_i].one, size);
      memcpy(b + at, &float_cases[_i].one, size);
    }
    const uint32_t row = test_below(&seed, 16), k = test_below(&seed, depth), misses = round % 2;
    const uint32_t zero_k = k ^ float_cases[_i].crossed ^ misses;
    uint8_t *nan = a + row * 64 + k * size;
    memcpy(nan, &float_cases[_i].nan, size);
    for (uint32_t n = 0; n < 16; n++)
      memset(b + zero_k / per_dword * 64 + n * 4 + zero_k % per_dword * size, 0, size);
    multiply(float_cases[_i].opcode, c, a, b);
    ck_assert_uint_eq(findings.count, !misses);
    if (misses) continue;
    ck_assert_int_eq(findings.items[0].kind, TE_FINDING_NAN_TIMES_ZERO);
    const te_noted_element *found = &findings.items[0].nan_times_zero.element;
    ck_assert(found->operand == 'A' && found->holder.number == 1 && found->row == row && found->column == k);
    ck_assert(found->address == (uintptr_t)nan && found->meets_padding);
  }
}
END_TEST

static bool one_allocation(void *context, uint64_t address, te_allocation *allocation) {
  (void)context, (void)address;
  *allocation = (te_allocation){TE_ALLOCATION_HEAP, 1000, 500, 0, NULL, false};
  return true;
}

START_TEST(the_first_row_outside_the_allocation_is_named) {
  uint64_t seed = 3;
  start();
  host.find_allocation = one_allocation;
  for (uint32_t round = 0; round < 20000; round++) {
    const int64_t address = 950 + test_below(&seed, 600), stride = (int64_t)test_below(&seed, 129) - 64;
    const te_footprint rows = {(uint64_t)address, stride, 1 + test_below(&seed, 16),
                               1 + test_below(&seed, 64)};
    uint32_t row = 0;
    while (row < rows.rows && address + row * stride >= 1000 &&
           address + row * stride + rows.row_bytes <= 1500)
      row++;
    findings.count = 0;
    te_check_bounds(&monitor.checker, 1, &rows, TE_ACCESS_READ);
    if ((findings.count ? findings.items[0].row_outside.row : rows.rows) != row)
      ck_abort_msg("round %u", round);
  }
  findings.count = 0;
  te_check_bounds(&monitor.checker, 1, &(te_footprint){1000, INT64_MIN, 3, 4},
                  TE_ACCESS_READ); /* row 2 wraps back */
  ck_assert_uint_eq(findings.count, 1);
}
END_TEST

START_TEST(a_shadow_holds_what_an_array_would) {
  enum { SIZE = 333 };
  uint64_t seed = 4;
  bool plain[SIZE];
  memset(plain, _i, sizeof plain);
  te_shadow shadow = {.size = SIZE, .began_undefined = _i};
  for (uint32_t round = 0; round < 4000; round++) {
    const uint32_t size = 1 + test_below(&seed, 64), offset = test_below(&seed, SIZE - size + 1);
    uint64_t wanted = 0;
    const uint64_t mask = test_random(&seed);
    for (uint32_t i = 0; i < size; i++) {
      wanted |= (uint64_t)plain[offset + i] << i;
      plain[offset + i] = mask >> i & 1;
    }
    if (te_shadow_get(&shadow, offset, size) != wanted || !te_shadow_set(&shadow, offset, size, mask))
      ck_abort_msg("round %u", round);
  }
  free(shadow.changed);
}
END_TEST

static uint64_t module_of(void *context, te_site site) {
  (void)context;
  return site;
}

/* A letter for each step, in upper case for the second module: load configuration 1 or 2, release, or use. */
static uint32_t foreign_findings(const char *steps) {
  start();
  host.module_of = module_of;
  for (; *steps; steps++) {
    const char action = (char)(*steps | ' ');
    uint8_t config[TE_CONFIG_BYTES];
    te_config_encode(&(te_tile_config){.palette = 1, .rows = {action == 'a' ? 1 : 2}, .colsb = {4}}, config);
    te_op op = {
        .opcode = TILEEMU_OP_LDTILECFG, .site = action == *steps ? 1 : 2, .amx.address = (uintptr_t)config};
    if (action == 'r') op.opcode = TILEEMU_OP_TILERELEASE;
    if (action == 'u') op.opcode = TILEEMU_OP_TILEZERO;
    te_event event;
    (void)te_step(&machine, &op, &event);
  }
  return findings.count;
}

START_TEST(a_configuration_is_foreign_only_if_it_displaced_ones_own) {
  ck_assert_uint_eq(foreign_findings("aBu"), 1);
  ck_assert_uint_eq(foreign_findings("aRu"), 1);
  ck_assert_uint_eq(foreign_findings("aARu"), 1);
  ck_assert_uint_eq(foreign_findings("AuBuR"), 0);  /* a helper configures */
  ck_assert_uint_eq(foreign_findings("aurBu"), 0);  /* and does so after the module has let go */
  ck_assert_uint_eq(foreign_findings("aAu"), 0);    /* the shapes are the same */
  ck_assert_uint_eq(foreign_findings("auBUau"), 0); /* they take turns */
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_test(tests, overflow_is_reported_exactly_when_the_sum_does_not_fit);
  tcase_add_loop_test(tests, a_nan_is_reported_exactly_when_it_meets_the_padding, 0,
                      sizeof float_cases / sizeof *float_cases);
  tcase_add_test(tests, the_first_row_outside_the_allocation_is_named);
  tcase_add_loop_test(tests, a_shadow_holds_what_an_array_would, 0, 2);
  tcase_add_test(tests, a_configuration_is_foreign_only_if_it_displaced_ones_own);
}
