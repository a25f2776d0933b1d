/* The AMX half of the installed API: faults, restarts, targets, shape rules and machine code. */
#include "lib/harness.h"
#include <tileemu/tileemu.h>

enum { GUEST_BYTES = 4096, RAX = 0, RCX = 1, RBX = 3 };

static tileemu_machine *machine;
static uint8_t guest[GUEST_BYTES];
static uint64_t guest_limit;

static int guest_read(void *context, uint64_t address, void *into, size_t size) {
  if (address > guest_limit || size > guest_limit - address) return 1;
  memcpy(into, (const uint8_t *)context + address, size);
  return 0;
}

static int guest_write(void *context, uint64_t address, const void *from, size_t size) {
  if (address > guest_limit || size > guest_limit - address) return 1;
  memcpy((uint8_t *)context + address, from, size);
  return 0;
}

static void use_guest(void) {
  for (uint32_t i = 0; i < GUEST_BYTES; i++) guest[i] = (uint8_t)(i / 64 + 1);
  guest_limit = GUEST_BYTES;
  const tileemu_memory memory = {sizeof memory, guest, guest_read, guest_write};
  ck_assert_int_eq(tileemu_set_memory(machine, &memory), TILEEMU_OK);
}

static void set_shape(uint8_t config[64], uint32_t tile, uint8_t rows, uint8_t colsb) {
  config[48 + tile] = rows;
  config[16 + 2 * tile] = colsb;
}

/* Leaves every tile at 16x64, as `config` says. */
static void start(tileemu_target target, uint8_t config[64]) {
  tileemu_destroy(machine);
  ck_assert_int_eq(
      tileemu_create(&(tileemu_options){.size = sizeof(tileemu_options), .target = target}, &machine),
      TILEEMU_OK);
  memset(config, 0, 64);
  config[0] = 1;
  for (uint32_t tile = 0; tile < 8; tile++) set_shape(config, tile, 16, 64);
  ck_assert_int_eq(tileemu_ldtilecfg(machine, config), TILEEMU_OK);
}

static uint8_t start_row(void) {
  uint8_t config[64];
  tileemu_get_config(machine, config);
  return config[1];
}

static uint8_t tile_byte(uint32_t tile, uint32_t row, uint32_t column) {
  uint8_t data[1024];
  tileemu_get_tile(machine, tile, data);
  return data[64 * row + column];
}

static bool accepts(uint32_t offset, uint32_t value) {
  if (offset == 0) return value <= 1;
  if (offset == 1) return true;
  if (offset >= 16 && offset < 32 && offset % 2 == 0) return value >= 1 && value <= 64;
  return offset >= 48 && offset < 56 ? value >= 1 && value <= 16 : value == 0;
}

START_TEST(every_value_of_every_configuration_byte) {
  uint8_t good[64], changed[64], after[64];
  const uint8_t ones[1024] = {1}, init[64] = {0};
  start(TILEEMU_SPR, good);
  for (uint32_t i = 0; i < 64 * 256; i++) {
    memcpy(changed, good, 64);
    changed[i / 256] = (uint8_t)i;
    tileemu_ldtilecfg(machine, good);
    tileemu_set_tile(machine, 3, ones);
    const bool legal = accepts(i / 256, i % 256);
    if (tileemu_ldtilecfg(machine, changed) != (legal ? TILEEMU_OK : TILEEMU_FAULT_GP) ||
        tileemu_sttilecfg(machine, after) != TILEEMU_OK ||
        memcmp(after,
               !legal   ? good
               : i == 0 ? init
                        : changed,
               64) != 0 ||
        tile_byte(3, 0, 0) != !legal)
      ck_abort_msg("byte %u = %u", i / 256, i % 256);
  }
}
END_TEST

START_TEST(a_transfer_resumes_at_the_row_that_faulted) {
  uint8_t config[64];
  for (uint8_t row = 0; row < 16; row++) {
    start(TILEEMU_SPR, config);
    use_guest();
    tileemu_transfer(machine, TILEEMU_OP_TILELOADD, 2, 2048, 0);
    guest_limit = 64 * row + 63;
    ck_assert_int_eq(tileemu_transfer(machine, TILEEMU_OP_TILELOADD, 2, 0, 64), TILEEMU_FAULT_PF);
    ck_assert_uint_eq(start_row(), row);
    for (uint32_t r = 0; r < 16; r++) ck_assert_uint_eq(tile_byte(2, r, 0), r < row ? r + 1 : 0);
    guest_limit = GUEST_BYTES;
    ck_assert_int_eq(tileemu_transfer(machine, TILEEMU_OP_TILELOADD, 2, 1024, 64), TILEEMU_OK);
    for (uint32_t r = 0; r < 16; r++) ck_assert_uint_eq(tile_byte(2, r, 63), r < row ? r + 1 : r + 17);

    guest_limit = 64 * row + 63;
    ck_assert_int_eq(tileemu_transfer(machine, TILEEMU_OP_TILESTORED, 5, 0, 64), TILEEMU_FAULT_PF);
    for (uint32_t r = 0; r < 16; r++) ck_assert_uint_eq(guest[64 * r], r < row ? 0 : r + 1);
    guest_limit = GUEST_BYTES;
    ck_assert_int_eq(tileemu_transfer(machine, TILEEMU_OP_TILESTORED, 5, 1024, 64), TILEEMU_OK);
    for (uint32_t r = 0; r < 16; r++) ck_assert_uint_eq(guest[1024 + 64 * r], r < row ? r + 17 : 0);
    ck_assert_uint_eq(start_row(), 0);
  }
}
END_TEST

START_TEST(start_row_past_the_tile_stops_only_transfers) {
  uint8_t config[64], zmm[64];
  start(TILEEMU_DMR, config);
  config[1] = 16;
  for (uint32_t way = 0; way < 3; way++) {
    tileemu_ldtilecfg(machine, config);
    ck_assert_int_eq(tileemu_tileloadd(machine, 0, guest, 64), TILEEMU_FAULT_UD);
    ck_assert_int_eq(tileemu_tilestored(machine, 0, guest, 64), TILEEMU_FAULT_UD);
    ck_assert_uint_eq(start_row(), 16);
    ck_assert_int_eq(way == 0   ? tileemu_tilezero(machine, 0)
                     : way == 1 ? tileemu_multiply(machine, TILEEMU_OP_TDPBSSD, 0, 1, 2)
                                : tileemu_move_row(machine, TILEEMU_OP_TILEMOVROW, 0, 0, zmm),
                     TILEEMU_OK);
    ck_assert_uint_eq(start_row(), 0);
  }
}
END_TEST

START_TEST(a_row_move_wraps_and_pads) {
  uint8_t config[64], zmm[64];
  start(TILEEMU_DMR, config);
  set_shape(config, 1, 3, 8);
  tileemu_ldtilecfg(machine, config);
  use_guest();
  tileemu_transfer(machine, TILEEMU_OP_TILELOADDRS, 1, 0, 64);
  ck_assert_int_eq(tileemu_move_row(machine, TILEEMU_OP_TILEMOVROW, 1, 16 + 2, zmm), TILEEMU_OK);
  ck_assert_mem_eq(zmm, ((uint8_t[64]){3, 3, 3, 3, 3, 3, 3, 3}), 64);
  ck_assert_int_eq(tileemu_move_row(machine, TILEEMU_OP_TILEMOVROW, 1, 3, zmm), TILEEMU_OK);
  ck_assert_mem_eq(zmm, (uint8_t[64]){0}, 64);
}
END_TEST

/* The shape rules say what the machine then does, and both agree with the manual's three equations. */
START_TEST(shapes_of_a_multiply) {
  uint8_t config[64];
  uint64_t seed = 3;
  uint32_t legal_count = 0;
  start(TILEEMU_SPR, config);
  for (uint32_t i = 0; i < 4000; i++) {
    const uint32_t m = 1 + test_below(&seed, 16), n = 1 + test_below(&seed, 16),
                   k = 1 + test_below(&seed, 16);
    uint32_t sizes[6] = {m, n, m, 2 * k, k, 2 * n};
    const uint32_t which = test_below(&seed, 6);
    sizes[which] = sizes[which] + test_below(&seed, 3) - 1;
    const uint32_t *c = sizes, *a = sizes + 2, *b = sizes + 4;
    const bool legal = c[0] == a[0] && 2 * c[1] == b[1] && a[1] == 2 * b[0];
    const char *reason;
    ck_assert_int_eq(tileemu_check_multiply(TILEEMU_OP_TDPBF16PS, c, a, b, &reason),
                     legal ? TILEEMU_OK : TILEEMU_FAULT_ILLEGAL);
    ck_assert(legal == !reason);
    for (uint32_t t = 0; t < 3; t++)
      set_shape(config, t, (uint8_t)sizes[2 * t], (uint8_t)(sizes[2 * t + 1] * (t ? 2 : 4)));
    if (tileemu_ldtilecfg(machine, config) == TILEEMU_OK)
      ck_assert_int_eq(tileemu_multiply(machine, TILEEMU_OP_TDPBF16PS, 0, 1, 2),
                       legal ? TILEEMU_OK : TILEEMU_FAULT_UD);
    else
      ck_assert(!legal);
    legal_count += legal;
  }
  ck_assert(legal_count > 1000 && legal_count < 2000);
  ck_assert_int_eq(tileemu_check_tile(16, 32, TILEEMU_BF16, NULL), TILEEMU_OK);
  ck_assert_int_eq(tileemu_check_tile(17, 32, TILEEMU_BF16, NULL), TILEEMU_FAULT_ILLEGAL);
  ck_assert_int_eq(tileemu_check_tile(16, 17, TILEEMU_F32, NULL), TILEEMU_FAULT_ILLEGAL);
  ck_assert_int_eq(tileemu_check_tile(16, 6, TILEEMU_S8, NULL), TILEEMU_FAULT_ILLEGAL);
  ck_assert_int_eq(tileemu_check_tile(1, 0x40000001, TILEEMU_F32, NULL), TILEEMU_FAULT_ILLEGAL);
}
END_TEST

static bool has_instruction(tileemu_target target, tileemu_opcode opcode) {
  if (opcode >= TILEEMU_OP_TMMULTF32PS || target > TILEEMU_DMR) return false;
  if (opcode == TILEEMU_OP_TDPFP16PS) return target >= TILEEMU_GNR;
  return target == TILEEMU_DMR || (opcode <= TILEEMU_OP_TDPBF16PS && opcode != TILEEMU_OP_TILELOADDRS &&
                                   opcode != TILEEMU_OP_TILELOADDRST1);
}

START_TEST(each_target_runs_just_its_own_instructions) {
  const tileemu_target target = (tileemu_target)_i;
  for (tileemu_opcode opcode = TILEEMU_OP_LDTILECFG; opcode <= TILEEMU_OP_TTMMULTF32PS; opcode++) {
    uint8_t config[1024] = {0}, bytes[15];
    size_t length;
    start(target, config);
    const tileemu_instruction instruction = {
        .size = sizeof instruction, .opcode = opcode, .a = 1, .b = 2, .base = RAX, .index = RCX};
    tileemu_cpu cpu = {.size = sizeof cpu, .registers = {[RAX] = (uintptr_t)config}};
    const tileemu_status expected = has_instruction(target, opcode) ? TILEEMU_OK : TILEEMU_FAULT_UD;
    ck_assert_int_eq(tileemu_encode(&instruction, bytes, &length), TILEEMU_OK);
    ck_assert_msg(tileemu_execute(machine, bytes, length, &cpu) == expected, "%s", tileemu_mnemonic(opcode));
    ck_assert_uint_eq(cpu.rip, expected == TILEEMU_OK ? length : 0);
    ck_assert_int_eq(tileemu_check_opcode(target, opcode), expected);
  }
}
END_TEST

/* One byte away from tilezero tmm1, tileloadd tmm1, [rax+rcx], ldtilecfg [rax] or tdpbssd tmm1, tmm2, tmm3.
 */
static const struct {
  const char *bytes, *why;
} undefined_encodings[] = {
    {"\xF0\xC4\xE2\x7B\x49\xC8", "LOCK"},
    {"\x66\xC4\xE2\x7B\x49\xC8", "66"},
    {"\xF3\xC4\xE2\x7B\x49\xC8", "F3"},
    {"\x48\xC4\xE2\x7B\x49\xC8", "REX"},
    {"\xC4\xE2\x7F\x49\xC8", "L = 1"},
    {"\xC4\xE2\xFB\x49\xC8", "W = 1"},
    {"\xC4\xE2\x73\x49\xC8", "vvvv"},
    {"\xC4\xE2\x7B\x49\xC9", "rm of tilezero"},
    {"\xC4\x62\x7B\x49\xC8", "tmm9"},
    {"\xC4\xE2\x78\x49\x08", "reg of ldtilecfg"},
    {"\xC4\xE2\x78\x49\xC1", "rm of tilerelease"},
    {"\xC4\xE2\x7B\x4B\x08", "no SIB"},
    {"\xC4\xE2\x7B\x4B\xCC", "a load from a register"},
    {"\xC4\xE2\x63\x5E\x0A", "a multiply from memory"},
    {"\xC4\xE2\x23\x5E\xCA", "B is tmm11"},
    {"\xC4\xC2\x63\x5E\xCA", "A is tmm10"},
    {"\xC4\xE2\x6B\x5E\xCA", "A is B"},
    {"\xC4\xE2\x73\x5E\xCA", "C is B"},
    {"\x62\xFA\x7B\x08\x4B\x4C\x08\x40", "APX before dmr"},
};

START_TEST(undefined_encodings_fault) {
  uint8_t config[64];
  start(TILEEMU_GNR, config);
  use_guest();
  for (size_t i = 0; i < sizeof undefined_encodings / sizeof *undefined_encodings; i++) {
    tileemu_cpu cpu = {.size = sizeof cpu};
    const char *bytes = undefined_encodings[i].bytes;
    ck_assert_msg(tileemu_execute(machine, (const uint8_t *)bytes, strlen(bytes), &cpu) == TILEEMU_FAULT_UD,
                  "%s", undefined_encodings[i].why);
    ck_assert_ptr_nonnull(strstr(tileemu_fault_message(machine), "#UD"));
  }
}
END_TEST

static void execute(const char *bytes, size_t size, tileemu_cpu *cpu) {
  ck_assert_int_eq(tileemu_execute(machine, (const uint8_t *)bytes, size - 1, cpu), TILEEMU_ERROR_TRUNCATED);
  ck_assert_int_eq(tileemu_execute(machine, (const uint8_t *)bytes, size, cpu), TILEEMU_OK);
}

START_TEST(the_index_is_only_the_stride) {
  uint8_t config[64];
  start(TILEEMU_DMR, config);
  use_guest();
  tileemu_cpu cpu = {
      .size = sizeof cpu, .registers = {[RAX] = 128, [RCX] = 32, [RBX] = 21, [4] = 64}, .fs_base = 640};
  execute("\xC4\xE2\x7B\x4B\x4C\x88\x40", 7, &cpu); /* tileloadd tmm1, [rax + 4*rcx + 64] */
  ck_assert(tile_byte(1, 0, 0) == 4 && tile_byte(1, 15, 63) == 34);
  execute("\x62\xF2\x65\x48\x4A\xD1", 6, &cpu); /* tilemovrow zmm2, tmm1, ebx */
  ck_assert_uint_eq(cpu.zmm[2][63], 14);
  execute("\xC4\xE2\x7B\x4B\x0C\x20", 6, &cpu); /* tileloadd tmm1, [rax] */
  ck_assert_uint_eq(tile_byte(1, 15, 0), 3);
  cpu.registers[RAX] = UINT64_C(0x7700000000) + 15 * 64;
  cpu.registers[RCX] = (uint32_t)-64;
  execute("\x64\x67\xC4\xE2\x7B\x4B\x0C\x08", 8, &cpu); /* tileloadd tmm1, fs:[eax + ecx] */
  ck_assert(tile_byte(1, 0, 0) == 26 && tile_byte(1, 15, 0) == 11);
  ck_assert_int_eq(tileemu_execute(machine, (const uint8_t *)"\x90", 1, &cpu), TILEEMU_ERROR_UNSUPPORTED);
}
END_TEST

START_TEST(wrong_calls_are_refused) {
  uint8_t config[64];
  tileemu_machine *other;
  tileemu_options options = {.size = sizeof options};
  start(TILEEMU_SPR, config);
  ck_assert_int_eq(tileemu_tilezero(NULL, 0), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_tilezero(machine, 256), TILEEMU_FAULT_UD);
  ck_assert_int_eq(tileemu_tileloadd(machine, 0, NULL, 64), TILEEMU_FAULT_PF);
  ck_assert_int_eq(tileemu_multiply(machine, TILEEMU_OP_TILEZERO, 0, 1, 2), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_multiply(machine, (tileemu_opcode)100, 0, 1, 2), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_create(&(tileemu_options){.size = 4}, &other), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_set_option(&options, "target", "i486"), TILEEMU_ERROR_ARGUMENT);
  ck_assert_int_eq(tileemu_set_option(&options, "numerics", "WIDE"), TILEEMU_OK);
  ck_assert_int_eq(tileemu_create(&options, &other), TILEEMU_ERROR_ARGUMENT);
}
END_TEST

START_TEST(a_ninth_tile_is_not_encoded_even_in_an_unused_field) {
  for (tileemu_opcode opcode = TILEEMU_OP_LDTILECFG; opcode <= TILEEMU_OP_TTMMULTF32PS; opcode++) {
    tileemu_instruction instruction = {
        .size = sizeof instruction, .opcode = opcode, .base = RAX, .index = RCX};
    uint8_t *const fields[] = {&instruction.tile, &instruction.a, &instruction.b}, bytes[15];
    size_t length;
    *fields[_i] = 7;
    ck_assert_int_eq(tileemu_encode(&instruction, bytes, &length), TILEEMU_OK);
    *fields[_i] = 8;
    ck_assert_int_eq(tileemu_encode(&instruction, bytes, &length), TILEEMU_ERROR_ARGUMENT);
  }
}
END_TEST

START_TEST(a_fault_names_the_callers_line) {
  uint8_t config[64];
  start(TILEEMU_SPR, config);
  ck_assert_str_eq(tileemu_fault_message(machine), "");
  tileemu_set_location(machine, "kernel.c", 17);
  tileemu_tilerelease(machine);
  tileemu_set_location(machine, "kernel.c", 41);
  tileemu_tilezero(machine, 1);
  const char *message = tileemu_fault_message(machine);
  ck_assert_msg(strstr(message, "kernel.c:41: #UD: tilezero tmm1") == message &&
                    strstr(message, "kernel.c:17"),
                "%s", message);
  tileemu_stats stats = {.size = sizeof stats};
  tileemu_get_stats(machine, &stats);
  ck_assert(stats.instructions == 2 && stats.faults == 1);
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_test(tests, every_value_of_every_configuration_byte);
  tcase_add_test(tests, a_transfer_resumes_at_the_row_that_faulted);
  tcase_add_test(tests, start_row_past_the_tile_stops_only_transfers);
  tcase_add_test(tests, a_row_move_wraps_and_pads);
  tcase_add_test(tests, shapes_of_a_multiply);
  tcase_add_loop_test(tests, each_target_runs_just_its_own_instructions, TILEEMU_SPR, TILEEMU_DMR + 1);
  tcase_add_test(tests, undefined_encodings_fault);
  tcase_add_test(tests, the_index_is_only_the_stride);
  tcase_add_test(tests, wrong_calls_are_refused);
  tcase_add_loop_test(tests, a_ninth_tile_is_not_encoded_even_in_an_unused_field, 0, 3);
  tcase_add_test(tests, a_fault_names_the_callers_line);
}
