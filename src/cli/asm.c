/* tileemu asm: a text trace to a binary one. */
#include "base/output.h"
#include "cli/commands.h"
#include "command/process.h"
#include "command/progress.h"
#include "text/open.h"
#include "trace/binary.h"
#include <string.h>
#include <unistd.h>

static bool set_output(void *context, const char *value, te_error *error) {
  *(const char **)context = value;
  return strcmp(value, "-") != 0 || !isatty(STDOUT_FILENO) ||
         TE_FAIL(error, "a binary trace is not written to a terminal");
}

static const te_command_line command_line = {
    .name = "asm",
    .usage = "[options] IN.tasm -o OUT.bin",
    .about = "Turns a text trace into a binary one, with its loops unrolled and its files included.\n"
             "With --target, the binary trace is for that target, whatever the text says.",
    .examples = "  tileemu asm gemm.tasm -o gemm.bin\n"
                "  my_compiler | tileemu asm - -o - | tileemu run -\n",
    .groups = TE_OPTIONS_TARGET | TE_OPTIONS_LIMITS,
    .options =
        (const te_option[]){{"output", 'o', "OUT.bin", "the file to write; - is standard output", set_output},
                            {0}},
    .min_operands = 1,
    .max_operands = 1,
};

static bool copy_records(te_source *source, const te_overrides *overrides, te_writer *writer,
                         te_error *error) {
  te_record record = {.kind = TE_RECORD_MACHINE, .machine.settings.target = overrides->settings.target};
  if (overrides->has_target && !te_writer_put(writer, &record, error)) return false;
  te_progress progress = te_progress_start(true);
  te_next next;
  for (uint64_t count = 1; (next = source->next(source, &record, error)) == TE_NEXT_RECORD; count++) {
    if (record.kind == TE_RECORD_MACHINE && overrides->has_target)
      record.machine.settings.target = overrides->settings.target;
    if (!te_writer_put(writer, &record, error)) break;
    if (count % 1024 == 0) te_progress_update(&progress, count, "records", source->progress(source));
  }
  te_progress_clear(&progress);
  return next == TE_NEXT_END && te_writer_finish(writer, error);
}

static bool assemble(const te_trace *trace, const te_overrides *overrides, const char *path,
                     te_error *error) {
  te_output output;
  if (!te_output_open(&output, path, error)) return false;
  te_writer *writer = te_writer_create(output.stream, path, error);
  const bool saved =
      writer && copy_records(trace->source, overrides, writer, error) && te_output_commit(&output, error);
  te_writer_destroy(writer);
  te_output_discard(&output);
  return saved;
}

int te_command_asm(int argc, char **argv) {
  const char *path = NULL;
  te_options options;
  const te_parsed parsed = te_parse_options(&command_line, argc, argv, &path, &options);
  if (parsed != TE_PARSED_RUN) return parsed == TE_PARSED_HELP ? TE_EXIT_OK : TE_EXIT_USAGE;
  if (!path) return te_wrong_call(&command_line, &(te_error){"name the output with -o"});
  te_claim_output(path, NULL);
  te_catch_write_errors();
  te_error error;
  te_trace trace;
  const bool done = te_trace_open(&trace, options.operands[0], &options.limits, &error) &&
                    assemble(&trace, &options.overrides, path, &error);
  te_trace_close(&trace);
  return done ? TE_EXIT_OK : (int)te_complain(&error);
}
