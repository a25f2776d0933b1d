/* Runs ops on the silicon and turns what it did into records. */
#include "selftest/silicon.h"
#include "core/amx/amx.h"
#include "report/message.h"
#include <string.h>

enum { DIFFERENCES_SHOWN = 10 };

static void put(te_silicon *silicon, te_record record) {
  if (silicon->failed) return;
  const te_outcome outcome = te_replay_apply(&silicon->replay, &record, &silicon->error);
  /* After another fault than the silicon's, the two machines may no longer have the same tiles. */
  const bool consequence = outcome == TE_OUTCOME_ERROR && silicon->case_differs;
  silicon->failed = (outcome == TE_OUTCOME_ERROR && !consequence) ||
                    (silicon->writer && !te_writer_put(silicon->writer, &record, &silicon->error));
  if (outcome == TE_OUTCOME_OK || outcome == TE_OUTCOME_ERROR || silicon->case_differs) return;
  silicon->case_differs = true;
  fflush(stdout);
  if (silicon->differing++ < DIFFERENCES_SHOWN) te_print_outcome(stderr, &silicon->replay, outcome);
}

static uint64_t address_of(const te_silicon *silicon, int64_t offset) {
  return (uintptr_t)silicon->native.arena + (uint64_t)offset;
}

void te_silicon_start(te_silicon *silicon) {
  put(silicon, (te_record){.kind = TE_RECORD_MACHINE, .machine.settings.target = silicon->native.target});
  put(silicon,
      (te_record){.kind = TE_RECORD_BUFFER,
                  .buffer = {"arena", TILEEMU_U32, address_of(silicon, 0), .columns = TE_ARENA_BYTES / 4}});
}

void te_silicon_begin_case(te_silicon *silicon, const char *name, uint32_t number) {
  put(silicon, (te_record){.kind = TE_RECORD_SITE, .site = {name, silicon->native.brand, number}});
  silicon->site++;
  silicon->cases++;
  silicon->case_differs = false;
}

static te_data_record arena_bytes(const te_silicon *silicon, uint32_t offset, uint32_t size) {
  return (te_data_record){.where = {address_of(silicon, offset), 0, 1, size},
                          .type = TILEEMU_U32,
                          .bytes = silicon->native.arena + offset,
                          .site = silicon->site};
}

void te_silicon_write(te_silicon *silicon, uint32_t offset, const void *bytes, uint32_t size) {
  memmove(silicon->native.arena + offset, bytes, size);
  put(silicon, (te_record){.kind = TE_RECORD_WRITE, .data = arena_bytes(silicon, offset, size)});
}

void te_silicon_expect(te_silicon *silicon, uint32_t offset, uint32_t size) {
  put(silicon, (te_record){.kind = TE_RECORD_EXPECT, .data = arena_bytes(silicon, offset, size)});
  /* Take over the silicon's bytes, so that one difference does not spread to later cases. */
  if (silicon->case_differs) te_silicon_write(silicon, offset, silicon->native.arena + offset, size);
}

tileemu_status te_silicon_step(te_silicon *silicon, te_op op) {
  const tileemu_status status = te_native_step(&silicon->native, &op);
  op.site = silicon->site;
  /* A trace cannot say #NM, which here would mean that the permission has gone. */
  if (status != TILEEMU_OK)
    put(silicon, (te_record){.kind = TE_RECORD_FAULT,
                             .fault = {.kind = status == TILEEMU_FAULT_NM ? TILEEMU_FAULT_UD : status,
                                       .site = op.site}});
  put(silicon, (te_record){.kind = TE_RECORD_OP, .op = op});
  if (status == TILEEMU_OK && te_ops[op.opcode].form == TE_FORM_ROW)
    put(silicon, (te_record){.kind = TE_RECORD_EXPECT,
                             .data = {.space = TE_SPACE_ZMM,
                                      .where = {0, 0, 1, TE_ROW_BYTES},
                                      .type = TILEEMU_U32,
                                      .bytes = silicon->native.zmm.bytes,
                                      .site = op.site}});
  return status;
}

tileemu_status te_silicon_transfer(te_silicon *silicon, tileemu_opcode opcode, uint32_t tile, int64_t offset,
                                   int64_t stride) {
  return te_silicon_step(
      silicon,
      (te_op){.opcode = opcode,
              .amx = {.address = address_of(silicon, offset), .stride = stride, .tile = (uint8_t)tile}});
}

void te_silicon_configure(te_silicon *silicon, const te_tile_config *config) {
  uint8_t bytes[TE_CONFIG_BYTES];
  te_config_encode(config, bytes);
  te_silicon_write(silicon, TE_ARENA_CONFIG, bytes, sizeof bytes);
  te_silicon_transfer(silicon, TILEEMU_OP_LDTILECFG, 0, TE_ARENA_CONFIG, 0);
}

void te_silicon_multiply(te_silicon *silicon, tileemu_opcode opcode, const te_amx_case *operands) {
  const te_tile_config config = te_amx_case_config(operands);
  const te_tile *const tiles[] = {&operands->c, &operands->a, &operands->b};
  te_silicon_configure(silicon, &config);
  for (uint32_t tile = 0; tile < 3; tile++) {
    const uint32_t offset = TE_ARENA_TILES + tile * sizeof(te_tile);
    te_silicon_write(silicon, offset, tiles[tile], config.rows[tile] * TE_ROW_BYTES);
    te_silicon_transfer(silicon, TILEEMU_OP_TILELOADD, tile, offset, TE_ROW_BYTES);
  }
  te_silicon_step(silicon, (te_op){.opcode = opcode, .amx = {.tile = 0, .a = 1, .b = 2}});
}

/* The state is read through ordinary instructions, which are compared like any others. A store skips the rows
 * below start_row and then clears it, so a second round of stores gets those. */
bool te_silicon_end_case(te_silicon *silicon) {
  te_tile_config config;
  te_silicon_transfer(silicon, TILEEMU_OP_STTILECFG, 0, TE_ARENA_CONFIG, 0);
  te_silicon_expect(silicon, TE_ARENA_CONFIG, TE_CONFIG_BYTES);
  te_config_decode(silicon->native.arena + TE_ARENA_CONFIG, &config);
  for (uint32_t i = 0; i < (config.start_row ? 2 : 1) * TE_TILES; i++) {
    const uint32_t tile = i % TE_TILES, offset = TE_ARENA_TILES + tile * sizeof(te_tile);
    if (config.rows[tile] == 0 || config.rows[tile] > TE_TILE_ROWS) continue;
    te_silicon_transfer(silicon, TILEEMU_OP_TILESTORED, tile, offset, TE_ROW_BYTES);
    te_silicon_expect(silicon, offset, config.rows[tile] * TE_ROW_BYTES);
  }
  return !silicon->case_differs;
}
