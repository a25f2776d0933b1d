/* The words for a fault: where, which rule, the values, and what to try. */
#include "core/amx/amx.h"
#include "report/message.h"
#include "report/xe_words.h"
#include "text/print.h"
#include "x86/encoding.h"
#include <inttypes.h>

void te_print_location(FILE *out, te_location location) {
  te_print_safe(out, *location.file ? location.file : "<unknown>");
  if (location.line) {
    fprintf(out, ":%" PRIu32, location.line);
  } else if (*location.function) {
    putc('(', out);
    te_print_safe(out, location.function);
    putc(')', out);
  }
}

void te_print_site(FILE *out, const te_scene *scene, te_site site) {
  te_print_location(out, te_scene_locate(scene, site));
}

const char *te_fault_title(tileemu_status kind) {
  static const char *const titles[] = {
      [TILEEMU_OK] = "no fault",  [TILEEMU_FAULT_UD] = "#UD",          [TILEEMU_FAULT_GP] = "#GP",
      [TILEEMU_FAULT_PF] = "#PF", [TILEEMU_FAULT_ILLEGAL] = "illegal", [TILEEMU_FAULT_NM] = "#NM"};
  return (uint32_t)kind < sizeof titles / sizeof *titles ? titles[kind] : NULL;
}

static void print_missing_feature(FILE *out, te_feature feature, const te_target *target) {
  if (feature == TE_FEATURE_TF32 || feature == TE_FEATURE_TRANSPOSE) {
    fprintf(out, "Intel withdrew %s: no CPU has it", te_feature_names[feature]);
    return;
  }
  fprintf(out, "target %s (%s) has no %s", target->name, target->title, te_feature_names[feature]);
  const char *separator = "; try --target ";
  for (uint32_t id = 0; id < TE_TARGET_COUNT; id++) {
    if (!te_target_has(&te_targets[id], feature)) continue;
    fprintf(out, "%s%s", separator, te_targets[id].name);
    separator = " or ";
  }
}

static const char *encoding_cause(uint64_t error) {
  static const char *const causes[] = {
      [TE_ENCODING_OK] = "the encoding is not valid",
      [TE_ENCODING_PREFIX] = "a LOCK, 66, F2, F3 or REX prefix may not come before VEX or EVEX",
      [TE_ENCODING_LENGTH_OR_W] = "the encoding has the wrong vector length, or W = 1",
      [TE_ENCODING_VVVV] = "vvvv must be 1111b in this instruction",
      [TE_ENCODING_MODRM] = "this instruction has no form with that ModRM byte",
      [TE_ENCODING_NO_SIB] = "the address of a tile needs a SIB byte",
      [TE_ENCODING_TILE_NUMBER] = "the encoding names a tile above tmm7",
      [TE_ENCODING_APX] = "this encoding needs APX, which came with Diamond Rapids",
      [TE_ENCODING_EVEX_FIELD] = "this instruction takes no mask, zeroing or broadcast",
  };
  return causes[error < sizeof causes / sizeof *causes ? error : 0];
}

static void print_memory_cause(FILE *out, const te_scene *scene, const te_fault_report *report) {
  const uint64_t *v = report->fault.values, address = v[0], size = v[1];
  const te_form form = te_ops[report->op.opcode].form;
  if (form != TE_FORM_CONFIG) fprintf(out, "%s %" PRIu64 ": ", form == TE_FORM_LANES ? "lane" : "row", v[2]);
  fprintf(out, "cannot %s %" PRIu64 " bytes at ", v[3] == TE_ACCESS_WRITE ? "write" : "read", size);
  te_print_address(out, address, scene->guest);
  const te_buffer *buffer = te_buffer_near(scene->guest, address);
  if (buffer)
    fprintf(out, "; buffer '%s' has %" PRIu64 " bytes", buffer->declared.name, buffer->size);
  else if (scene->guest && scene->guest->buffer_count)
    fputs(", which is outside every buffer", out);
}

static void print_config_cause(FILE *out, te_rule rule, const uint64_t *v) {
  if (rule == TE_RULE_PALETTE)
    fprintf(out, "the palette (byte 0) is %" PRIu64 ", but must be 0 or 1", v[0]);
  else if (rule == TE_RULE_CONFIG_RESERVED)
    fprintf(out,
            "byte %" PRIu64 " of the configuration is reserved and must be 0, but is 0x%02" PRIx64
            "; zero all 64 bytes first",
            v[0], v[1]);
  else if (rule == TE_RULE_CONFIG_ROWS)
    fprintf(out, "tmm%" PRIu64 " has %" PRIu64 " rows, but a tile has at most 16", v[0], v[1]);
  else if (rule == TE_RULE_CONFIG_COLSB)
    fprintf(out, "tmm%" PRIu64 " has colsb = %" PRIu64 ", but a row has at most 64 bytes", v[0], v[2]);
  else
    fprintf(out,
            "tmm%" PRIu64 " has %" PRIu64 " rows of %" PRIu64
            " bytes; rows and colsb must be both zero or both not",
            v[0], v[1], v[2]);
}

/* Only the rule with its values: one sentence with no place and no newline. */
static void print_cause(FILE *out, const te_scene *scene, const te_fault_report *report) {
  const uint64_t *v = report->fault.values;
  const te_amx_operands *amx = &report->op.amx;
  switch (report->fault.rule) {
  case TE_RULE_FEATURE:
    print_missing_feature(out, (te_feature)v[0], &te_targets[v[1]]);
    break;
  case TE_RULE_ENCODING:
    fputs(encoding_cause(v[0]), out);
    break;
  case TE_RULE_XCR0:
    fputs(
        "the operating system has not enabled tile state (XCR0 bits 17 and 18); test them with XGETBV first",
        out);
    break;
  case TE_RULE_XFD:
    fputs("the process has no permission for tile data; call arch_prctl(ARCH_REQ_XCOMP_PERM, 18) first", out);
    break;
  case TE_RULE_PALETTE:
  case TE_RULE_CONFIG_RESERVED:
  case TE_RULE_CONFIG_ROWS:
  case TE_RULE_CONFIG_COLSB:
  case TE_RULE_CONFIG_HALF_ZERO:
    print_config_cause(out, report->fault.rule, v);
    break;
  case TE_RULE_UNCONFIGURED:
    fputs("the tiles are not configured; each thread needs an ldtilecfg with palette 1", out);
    break;
  case TE_RULE_TILE_NUMBER:
    fprintf(out, "there is no tmm%" PRIu64 ": the tiles are tmm0 to tmm7", v[0]);
    break;
  case TE_RULE_TILE_EMPTY:
    fprintf(out, "tmm%" PRIu64 " is configured as 0x0; give it rows and colsb", v[0]);
    break;
  case TE_RULE_TILE_WIDTH:
    fprintf(out, "tmm%" PRIu64 " is %" PRIu64 " bytes wide, which is not a multiple of 4", v[0], v[1]);
    break;
  case TE_RULE_START_ROW:
    fprintf(out,
            "start_row is %" PRIu64 ", but tmm%" PRIu64 " has %" PRIu64
            " rows; byte 1 of a configuration is normally 0",
            v[1], v[0], v[2]);
    break;
  case TE_RULE_SAME_TILE:
    fprintf(out, "tmm%" PRIu64 " is used twice, but C, A and B must be three different tiles", v[0]);
    break;
  case TE_RULE_SHAPE_ROWS:
    fprintf(out, "C and A must have the same M, but tmm%u has %" PRIu64 " rows and tmm%u has %" PRIu64,
            amx->tile, v[0], amx->a, v[1]);
    break;
  case TE_RULE_SHAPE_COLUMNS:
    fprintf(out, "C and B must have the same N, but tmm%u is %" PRIu64 " bytes wide and tmm%u is %" PRIu64,
            amx->tile, v[0], amx->b, v[1]);
    break;
  case TE_RULE_SHAPE_DEPTH:
    fprintf(out,
            "A and B must have the same K: tmm%u is %" PRIu64 " bytes wide, which is K = %" PRIu64
            ", but tmm%u has %" PRIu64 " rows",
            amx->a, v[0], v[0] / 4, amx->b, v[1]);
    break;
  case TE_RULE_MEMORY:
    print_memory_cause(out, scene, report);
    break;
  case TE_RULE_XE:
    te_print_xe_rule(out, report);
    break;
  case TE_RULE_NONE:
  case TE_RULE_COUNT:
    break;
  }
}

static void print_shapes(FILE *out, const te_tile_config *config) {
  const char *separator = "";
  for (uint32_t tile = 0; tile < TE_TILES; tile++) {
    if (!config->rows[tile] && !config->colsb[tile]) continue;
    fprintf(out, "%stmm%" PRIu32 " %ux%u", separator, tile, config->rows[tile], config->colsb[tile]);
    separator = ", ";
  }
  if (!*separator) fputs("no tiles", out);
  if (config->start_row) fprintf(out, "; start_row %u", config->start_row);
  putc('\n', out);
}

static void print_rejected_config(FILE *out, const uint8_t bytes[TE_CONFIG_BYTES]) {
  te_tile_config config;
  te_config_decode(bytes, &config);
  fprintf(out, "  it reads as palette %u with ", config.palette);
  print_shapes(out, &config);
  for (uint32_t i = 0; i < TE_CONFIG_BYTES; i++) {
    if (i % 16 == 0) fprintf(out, "    byte %2" PRIu32 ":", i);
    fprintf(out, i % 16 == 15 ? " %02x\n" : " %02x", bytes[i]);
  }
}

static void print_current_config(FILE *out, const te_scene *scene, const te_fault_report *report) {
  if (!report->config.palette && !report->config_site) return;
  fputs(report->config.palette ? "  configured" : "  released", out);
  if (report->config_site) {
    fputs(" at ", out);
    te_print_site(out, scene, report->config_site);
  }
  fputs(report->config.palette ? ": " : "\n", out);
  if (report->config.palette) print_shapes(out, &report->config);
}

void te_print_fault(FILE *out, const te_scene *scene, const te_fault_report *report) {
  const uint32_t unrelated_to_config = TE_MEMBER(TE_RULE_FEATURE) | TE_MEMBER(TE_RULE_ENCODING) |
                                       TE_MEMBER(TE_RULE_XCR0) | TE_MEMBER(TE_RULE_XFD) |
                                       TE_MEMBER(TE_RULE_XE);
  te_print_site(out, scene, report->op.site);
  fprintf(out, ": %s: ", te_fault_title(report->fault.kind));
  te_print_op(out, &report->op, scene->guest);
  if (report->thread) fprintf(out, " (thread %" PRIu32 ")", report->thread);
  fputs("\n  ", out);
  print_cause(out, scene, report);
  putc('\n', out);
  if (report->fault.kind == TILEEMU_FAULT_GP)
    print_rejected_config(out, report->config_bytes);
  else if (!te_set_has(unrelated_to_config, report->fault.rule))
    print_current_config(out, scene, report);
}
