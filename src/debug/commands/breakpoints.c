/* Setting, listing and removing breakpoints and watchpoints. */
#include "debug/commands/session.h"
#include "text/print.h"
#include <inttypes.h>
#include <string.h>

/* A line or function is looked for among this many instructions; in a longer trace it is taken on trust. */
enum { SEARCHED_INSTRUCTIONS = 1 << 20, MAX_WATCHED_BYTES = 64 << 20, MNEMONIC_SIZE = 64 };

static const struct {
  const char *word;
  te_mark mark;
} MARK_WORDS[] = {{"fault", TE_MARK_FAULT}, {"finding", TE_MARK_FINDING}, {"nan", TE_MARK_NAN}};

/* "k.c" names "src/k.c", but not "src/dark.c". */
static bool names_file(const char *given, const char *file) {
  if (!given) return true;
  const size_t length = strlen(given), full = strlen(file);
  return length <= full && strcmp(file + full - length, given) == 0 &&
         (length == full || file[full - length - 1] == '/');
}

/* Whether an instruction is written with each of the modifiers, such as ".b16.transform". */
static bool has_modifiers(te_debugger *debugger, uint64_t number, const char *wanted) {
  char text[MNEMONIC_SIZE] = "";
  const te_op op = te_timeline_op(debugger->timeline, number);
  FILE *out = fmemopen(text, sizeof text - 1, "w");
  if (!out) return false;
  te_print_op(out, &op, NULL);
  fclose(out);
  text[strcspn(text, " ")] = '\0';
  while (*wanted++ == '.') {
    const size_t length = strcspn(wanted, ".");
    const char *dot = strchr(text, '.');
    while (dot && (strcspn(dot + 1, ".") != length || strncasecmp(dot + 1, wanted, length) != 0))
      dot = strchr(dot + 1, '.');
    if (!dot) return false;
    wanted += length;
  }
  return true;
}

bool te_breaks_before(te_debugger *debugger, const te_breakpoint *breakpoint, uint64_t number) {
  if (breakpoint->kind == TE_BREAK_COUNT) return number == breakpoint->value;
  if (breakpoint->kind == TE_BREAK_MNEMONIC)
    return te_timeline_instruction(debugger->timeline, number)->opcode == breakpoint->value &&
           (!breakpoint->name || has_modifiers(debugger, number, strchr(breakpoint->name, '.')));
  if (breakpoint->kind != TE_BREAK_LINE && breakpoint->kind != TE_BREAK_FUNCTION) return false;
  const te_location location = te_location_of(debugger, number);
  if (breakpoint->kind == TE_BREAK_FUNCTION) return strcmp(location.function, breakpoint->name) == 0;
  return location.line == breakpoint->value && names_file(breakpoint->name, location.file);
}

/* False only if the whole trace has no instruction for it. Each miss doubles the stretch that is read. */
static bool may_be_hit(te_debugger *debugger, const te_breakpoint *breakpoint) {
  te_timeline *timeline = debugger->timeline;
  for (uint64_t number = 1;; number++) {
    if (number > timeline->instructions.count) {
      if (!timeline->complete && (number > SEARCHED_INSTRUCTIONS || te_interrupted(debugger))) return true;
      te_timeline_reach(timeline, number + number / 2);
      if (number > timeline->instructions.count) return false;
    }
    if (te_breaks_before(debugger, breakpoint, number)) return true;
  }
}

/* As in gdb, a line with no instruction stands for the next that has one. */
static bool settle_line(te_debugger *debugger, te_breakpoint *breakpoint, te_error *error) {
  if (may_be_hit(debugger, breakpoint)) return true;
  uint64_t next = UINT64_MAX;
  for (uint64_t number = 1; number <= debugger->timeline->instructions.count; number++) {
    const te_location location = te_location_of(debugger, number);
    if (location.line > breakpoint->value && location.line < next &&
        names_file(breakpoint->name, location.file))
      next = location.line;
  }
  if (next == UINT64_MAX)
    return TE_FAIL(error, "no instruction comes from line %" PRIu64 " or a later one%s%.200s",
                   breakpoint->value, breakpoint->name ? " of " : "",
                   breakpoint->name ? breakpoint->name : "");
  breakpoint->value = next;
  return true;
}

static bool parse_line(te_debugger *debugger, te_word word, const char *digits, te_breakpoint *breakpoint,
                       te_error *error) {
  breakpoint->kind = TE_BREAK_LINE;
  if (digits > word.text) {
    breakpoint->name = strndup(word.text, (size_t)(digits - 1 - word.text));
    if (!breakpoint->name) return TE_FAIL(error, "out of memory");
  }
  te_scanner line = te_scan_command(digits, error);
  if (!te_scan_number(&line, &breakpoint->value) || line.at != word.text + word.length)
    return TE_FAIL(error, "'%.*s' is not LINE or FILE:LINE", TE_WORD(word));
  return settle_line(debugger, breakpoint, error);
}

static bool parse_function(te_debugger *debugger, te_word word, te_breakpoint *breakpoint, te_error *error) {
  breakpoint->kind = TE_BREAK_FUNCTION;
  breakpoint->name = strndup(word.text, word.length);
  if (!breakpoint->name) return TE_FAIL(error, "out of memory");
  if (debugger->timeline->replay.open_memory && may_be_hit(debugger, breakpoint)) return true;
  const char *meant = te_name_suggest(&te_mnemonics, word.text, word.length);
  if (meant)
    return TE_FAIL(error, "no instruction or function '%.*s'; did you mean '%s'?", TE_WORD(word), meant);
  return TE_FAIL(error, "no instruction or function '%.*s'; see `help break`", TE_WORD(word));
}

static bool parse_target(te_debugger *debugger, te_scanner *in, te_breakpoint *breakpoint) {
  if (te_scan_accept(in, '#') || te_scan_whole(in, "count")) {
    breakpoint->kind = TE_BREAK_COUNT;
    return te_need_number(in, "an instruction's number", &breakpoint->value) &&
           (breakpoint->value || TE_FAIL(in->error, "instructions are numbered from 1"));
  }
  for (size_t i = 0; i < sizeof MARK_WORDS / sizeof *MARK_WORDS; i++) {
    if (!te_scan_whole(in, MARK_WORDS[i].word)) continue;
    breakpoint->kind = TE_BREAK_MARK;
    breakpoint->value = MARK_WORDS[i].mark;
    return true;
  }
  const te_word word = te_scan_token(in);
  if (!word.length) return TE_FAIL(in->error, "break at what? See `help break`");
  const char *digits = word.text + word.length;
  while (digits > word.text && digits[-1] != ':') digits--;
  if (*digits >= '0' && *digits <= '9') return parse_line(debugger, word, digits, breakpoint, in->error);
  const char *dot = memchr(word.text, '.', word.length);
  uint32_t opcode;
  if (!te_name_find(&te_mnemonics, word.text, dot ? (size_t)(dot - word.text) : word.length, &opcode))
    return parse_function(debugger, word, breakpoint, in->error);
  breakpoint->kind = TE_BREAK_MNEMONIC;
  breakpoint->value = opcode;
  if (!dot) return true;
  breakpoint->name = strndup(word.text, word.length);
  if (!breakpoint->name) return TE_FAIL(in->error, "out of memory");
  return may_be_hit(debugger, breakpoint) || TE_FAIL(in->error, "the trace has no %.*s", TE_WORD(word));
}

static bool parse_thread(te_scanner *in, te_breakpoint *breakpoint) {
  if (!te_scan_whole(in, "thread")) return true;
  uint64_t thread;
  if (!te_need_number(in, "a thread's number", &thread)) return false;
  breakpoint->thread = (uint32_t)thread;
  return (thread && thread <= UINT32_MAX) || TE_FAIL(in->error, "there is no thread %" PRIu64, thread);
}

static void free_breakpoint(te_breakpoint *breakpoint) {
  free(breakpoint->name);
  free(breakpoint->watch.old);
  free(breakpoint->watch.now);
}

void te_print_breakpoint(te_debugger *debugger, const te_breakpoint *breakpoint) {
  FILE *out = debugger->out;
  fprintf(out, "%s %" PRIu32 ", ",
          breakpoint->kind == TE_BREAK_WATCH ? "Watchpoint"
          : breakpoint->temporary            ? "Temporary breakpoint"
                                             : "Breakpoint",
          breakpoint->id);
  if (breakpoint->name) te_print_safe(out, breakpoint->name);
  if (breakpoint->kind == TE_BREAK_MNEMONIC && !breakpoint->name)
    fputs(te_ops[breakpoint->value].mnemonic, out);
  if (breakpoint->kind == TE_BREAK_LINE)
    fprintf(out, "%s%" PRIu64, breakpoint->name ? ":" : "line ", breakpoint->value);
  if (breakpoint->kind == TE_BREAK_COUNT) fprintf(out, "#%" PRIu64, breakpoint->value);
  for (size_t i = 0; i < sizeof MARK_WORDS / sizeof *MARK_WORDS; i++)
    if (breakpoint->kind == TE_BREAK_MARK && breakpoint->value == MARK_WORDS[i].mark)
      fputs(MARK_WORDS[i].word, out);
  if (breakpoint->thread &&
      (debugger->timeline->replay.several_threads || breakpoint->kind != TE_BREAK_WATCH))
    fprintf(out, " on thread %" PRIu32, breakpoint->thread);
}

static bool keep(te_debugger *debugger, te_breakpoint *breakpoint, bool is_valid, te_error *error) {
  breakpoint->id = debugger->last_breakpoint + 1;
  if (!is_valid || !(TE_LIST_ADD(debugger->breakpoints, *breakpoint) || TE_FAIL(error, "out of memory"))) {
    free_breakpoint(breakpoint);
    return false;
  }
  debugger->last_breakpoint++;
  te_print_breakpoint(debugger, breakpoint);
  fputc('\n', debugger->out);
  return true;
}

static bool set_breakpoint(te_debugger *debugger, te_scanner *in, bool temporary) {
  te_breakpoint breakpoint = {.temporary = temporary};
  return keep(debugger, &breakpoint,
              parse_target(debugger, in, &breakpoint) && parse_thread(in, &breakpoint) && te_need_end(in),
              in->error);
}

bool te_do_break(te_debugger *debugger, te_scanner *in) {
  return set_breakpoint(debugger, in, false);
}

bool te_do_tbreak(te_debugger *debugger, te_scanner *in) {
  return set_breakpoint(debugger, in, true);
}

static bool prepare_watch(te_debugger *debugger, te_watch *watch, te_error *error) {
  const te_place *place = &watch->place;
  const te_grid *grid = &place->grid;
  const uint64_t last = te_grid_byte(grid, place->rows.first + place->rows.count - 1,
                                     place->columns.first + place->columns.count - 1);
  watch->start = te_grid_byte(grid, place->rows.first, place->columns.first);
  watch->size = last - watch->start + (te_types[grid->type].bits + 7) / 8;
  if (watch->size > MAX_WATCHED_BYTES || place->rows.count * place->columns.count > MAX_WATCHED_BYTES)
    return TE_FAIL(error, "that is too much to watch; the limit is %d MiB", MAX_WATCHED_BYTES >> 20);
  watch->old = malloc(watch->size);
  watch->now = malloc(watch->size);
  if (!watch->old || !watch->now) return TE_FAIL(error, "out of memory");
  const te_contents contents = te_timeline_contents(debugger->timeline, debugger->thread);
  return te_contents_copy(&contents, grid->space, watch->start, watch->old, (uint32_t)watch->size) ||
         TE_FAIL(error, "that memory cannot be accessed");
}

bool te_do_watch(te_debugger *debugger, te_scanner *in) {
  te_breakpoint breakpoint = {.kind = TE_BREAK_WATCH};
  te_scan_peek(in);
  const char *typed = in->at;
  if (!te_parse_place(debugger->timeline, debugger->thread, in,
                      (te_place_rules){.whole_tiles = true, .default_count = 1}, &breakpoint.watch.place))
    return false;
  breakpoint.name = strndup(typed, strcspn(typed, "\r\n"));
  if (te_grid_in_state(&breakpoint.watch.place.grid)) breakpoint.thread = debugger->thread;
  return keep(debugger, &breakpoint, prepare_watch(debugger, &breakpoint.watch, in->error), in->error);
}

void te_remove_breakpoint(te_debugger *debugger, te_breakpoint *breakpoint) {
  free_breakpoint(breakpoint);
  const te_breakpoint *end = debugger->breakpoints.items + --debugger->breakpoints.count;
  memmove(breakpoint, breakpoint + 1, (size_t)(end - breakpoint) * sizeof *breakpoint);
}

static te_breakpoint *take_breakpoint(te_debugger *debugger, te_scanner *in) {
  uint64_t id;
  if (!te_need_number(in, "a breakpoint's number", &id)) return NULL;
  for (uint64_t i = 0; i < debugger->breakpoints.count; i++)
    if (debugger->breakpoints.items[i].id == id) return &debugger->breakpoints.items[i];
  te_error_set(in->error, "there is no breakpoint %" PRIu64, id);
  return NULL;
}

/* With no numbers, it acts on all. */
static bool for_each_named(te_debugger *debugger, te_scanner *in,
                           void (*act)(te_debugger *debugger, te_breakpoint *breakpoint)) {
  if (!te_scan_peek(in))
    for (uint64_t i = debugger->breakpoints.count; i-- > 0;) act(debugger, &debugger->breakpoints.items[i]);
  while (te_scan_peek(in)) {
    te_breakpoint *breakpoint = take_breakpoint(debugger, in);
    if (!breakpoint) return false;
    act(debugger, breakpoint);
  }
  return true;
}

static void disable(te_debugger *debugger, te_breakpoint *breakpoint) {
  (void)debugger;
  breakpoint->disabled = true;
}

static void enable(te_debugger *debugger, te_breakpoint *breakpoint) {
  (void)debugger;
  breakpoint->disabled = false;
}

bool te_do_delete(te_debugger *debugger, te_scanner *in) {
  return for_each_named(debugger, in, te_remove_breakpoint);
}

bool te_do_disable(te_debugger *debugger, te_scanner *in) {
  return for_each_named(debugger, in, disable);
}

bool te_do_enable(te_debugger *debugger, te_scanner *in) {
  return for_each_named(debugger, in, enable);
}

bool te_do_ignore(te_debugger *debugger, te_scanner *in) {
  te_breakpoint *breakpoint = take_breakpoint(debugger, in);
  uint64_t count;
  if (!breakpoint || !te_need_number(in, "the number of hits to ignore", &count) || !te_need_end(in))
    return false;
  breakpoint->ignore = count;
  fprintf(debugger->out, "Will ignore the next %" PRIu64 " hits of breakpoint %" PRIu32 ".\n", count,
          breakpoint->id);
  return true;
}

void te_info_breakpoints(te_debugger *debugger) {
  if (!debugger->breakpoints.count) fputs("No breakpoints or watchpoints.\n", debugger->out);
  for (uint64_t i = 0; i < debugger->breakpoints.count; i++) {
    const te_breakpoint *breakpoint = &debugger->breakpoints.items[i];
    te_print_breakpoint(debugger, breakpoint);
    fprintf(debugger->out, ": hit %" PRIu64 " time%s", breakpoint->hits, breakpoint->hits == 1 ? "" : "s");
    if (breakpoint->ignore) fprintf(debugger->out, ", ignoring the next %" PRIu64, breakpoint->ignore);
    fputs(breakpoint->disabled ? ", disabled\n" : "\n", debugger->out);
  }
}
