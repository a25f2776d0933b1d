/* `tileemu diff`: the first instruction and element at which two traces differ. */
#include "debug/timeline/diff.h"
#include "cli/commands.h"
#include "command/process.h"
#include "text/names.h"
#include "text/scanner.h"

static bool set_ulp(void *context, const char *value, te_error *error) {
  return te_parse_count(value, &((te_diff_options *)context)->ulp, error);
}

static bool set_type(void *context, const char *value, te_error *error) {
  te_diff_options *wanted = context;
  uint32_t type;
  if (!te_name_read(&te_type_names, value, strlen(value), &type, error)) return false;
  wanted->type = (tileemu_type)type;
  return wanted->has_type = true;
}

static bool set_threads(void *context, const char *value, te_error *error) {
  uint64_t first = 0, second;
  te_scanner in = te_scan_command(value, error);
  te_scan_number(&in, &first);
  second = first;
  if (te_scan_accept(&in, ':') && !te_scan_number(&in, &second)) second = 0;
  if (te_scan_peek(&in) || !first || !second || first > UINT32_MAX || second > UINT32_MAX)
    return TE_FAIL(error, "expected a thread such as 2, or two such as 2:3, not '%.80s'", value);
  te_diff_options *wanted = context;
  wanted->threads[0] = (uint32_t)first;
  wanted->threads[1] = (uint32_t)second;
  return true;
}

static const te_option OPTIONS[] = {
    {"ulp", 0, "N", "let floats differ by N units in the last place, and any NaN equal any other", set_ulp},
    {"type", 0, "TYPE", "the type of loaded or stored data that no multiply uses or makes", set_type},
    {"thread", 0, "T[:U]", "compare only thread T of A, with thread T or U of B", set_threads},
    {0}};

static const te_command_line LINE = {
    .name = "diff",
    .usage = "[options] A B",
    .about =
        "Runs two traces and shows the first instruction and element at which they differ. Recordings are\n"
        "compared thread by thread, and whatever addresses their programs had. The exit status is 1 if\n"
        "they differ.",
    .examples = "  tileemu diff good.bin bad.bin\n"
                "  tileemu diff --ulp 2 before.tasm after.tasm\n",
    .groups = TE_OPTIONS_TARGET | TE_OPTIONS_BACKEND | TE_OPTIONS_NUMERICS | TE_OPTIONS_RULES |
              TE_OPTIONS_QUIET | TE_OPTIONS_LIMITS,
    .options = OPTIONS,
    .min_operands = 2,
    .max_operands = 2};

int te_command_diff(int argc, char **argv) {
  te_diff_options wanted = {0};
  te_options options;
  const te_parsed parsed = te_parse_options(&LINE, argc, argv, &wanted, &options);
  if (parsed != TE_PARSED_RUN) return parsed == TE_PARSED_HELP ? TE_EXIT_OK : TE_EXIT_USAGE;
  te_error error;
  if (strcmp(options.operands[0], "-") == 0 && strcmp(options.operands[1], "-") == 0) {
    te_error_set(&error, "tileemu diff: only one trace can come from standard input");
    return te_complain(&error);
  }
  options.suppressions.disabled = UINT32_MAX;
  te_timeline *timelines[2] = {NULL, NULL};
  for (uint32_t side = 0; side < 2 && (!side || timelines[0]); side++)
    timelines[side] = te_timeline_open(options.operands[side], &options.overrides, &options.limits,
                                       &options.suppressions, &error);
  const te_diff_result result =
      timelines[1] ? te_diff(timelines, &wanted, options.quiet ? NULL : stdout, &error) : TE_DIFF_ERROR;
  te_timeline_destroy(timelines[0]);
  te_timeline_destroy(timelines[1]);
  if (result == TE_DIFF_ERROR) return te_complain(&error);
  return result == TE_DIFF_SAME ? TE_EXIT_OK : TE_EXIT_FAILED;
}
