/* tileemu selftest: the fast backends against the reference, and the emulator against this CPU's own AMX. */
#include "base/output.h"
#include "cli/commands.h"
#include "command/process.h"
#include "num/backend.h"
#include "selftest/backends.h"
#include "selftest/silicon.h"
#include "selftest/xe_backends.h"
#include "text/print.h"
#include <inttypes.h>
#include <string.h>

typedef struct request {
  uint64_t seed, cases;
  const char *path;
  const te_target *only; /* NULL for all */
} request;

static bool set_seed(void *context, const char *value, te_error *error) {
  return te_parse_count(value, &((request *)context)->seed, error);
}

static bool set_cases(void *context, const char *value, te_error *error) {
  uint64_t *cases = &((request *)context)->cases;
  return te_parse_count(value, cases, error) &&
         ((*cases > 0 && *cases <= INT32_MAX) || TE_FAIL(error, "it must be from 1 to %d", INT32_MAX));
}

static bool set_path(void *context, const char *value, te_error *error) {
  ((request *)context)->path = value;
  return (*value && strcmp(value, "-") != 0) || TE_FAIL(error, "name a file");
}

static const te_command_line command_line = {
    .name = "selftest",
    .usage = "[options]",
    .about = "Runs seeded cases through this CPU's fast backends and through the reference. On a CPU with\n"
             "AMX it also runs them on the silicon, probes what the manuals leave open, and saves what the\n"
             "silicon did as a trace. With --target, the backends run only that target's instructions.",
    .groups = TE_OPTIONS_TARGET,
    .examples = "  tileemu selftest\n"
                "  tileemu selftest --seed 7 --cases 5000 -o xeon.bin\n",
    .options = (const te_option[]){{"seed", 0, "N", "the seed of the cases (1)", set_seed},
                                   {"cases", 0, "N", "cases for each instruction (200)", set_cases},
                                   {"output", 'o', "OUT.bin",
                                    "where the silicon's trace goes (selftest-silicon.bin)", set_path},
                                   {0}},
};

static bool report_comparison(const char *name, const char *variant, bool agreed, const te_error *error) {
  char label[64];
  snprintf(label, sizeof label, "%s%s", name, variant);
  printf("  %-28s%s%s\n", label, agreed ? "ok" : "FAILED: ", agreed ? "" : error->message);
  return agreed;
}

static bool test_amx(te_settings settings, const request *wanted) {
  te_error error;
  bool passed = true;
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++)
    if (te_ops[id].math != TE_MATH_NONE && te_target_has(&te_targets[settings.target], te_ops[id].feature))
      passed &= report_comparison(
          te_ops[id].mnemonic, "",
          te_compare_amx_backend(&settings, (tileemu_opcode)id, wanted->seed, wanted->cases, &error), &error);
  settings.numerics = TILEEMU_NUMERICS_LLVM;
  passed &= report_comparison(
      "tdpbf16ps", ", llvm numerics",
      te_compare_amx_backend(&settings, TILEEMU_OP_TDPBF16PS, wanted->seed, wanted->cases, &error), &error);
  return passed;
}

static bool test_backend(tileemu_backend backend, const request *wanted) {
  printf("Backend %s against the reference, %" PRIu64 " cases each, seed %" PRIu64 ":\n",
         te_backend_names.name(backend), wanted->cases, wanted->seed);
  const te_target *only = wanted->only;
  bool passed = true;
  if (!only || te_target_has(only, TE_FEATURE_TILE))
    passed &= test_amx((te_settings){.target = only ? only->id : TILEEMU_DMR, .backend = backend}, wanted);
  if (!only || te_target_has(only, TE_FEATURE_XE))
    passed &= te_compare_xe_backend(backend, wanted->seed, wanted->cases, report_comparison);
  return passed;
}

static bool test_backends(const request *wanted) {
  if (te_backend_best() == TILEEMU_BACKEND_REFERENCE)
    puts("Backends: not run, since this CPU has only the reference.");
  bool passed = true;
  for (uint32_t backend = 0; backend < TE_BACKEND_COUNT; backend++)
    if (backend != TILEEMU_BACKEND_AUTO && backend != TILEEMU_BACKEND_REFERENCE &&
        te_backend_available((tileemu_backend)backend))
      passed &= test_backend((tileemu_backend)backend, wanted);
  return passed;
}

#if defined(__x86_64__) && defined(__linux__)
static te_exit compare_with_silicon(te_silicon *silicon, const te_options *options, const request *wanted) {
  te_output output;
  if (!te_output_open(&output, wanted->path, &silicon->error)) return te_complain(&silicon->error);
  silicon->writer = te_writer_create(output.stream, wanted->path, &silicon->error);
  silicon->failed = !silicon->writer;
  te_replay_init(&silicon->replay, &options->overrides, &options->limits, NULL);
  te_silicon_start(silicon);
  te_silicon_run_cases(silicon, wanted->seed, wanted->cases);
  te_run_probes(silicon, stdout);
  const bool saved = !silicon->failed && te_writer_finish(silicon->writer, &silicon->error) &&
                     te_output_commit(&output, &silicon->error);
  te_replay_free(&silicon->replay);
  te_writer_destroy(silicon->writer);
  te_output_discard(&output);
  if (!saved) return te_complain(&silicon->error);
  printf("  %" PRIu64 " cases, %" PRIu64 " of them different; saved in %s\n", silicon->cases,
         silicon->differing, wanted->path);
  return silicon->differing ? TE_EXIT_FAILED : TE_EXIT_OK;
}

static te_exit test_silicon(const te_options *options, const request *wanted) {
  te_silicon silicon = {0};
  te_error reason;
  if (!te_native_open(&silicon.native, &reason)) {
    printf("Silicon: not run, since %s.\n", reason.message);
    return TE_EXIT_OK;
  }
  fputs("Silicon (", stdout);
  te_print_safe(stdout, silicon.native.brand);
  printf(") against target %s:\n", te_targets[silicon.native.target].name);
  te_probe_without_permission(&silicon, stdout);
  te_exit status = TE_EXIT_OK;
  if (te_native_request_permission(&reason))
    status = compare_with_silicon(&silicon, options, wanted);
  else
    printf("Silicon: not run, since %s.\n", reason.message);
  te_native_close(&silicon.native);
  return status;
}
#else
static te_exit test_silicon(const te_options *options, const request *wanted) {
  (void)options;
  (void)wanted;
  puts("Silicon: not run, since that needs x86-64 Linux.");
  return TE_EXIT_OK;
}
#endif

int te_command_selftest(int argc, char **argv) {
  request wanted = {.seed = 1, .cases = 200, .path = "selftest-silicon.bin"};
  te_options options;
  const te_parsed parsed = te_parse_options(&command_line, argc, argv, &wanted, &options);
  if (parsed != TE_PARSED_RUN) return parsed == TE_PARSED_HELP ? TE_EXIT_OK : TE_EXIT_USAGE;
  te_catch_write_errors();
  if (options.overrides.has_target) wanted.only = &te_targets[options.overrides.settings.target];
  options.overrides.has_target = false; /* the silicon is compared with its own kind */
  const bool passed = test_backends(&wanted);
  const te_exit status = test_silicon(&options, &wanted);
  return status == TE_EXIT_OK && !passed ? TE_EXIT_FAILED : (int)status;
}
