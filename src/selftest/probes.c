/* Probes of the silicon, one for each point that no public source settles. docs/numerics.md lists them. */
#include "core/amx/amx.h"
#include "report/message.h"
#include "selftest/silicon.h"
#include <inttypes.h>
#include <string.h>

/* A one-element multiply. Each dword holds the even element in its low half. */
typedef struct arithmetic_probe {
  const char *question;
  tileemu_opcode opcode;
  uint32_t depth, c, a[2], b[2];
} arithmetic_probe;

static const arithmetic_probe arithmetic_probes[] = {
    {"a NaN in A against one in B", TILEEMU_OP_TDPBF16PS, 1, 0, {0x7FC1}, {0x7FC2}},
    {"a quiet NaN in A against a signalling one in B", TILEEMU_OP_TDPBF16PS, 1, 0, {0x7FC1}, {0x7F82}},
    {"a NaN in A against one in the chain", TILEEMU_OP_TDPBF16PS, 2, 0, {0x7FC1, 0x7FC2}, {0x3F80, 0x3F80}},
    {"a NaN in B against one in the chain", TILEEMU_OP_TDPBF16PS, 2, 0, {0x7FC1, 0x3F80}, {0x3F80, 0x7FC2}},
    {"a NaN in the chain against infinity times zero",
     TILEEMU_OP_TDPBF16PS,
     2,
     0,
     {0x7FC1, 0x7F80},
     {0x3F80, 0}},
    {"a short chain that was flushed to -0", TILEEMU_OP_TDPBF16PS, 1, 0x80000000, {0x9C809C80}, {0x1C801C80}},
    {"the sign of a NaN in A's imaginary part", TILEEMU_OP_TCMMRLFP16PS, 1, 0, {0x7E010000}, {0x3C000000}},
    {"NaNs in both parts of A, for an imaginary part",
     TILEEMU_OP_TCMMIMFP16PS,
     1,
     0,
     {0x7E027E01},
     {0x3C003C00}},
    {"a denormal C and a zero fp8 sum", TILEEMU_OP_TDPBF8PS, 1, 0x80000001, {0}, {0}},
    {"opposite fp8 infinities in one dword", TILEEMU_OP_TDPBF8PS, 1, 0, {0xFC7C}, {0x3C3C}},
};

static void print_answer(FILE *out, const char *question, const char *answer, bool agreed) {
  fprintf(out, "  %-52s%-16s%s\n", question, answer, agreed ? "as emulated" : "NOT as emulated");
}

static void probe_arithmetic(te_silicon *silicon, const arithmetic_probe *probe, FILE *out) {
  if (!te_target_has(&te_targets[silicon->native.target], te_ops[probe->opcode].feature)) {
    fprintf(out, "  %-52snot run: it needs %s\n", probe->question,
            te_feature_names[te_ops[probe->opcode].feature]);
    return;
  }
  te_amx_case operands = {.rows = 1, .columns = 1, .depth = probe->depth};
  operands.c.rows[0].dwords[0] = probe->c;
  for (uint32_t k = 0; k < probe->depth; k++) {
    operands.a.rows[0].dwords[k] = probe->a[k];
    operands.b.rows[k].dwords[0] = probe->b[k];
  }
  te_silicon_begin_case(silicon, probe->question, 1);
  te_silicon_multiply(silicon, probe->opcode, &operands);
  const bool agreed = te_silicon_end_case(silicon);
  char answer[16];
  snprintf(answer, sizeof answer, "0x%08" PRIx32,
           (uint32_t)te_element_get(TILEEMU_U32, silicon->native.arena + TE_ARENA_TILES, 0));
  print_answer(out, probe->question, answer, agreed);
}

/* Starts a case with row r of a full tmm0 filled with r + 1, and the last kilobyte of the arena zero. */
static void begin_with_numbered_rows(te_silicon *silicon, const char *question) {
  te_tile tile = {0};
  te_silicon_begin_case(silicon, question, 1);
  te_silicon_write(silicon, TE_ARENA_BYTES - sizeof tile, &tile, sizeof tile);
  for (uint32_t r = 0; r < TE_TILE_ROWS; r++) memset(&tile.rows[r], (int)r + 1, sizeof(te_row));
  te_silicon_write(silicon, TE_ARENA_SPARE, &tile, sizeof tile);
  te_silicon_configure(silicon,
                       &(te_tile_config){.palette = 1, .rows = {TE_TILE_ROWS}, .colsb = {TE_ROW_BYTES}});
  te_silicon_transfer(silicon, TILEEMU_OP_TILELOADD, 0, TE_ARENA_SPARE, TE_ROW_BYTES);
}

static void probe_store(te_silicon *silicon, const char *question, int64_t offset, int64_t stride,
                        FILE *out) {
  begin_with_numbered_rows(silicon, question);
  te_silicon_transfer(silicon, TILEEMU_OP_TILESTORED, 0, offset, stride);
  te_silicon_expect(silicon, TE_ARENA_BYTES - sizeof(te_tile), sizeof(te_tile));
  const uint8_t last = silicon->native.arena[TE_ARENA_BYTES - 1];
  char answer[16] = "not written";
  if (last) snprintf(answer, sizeof answer, "row %u", last - 1U);
  print_answer(out, question, answer, te_silicon_end_case(silicon));
}

static void probe_address_size(te_silicon *silicon, FILE *out) {
  const char *question = "rows whose 32-bit addresses carry past 4 GiB";
  begin_with_numbered_rows(silicon, question);
  const te_amx_operands descending = {.address = (uintptr_t)silicon->native.arena + TE_ARENA_SPARE +
                                                 15 * TE_ROW_BYTES,
                                      .stride = (uint32_t)-TE_ROW_BYTES,
                                      .address32 = true};
  const tileemu_status status =
      te_silicon_step(silicon, (te_op){.opcode = TILEEMU_OP_TILELOADD, .amx = descending});
  print_answer(out, question, status == TILEEMU_OK ? "wrap" : te_fault_title(status),
               te_silicon_end_case(silicon));
}

/* These are below the level of a trace, so they are printed and not saved. */
static void probe_bytes(te_silicon *silicon, const char *question, const uint8_t bytes[5],
                        tileemu_status emulated, FILE *out) {
  const tileemu_status status =
      te_native_run(&silicon->native, bytes, 5, (uintptr_t)silicon->native.arena + TE_ARENA_CONFIG, 0);
  print_answer(out, question, te_fault_title(status), status == emulated);
}

void te_probe_without_permission(te_silicon *silicon, FILE *out) {
  probe_bytes(silicon, "unconfigured tilezero with no permission",
              (const uint8_t[]){0xC4, 0xE2, 0x7B, 0x49, 0xC0}, TILEEMU_FAULT_UD, out);
}

static double time_multiply(te_native *native, uint32_t rows, uint32_t columns, uint32_t depth) {
  const te_tile_config config =
      te_amx_case_config(&(te_amx_case){.rows = rows, .columns = columns, .depth = depth});
  te_config_encode(&config, native->arena);
  te_native_step(native, &(te_op){.opcode = TILEEMU_OP_LDTILECFG, .amx.address = (uintptr_t)native->arena});
  return te_native_time(native, &(te_op){.opcode = TILEEMU_OP_TDPBF16PS, .amx = {.tile = 0, .a = 1, .b = 2}});
}

static void probe_timing(te_native *native, FILE *out) {
  const double full = time_multiply(native, 16, 16, 16);
  const te_op store_config = {.opcode = TILEEMU_OP_STTILECFG, .amx.address = (uintptr_t)native->arena};
  fprintf(out, "  time against a full tdpbf16ps (%.1f ns): sttilecfg %.2f", full,
          te_native_time(native, &store_config) / full);
  fprintf(out, ", M=4 %.2f", time_multiply(native, 4, 16, 16) / full);
  fprintf(out, ", N=4 %.2f", time_multiply(native, 16, 4, 16) / full);
  fprintf(out, ", K=4 %.2f\n", time_multiply(native, 16, 16, 4) / full);
}

void te_run_probes(te_silicon *silicon, FILE *out) {
  for (size_t i = 0; i < sizeof arithmetic_probes / sizeof *arithmetic_probes; i++)
    probe_arithmetic(silicon, &arithmetic_probes[i], out);
  probe_store(silicon, "which of overlapping stored rows wins", TE_ARENA_BYTES - TE_ROW_BYTES, 0, out);
  probe_store(silicon, "a stored row that ends in a faulting page", TE_ARENA_BYTES - 5 * TE_ROW_BYTES / 2,
              TE_ROW_BYTES, out);
  probe_address_size(silicon, out);
  probe_bytes(silicon, "VEX.R on ldtilecfg", (const uint8_t[]){0xC4, 0x62, 0x78, 0x49, 0x07}, TILEEMU_OK,
              out);
  probe_bytes(silicon, "VEX.X and VEX.B on tilezero", (const uint8_t[]){0xC4, 0x82, 0x7B, 0x49, 0xC0},
              TILEEMU_OK, out);
  probe_timing(&silicon->native, out);
  probe_bytes(silicon, "VEX.R, VEX.X and VEX.B on tilerelease",
              (const uint8_t[]){0xC4, 0x02, 0x78, 0x49, 0xC0}, TILEEMU_OK, out);
}
