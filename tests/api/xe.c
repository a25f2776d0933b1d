/* The Xe unit and the dot products through the public API alone. */
#include "lib/harness.h"
#include <stdalign.h>
#include <string.h>
#include <tileemu/tileemu.h>

#define OP(name, ...) (&(tileemu_xe_op){sizeof(tileemu_xe_op), TILEEMU_OP_##name, __VA_ARGS__})
#define FORM(name, modifiers, result, a, b, components)                                                      \
  ((tileemu_dot_form){sizeof(tileemu_dot_form), TILEEMU_OP_##name, modifiers, TILEEMU_##result, TILEEMU_##a, \
                      TILEEMU_##b, TILEEMU_##result, components, 0})
#define ASSERT_OK(call) ck_assert_int_eq(call, TILEEMU_OK)

enum { PACKED = TILEEMU_XE_PACKED };

static tileemu_machine *create(tileemu_target target) {
  tileemu_machine *machine;
  ASSERT_OK(tileemu_create(&(tileemu_options){.size = sizeof(tileemu_options), .target = target, .check = 1},
                           &machine));
  return machine;
}

START_TEST(a_block_gemm) {
  alignas(64) static int8_t a[5][64], b[32][64];
  alignas(64) static int32_t c[5][16];
  uint64_t seed = 1;
  for (uint32_t i = 0; i < 32 * 64; i++)
    a[i / 64 % 5][i % 64] = b[i / 64][i * 7 % 64] = (int8_t)test_random(&seed);
  tileemu_machine *machine = create(TILEEMU_BMG);
  ASSERT_OK(tileemu_xe_run(machine, OP(LOAD2D, .block = {(uintptr_t)a, 64, 5, 64, 32, 0, 8, 8, 32, 1, 0})));
  ASSERT_OK(tileemu_xe_run(machine, OP(LOAD2D, TILEEMU_XE_TRANSFORM,
                                       .block = {(uintptr_t)b, 64, 32, 64, 16, 0, 8, 32, 16, 1, 8})));
  ASSERT_OK(tileemu_xe_run(
      machine,
      OP(DPAS, TILEEMU_XE_NULL_C,
         .dpas = {.d = {1024, TILEEMU_S32}, .b = {512, TILEEMU_S8}, .a = {0, TILEEMU_S8}, .rows = 8})));
  ASSERT_OK(tileemu_xe_run(machine, OP(STORE2D, .block = {(uintptr_t)c, 64, 5, 64, 0, 0, 32, 8, 16, 1, 16})));
  for (uint32_t i = 0; i < 5 * 16; i++) {
    int32_t sum = 0;
    for (uint32_t k = 0; k < 32; k++) sum += a[i / 16][32 + k] * b[k][16 + i % 16];
    ck_assert_int_eq(c[i / 16][i % 16], sum);
  }
  ck_assert_str_eq(tileemu_report(machine, TILEEMU_REPORT_FINDINGS), "");
  ASSERT_OK(
      tileemu_xe_run(machine, OP(PREFETCH2D, .block = {(uintptr_t)a, 32, 5, 64, 0, 0, 8, 8, 32, 1, 0})));
  ck_assert_ptr_nonnull(strstr(tileemu_report(machine, TILEEMU_REPORT_FINDINGS), "[surface-rule]"));
  tileemu_destroy(machine);
}
END_TEST

START_TEST(two_machines_share_local_memory) {
  const uint32_t values[] = {1, 2, 3, 4}, offsets[] = {12, 8, 4, 0}, reversed[] = {4, 0, 3, 1};
  uint32_t shared[4] = {0}, seen[4];
  tileemu_machine *writer = create(TILEEMU_PVC), *reader = create(TILEEMU_PVC);
  const tileemu_xe_op *gather =
      OP(GATHER, TILEEMU_XE_LOCAL | TILEEMU_XE_ZERO, .lanes = {0, {0, TILEEMU_U32}, 32, 1, 4, 2, 1});
  ASSERT_OK(tileemu_xe_set_local_memory(writer, shared, sizeof shared));
  ASSERT_OK(tileemu_xe_set_local_memory(reader, shared, sizeof shared));
  ASSERT_OK(tileemu_xe_set_registers(writer, 64, values, sizeof values));
  ASSERT_OK(tileemu_xe_run(
      writer, OP(STORE_MATRIX, TILEEMU_XE_COLUMN_MAJOR, .matrix = {0, 2, 2, 0, 0, 32, 0, 0, 2, 2, 1})));
  ASSERT_OK(tileemu_xe_set_registers(reader, 0, offsets, sizeof offsets));
  ASSERT_OK(tileemu_xe_run(reader, gather));
  ASSERT_OK(tileemu_xe_get_registers(reader, 64, seen, sizeof seen));
  ck_assert_mem_eq(seen, reversed, sizeof seen);
  ASSERT_OK(tileemu_xe_set_local_memory(reader, shared, 15));
  ck_assert_int_eq(tileemu_xe_run(reader, gather), TILEEMU_FAULT_PF);
  ASSERT_OK(tileemu_xe_set_local_memory(reader, NULL, 0));
  ASSERT_OK(tileemu_xe_run(reader, gather));
  tileemu_destroy(writer);
  tileemu_destroy(reader);
}
END_TEST

START_TEST(legality_is_answered_without_running) {
  tileemu_machine *machine = create(TILEEMU_BMG), *amx = create(TILEEMU_SPR);
  tileemu_xe_op op = {.size = sizeof op};
  uint32_t count = 0;
  for (; tileemu_xe_block_shape(TILEEMU_BMG, TILEEMU_RULES_UARCH, count, &op) == TILEEMU_OK; count++)
    ASSERT_OK(tileemu_xe_check(machine, &op));
  ck_assert_uint_eq(count, 117);
  op.block.height = 12;
  ck_assert_int_eq(tileemu_xe_check(machine, &op), TILEEMU_FAULT_ILLEGAL);
  ck_assert_ptr_nonnull(strstr(tileemu_fault_message(machine), "nearest legal: prefetch2d.b32 16r16x1c"));
  ck_assert_uint_eq(tileemu_count(machine, TILEEMU_OP_PREFETCH2D), 0);
  ck_assert_int_eq(tileemu_xe_check(amx, &op), TILEEMU_FAULT_UD);
  ck_assert_int_eq(tileemu_xe_run(amx, &op), TILEEMU_FAULT_UD);
  ck_assert(tileemu_xe_dpas_k(TILEEMU_U4, TILEEMU_S8) == 32 &&
            tileemu_xe_dpas_k(TILEEMU_F32, TILEEMU_F32) == 0);
  tileemu_destroy(machine);
  tileemu_destroy(amx);
}
END_TEST

START_TEST(wrong_arguments_are_refused) {
  tileemu_machine *machine = create(TILEEMU_BMG);
  uint8_t bytes[2] = {0};
  const tileemu_status statuses[] = {
      tileemu_xe_run(NULL, OP(DPAS, .dpas.rows = 8)),
      tileemu_xe_run(machine, NULL),
      tileemu_xe_run(machine, &(tileemu_xe_op){.opcode = TILEEMU_OP_DPAS}),
      tileemu_xe_run(machine, OP(TILEZERO, .dpas.rows = 8)),
      tileemu_xe_run(machine, OP(DPAS, TILEEMU_XE_TRANSPOSE, .dpas.rows = 8)),
      tileemu_xe_run(machine, OP(SCATTER, TILEEMU_XE_ZERO, .lanes.count = 1)),
      tileemu_xe_check(machine, OP(DPAS, .dpas.a.type = (tileemu_type)99)),
      tileemu_xe_set_registers(machine, 8191, bytes, 2),
      tileemu_xe_get_registers(machine, 1, bytes, SIZE_MAX),
      tileemu_xe_set_local_memory(machine, bytes, 1 << 20),
      tileemu_xe_block_shape(TILEEMU_SPR, TILEEMU_RULES_HW, 0, OP(DPAS, .dpas.rows = 8)),
      tileemu_check_dot(&FORM(DPAS, 0, S32, S8, S8, 4), NULL)};
  for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
    ck_assert_msg(statuses[i] == TILEEMU_ERROR_ARGUMENT, "call %zu", i);
  tileemu_destroy(machine);
}
END_TEST

START_TEST(dot_operand_rules_and_capabilities) {
  const struct {
    tileemu_dot_form form;
    uint32_t capability;
    const char *reason;
  } cases[] = {{FORM(SDOT, PACKED, S8, U32, U32, 1), 6018, NULL},
               {FORM(UDOT, PACKED, U32, S32, S32, 1), 6018, NULL},
               {FORM(SDOT, 0, S16, S8, S8, 4), 6017, NULL},
               {FORM(SDOT, 0, U32, U16, U16, 4), 6016, NULL},
               {FORM(SDOTACCSAT, 0, S32, S8, S8, 3), 6016, NULL},
               {FORM(SUDOT, 0, S64, S64, U64, 16), 6016, NULL},
               {FORM(SDOT, 0, S32, S32, S32, 1), 0, "need the packed format"},
               {FORM(SDOT, PACKED, S32, S8, S8, 4), 0, "only for scalar"},
               {FORM(SDOT, PACKED, S64, S64, S64, 1), 0, "32 bits"},
               {FORM(SDOT, 0, S32, S8, S8, 5), 0, "components"},
               {FORM(SDOT, 0, S32, S8, U8, 4), 0, "one type"},
               {FORM(SUDOT, 0, S32, S8, U16, 4), 0, "one width"},
               {FORM(SUDOT, 0, S32, S8, S8, 4), 0, "unsigned"},
               {FORM(UDOT, 0, S32, U8, U8, 4), 0, "unsigned"},
               {FORM(UDOTACCSAT, 0, U32, S8, S8, 4), 0, "unsigned"},
               {FORM(SDOT, 0, S8, S16, S16, 2), 0, "narrower"},
               {FORM(SDOT, 0, F32, S8, S8, 2), 0, "integer"},
               {FORM(SDOT, 0, S32, S4, S4, 2), 0, "integer"},
               {{sizeof(tileemu_dot_form), TILEEMU_OP_SDOTACCSAT, 0, TILEEMU_S32, TILEEMU_S8, TILEEMU_S8,
                 TILEEMU_S16, 4, 0},
                0,
                "accumulator"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const char *reason;
    tileemu_capability needed[2];
    const tileemu_status expected = cases[i].reason ? TILEEMU_FAULT_ILLEGAL : TILEEMU_OK;
    ck_assert_msg(tileemu_check_dot(&cases[i].form, &reason) == expected &&
                      tileemu_dot_capabilities(&cases[i].form, needed) == expected,
                  "case %zu", i);
    ck_assert_msg(cases[i].reason ? strstr(reason, cases[i].reason) != NULL
                                  : needed[0] == 6019 && needed[1] == cases[i].capability,
                  "case %zu", i);
  }
}
END_TEST

START_TEST(dot_values_and_undefined_overflow) {
  const uint64_t lowest = UINT64_C(1) << 63;
  const struct {
    tileemu_dot_form form;
    uint64_t a[2], b[2], accumulator, result;
    int undefined;
  } cases[] = {
      {FORM(SDOT, PACKED, S32, U32, U32, 1), {0x80808080}, {0x80808080}, 0, 65536, 0},
      {FORM(UDOT, PACKED, U32, U32, U32, 1), {0xFFFFFFFF}, {0xFFFFFFFF}, 0, 260100, 0},
      {FORM(SUDOT, PACKED, S32, U32, U32, 1), {0x80808080}, {0xFFFFFFFF}, 0, (uint32_t)-130560, 0},
      {FORM(SUDOTACCSAT, PACKED, S32, U32, U32, 1), {0x80808080}, {0xFFFFFFFF}, 0x80000000, 0x80000000, 0},
      {FORM(UDOTACCSAT, PACKED, U32, U32, U32, 1), {0xFFFFFFFF}, {0xFFFFFFFF}, 0xFFFF0000, 0xFFFFFFFF, 0},
      {FORM(SDOTACCSAT, 0, S8, S8, S8, 2), {0x807F}, {0x0101}, 0, 0xFF, 0}, /* 127 - 128: both at their limits
                                                                             */
      {FORM(SDOTACCSAT, 0, S8, S8, S8, 3), {0xFF017F}, {0x010101}, 0, 127, 1}, /* 127 + 1 - 1 */
      {FORM(SDOTACCSAT, 0, S8, S8, S8, 2), {0xFF80}, {0x0101}, 1, 0x80, 1},    /* -128 - 1 */
      {FORM(SDOT, 0, S8, S8, S8, 2), {0xFF80}, {0x0101}, 0, 127, 0},
      {FORM(SDOTACCSAT, 0, S64, S64, S64, 2), {lowest, lowest}, {lowest, lowest}, 0, lowest - 1, 1}, /* 2^127
                                                                                                      */
      {FORM(UDOTACCSAT, 0, U64, U64, U64, 2),
       {UINT64_MAX, UINT64_MAX},
       {UINT64_MAX, 2},
       1,
       UINT64_MAX,
       1}}; /* 2^128 */
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    uint64_t result;
    int undefined;
    ASSERT_OK(tileemu_dot(&cases[i].form, cases[i].a, cases[i].b, cases[i].accumulator, &result, &undefined));
    ck_assert_msg(result == cases[i].result && undefined == cases[i].undefined, "case %zu", i);
  }
  tileemu_machine *machine = create(TILEEMU_BMG);
  uint32_t words[] = {0x80808080, 0xFFFFFFFF, 130000};
  ASSERT_OK(tileemu_xe_set_registers(machine, 0, words, sizeof words));
  ASSERT_OK(tileemu_xe_run(
      machine, OP(SUDOTACCSAT, PACKED,
                  .dot = {{0, TILEEMU_S32}, {0, TILEEMU_U32}, {4, TILEEMU_U32}, {8, TILEEMU_S32}, 1, 1})));
  ASSERT_OK(tileemu_xe_get_registers(machine, 0, words, sizeof words));
  ck_assert_int_eq((int32_t)words[0], -560);
  tileemu_destroy(machine);
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_test(tests, a_block_gemm);
  tcase_add_test(tests, two_machines_share_local_memory);
  tcase_add_test(tests, legality_is_answered_without_running);
  tcase_add_test(tests, wrong_arguments_are_refused);
  tcase_add_test(tests, dot_operand_rules_and_capabilities);
  tcase_add_test(tests, dot_values_and_undefined_overflow);
}
