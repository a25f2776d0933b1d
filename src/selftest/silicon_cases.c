/* The seeded cases that are compared with the silicon. */
#include "core/amx/amx.h"
#include "num/random.h"
#include "selftest/silicon.h"

/* A CPU that lies between two targets may have more than its target does. */
static bool comparable(const te_silicon *silicon, tileemu_opcode opcode) {
  const te_feature feature = te_ops[opcode].feature;
  return te_target_has(&te_targets[silicon->native.target], feature) ||
         !(silicon->native.features >> feature & 1);
}

static void arithmetic_cases(te_silicon *silicon, tileemu_opcode opcode, uint64_t seed, uint64_t count) {
  const te_op_info *info = &te_ops[opcode];
  if (info->form != TE_FORM_MULTIPLY && info->form != TE_FORM_ROW) return;
  if (!te_target_has(&te_targets[silicon->native.target], info->feature)) return;
  const tileemu_opcode multiply = info->form == TE_FORM_ROW ? TILEEMU_OP_TDPBF16PS : opcode;
  uint64_t random = seed ^ (uint64_t)opcode << 32;
  for (uint64_t i = 0; i < count; i++) {
    te_amx_case operands;
    te_make_amx_case(multiply, (te_aim)(i % TE_AIM_COUNT), &random, &operands);
    te_silicon_begin_case(silicon, info->mnemonic, (uint32_t)i + 1);
    te_silicon_multiply(silicon, multiply, &operands);
    for (uint32_t tile = 0; tile < 3 && info->form == TE_FORM_ROW; tile++)
      te_silicon_step(silicon, (te_op){.opcode = opcode,
                                       .amx = {.tile = (uint8_t)tile, .row = (uint8_t)te_random(&random)}});
    te_silicon_end_case(silicon);
  }
}

/* Mostly valid, with few distinct shapes so that multiplies often fit. */
static void load_random_config(te_silicon *silicon, uint64_t *random) {
  te_tile_config config = {
      .palette = 1, .start_row = (uint8_t)(te_random_below(random, 4) ? 0 : te_random_below(random, 18))};
  const uint32_t sizes[] = {1 + te_random_below(random, 16), 1 + te_random_below(random, 16)};
  for (uint32_t tile = 0; tile < TE_TILES; tile++) {
    const uint32_t roll = te_random_below(random, 16);
    if (roll == 0) continue;
    config.rows[tile] = (uint8_t)sizes[te_random_below(random, 4) == 0];
    config.colsb[tile] = (uint16_t)(4 * sizes[te_random_below(random, 4) == 0] - (roll == 1));
  }
  uint8_t bytes[TE_CONFIG_BYTES];
  te_config_encode(&config, bytes);
  if (te_random_below(random, 4) == 0) {
    static const uint8_t edges[] = {0, 0, 1, 3, 16, 17, 64, 65, 255};
    const uint32_t at = te_random_below(random, 8) ? te_random_below(random, TE_CONFIG_BYTES) : 0;
    bytes[at] = edges[te_random_below(random, sizeof edges)];
  }
  te_silicon_write(silicon, TE_ARENA_CONFIG, bytes, sizeof bytes);
  te_silicon_transfer(silicon, TILEEMU_OP_LDTILECFG, 0, TE_ARENA_CONFIG, 0);
}

/* Loads may run off the end anywhere. Stores do so only between rows, and never overlap: the probes try that.
 */
static void random_transfer(te_silicon *silicon, tileemu_opcode opcode, uint32_t tile, uint64_t *random) {
  static const int64_t strides[] = {64, 128, -64, 67, 0, 3, 16, -5};
  const bool store = opcode == TILEEMU_OP_TILESTORED;
  const int64_t middle = (TE_ARENA_SPARE + TE_ARENA_BYTES) / 2 + te_random_below(random, 64);
  if (te_random_below(random, 4))
    te_silicon_transfer(silicon, opcode, tile, middle, strides[te_random_below(random, store ? 4 : 8)]);
  else
    te_silicon_transfer(
        silicon, opcode, tile,
        TE_ARENA_BYTES - 64 * te_random_below(random, 16) - (store ? 0 : te_random_below(random, 8)), 64);
}

static tileemu_opcode random_amx_opcode(uint64_t *random) {
  tileemu_opcode opcodes[TE_OPCODE_LIMIT];
  uint32_t count = 0;
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++)
    if (te_ops[id].scheme != TE_SCHEME_NONE) opcodes[count++] = (tileemu_opcode)id;
  return opcodes[te_random_below(random, count)];
}

static void random_instruction(te_silicon *silicon, uint64_t *random) {
  static const tileemu_opcode common[] = {
      TILEEMU_OP_TILELOADD,  TILEEMU_OP_TILELOADD, TILEEMU_OP_TILELOADDT1, TILEEMU_OP_TILESTORED,
      TILEEMU_OP_TILESTORED, TILEEMU_OP_TDPBUSD,   TILEEMU_OP_TDPBSSD,     TILEEMU_OP_TILEZERO};
  const uint32_t roll = te_random_below(random, 10);
  const tileemu_opcode opcode = roll < 8 ? common[roll] : random_amx_opcode(random);
  const uint64_t bits = te_random(random);
  const te_op op = {
      .opcode = opcode,
      .amx = {.tile = bits & 7, .a = bits >> 3 & 7, .b = bits >> 6 & 7, .row = (uint8_t)(bits >> 9)}};
  const te_form form = te_ops[opcode].form;
  if (!comparable(silicon, opcode)) return;
  if (opcode == TILEEMU_OP_LDTILECFG)
    load_random_config(silicon, random);
  else if (te_form_has_memory(form))
    random_transfer(silicon, opcode, op.amx.tile, random);
  else
    te_silicon_step(silicon, op);
}

static void sequence_case(te_silicon *silicon, uint32_t number, uint64_t *random) {
  te_silicon_begin_case(silicon, "sequence", number);
  load_random_config(silicon, random);
  for (uint32_t i = 0; i < 12; i++) random_instruction(silicon, random);
  te_silicon_expect(silicon, TE_ARENA_SPARE, TE_ARENA_BYTES - TE_ARENA_SPARE);
  te_silicon_end_case(silicon);
}

void te_silicon_run_cases(te_silicon *silicon, uint64_t seed, uint64_t count) {
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++)
    if (te_opcode_valid(id)) arithmetic_cases(silicon, (tileemu_opcode)id, seed, count);
  uint64_t random = seed, spare[(TE_ARENA_BYTES - TE_ARENA_SPARE) / sizeof(uint64_t)];
  for (uint64_t i = 0; i < 2 * count; i++) {
    if (i % 16 == 0) {
      for (size_t word = 0; word < sizeof spare / sizeof *spare; word++) spare[word] = te_random(&random);
      te_silicon_write(silicon, TE_ARENA_SPARE, spare, sizeof spare);
    }
    sequence_case(silicon, (uint32_t)i + 1, &random);
  }
}
