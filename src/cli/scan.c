/* tileemu scan: what a binary would ask of `exec`, without running it. */
#include "cli/commands.h"
#include "command/process.h"
#include "config.h"

static const te_command_line command_line = {
    .name = "scan",
    .usage = "[options] FILE",
    .about =
        "Lists the tile, AVX-512 and APX instructions in an x86-64 program, library or object file, and any\n"
        "that `exec` could not run on the target. Those, and code that it cannot read, make the exit status "
        "1.\n"
        "It cannot see code that is generated at run time, nor the libraries that FILE loads.",
    .examples = "  tileemu scan ./my_test\n"
                "  tileemu scan --target gnr libkernels.so\n"
                "  tileemu scan --json - kernel.o | jq .unsupported\n",
    .groups = TE_OPTIONS_TARGET | TE_OPTIONS_JSON,
    .min_operands = 1,
    .max_operands = 1,
};

#ifdef HAVE_ZYDIS
#include "exec/scan/listing.h"
#include "report/summary.h"
#include <string.h>

static int report(const te_listing *listing, const char *json) {
  te_error error;
  if (!json || strcmp(json, "-") != 0) te_print_listing(stdout, listing);
  if (json && !te_json_save(te_listing_json(listing), json, &error)) return te_complain(&error);
  return te_listing_is_clean(listing) ? TE_EXIT_OK : TE_EXIT_FAILED;
}

static int scan(const te_options *options) {
  static te_survey survey;
  const te_listing listing = {options->operands[0], &te_targets[options->overrides.settings.target], &survey};
  te_error error;
  if (te_target_has(listing.target, TE_FEATURE_XE)) {
    te_error_set(&error, "tileemu scan: %s is a GPU; the CPUs are spr, emr, gnr, gnrd and dmr",
                 listing.target->name);
    return te_complain(&error);
  }
  te_image image;
  const bool read = te_image_open(&image, listing.path, &error) &&
                    te_survey_image(&image, listing.target->id, &survey, &error);
  const int status = read ? report(&listing, options->json) : (int)te_complain(&error);
  te_survey_free(&survey);
  te_image_close(&image);
  return status;
}
#else
static int scan(const te_options *options) {
  te_error error;
  (void)options;
  te_error_set(&error, "tileemu scan: left out of this build; it needs libzydis-dev, on x86-64 Linux");
  return te_complain(&error);
}
#endif

int te_command_scan(int argc, char **argv) {
  te_options options;
  const te_parsed parsed = te_parse_options(&command_line, argc, argv, NULL, &options);
  if (parsed != TE_PARSED_RUN) return parsed == TE_PARSED_HELP ? TE_EXIT_OK : TE_EXIT_USAGE;
  te_catch_write_errors();
  return scan(&options);
}
