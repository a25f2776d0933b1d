/* What a run has left out: the ways in which a report can be clean without covering the whole process tree.
 */
#include "exec/parent/parent.h"
#include "report/summary.h"
#include "text/print.h"
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum { OTHER_GAPS = 10 + TE_UNCHECKED_KINDS, LONGEST_WORDS = 320 };

typedef struct gap {
  const char *code;
  char message[TE_SESSION_PATH + LONGEST_WORDS];
} gap;

typedef struct gap_list {
  gap items[TE_UNEMULATED_NAMED + OTHER_GAPS];
  uint32_t count;
} gap_list;

void te_note_unemulated(te_parent *parent, const char *program, te_unemulated_cause cause) {
  for (uint32_t i = 0; i < parent->unemulated_count; i++)
    if (strcmp(parent->unemulated[i].program, program) == 0) return;
  if (parent->unemulated_count == TE_UNEMULATED_NAMED) {
    parent->unnamed_runs++;
    return;
  }
  te_unemulated *added = &parent->unemulated[parent->unemulated_count++];
  snprintf(added->program, sizeof added->program, "%s", program);
  added->cause = cause;
}

static const char *unemulated_reason(te_unemulated_cause cause) {
  switch (cause) {
  case TE_UNEMULATED_PRIVILEGED:
    return "it is setuid, setgid or has capabilities, which it would lose; a plain copy would be emulated";
  case TE_UNEMULATED_UNREADABLE:
    return "it cannot be read, and so cannot be loaded";
  case TE_UNEMULATED_FOREIGN:
    return "it is not an x86-64 program";
  case TE_UNEMULATED_TRACED:
    return "a debugger or tracer started it; put tileemu exec after the tracer, or use --gdb";
  case TE_UNEMULATED_NO_LOADER:
    break;
  }
  return "tileemu's loader was out of its reach, as in a chroot or for another user";
}

__attribute__((format(printf, 3, 4))) static void add(gap_list *gaps, const char *code, const char *format,
                                                      ...) {
  gap *added = &gaps->items[gaps->count++];
  va_list values;
  va_start(values, format);
  vsnprintf(added->message, sizeof added->message, format, values);
  va_end(values);
  added->code = code;
}

static void add_unemulated(gap_list *gaps, const te_parent *parent) {
  const uint32_t unknown = parent->session->unknown_programs;
  for (uint32_t i = 0; i < parent->unemulated_count; i++)
    add(gaps, "unemulated", "%s ran without the emulator: %s", parent->unemulated[i].program,
        unemulated_reason(parent->unemulated[i].cause));
  if (parent->unnamed_runs)
    add(gaps, "unemulated",
        "other programs ran without the emulator too; the number of their runs is %" PRIu64,
        parent->unnamed_runs);
  if (unknown)
    add(gaps, "unemulated",
        "%" PRIu32
        " program%s ran without the emulator, being of a format that only the kernel's binfmt_misc knows",
        unknown, unknown == 1 ? "" : "s");
}

static const struct {
  const char *code, *what;
} unchecked_words[TE_UNCHECKED_KINDS] = {
    [TE_UNCHECKED_STACK] = {"bounds-unchecked",
                            "the bounds of stack memory in no known array; build with -g, "
                            "and give arrays a fixed size, or use -fsanitize=address"},
    [TE_UNCHECKED_STATIC] = {"bounds-unchecked",
                             "the bounds of static memory that has no symbol; do not strip "
                             "the program"},
    [TE_UNCHECKED_MAPPING] = {"bounds-unchecked",
                              "the bounds of memory in no known block or variable, such as "
                              "mmap's or another thread's stack"},
    [TE_UNCHECKED_MEMBERS] = {"bounds-unchecked",
                              "the bounds of a struct's members, which are not told apart"},
    [TE_UNCHECKED_UNWRITTEN] =
        {"unwritten-unchecked",
         "whether memory had been written, on the stack or in a heap without the marker; "
         "-fsanitize=memory tells"},
    [TE_UNCHECKED_EXCUSED] = {"unwritten-unchecked",
                              "that the last rows or columns of a result go unused, which were computed from "
                              "memory that was never written"},
    [TE_UNCHECKED_DOUBTED] = {"unwritten-unchecked", "whether a few bytes that went into a result were data "
                                                     "or had never been written; -fsanitize=memory tells"},
    [TE_UNCHECKED_RACES] = {"races-unchecked", "whether threads race on tile rows; -fsanitize=thread tells"}};

static void add_unchecked(gap_list *gaps, const te_parent *parent, te_unchecked_kind kind) {
  const te_session *session = parent->session;
  te_unchecked total = {0};
  for (uint32_t i = 0; i < te_at_most(session->slot_count, TE_SESSION_SLOTS); i++) {
    if (!total.count) total.first = session->slots[i].unchecked[kind].first;
    total.count += session->slots[i].unchecked[kind].count;
  }
  if (!total.count) return;
  const te_location place = te_scene_locate(&parent->results.scene, total.first);
  char line[sizeof ":4294967295"] = "";
  if (place.line) snprintf(line, sizeof line, ":%" PRIu32, place.line);
  add(gaps, unchecked_words[kind].code, "--check: %" PRIu64 " time%s, first at %s%s, it could not check %s",
      total.count, total.count == 1 ? "" : "s", place.file, line, unchecked_words[kind].what);
}

/* Nearly every program has some memory that is not checked in every way, which `-q` leaves to the JSON. */
static void find_gaps(gap_list *gaps, const te_parent *parent, bool quiet) {
  const uint32_t flags = parent->session->flags;
  gaps->count = 0;
  add_unemulated(gaps, parent);
  if (flags & TE_SESSION_UNCOUNTED)
    add(gaps, "uncounted", "more than %d threads used the tiles at once; the others ran, but are not counted",
        TE_SESSION_SLOTS);
  if (flags & TE_SESSION_OUT_OF_REACH)
    add(gaps, "uncounted",
        "a descendant started as another user or in another IPC namespace; it was emulated with no option "
        "but --target, and is not counted, checked or recorded");
  if (flags & TE_SESSION_NESTED)
    add(gaps, "uncounted",
        "a descendant ran under a tileemu exec of its own, and is in that one's report alone");
  if (flags & TE_SESSION_HEAP_UNKNOWN)
    add(gaps, "heap-unchecked",
        "--check: a process does not use the system's shared glibc, or has an allocator other than glibc's "
        "or "
        "a sanitizer's, such as Go's, so its tiles were not checked against heap blocks");
  for (uint32_t kind = 0; !quiet && kind < TE_UNCHECKED_KINDS; kind++) add_unchecked(gaps, parent, kind);
  if (parent->is_outlived)
    add(gaps, "outlived",
        "a descendant has outlived the program; what it does from now on is not counted or checked");
  if (parent->stopped_descendants)
    add(gaps, "stopped", "%" PRIu64 " of the program's descendants had to be stopped with status %d",
        parent->stopped_descendants, TE_EXIT_EMULATOR);
}

bool te_any_unemulated(const te_parent *parent) {
  return parent->unemulated_count || parent->session->unknown_programs;
}

void te_print_unemulated(const te_parent *parent) {
  gap_list gaps = {0};
  add_unemulated(&gaps, parent);
  te_print_safe(stderr, gaps.items[0].message);
}

void te_print_gaps(const te_parent *parent) {
  gap_list gaps;
  find_gaps(&gaps, parent, parent->request->options.quiet);
  for (uint32_t i = 0; i < gaps.count; i++) {
    fputs("tileemu: ", stderr);
    te_print_safe(stderr, gaps.items[i].message);
    putc('\n', stderr);
  }
}

/* The last two have had their message by now. */
void te_add_gaps_to_json(const te_parent *parent, json_t *report) {
  gap_list gaps;
  json_t *list = json_array();
  find_gaps(&gaps, parent, false);
  if (parent->stopped_program)
    add(&gaps, "stopped", "the program had to be stopped with status %d", TE_EXIT_EMULATOR);
  if (!(parent->session->flags & TE_SESSION_ARRIVED))
    add(&gaps, "uncounted", "no program reported to tileemu, so nothing was counted or checked");
  for (uint32_t i = 0; i < gaps.count; i++)
    json_array_append_new(list, json_pack("{ss so}", "code", gaps.items[i].code, "message",
                                          te_json_text(gaps.items[i].message)));
  json_object_set_new(report, "gaps", list);
}
