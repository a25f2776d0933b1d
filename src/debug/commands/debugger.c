/* The table of commands, with their help and completion, and the dispatch of a line to one. */
#include "debug/commands/session.h"
#include "text/print.h"
#include <string.h>
#include <strings.h>

typedef enum completion { NOTHING, PLACES, BREAKS, TOPICS, COMMANDS } completion;

typedef struct command {
  const char *name;
  const char *aliases;   /* each with a space after it */
  te_debug_command *run; /* NULL for `quit` */
  bool repeats;
  completion completes;
  const char *usage, *summary, *details; /* with an empty usage, it takes no arguments */
} command;

static te_debug_command do_help;

static const char PLACE_HELP[] =
    "A PLACE is NAME [INDEX] [TYPE] [SHAPE] [vnni]:\n"
    "  NAME   tmm0, zmm0, r8, r8-r15, a buffer, [a + 64], 0x7f00, or slm+64 for shared local memory\n"
    "  INDEX  [ROW,COLUMN] or [I]. 2:5 is a range without its end, and a bare colon is all\n"
    "  TYPE   u8 s8 u16 s16 u32 s32 u64 s64 f16 bf16 tf32 f32 f64 e5m2 e4m3 u4 s4 u2 s2.\n"
    "         Without one, it is the type of the multiply that uses the data, or of the buffer\n"
    "  SHAPE  COUNT or ROWSxCOLUMNS, and pitch=BYTES if the rows lie apart\n"
    "  vnni   unpacks B from its pairs or quads into the logical K x N\n";

static const command TABLE[] = {
    {"step", "s si stepi n next ni nexti ", te_do_step, true, NOTHING, "[N]", "run N instructions", ""},
    {"reverse-step", "rs rsi reverse-stepi rn reverse-next back ", te_do_reverse_step, true, NOTHING, "[N]",
     "take back N instructions", ""},
    {"continue", "c cont ", te_do_continue, true, NOTHING, "", "run to a breakpoint, a failure or the end",
     "A failure is an unexpected fault, a recorded program's fault, or a failed expectation.\n"},
    {"reverse-continue", "rc ", te_do_reverse_continue, true, NOTHING, "",
     "go back to a breakpoint, a failure or the start", "A watchpoint stops it just before the change.\n"},
    {"goto", "", te_do_goto, false, NOTHING, "N|start|end",
     "stand before instruction N, past any breakpoints", ""},
    {"start", "", te_do_start, false, NOTHING, "", "go back to the first instruction", ""},
    {"run", "r ", te_do_run, false, NOTHING, "", "continue from the first instruction", ""},
    {"break", "b br ", te_do_break, false, BREAKS, "WHAT [thread T]", "set a breakpoint",
     "These stop before the instruction:\n"
     "  break tdpbf16ps     a mnemonic, or one with modifiers, such as load2d.transform\n"
     "  break 41            a source line, or gemm.c:41\n"
     "  break kernel        a function of a recorded program\n"
     "  break count 1000    the 1000th instruction, or #1000\n"
     "These stop after it:\n"
     "  break fault         any fault, even an expected one\n"
     "  break finding       what --check reports, once for each code and line\n"
     "  break nan           a multiply that gives a NaN where C had none\n"},
    {"tbreak", "tb ", te_do_tbreak, false, BREAKS, "WHAT [thread T]", "set a breakpoint for one stop", ""},
    {"watch", "", te_do_watch, false, PLACES, "PLACE", "stop when a value changes",
     "  watch tmm0[3,5]\n  watch r16\n  watch c[3,5]\n  watch 0x7f00 f32 16\n"},
    {"delete", "d ", te_do_delete, false, NOTHING, "[N...]", "remove these breakpoints, or all", ""},
    {"disable", "dis ", te_do_disable, false, NOTHING, "[N...]", "switch these breakpoints off, or all", ""},
    {"enable", "", te_do_enable, false, NOTHING, "[N...]", "switch them on again", ""},
    {"ignore", "", te_do_ignore, false, NOTHING, "N COUNT", "let breakpoint N be hit COUNT times first", ""},
    {"print", "p ", te_do_print, false, PLACES, "PLACE", "show a tile, registers or memory as a matrix",
     "  print tmm0 f32\n  print tmm2 bf16 vnni\n  print r16[0:4,:]\n  print/x a[3,5]     /x shows bits\n"},
    {"x", "", te_do_examine, false, PLACES, "PLACE", "show memory, as gdb does",
     "  x/16xh [a + 64]    a count; x d u or f; b h w or g\n  x/8 0x7f00 bf16\n"},
    {"explain", "e ", te_do_explain, false, PLACES, "PLACE", "show how one element came to have its value",
     "For the result of a multiply that is each product, each rounding, and the address of each factor.\n"
     "  explain tmm0[3,5]\n  explain r16[3,5]\n  explain c[3,5]     follows the store back\n"},
    {"info", "i ", te_do_info, false, TOPICS, "[TOPIC]", "tiles, registers, threads, breakpoints and more",
     "  info tiles, registers   shapes, types and what wrote them\n"
     "  info breakpoints\n"
     "  info buffers\n"
     "  info threads\n"
     "  info problems           the faults, findings, NaNs and failed expectations of the whole trace\n"
     "  info statistics         up to here\n"},
    {"thread", "t ", te_do_thread, false, NOTHING, "[T|all]", "select a thread of a recording, and follow it",
     "Steps then count only that thread's instructions, until `thread all`.\n"},
    {"frame", "f where bt backtrace ", te_do_frame, false, NOTHING, "", "show the current instruction", ""},
    {"list", "l ", te_do_list, false, NOTHING, "[LINE]", "show source lines", ""},
    {"disassemble", "disas ", te_do_disassemble, false, NOTHING, "[FIRST[,LAST]]", "list instructions", ""},
    {"directory", "dir ", te_do_directory, false, NOTHING, "DIR", "look there for source files", ""},
    {"help", "h ", do_help, false, COMMANDS, "[COMMAND]", "explain a command", ""},
    {"quit", "q exit ", NULL, false, NOTHING, "", "leave", ""},
};

enum { COMMAND_COUNT = sizeof TABLE / sizeof *TABLE };

static const char *command_name(uint32_t value) {
  return TABLE[value].name;
}

static const te_vocabulary COMMAND_NAMES = {"command", COMMAND_COUNT, command_name};

static bool starts(const char *name, te_word word) {
  return name && strncasecmp(name, word.text, word.length) == 0;
}

bool te_find_choice(te_word word, const te_vocabulary *vocabulary, uint32_t *value, te_error *error) {
  if (te_name_find(vocabulary, word.text, word.length, value)) return true;
  uint32_t matches = 0;
  char names[256] = "";
  for (uint32_t i = 0; word.length && i < vocabulary->count; i++) {
    if (!starts(vocabulary->name(i), word)) continue;
    const size_t used = strlen(names);
    snprintf(names + used, sizeof names - used, "%s%s", matches++ ? ", " : "", vocabulary->name(i));
    *value = i;
  }
  if (matches > 1) return TE_FAIL(error, "'%.*s' could be %s", TE_WORD(word), names);
  return matches == 1 || te_name_read(vocabulary, word.text, word.length, value, error);
}

static const command *take_command(te_scanner *in) {
  te_word word = te_scan_token(in);
  const char *slash = memchr(word.text, '/', word.length);
  if (slash && slash > word.text) {
    word.length = (size_t)(slash - word.text);
    in->at = slash;
  }
  for (uint32_t i = 0; i < COMMAND_COUNT; i++)
    for (const char *alias = TABLE[i].aliases; *alias; alias = strchr(alias, ' ') + 1)
      if (starts(alias, word) && alias[word.length] == ' ') return &TABLE[i];
  uint32_t index;
  return te_find_choice(word, &COMMAND_NAMES, &index, in->error) ? &TABLE[index] : NULL;
}

static bool do_help(te_debugger *debugger, te_scanner *in) {
  FILE *out = debugger->out;
  if (!te_scan_peek(in)) {
    for (const command *entry = TABLE; entry < TABLE + COMMAND_COUNT; entry++)
      fprintf(out, "  %s %-*s %s\n", entry->name, 26 - (int)strlen(entry->name), entry->usage,
              entry->summary);
    fputs("A command may be cut short, as in gdb. `help COMMAND` says more.\n", out);
    return true;
  }
  const command *entry = take_command(in);
  if (!entry) return false;
  fprintf(out, "%s%s%s: %s\n%s", entry->name, *entry->usage ? " " : "", entry->usage, entry->summary,
          entry->details);
  if (entry->completes == PLACES) fputs(PLACE_HELP, out);
  if (*entry->aliases) fprintf(out, "Also: %.*s\n", (int)strlen(entry->aliases) - 1, entry->aliases);
  return true;
}

te_executed te_debugger_execute(te_debugger *debugger, const char *line) {
  te_error error;
  te_scanner in = te_scan_command(line, &error);
  if (!te_scan_peek(&in) || *in.at == '#') return TE_EXECUTED;
  const command *entry = take_command(&in);
  if (entry && !entry->run) return TE_QUIT;
  if (entry && (*entry->usage || te_need_end(&in)) && entry->run(debugger, &in))
    return entry->repeats ? TE_EXECUTED_REPEATABLE : TE_EXECUTED;
  fflush(debugger->out);
  te_print_safe(debugger->errors, error.message);
  fputc('\n', debugger->errors);
  return TE_REFUSED;
}

typedef struct offers {
  te_word start;
  void (*offer)(void *context, const char *word);
  void *context;
} offers;

static void offer_word(const offers *wanted, const char *word) {
  if (starts(word, wanted->start)) wanted->offer(wanted->context, word);
}

static void offer_vocabulary(const offers *wanted, const te_vocabulary *vocabulary) {
  for (uint32_t i = 0; i < vocabulary->count; i++) offer_word(wanted, vocabulary->name(i));
}

static void offer_places(const te_timeline *timeline, const offers *wanted) {
  for (uint32_t i = 0; i < timeline->replay.guest.buffer_count; i++)
    offer_word(wanted, timeline->replay.guest.buffers[i].declared.name);
  if (te_target_has(timeline->idle.target, TE_FEATURE_XE)) {
    offer_word(wanted, "slm");
    return;
  }
  for (char name[] = "tmm0"; name[3] < '0' + TE_TILES; name[3]++) offer_word(wanted, name);
}

static void offer_breaks(const te_timeline *timeline, const offers *wanted) {
  static const char *const WORDS[] = {"count", "fault", "finding", "nan"};
  for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++) offer_word(wanted, WORDS[i]);
  for (uint32_t opcode = 0; opcode < TE_OPCODE_LIMIT; opcode++)
    if (te_target_has(timeline->idle.target, te_ops[opcode].feature))
      offer_word(wanted, te_ops[opcode].mnemonic);
}

void te_debugger_complete(te_debugger *debugger, const char *line,
                          void (*offer)(void *context, const char *word), void *context) {
  const char *last = line + strlen(line);
  while (last > line && last[-1] != ' ' && last[-1] != '\t') last--;
  const offers wanted = {{last, strlen(last)}, offer, context};
  te_error error;
  te_scanner in = te_scan_command(line, &error);
  te_scan_peek(&in);
  if (in.at >= last) {
    offer_vocabulary(&wanted, &COMMAND_NAMES);
    return;
  }
  const command *entry = take_command(&in);
  if (!entry) return;
  if (*in.at == '/') te_scan_token(&in);
  te_scan_peek(&in);
  const bool is_first = in.at >= last;
  if (entry->completes == PLACES && is_first) offer_places(debugger->timeline, &wanted);
  if (entry->completes == PLACES && !is_first) {
    offer_vocabulary(&wanted, &te_type_names);
    offer_word(&wanted, "vnni");
  }
  if (entry->completes == BREAKS && is_first) offer_breaks(debugger->timeline, &wanted);
  if (entry->completes == BREAKS && !is_first) offer_word(&wanted, "thread");
  if (entry->completes == TOPICS && is_first) offer_vocabulary(&wanted, &te_info_topics);
  if (entry->completes == COMMANDS && is_first) offer_vocabulary(&wanted, &COMMAND_NAMES);
}

te_debugger *te_debugger_create(te_timeline *timeline, FILE *out, FILE *errors,
                                const volatile sig_atomic_t *interrupt) {
  te_debugger *debugger = malloc(sizeof *debugger);
  if (!debugger) return NULL;
  *debugger = (te_debugger){.timeline = timeline,
                            .out = out,
                            .errors = errors,
                            .interrupt = interrupt,
                            .thread = timeline->replay.thread_id,
                            .source.trace_path = timeline->trace.name};
  return debugger;
}

void te_debugger_set_width(te_debugger *debugger, uint32_t width) {
  debugger->width = width;
}

bool te_debugger_told_of_error(const te_debugger *debugger) {
  return debugger->told_of_error;
}

void te_debugger_destroy(te_debugger *debugger) {
  if (!debugger) return;
  while (debugger->breakpoints.count) te_remove_breakpoint(debugger, debugger->breakpoints.items);
  free(debugger->breakpoints.items);
  te_source_text_free(&debugger->source);
  free(debugger);
}
