/* tileemu disasm: a trace as text. */
#include "base/output.h"
#include "cli/commands.h"
#include "command/process.h"
#include "text/disassembler.h"
#include "text/open.h"

typedef struct request {
  const char *path;
  bool locations;
} request;

TE_TEXT_SETTER(set_output, request, path)
TE_FLAG_SETTER(set_locations, request, locations)

static const te_command_line command_line = {
    .name = "disasm",
    .usage = "[options] IN.bin",
    .about = "Prints a trace as text that assembles to a trace with the same results.",
    .examples = "  tileemu disasm recording.bin | less\n"
                "  tileemu disasm --locations recording.bin -o editable.tasm\n",
    .groups = TE_OPTIONS_TARGET | TE_OPTIONS_LIMITS,
    .options =
        (const te_option[]){
            {"output", 'o', "OUT.tasm", "write to this file, not to standard output", set_output},
            {"locations", 0, NULL, "keep the source lines as .loc directives, not as comments",
             set_locations},
            {0}},
    .min_operands = 1,
    .max_operands = 1,
};

/* A write error ends it early, and is left for te_output_commit to report. */
static bool print_records(te_source *source, const te_overrides *overrides, te_disassembler *disassembler,
                          te_error *error) {
  te_record record = {.kind = TE_RECORD_MACHINE};
  te_next next = overrides->has_target ? TE_NEXT_RECORD : source->next(source, &record, error);
  for (; next == TE_NEXT_RECORD && !ferror(disassembler->out); next = source->next(source, &record, error)) {
    if (record.kind == TE_RECORD_MACHINE && overrides->has_target)
      record.machine.settings.target = overrides->settings.target;
    if (te_disassemble(disassembler, &record, error)) continue;
    source->locate(source, error);
    next = TE_NEXT_ERROR;
    break;
  }
  /* What has gone down a pipe cannot be taken back, but it must not pass for a whole trace. */
  if (next == TE_NEXT_ERROR) fputs(".incomplete\n", disassembler->out);
  return next != TE_NEXT_ERROR;
}

int te_command_disasm(int argc, char **argv) {
  request wanted = {.path = "-"};
  te_options options;
  const te_parsed parsed = te_parse_options(&command_line, argc, argv, &wanted, &options);
  if (parsed != TE_PARSED_RUN) return parsed == TE_PARSED_HELP ? TE_EXIT_OK : TE_EXIT_USAGE;
  te_claim_output(wanted.path, NULL);
  te_catch_write_errors();
  te_error error;
  te_trace trace;
  te_output output = {0};
  bool done = te_trace_open(&trace, options.operands[0], &options.limits, &error) &&
              te_output_open(&output, wanted.path, &error);
  te_disassembler disassembler = {
      .out = output.stream, .with_loc = wanted.locations, .guest.limit = options.limits.memory};
  done = done && print_records(trace.source, &options.overrides, &disassembler, &error) &&
         te_output_commit(&output, &error);
  te_disassembler_free(&disassembler);
  te_output_discard(&output);
  te_trace_close(&trace);
  return done ? TE_EXIT_OK : (int)te_complain(&error);
}
