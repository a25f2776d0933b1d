/* tileemu run: runs a trace through the installed API, and prints and saves what comes of it. */
#include "base/grow.h"
#include "base/output.h"
#include "cli/commands.h"
#include "command/process.h"
#include "command/progress.h"
#include "text/array/npy.h"
#include <errno.h>
#include <inttypes.h>
#include <tileemu/run.h>

/* Each step cuts a plan short, and the progress line waits for it: two seconds at most, on the reference. */
enum { FAILURES_SHOWN = 20, STEP_INSTRUCTIONS = 4096 };

typedef struct dump {
  char *buffer;
  const char *path;
} dump;

typedef struct run {
  te_options options;
  bool verbose;
  dump *dumps;
  uint64_t dump_count, dump_capacity;
  FILE *text; /* for the listing and the summary: standard output, unless data goes there */
  tileemu_run *api;
  uint64_t failures;
  bool stopped; /* by a fault */
} run;

/* Returns false. */
static bool take_error(tileemu_run *api, te_error *error) {
  const char *message = tileemu_run_message(api);
  if (!message) return TE_FAIL(error, "tileemu: out of memory");
  return TE_FAIL(error, "%.*s", (int)strcspn(message, "\n"), message);
}

/* `text` comes from the API. */
static bool put(FILE *out, const char *text, te_error *error) {
  if (!text) return TE_FAIL(error, "tileemu: out of memory");
  if (out == stderr) fflush(stdout);
  fputs(text, out);
  return true;
}

TE_FLAG_SETTER(set_verbose, run, verbose)

static bool add_dump(void *context, const char *value, te_error *error) {
  run *r = context;
  const char *equals = strchr(value, '=');
  if (!equals || equals == value || !equals[1]) return TE_FAIL(error, "'%s' is not BUFFER=FILE", value);
  char *buffer = TE_GROW(r->dumps, r->dump_capacity, r->dump_count + 1)
                     ? strndup(value, (size_t)(equals - value))
                     : NULL;
  if (!buffer) return TE_FAIL(error, "out of memory");
  r->dumps[r->dump_count++] = (dump){buffer, equals + 1};
  te_claim_output(equals + 1, buffer);
  if (strcmp(equals + 1, "-") == 0) r->text = stderr;
  return true;
}

static bool set_run_option(void *context, const char *name, const char *value, te_error *error) {
  tileemu_run *api = ((run *)context)->api;
  if (tileemu_run_set_option(api, name, value) == TILEEMU_OK) return true;
  return take_error(api, error);
}

static const te_command_line command_line = {
    .name = "run",
    .usage = "[options] TRACE",
    .about =
        "Runs a binary or text trace (- is standard input), checks its expectations and prints statistics.\n"
        "The exit status is 1 after a failed expectation, an unexpected fault or a finding of --check.",
    .examples = "  tileemu run gemm.tasm\n"
                "  tileemu run --target gnr --check --json report.json trace.bin\n"
                "  tileemu run kernel.tasm --dump c=c.npy\n"
                "  tileemu run --profile-out callgrind.out gemm.tasm\n"
                "  tileemu run --numerics all xe_kernel.tasm\n",
    .groups = TE_OPTIONS_TARGET | TE_OPTIONS_BACKEND | TE_OPTIONS_NUMERICS | TE_OPTIONS_RULES |
              TE_OPTIONS_JSON | TE_OPTIONS_CHECK | TE_OPTIONS_QUIET | TE_OPTIONS_LIMITS |
              TE_OPTIONS_ALL_NUMERICS | TE_OPTIONS_PROFILE | TE_OPTIONS_PROFILE_OUT,
    .options = (const te_option[]){{"verbose", 'v', NULL, "list each instruction", set_verbose},
                                   {"dump", 0, "BUFFER=FILE",
                                    "save a buffer at the end, as .npy or else raw; repeatable", add_dump},
                                   {0}},
    .min_operands = 1,
    .max_operands = 1,
    .set_run_option = set_run_option,
};

static bool is_error(tileemu_status status) {
  return status == TILEEMU_ERROR_TRACE || status == TILEEMU_ERROR_MEMORY;
}

static bool list_instruction(const run *r, te_error *error) {
  return put(r->text, tileemu_run_instruction(r->api), error) &&
         (!ferror(r->text) || TE_FAIL(error, "standard output: cannot write: %s", strerror(errno)));
}

/* Runs to the end or to a fault, and prints failures as they come. */
static bool run_all(run *r, te_progress *progress, te_error *error) {
  for (;;) {
    const tileemu_status status = tileemu_run_step(r->api, r->verbose ? 1 : STEP_INSTRUCTIONS);
    if (is_error(status)) return take_error(r->api, error);
    if (status == TILEEMU_END) return true;
    if (r->verbose && !list_instruction(r, error)) return false;
    tileemu_stats stats = {.size = sizeof stats};
    if (te_progress_is_due(progress) && tileemu_run_get_stats(r->api, &stats) == TILEEMU_OK)
      te_progress_update(progress, stats.instructions, "instructions", tileemu_run_progress(r->api));
    if (status == TILEEMU_OK) continue;
    r->stopped = status != TILEEMU_ERROR_EXPECTATION;
    if (++r->failures > FAILURES_SHOWN && !r->stopped) continue;
    te_progress_clear(progress);
    if (!put(stderr, tileemu_run_message(r->api), error)) return false;
    if (r->stopped) return true;
  }
}

static bool save_dumps(const run *r, te_error *error) {
  const char *trace = strcmp(r->options.operands[0], "-") ? r->options.operands[0] : "<stdin>";
  tileemu_buffer buffer = {.size = sizeof buffer};
  for (const dump *d = r->dumps; d && d < r->dumps + r->dump_count; d++)
    if (tileemu_run_get_buffer(r->api, d->buffer, &buffer) != TILEEMU_OK)
      return TE_FAIL(error, "%s: --dump: the trace has no buffer named '%s'", trace, d->buffer);
  for (const dump *d = r->dumps; d && d < r->dumps + r->dump_count; d++) {
    tileemu_run_get_buffer(r->api, d->buffer, &buffer);
    const te_array_shape shape = buffer.rows ? (te_array_shape){2, {buffer.rows, buffer.columns}}
                                             : (te_array_shape){1, {buffer.columns}};
    te_output output;
    if (!te_output_open(&output, d->path, error)) return false;
    te_array_write(output.stream, output.path, buffer.type, &shape, buffer.bytes);
    if (!te_output_commit(&output, error)) return false;
  }
  return true;
}

static bool put_report(const run *r, FILE *out, tileemu_report_kind kind, te_error *error) {
  return put(out, tileemu_run_report(r->api, kind), error);
}

static bool save_report(const run *r, const char *path, tileemu_report_kind kind, te_error *error) {
  te_output output;
  if (!te_output_open(&output, path, error)) return false;
  if (put_report(r, output.stream, kind, error)) return te_output_commit(&output, error);
  te_output_discard(&output);
  return false;
}

static bool report(const run *r, te_error *error) {
  fflush(stdout);
  if (r->failures > FAILURES_SHOWN)
    fprintf(stderr, "%" PRIu64 " failures in all; the first %d are shown\n", r->failures, FAILURES_SHOWN);
  return put_report(r, stderr, TILEEMU_REPORT_FINDINGS, error) &&
         (r->stopped || r->options.quiet || put_report(r, r->text, TILEEMU_REPORT_SUMMARY, error)) &&
         (r->stopped || put_report(r, r->text, TILEEMU_REPORT_MODELS, error)) &&
         (r->stopped || put_report(r, r->text, TILEEMU_REPORT_PROFILE, error)) &&
         (!r->options.profile_out ||
          save_report(r, r->options.profile_out, TILEEMU_REPORT_CALLGRIND, error)) &&
         (!r->options.json || save_report(r, r->options.json, TILEEMU_REPORT_JSON, error));
}

static te_exit open_and_run(run *r) {
  te_error error;
  te_catch_write_errors();
  if (r->options.json && strcmp(r->options.json, "-") == 0) r->text = stderr;
  if (r->options.profile_out && te_means_standard_output(r->options.profile_out)) r->text = stderr;
  if (r->options.profile_out && !set_run_option(r, "profile", NULL, &error)) return te_complain(&error);
  te_progress progress = te_progress_start(!r->verbose && !r->options.quiet);
  const bool ran = tileemu_run_open(r->api, r->options.operands[0]) == TILEEMU_OK
                       ? run_all(r, &progress, &error)
                       : take_error(r->api, &error);
  te_progress_clear(&progress);
  /* After a fault the buffers are half-computed, and must not pass for a result. */
  if (!ran || !(r->stopped || save_dumps(r, &error)) || !report(r, &error)) return te_complain(&error);
  return tileemu_run_finish(r->api) == TILEEMU_OK ? TE_EXIT_OK : TE_EXIT_FAILED;
}

int te_command_run(int argc, char **argv) {
  run r = {.text = stdout};
  if (tileemu_run_create(&r.api) != TILEEMU_OK) return te_complain(&(te_error){"tileemu: out of memory"});
  const te_parsed parsed = te_parse_options(&command_line, argc, argv, &r, &r.options);
  const te_exit status = parsed == TE_PARSED_RUN    ? open_and_run(&r)
                         : parsed == TE_PARSED_HELP ? TE_EXIT_OK
                                                    : TE_EXIT_USAGE;
  for (uint64_t i = 0; i < r.dump_count; i++) free(r.dumps[i].buffer);
  free(r.dumps);
  tileemu_run_destroy(r.api);
  return status;
}
