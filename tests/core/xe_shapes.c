/* Walks every Xe shape and type, and their illegal neighbours, against the rules written out a second time.
 */
#include "core/xe_fixture.h"

static bool among(uint32_t value, uint32_t from, uint32_t to) {
  return value >= from && value <= to && (value & (value - 1)) == 0;
}

/* The maps of MLIR's IntelGpuXe2.h. */
static bool mlir_has(tileemu_opcode opcode, te_block_shape s) {
  const uint32_t bits = s.element_bits;
  if (opcode == TILEEMU_OP_STORE2D)
    return among(bits, 8, 32) && s.width == 16 && among(s.height, 1, 8) && s.count == 1;
  if (s.transpose) return bits == 32 && s.width == 8 && among(s.height, 16, 32) && s.count == 1;
  if (s.transform)
    return s.width == 16 && ((bits == 8 && s.height == 32 && among(s.count, 1, 4)) ||
                             (bits == 16 && among(s.height, 16, 32) && among(s.count, 1, 2)));
  if (opcode == TILEEMU_OP_LOAD2D && bits == 8 && s.width == 16)
    return among(s.height, 8, 32) && s.count == 4;
  return among(bits, 8, 32) && s.width == (bits == 8 ? 32 : 16) && among(s.height, 1, 32) &&
         among(s.count, 1, bits == 32 ? 1 : 2);
}

static bool only_khronos_has(tileemu_opcode opcode, te_block_shape s) {
  if (s.transform || s.transpose) return false;
  if (opcode == TILEEMU_OP_STORE2D)
    return s.element_bits == 8 && s.width == 32 && among(s.height, 1, 8) && s.count == 1;
  if (s.element_bits == 32) return s.width == 8 && among(s.height, 1, 32) && among(s.count, 1, 2);
  return opcode == TILEEMU_OP_PREFETCH2D && s.element_bits == 8 && s.width == 16 &&
         ((s.height == 32 && among(s.count, 1, 2)) || (among(s.height, 8, 32) && s.count == 4));
}

static bool hardware_has(tileemu_target target, tileemu_opcode opcode, te_block_shape s) {
  const uint32_t e = s.element_bits / 8, row = s.width * e;
  if (!among(s.element_bits, 8, 64) || row < 4 || row % 4 || row * s.count > 64 || s.height < 1 ||
      s.height > 32)
    return false;
  if (!among(s.count, 1, e == 8 ? 1 : e == 4 ? 2 : 4)) return false;
  if (opcode == TILEEMU_OP_STORE2D) return s.height <= 8 && s.count == 1;
  if (s.transpose)
    return s.count == 1 && ((e == 4 && s.width <= 8) || (e == 8 && s.height == 8 && among(s.width, 1, 4)));
  return !s.transform || (e <= 2 && s.height >= 4 / e && s.width <= (target == TILEEMU_PVC ? 16 : 64 / e));
}

static bool expected_legal(te_settings settings, tileemu_opcode opcode, te_block_shape s) {
  if (s.transform + s.transpose > (opcode == TILEEMU_OP_LOAD2D)) return false;
  if (settings.rules == TILEEMU_RULES_HW) return hardware_has(settings.target, opcode, s);
  return mlir_has(opcode, s) || (settings.rules == TILEEMU_RULES_UARCH && only_khronos_has(opcode, s));
}

static uint32_t walk_block_sizes(te_settings settings, te_op op) {
  te_block_shape *s = &op.block.shape;
  uint32_t legal = 0;
  for (s->width = 0; s->width <= 65; s->width++) {
    for (s->height = 0; s->height <= 33; s->height++) {
      for (s->count = 0; s->count <= 5; s->count++) {
        const bool expected = expected_legal(settings, op.opcode, *s);
        REQUIRE(te_xe_validate(&settings, &op).kind == (expected ? TILEEMU_OK : TILEEMU_FAULT_ILLEGAL),
                "%s b%u %ur%ux%uc, transform %d, transpose %d", te_ops[op.opcode].mnemonic, s->element_bits,
                s->height, s->width, s->count, s->transform, s->transpose);
        legal += expected;
      }
    }
  }
  return legal;
}

START_TEST(block_shapes_follow_each_rule_set) {
  const te_settings settings = {
      .target = _i % 2 ? TILEEMU_PVC : TILEEMU_BMG, .rules = (tileemu_rules)(_i / 2), .registers = 128};
  uint32_t legal = 0, listed = 0;
  for (uint32_t opcode = TILEEMU_OP_LOAD2D; opcode <= TILEEMU_OP_PREFETCH2D; opcode++)
    for (uint32_t bits = 4; bits <= 128; bits *= 2)
      for (uint32_t flags = 0; flags < 4; flags++)
        legal += walk_block_sizes(
            settings,
            (te_op){.opcode = (tileemu_opcode)opcode,
                    .block.shape = {.element_bits = bits, .transform = flags & 1, .transpose = flags >> 1}});
  for (te_block_form form; te_block_form_at(settings.target, settings.rules, listed, &form); listed++)
    REQUIRE(expected_legal(settings, form.opcode, form.shape), "shape %u of the list is illegal", listed);
  ck_assert_uint_eq(listed, legal);
}
END_TEST

START_TEST(khronos_has_117_different_blocks) {
  te_block_form forms[118];
  uint32_t count = 0, by_kind[TE_BLOCK_KIND_COUNT] = {0};
  for (; count < 118 && te_block_form_at(TILEEMU_BMG, TILEEMU_RULES_UARCH, count, &forms[count]); count++) {
    const te_block_shape s = forms[count].shape;
    const te_block_kind kind = te_block_kind_of(forms[count].opcode, &s);
    by_kind[kind]++;
    ck_assert(te_block_legal(TILEEMU_PVC, TILEEMU_RULES_HW, forms[count].opcode, &s));
    for (uint32_t i = 0; i < count; i++) {
      const te_block_shape t = forms[i].shape;
      REQUIRE(kind != te_block_kind_of(forms[i].opcode, &t) || s.element_bits != t.element_bits ||
                  s.width != t.width || s.height != t.height || s.count != t.count,
              "%u repeats %u", count, i);
    }
  }
  const uint32_t expected[] = {45, 7, 2, 16, 47};
  ck_assert_uint_eq(count, 117);
  ck_assert_mem_eq(by_kind, expected, sizeof expected);
}
END_TEST

static bool one_of(tileemu_type type, tileemu_type first, tileemu_type second) {
  return type == first || type == second;
}

static bool small_integer(tileemu_type type) {
  return one_of(type, TILEEMU_S8, TILEEMU_U8) || one_of(type, TILEEMU_S4, TILEEMU_U4) ||
         one_of(type, TILEEMU_S2, TILEEMU_U2);
}

static bool sum_suits(tileemu_type sum, tileemu_type b, tileemu_type a) {
  if (small_integer(a) && small_integer(b)) return one_of(sum, TILEEMU_S32, TILEEMU_U32);
  if (a == b && one_of(a, TILEEMU_F16, TILEEMU_BF16)) return one_of(sum, TILEEMU_F32, a);
  return a == b && a == TILEEMU_TF32 && sum == TILEEMU_F32;
}

static te_op dpas_of(te_dpas_form form) {
  return (te_op){.opcode = TILEEMU_OP_DPAS,
                 .dpas = {{0, form.d}, {512, form.c}, {1024, form.b}, {1536, form.a}, 8, form.rows, false}};
}

START_TEST(dpas_types_and_shapes_are_alike_in_each_rule_set) {
  const te_settings settings = {
      .target = _i % 2 ? TILEEMU_PVC : TILEEMU_BMG, .rules = (tileemu_rules)(_i / 2), .registers = 128};
  const uint32_t n = TE_TYPE_COUNT;
  uint32_t legal = 0;
  for (uint32_t i = 0; i < 2 * n * n * n * n; i++) {
    const te_dpas_form form = {(tileemu_type)(i % n), (tileemu_type)(i / n % n),
                               (tileemu_type)(i / n / n % n), (tileemu_type)(i / n / n / n % n), 8};
    te_op op = dpas_of(form);
    op.dpas.null_c = i >= n * n * n * n;
    const bool expected =
        sum_suits(form.d, form.b, form.a) && (op.dpas.null_c || sum_suits(form.c, form.b, form.a));
    REQUIRE((te_xe_validate(&settings, &op).kind == TILEEMU_OK) == expected, "types %d %d %d %d", form.d,
            form.c, form.b, form.a);
    legal += expected && !op.dpas.null_c;
    for (op.dpas.depth = 0; expected && op.dpas.depth <= 9; op.dpas.depth++)
      for (op.dpas.rows = 0; op.dpas.rows <= 9; op.dpas.rows++)
        REQUIRE((te_xe_validate(&settings, &op).kind == TILEEMU_OK) ==
                    (op.dpas.depth == 8 && op.dpas.rows >= 1 && op.dpas.rows <= 8),
                "dpas.%ux%u", op.dpas.depth, op.dpas.rows);
  }
  ck_assert_uint_eq(legal, 36 * 4 + 4 + 4 + 1);
}
END_TEST

START_TEST(khronos_has_52_multiplies) {
  const te_settings settings = {.target = TILEEMU_BMG, .registers = 128};
  uint32_t count = 0;
  for (te_dpas_form form; te_khronos_multiply_at(count, &form); count++) {
    const te_op op = dpas_of(form);
    ck_assert(te_xe_validate(&settings, &op).kind == TILEEMU_OK && form.c == form.d &&
              among(form.rows, 1, 8));
  }
  ck_assert_uint_eq(count, 52);
}
END_TEST

START_TEST(dpas_operands_are_aligned_and_inside_the_file) {
  static const struct {
    tileemu_target target;
    uint32_t registers, rows, d, b, a;
    bool legal;
  } cases[] = {{TILEEMU_BMG, 128, 8, 32, 1024, 1536, true},
               {TILEEMU_BMG, 128, 8, 16, 1024, 1536, false},
               {TILEEMU_BMG, 128, 8, 0, 1056, 1536, false},
               {TILEEMU_BMG, 128, 8, 0, 1024, 1568, false},
               {TILEEMU_PVC, 128, 8, 0, 1024, 1568, true},
               {TILEEMU_BMG, 128, 7, 0, 1024, 1568, true},
               {TILEEMU_PVC, 128, 8, 0, 1024, 1552, false},
               {TILEEMU_BMG, 128, 8, 0, 120 * 64, 1536, true},
               {TILEEMU_BMG, 128, 8, 0, 121 * 64, 1536, false},
               {TILEEMU_BMG, 256, 8, 0, 248 * 64, 1536, true},
               {TILEEMU_BMG, 256, 8, 0, 249 * 64, 1536, false},
               {TILEEMU_BMG, 256, 8, UINT32_MAX - 63, 1024, 1536, false}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const te_settings settings = {.target = cases[i].target, .registers = cases[i].registers};
    te_op op = dpas_of((te_dpas_form){TILEEMU_F16, TILEEMU_F32, TILEEMU_F16, TILEEMU_F16, cases[i].rows});
    op.dpas.d.offset = cases[i].d;
    op.dpas.b.offset = cases[i].b;
    op.dpas.a.offset = cases[i].a;
    ck_assert_msg((te_xe_validate(&settings, &op).kind == TILEEMU_OK) == cases[i].legal, "case %zu", i);
  }
}
END_TEST

static bool lanes_expected(tileemu_rules rules, te_lanes_shape s) {
  if (!among(s.element_bits, 8, 64) || s.lanes < 1 || s.lanes > (s.block ? 1U : 32U) || s.count < 1)
    return false;
  if (s.widened && (s.block || s.element_bits > 16)) return false;
  if (rules != TILEEMU_RULES_HW) return s.count <= (s.block ? 64U : 16U);
  if (s.element_bits <= 16) return s.count == 1 && !s.block;
  return s.count == 3 || among(s.count, 1, s.block ? 64 : 8);
}

START_TEST(lane_shapes_follow_each_rule_set) {
  const tileemu_rules rules = (tileemu_rules)_i;
  for (uint32_t bits = 4; bits <= 128; bits *= 2) {
    for (uint32_t i = 0; i < 4 * 34 * 66; i++) {
      const te_lanes_shape s = {bits, i / 4 / 34, i / 4 % 34, i & 1, i >> 1 & 1};
      REQUIRE(te_lanes_legal(rules, &s) == lanes_expected(rules, s), "b%u x %u, %u lanes", bits, s.count,
              s.lanes);
    }
  }
}
END_TEST

/* The core's buffers have fixed sizes, which a new row of a table must not outgrow. */
START_TEST(every_target_fits_the_core) {
  const te_xe_target *target = &te_xe_targets[_i];
  ck_assert_ptr_eq(te_xe_target_of(target->id), target);
  ck_assert(target->dpas_rows >= 1 && target->dpas_rows <= TE_DPAS_MAX_ROWS);
  ck_assert(target->local_banks >= 1 && target->local_banks <= 64);
  ck_assert(among(target->pitch_multiple, 1, 64) && among(target->transpose_pitch_multiple, 1, 64));
  ck_assert(among(target->transform_bytes[0], 4, 64) && among(target->transform_bytes[1], 4, 64));
  TE_FOR_EACH (a, target->dpas_types) {
    REQUIRE(te_dpas_partners(target, a) && te_types[a].dpas.sums, "%s is not a DPAS type", te_types[a].name);
    TE_FOR_EACH (b, te_dpas_partners(target, a)) {
      const uint32_t k = te_dpas_k(b, a);
      REQUIRE(among(k, TE_DPAS_DEPTH, TE_DPAS_MAX_K) && k == te_dpas_k(a, b) &&
                  k * te_types[a].bits <= 32 * TE_DPAS_DEPTH,
              "K of %s times %s", te_types[a].name, te_types[b].name);
    }
  }
}
END_TEST

/* No target multiplies these yet. In e4m3 0x40 is 2, and in e5m2 0x42 is 3; 32 * 6 is 0x43400000. */
START_TEST(the_reference_takes_types_that_no_backend_knows) {
  uint8_t a[32], b[32 * TE_DPAS_COLUMNS];
  memset(a, 0x40, sizeof a);
  memset(b, 0x42, sizeof b);
  const te_dpas_product product = {TILEEMU_F32,
                                   TILEEMU_F32,
                                   TILEEMU_E5M2,
                                   TILEEMU_E4M3,
                                   .rows = 1,
                                   .k = 32,
                                   .numerics = te_dpas_models[_i],
                                   .b = b,
                                   .a = a};
  ck_assert(!te_dpas_has_twin(&product));
  ck_assert_uint_eq(te_dpas_element(&product, 0, 15), 0x43400000);
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_loop_test(tests, every_target_fits_the_core, 0, TE_XE_TARGET_COUNT);
  tcase_add_loop_test(tests, the_reference_takes_types_that_no_backend_knows, 0, TE_DPAS_MODELS);
  tcase_add_loop_test(tests, block_shapes_follow_each_rule_set, 0, 6);
  tcase_add_test(tests, khronos_has_117_different_blocks);
  tcase_add_loop_test(tests, dpas_types_and_shapes_are_alike_in_each_rule_set, 0, 6);
  tcase_add_test(tests, khronos_has_52_multiplies);
  tcase_add_test(tests, dpas_operands_are_aligned_and_inside_the_file);
  tcase_add_loop_test(tests, lane_shapes_follow_each_rule_set, 0, 3);
}
