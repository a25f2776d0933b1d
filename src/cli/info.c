/* `tileemu info`: the features, limits and legal shapes of a target. */
#include "cli/info.h"
#include "cli/commands.h"
#include "command/process.h"
#include "report/summary.h"
#include "text/names.h"
#include <string.h>

static const te_command_line line = {
    .name = "info",
    .usage = "[options] [TARGET]",
    .about = "Prints the features, limits and legal shapes of a target: spr by default, or bmg with --rules.",
    .examples = "  tileemu info gnr\n"
                "  tileemu info pvc --rules hw\n"
                "  tileemu info bmg --json - | jq '.blocks | length'\n",
    .groups = TE_OPTIONS_TARGET | TE_OPTIONS_RULES | TE_OPTIONS_JSON,
    .max_operands = 1};

static bool runs(const te_target *target, uint32_t id) {
  return te_opcode_valid(id) && te_target_has(target, te_ops[id].feature);
}

static int max_k(const te_op_info *multiply) {
  return TE_ROW_BYTES * 8 / te_types[multiply->a_type].bits;
}

static void print_amx(const te_target *target) {
  printf("\nPalette 1: %d tiles, each of up to %d rows of up to %d bytes\n\nInstructions\n", TE_TILES,
         TE_TILE_ROWS, TE_ROW_BYTES);
  TE_FOR_EACH (feature, target->features) {
    printf("  %-12s", te_feature_names[feature]);
    for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++)
      if (runs(target, id) && te_ops[id].feature == feature) printf(" %s", te_ops[id].mnemonic);
    putchar('\n');
  }
  printf(
      "\nMultiplies: C (M x N) += A (M x K) * B (K x N), with M and N up to %d\n  %-13s %-4s %-5s %-5s K\n",
      TE_TILE_ROWS, "", "C", "A", "B");
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++) {
    const te_op_info *info = &te_ops[id];
    if (runs(target, id) && info->form == TE_FORM_MULTIPLY)
      printf("  %-13s %-4s %-5s %-5s up to %d, in steps of %d\n", info->mnemonic,
             te_types[info->result_type].name, te_types[info->a_type].name, te_types[info->b_type].name,
             max_k(info), max_k(info) / TE_ROW_DWORDS);
  }
  puts("  The tiles must differ, and be whole dwords wide. C has A's rows and B's width;\n  B has a row for "
       "each dword of A's width.");
}

static json_t *amx_json(const te_target *target) {
  json_t *multiplies = json_array();
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++) {
    const te_op_info *info = &te_ops[id];
    if (runs(target, id) && info->form == TE_FORM_MULTIPLY)
      te_info_append(&multiplies,
                     json_pack("{ss ss ss ss si si si}", "mnemonic", info->mnemonic, "c",
                               te_types[info->result_type].name, "a", te_types[info->a_type].name, "b",
                               te_types[info->b_type].name, "max_m", TE_TILE_ROWS, "max_n", TE_ROW_DWORDS,
                               "max_k", max_k(info)));
  }
  return json_pack("{si si si si so}", "max_palette", 1, "tiles", TE_TILES, "max_rows", TE_TILE_ROWS,
                   "bytes_per_row", TE_ROW_BYTES, "multiplies", multiplies);
}

static json_t *info_json(const te_target *target, tileemu_rules rules) {
  json_t *features = json_array(), *instructions = json_array();
  TE_FOR_EACH (feature, target->features) te_info_append(&features, json_string(te_feature_names[feature]));
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++)
    if (runs(target, id)) te_info_append(&instructions, json_string(te_ops[id].mnemonic));
  json_t *info = json_pack("{si ss ss so so}", "version", 1, "target", target->name, "title", target->title,
                           "features", features, "instructions", instructions);
  if (json_object_update_new(info, target->xe ? te_xe_info_json(target->id, rules) : amx_json(target)) == 0)
    return info;
  json_decref(info);
  return NULL;
}

static void print_info(const te_target *target, tileemu_rules rules) {
  printf("%s: %s\n", target->name, target->title);
  if (target->xe)
    te_print_xe_info(target->id, rules);
  else
    print_amx(target);
}

static void print_targets(void) {
  puts("\nTargets");
  for (uint32_t id = 0; id < TE_TARGET_COUNT; id++)
    printf("  %s  %s\n", te_targets[id].name, te_targets[id].title);
}

static bool choose_target(const te_options *options, uint32_t *target, te_error *error) {
  const te_overrides *asked = &options->overrides;
  *target = asked->has_target  ? asked->settings.target
            : asked->has_rules ? TE_DEFAULT_XE_TARGET
                               : TE_DEFAULT_AMX_TARGET;
  if (options->operand_count == 0) return true;
  const char *const name = options->operands[0];
  if (!te_parse_name(&te_target_names, name, target, error)) return false;
  if (asked->has_target && *target != asked->settings.target)
    return TE_FAIL(error, "two targets are named, %s and %s", name, te_targets[asked->settings.target].name);
  return true;
}

int te_command_info(int argc, char **argv) {
  te_options options;
  const te_parsed parsed = te_parse_options(&line, argc, argv, NULL, &options);
  if (parsed != TE_PARSED_RUN) return parsed == TE_PARSED_HELP ? TE_EXIT_OK : TE_EXIT_USAGE;
  te_error error;
  uint32_t target;
  if (!choose_target(&options, &target, &error)) {
    te_error_prefix(&error, "tileemu info: ");
    return te_complain(&error);
  }
  const tileemu_rules rules = options.overrides.settings.rules;
  if (!options.json || strcmp(options.json, "-") != 0) {
    print_info(&te_targets[target], rules);
    if (options.operand_count == 0 && !options.overrides.has_target) print_targets();
  }
  if (options.json && !te_json_save(info_json(&te_targets[target], rules), options.json, &error))
    return te_complain(&error);
  return TE_EXIT_OK;
}
