/* 2D blocks, gather and scatter, and local matrices, against element-by-element models. */
#include "core/xe_fixture.h"
#include "num/backend.h"
#include "observe/monitor.h"
#include "report/summary.h"

enum { GRF_BYTES = 128 * 64, NOWHERE = -1, ZERO = -2 };

static fixture tested, expected;

/* For each register byte of the op under test: its offset in memory, ZERO if a load clears it, or NOWHERE. */
static int32_t links[GRF_BYTES];

static void start(te_settings settings) {
  fixture_init(&tested, settings, 7);
  fixture_init(&expected, settings, 7);
}

static void link_element(uint32_t register_byte, int32_t offset, uint32_t bytes) {
  for (uint32_t i = 0; i < bytes; i++) links[register_byte + i] = offset < 0 ? offset : offset + (int32_t)i;
}

/* Runs the op, and the links on the twin machine. */
static void check_links(const te_op *op, bool loads, bool local, uint32_t from, uint32_t to,
                        uint32_t number) {
  uint8_t *const memory = local ? expected.local : expected.memory, *const grf = expected.machine.state.grf;
  uint32_t moved = 0, covered = 0;
  for (uint32_t i = from; i < to; i++) {
    uint64_t address = 0;
    const te_byte_link link = te_xe_byte_link(&tested.machine, op, i, &address);
    if (links[i] >= 0) {
      REQUIRE(link == TE_LINK_MEMORY && address == (uint64_t)links[i] + (local ? 0 : MEMORY_START),
              "case %u, byte %u", number, i);
      *(loads ? &grf[i] : &memory[links[i]]) = loads ? memory[links[i]] : grf[i];
      moved++;
    } else {
      REQUIRE(link != TE_LINK_MEMORY && (link == TE_LINK_NONE) == (links[i] == NOWHERE), "case %u, byte %u",
              number, i);
      if (loads && links[i] == ZERO) grf[i] = 0;
    }
  }
  REQUIRE(fixture_step(&tested, op) == TILEEMU_OK, "case %u faulted", number);
  for (uint32_t i = 0; i < tested.event.footprint_count; i++)
    covered += tested.event.footprints[i].rows * tested.event.footprints[i].row_bytes;
  REQUIRE(tested.event.bytes == moved && covered == moved, "case %u counts the wrong bytes", number);
  REQUIRE(memcmp(tested.machine.state.grf, grf, GRF_BYTES) == 0, "case %u: the registers differ", number);
  REQUIRE(memcmp(local ? tested.local : tested.memory, memory, local ? LOCAL_BYTES : MEMORY_BYTES) == 0,
          "case %u: memory differs", number);
}

static void scramble_registers(uint32_t from, uint32_t to, uint64_t *seed) {
  fill_randomly(tested.machine.state.grf + from, to - from, seed);
  memcpy(expected.machine.state.grf + from, tested.machine.state.grf + from, to - from);
  link_element(from, NOWHERE, to - from);
}

static uint32_t padded(uint32_t value) {
  uint32_t power = 1;
  while (power < value) power *= 2;
  return power;
}

static void check_block(const te_op *op, uint32_t number, uint64_t *seed) {
  const te_block_operands *block = &op->block;
  const te_block_shape s = block->shape;
  const uint32_t e = s.element_bits / 8, v = s.transform ? 4 / e : 1;
  const uint32_t size =
      e * (s.transpose ? s.width * padded(s.height) : (s.height + v - 1) / v * v * padded(s.width));
  const uint32_t stride = (size + 63) / 64 * 64, from = block->reg * 64, to = from + s.count * stride + 64;
  uint32_t clipped = 0;
  scramble_registers(from, to, seed);
  for (uint32_t b = 0; b < s.count; b++) {
    link_element(from + b * stride, ZERO,
                 size < 64 && tested.machine.settings.target == TILEEMU_PVC ? size : stride);
    for (uint32_t i = 0; i < s.height * s.width; i++) {
      const uint32_t r = i / s.width, c = i % s.width;
      const uint32_t index =
          s.transpose ? c * padded(s.height) + r : r / v * padded(s.width) * v + c * v + r % v;
      const int64_t y = (int64_t)block->y + r, x = ((int64_t)block->x + b * s.width + c) * e;
      const bool inside = y >= 0 && y < block->surface.height && x >= 0 && x + e <= block->surface.width;
      link_element(from + b * stride + index * e, inside ? (int32_t)(y * block->surface.pitch + x) : ZERO, e);
      clipped += inside ? 0 : e;
    }
  }
  check_links(op, op->opcode == TILEEMU_OP_LOAD2D, false, from, to, number);
  REQUIRE(tested.event.xe.clipped_bytes == clipped, "case %u counts the wrong clipped bytes", number);
}

static int32_t coordinate(uint32_t extent, uint32_t size, bool inside, uint64_t *seed) {
  if (inside) return (int32_t)test_below(seed, extent - size + 1);
  if (test_below(seed, 32) == 0) return test_below(seed, 2) ? INT32_MAX : INT32_MIN;
  return (int32_t)test_below(seed, extent + size + 2) - (int32_t)size - 1;
}

/* Every shape of the hardware's, and the Khronos ones many times over. */
START_TEST(blocks_of_every_shape_at_every_edge) {
  const tileemu_target target = _i & 1 ? TILEEMU_PVC : TILEEMU_BMG;
  const tileemu_rules rules = _i & 4 ? TILEEMU_RULES_HW : TILEEMU_RULES_UARCH;
  uint64_t seed = (uint64_t)_i;
  start((te_settings){.target = target,
                      .rules = rules,
                      .backend = _i & 2 ? TILEEMU_BACKEND_REFERENCE : TILEEMU_BACKEND_AUTO});
  te_block_form form;
  for (uint32_t i = 0; te_block_form_at(target, rules, rules == TILEEMU_RULES_HW ? i : i / 24, &form); i++) {
    if (form.opcode == TILEEMU_OP_PREFETCH2D) continue;
    te_op op = {.opcode = form.opcode,
                .block = {.surface = {MEMORY_START, 64, 32, 144}, .shape = form.shape}};
    const bool inside = test_below(&seed, 3) == 0;
    op.block.surface.width += test_below(&seed, 64);
    op.block.surface.height += test_below(&seed, 16);
    op.block.x = coordinate(op.block.surface.width * 8 / form.shape.element_bits,
                            form.shape.width * form.shape.count, inside, &seed);
    op.block.y = coordinate(op.block.surface.height, form.shape.height, inside, &seed);
    op.block.reg = test_below(&seed, 60);
    tested.row_by_row = test_below(&seed, 4) == 0;
    check_block(&op, i, &seed);
  }
}
END_TEST

START_TEST(a_page_fault_names_the_row) {
  start((te_settings){.target = TILEEMU_BMG});
  te_op op = {
      .opcode = TILEEMU_OP_LOAD2D,
      .block = {{MEMORY_START + MEMORY_BYTES - 192, 64, 100, 64}, {32, 16, 8, 1, false, false}, .y = -2}};
  ck_assert_int_eq(fixture_step(&tested, &op), TILEEMU_FAULT_PF);
  ck_assert(tested.event.fault.values[0] == MEMORY_START + MEMORY_BYTES && tested.event.fault.values[2] == 5);
  ck_assert_mem_eq(tested.machine.state.grf, expected.machine.state.grf, GRF_BYTES);
  op.opcode = TILEEMU_OP_PREFETCH2D;
  ck_assert_int_eq(fixture_step(&tested, &op), TILEEMU_OK);
  op.opcode = TILEEMU_OP_STORE2D;
  ck_assert_int_eq(fixture_step(&tested, &op), TILEEMU_FAULT_PF);
  ck_assert_uint_eq(tested.event.bytes, 192);
  ck_assert_mem_eq(tested.memory + MEMORY_BYTES - 192, tested.machine.state.grf + 128, 192);
}
END_TEST

START_TEST(each_surface_rule_at_its_limit) {
  enum { MOST = 1 << 24, NONE = TE_SURFACE_RULE_COUNT };
  static const struct {
    te_surface surface;
    int32_t x;
    uint32_t rule;
  } cases[] = {{{64, 64, 1, 64}, -2, NONE},
               {{0, MOST, MOST, MOST}, 2, NONE},
               {{32, 64, 1, 64}, 0, TE_SURFACE_BASE_ALIGNMENT},
               {{0, 60, 1, 64}, 0, TE_SURFACE_WIDTH_MINIMUM},
               {{0, 66, 1, 80}, 0, TE_SURFACE_WIDTH_MULTIPLE},
               {{0, 64, 0, 64}, 0, TE_SURFACE_HEIGHT_MINIMUM},
               {{0, 64, MOST + 1, 64}, 0, TE_SURFACE_HEIGHT_MAXIMUM},
               {{0, 68, 1, 64}, 0, TE_SURFACE_PITCH_MINIMUM},
               {{0, 64, 1, MOST + 16}, 0, TE_SURFACE_PITCH_MAXIMUM},
               {{0, 64, 1, 72}, 0, TE_SURFACE_PITCH_MULTIPLE},
               {{0, 64, 1, 64}, -1, TE_SURFACE_X_MULTIPLE}};
  te_op op = {.opcode = TILEEMU_OP_LOAD2D, .block.shape = {16, 16, 8, 1, false, false}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    op.block.surface = cases[i].surface;
    op.block.x = cases[i].x;
    ck_assert_uint_eq(te_surface_check(TILEEMU_BMG, &op), cases[i].rule == NONE ? 0 : 1U << cases[i].rule);
  }
  op.block = (te_block_operands){.surface = {0, MOST + 4, 1, MOST}, .shape = {32, 8, 16, 1, false, false}};
  ck_assert_uint_eq(te_surface_check(TILEEMU_BMG, &op),
                    1U << TE_SURFACE_WIDTH_MAXIMUM | 1U << TE_SURFACE_PITCH_MINIMUM);
  op.block.surface = (te_surface){0, 64, 1, 72};
  ck_assert_uint_eq(te_surface_check(TILEEMU_PVC, &op), 0);
  op.block.surface.pitch = 68;
  ck_assert_uint_eq(te_surface_check(TILEEMU_PVC, &op), 1U << TE_SURFACE_PITCH_MULTIPLE);
  op.block.shape.transpose = true;
  ck_assert_uint_eq(te_surface_check(TILEEMU_PVC, &op), 0);
}
END_TEST

static te_lanes_shape random_lanes_shape(uint64_t *seed) {
  te_lanes_shape s = {.element_bits = 8U << test_below(seed, 4)};
  s.block = test_below(seed, 8) == 0;
  s.widened = !s.block && s.element_bits < 32 && test_below(seed, 2);
  s.lanes = s.block ? 1 : 1 + test_below(seed, 32);
  s.count = 1 + test_below(seed, s.block ? 64 : 16);
  return s;
}

START_TEST(gather_and_scatter_with_masks) {
  const tileemu_type offset_types[] = {TILEEMU_S16, TILEEMU_S32, TILEEMU_S64};
  uint64_t seed = 3;
  start((te_settings){.target = TILEEMU_BMG});
  for (uint32_t i = 0; i < 1000; i++) {
    const te_lanes_shape s = random_lanes_shape(&seed);
    const bool loads = i & 1, local = i & 2;
    const te_op op = {.opcode = loads ? TILEEMU_OP_GATHER : TILEEMU_OP_SCATTER,
                      .lanes = {(local ? 0 : MEMORY_START) + 4096U,
                                {0, offset_types[i % 3]},
                                s,
                                4,
                                (uint32_t)test_random(&seed),
                                local,
                                loads && i & 4}};
    const uint32_t e = s.element_bits / 8, slot = s.widened ? 4 : e,
                   run = s.block ? e : (s.lanes * slot + 63) / 64 * 64;
    scramble_registers(0, 72 * 64, &seed);
    for (uint32_t lane = 0; lane < s.lanes; lane++) {
      const bool enabled = op.lanes.mask >> lane & 1;
      /* Lanes do not overlap, and a masked one points at nothing. */
      const int32_t offset = s.block   ? 0
                             : enabled ? (int32_t)(lane * 13 % 32 * 200 + test_below(&seed, 64)) - 4000
                                       : -30000;
      te_element_set(op.lanes.offsets.type, tested.machine.state.grf, lane, (uint64_t)(int64_t)offset);
      te_element_set(op.lanes.offsets.type, expected.machine.state.grf, lane, (uint64_t)(int64_t)offset);
      for (uint32_t j = 0; j < s.count && (enabled || op.lanes.zero_masked); j++) {
        link_element(256 + j * run + lane * slot, ZERO, slot);
        if (enabled) link_element(256 + j * run + lane * slot, 4096 + offset + (int32_t)(j * e), e);
      }
    }
    check_links(&op, loads, local, 0, 72 * 64, i);
    REQUIRE(tested.event.notes == 0, "case %u", i);
  }
}
END_TEST

/* Numbers the elements in the order that they lie in memory. */
static void lay_out(const te_matrix_layout *layout, int32_t order[32][64]) {
  const uint32_t height = layout->block_rows ? layout->block_rows : 32,
                 width = layout->block_rows ? layout->block_columns : 64;
  const uint32_t down = 32 / height, across = 64 / width;
  int32_t next = 0;
  for (uint32_t block = 0; block < down * across; block++) {
    for (uint32_t i = 0; i < height * width; i++) {
      if (layout->column_major)
        order[block % down * height + i % height][block / down * width + i / height] = next++;
      else
        order[block / across * height + i / width][block % across * width + i % width] = next++;
    }
  }
}

START_TEST(tiles_of_every_local_layout) {
  const uint32_t blocks[][2] = {{0, 0}, {16, 16}, {8, 16}, {32, 4}, {4, 8}};
  uint64_t seed = 4;
  start((te_settings){.target = TILEEMU_PVC});
  for (uint32_t i = 0; i < 600; i++) {
    const bool loads = i & 1;
    te_op op = {.opcode = loads ? TILEEMU_OP_LOAD_MATRIX : TILEEMU_OP_STORE_MATRIX,
                .matrix = {{0, 32, 64, blocks[i % 5][0], blocks[i % 5][1], i & 2}, .reg = 2}};
    te_matrix_operands *m = &op.matrix;
    m->element_bits = 8U << test_below(&seed, 4);
    m->layout.offset = m->element_bits < 64 ? 8 * test_below(&seed, 100) : 0;
    m->height = 1 + test_below(&seed, 16);
    m->width = 1 + test_below(&seed, 16);
    m->block_io = i % 7 == 0;
    m->row = test_below(&seed, m->block_io ? 8 : 33 - m->height);
    m->column = test_below(&seed, m->block_io ? 16 : 65 - m->width);
    int32_t order[32][64] = {{0}};
    lay_out(&m->layout, order);
    scramble_registers(0, 40 * 64, &seed);
    const uint32_t e = m->element_bits / 8;
    for (uint32_t j = 0; j < m->height * m->width; j++) {
      const int32_t index = m->block_io ? order[m->row][m->column] + (int32_t)j
                                        : order[m->row + j / m->width][m->column + j % m->width];
      link_element(128 + j * e, (int32_t)m->layout.offset + index * (int32_t)e, e);
    }
    check_links(&op, loads, true, 0, 40 * 64, i);
    REQUIRE(tested.event.notes == 0, "case %u", i);
  }
}
END_TEST

START_TEST(bank_conflicts_by_stride) {
  static const struct {
    uint32_t lanes, stride, bytes, banks, conflicts;
  } cases[] = {{16, 4, 4, 16, 0},   {16, 0, 4, 16, 0},  {16, 2, 2, 16, 0}, {16, 8, 4, 16, 1},
               {16, 64, 4, 16, 15}, {16, 68, 4, 16, 0}, {32, 4, 4, 16, 0}, {16, 8, 8, 16, 0},
               {16, 64, 8, 16, 14}, {16, 64, 4, 32, 7}, {0, 4, 4, 16, 0}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    uint64_t offsets[32];
    for (uint32_t lane = 0; lane < cases[i].lanes; lane++)
      offsets[lane] = (lane * 5 % cases[i].lanes) * cases[i].stride;
    ck_assert_uint_eq(te_bank_conflicts(offsets, cases[i].lanes, cases[i].bytes, cases[i].banks),
                      cases[i].conflicts);
  }
}
END_TEST

/* Mostly small numbers, so that many ops are legal; now and then one at an edge of its range. */
static uint32_t wild(uint64_t *seed) {
  const uint32_t edges[] = {
      0, 33, 65, 255, 256, 1 << 24, 1 << 26, INT32_MAX, 1U << 31, UINT32_MAX - 63, UINT32_MAX};
  return test_below(seed, 8) ? 1U << test_below(seed, 6)
                             : edges[test_below(seed, sizeof edges / sizeof *edges)];
}

static te_xe_operand wild_operand(uint64_t *seed, tileemu_type usual) {
  te_xe_operand operand = {wild(seed), usual};
  if (test_below(seed, 8)) operand.offset *= 64;
  if (test_below(seed, 8) == 0) operand.type = (tileemu_type)test_below(seed, TE_TYPE_COUNT);
  return operand;
}

/* The values are drawn first, since the order within an initializer is the compiler's choice. */
static te_op wild_op(uint64_t *seed) {
  te_op op = {.opcode = (tileemu_opcode)(TILEEMU_OP_DPAS + test_below(seed, 10))};
  uint32_t n[10];
  te_xe_operand r[4];
  for (uint32_t i = 0; i < 10; i++) n[i] = wild(seed);
  for (uint32_t i = 0; i < 4; i++) r[i] = wild_operand(seed, i < 2 ? TILEEMU_U32 : TILEEMU_U8);
  const uint32_t bits = 8 * n[9], flags = test_below(seed, 16), blocked = flags >> 2 & 1;
  const uint64_t base = flags & 8 ? MEMORY_START : (uint64_t)(int32_t)n[8];
  const te_form form = te_ops[op.opcode].form;
  if (form == TE_FORM_DPAS)
    op.dpas = (te_dpas_operands){r[0], r[1], r[2], r[3], flags ? 8 : n[0], n[1], flags & 1};
  if (form == TE_FORM_BLOCK)
    op.block = (te_block_operands){{base, 8 * n[0], n[1], n[2]},
                                   {bits, n[3], n[4], flags & 4 ? 1 : n[5], flags % 4 == 1, flags % 4 == 2},
                                   (int32_t)n[6],
                                   (int32_t)n[7],
                                   n[8]};
  if (form == TE_FORM_LANES)
    op.lanes = (te_lanes_operands){
        base, r[0], {bits, n[0], n[1], flags == 1, flags % 4 == 2}, n[2], n[3], flags & 4, flags & 1};
  if (form == TE_FORM_MATRIX)
    op.matrix = (te_matrix_operands){{n[0], n[1], n[2], blocked * n[3], blocked * n[4], flags & 1},
                                     bits,
                                     n[5],
                                     n[6],
                                     n[7],
                                     n[8],
                                     n[3],
                                     flags & 2};
  if (form == TE_FORM_DOT) op.dot = (te_dot_operands){r[0], r[2], r[3], r[1], n[0], n[1], flags == 0};
  return op;
}

START_TEST(a_wild_op_faults_or_keeps_to_its_registers) {
  static te_stats stats;
  static te_findings findings;
  static te_monitor monitor;
  uint64_t seed = 5;
  FILE *nowhere = fopen("/dev/null", "w");
  ck_assert_ptr_nonnull(nowhere);
  start((te_settings){.target = TILEEMU_BMG, .rules = (tileemu_rules)_i});
  tested.row_by_row = true;
  te_monitor_attach(&monitor, &tested.machine,
                    &(te_monitor_setup){.stats = &stats, .log.findings = &findings});
  uint8_t *const grf = tested.machine.state.grf, *const before = expected.machine.state.grf;
  for (uint32_t i = 0; i < 12000; i++) {
    const te_op op = wild_op(&seed);
    const tileemu_status status = fixture_step(&tested, &op);
    REQUIRE((status == TILEEMU_FAULT_ILLEGAL) ==
                (te_xe_validate(&tested.machine.settings, &op).kind != TILEEMU_OK),
            "case %u", i);
    if (status == TILEEMU_OK) {
      const te_register_range written = te_xe_register_use(&op).written;
      memcpy(before + written.offset, grf + written.offset, written.size);
    } else if (i % 32 == 0) {
      const te_fault_report report = te_fault_report_of(&tested.machine, &tested.event);
      te_print_fault(nowhere, &(te_scene){.guest = NULL}, &report);
    }
    REQUIRE(memcmp(grf, before, sizeof tested.machine.state.grf) == 0, "case %u", i);
  }
  fclose(nowhere);
  ck_assert(te_stats_instructions(&stats) > 1000 && stats.faults > 1000);
}
END_TEST

/* A machine remembers the block shapes that were legal lately. */
START_TEST(a_remembered_shape_is_judged_as_a_new_one) {
  static fixture warm;
  const tileemu_opcode opcodes[] = {TILEEMU_OP_LOAD2D, TILEEMU_OP_STORE2D, TILEEMU_OP_PREFETCH2D};
  uint64_t seed = 9;
  uint32_t legal = 0;
  fixture_init(&warm, (te_settings){.target = TILEEMU_BMG}, seed);
  for (uint32_t i = 0; i < 20000; i++) {
    if (i % 500 == 0)
      te_machine_configure(&warm.machine,
                           &(te_settings){.target = TILEEMU_BMG,
                                          .rules = (tileemu_rules)(i / 500 % TE_RULE_SET_COUNT),
                                          .registers = 128U << i / 500 % 2});
    te_op op = {opcodes[test_below(&seed, 3)], .block = {.surface = {MEMORY_START, 128, 32, 128}}};
    const uint32_t bits = test_below(&seed, 64);
    op.block.shape = (te_block_shape){16U << (bits & 1),   8U << (bits >> 1 & 1), 8U << (bits >> 2 & 1),
                                      1 + (bits >> 3 & 1), bits >> 4 == 1,        bits >> 4 == 2};
    op.block.reg = 108 + test_below(&seed, 24);
    const tileemu_status verdict = te_xe_validate(&warm.machine.settings, &op).kind;
    REQUIRE(fixture_step(&warm, &op) == verdict, "case %u", i);
    if (verdict != TILEEMU_OK) continue;
    const te_register_use use = te_xe_register_use(&op);
    REQUIRE(memcmp(&use, &warm.event.xe.registers, sizeof use) == 0, "case %u uses other registers", i);
    legal++;
  }
  ck_assert(legal > 2000 && legal < 18000);
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_test(tests, a_remembered_shape_is_judged_as_a_new_one);
  tcase_add_loop_test(tests, a_wild_op_faults_or_keeps_to_its_registers, 0, 3);
  tcase_add_loop_test(tests, blocks_of_every_shape_at_every_edge, 0, 6);
  tcase_add_test(tests, a_page_fault_names_the_row);
  tcase_add_test(tests, each_surface_rule_at_its_limit);
  tcase_add_test(tests, gather_and_scatter_with_masks);
  tcase_add_test(tests, tiles_of_every_local_layout);
  tcase_add_test(tests, bank_conflicts_by_stride);
}
