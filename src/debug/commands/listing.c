/* Shows where the debugger stands: instructions, and their source lines. */
#include "debug/commands/session.h"
#include "text/print.h"
#include <inttypes.h>

enum { LISTED = 10 };

te_location te_location_of(const te_debugger *debugger, uint64_t number) {
  return te_sites_find(&debugger->timeline->replay.results.sites,
                       te_timeline_instruction(debugger->timeline, number)->site);
}

void te_print_instruction(te_debugger *debugger, const char *word, uint64_t number) {
  te_timeline *timeline = debugger->timeline;
  const te_op op = te_timeline_op(timeline, number);
  te_print_site(debugger->out, &timeline->replay.results.scene, op.site);
  fprintf(debugger->out, ": %s%s#%" PRIu64 " ", word, *word ? " " : "", number);
  te_print_op(debugger->out, &op, timeline->replay.results.scene.guest);
  const uint32_t thread = te_timeline_instruction(timeline, number)->thread;
  if (timeline->threads.count > 1 || thread != 1) fprintf(debugger->out, " (thread %" PRIu32 ")", thread);
  fputc('\n', debugger->out);
}

static bool print_source_line(te_debugger *debugger, const char *file, uint64_t line, const char *marker) {
  char text[TE_SOURCE_LINE_SIZE];
  if (!te_source_line(&debugger->source, file, line, text)) return false;
  fprintf(debugger->out, "%2s %4" PRIu64 "  ", marker, line);
  te_print_safe(debugger->out, text);
  fputc('\n', debugger->out);
  return true;
}

/* The selected thread's instruction: the one just run if it stands right after that, or else the next, or
 * else the last. 0 if it has none. */
static uint64_t current_instruction(te_debugger *debugger) {
  te_timeline *timeline = debugger->timeline;
  const uint64_t done = te_timeline_done(timeline);
  if (te_is_after(timeline->moment) && te_timeline_instruction(timeline, done)->thread == debugger->thread)
    return done;
  const uint64_t next = te_timeline_next_on(timeline, debugger->thread, done);
  return next ? next : te_timeline_previous_on(timeline, debugger->thread, done + 1);
}

void te_debugger_show_position(te_debugger *debugger) {
  const te_timeline *timeline = debugger->timeline;
  const uint64_t done = te_timeline_done(timeline);
  if (!te_is_after(timeline->moment) && done == timeline->instructions.count) {
    fprintf(debugger->out, "End of the trace, after %" PRIu64 " instruction%s.", done, done == 1 ? "" : "s");
    if (timeline->replay.passed || timeline->replay.failed)
      fprintf(debugger->out, " Expectations: %" PRIu64 " passed, %" PRIu64 " failed.",
              timeline->replay.passed, timeline->replay.failed);
    fputc('\n', debugger->out);
    return;
  }
  const uint64_t number = current_instruction(debugger);
  if (!number) return;
  te_print_instruction(debugger, number > done ? "before" : "after", number);
  /* The line of a text trace would only repeat the instruction. */
  const te_location location = te_location_of(debugger, number);
  if (timeline->replay.open_memory) print_source_line(debugger, location.file, location.line, "");
}

bool te_do_frame(te_debugger *debugger, te_scanner *in) {
  (void)in;
  const uint64_t number = current_instruction(debugger);
  const char *function = number ? te_location_of(debugger, number).function : "";
  if (*function) {
    fputs("In ", debugger->out);
    te_print_safe(debugger->out, function);
    fputs(":\n", debugger->out);
  }
  te_debugger_show_position(debugger);
  return true;
}

static uint64_t centred_on(uint64_t middle) {
  return middle > LISTED / 2 ? middle - LISTED / 2 : 1;
}

bool te_do_list(te_debugger *debugger, te_scanner *in) {
  const uint64_t number = current_instruction(debugger);
  const te_location location = number ? te_location_of(debugger, number) : (te_location){"", "", 0};
  uint64_t first = debugger->next_listed_line ? debugger->next_listed_line : centred_on(location.line);
  if (te_scan_peek(in)) {
    if (!te_need_number(in, "a line", &first) || !te_need_end(in)) return false;
    first = centred_on(first);
  }
  if (!location.line) return TE_FAIL(in->error, "the trace has no source line here; compile with -g");
  uint64_t line = first;
  while (line - first < LISTED &&
         print_source_line(debugger, location.file, line, line == location.line ? "=>" : ""))
    line++;
  debugger->next_listed_line = line;
  if (line > first) return true;
  if (debugger->source.text) return TE_FAIL(in->error, "%.200s has no line %" PRIu64, location.file, first);
  return TE_FAIL(in->error, "cannot read %.200s; `directory DIR` adds a place to look", location.file);
}

bool te_do_disassemble(te_debugger *debugger, te_scanner *in) {
  te_timeline *timeline = debugger->timeline;
  const uint64_t next = te_timeline_done(timeline) + 1;
  uint64_t first = centred_on(next), last = first + LISTED - 1;
  if (te_scan_peek(in)) {
    te_scan_accept(in, '#');
    if (!te_need_number(in, "an instruction's number", &first)) return false;
    last = first + LISTED - 1;
    if (te_scan_accept(in, ',') && !te_need_number(in, "the last number", &last)) return false;
  }
  if (!te_need_end(in)) return false;
  if (!first || !te_timeline_reach(timeline, first))
    return TE_FAIL(in->error, "there is no instruction %" PRIu64, first);
  te_timeline_reach(timeline, last);
  for (uint64_t number = first;
       number <= last && number <= timeline->instructions.count && !te_interrupted(debugger); number++) {
    fputs(number == next ? "=> " : "   ", debugger->out);
    te_print_instruction(debugger, "", number);
  }
  return true;
}

bool te_do_directory(te_debugger *debugger, te_scanner *in) {
  const te_word directory = te_scan_token(in);
  if (!directory.length) return TE_FAIL(in->error, "the directory is missing");
  return te_need_end(in) && (te_source_add_directory(&debugger->source, directory.text, directory.length) ||
                             TE_FAIL(in->error, "out of memory"));
}
