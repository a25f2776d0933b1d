/* What kernels did apart from Xe instructions, as text and as JSON. */
#include "report/kernel_summary.h"
#include "text/print.h"
#include <inttypes.h>

static void print_traffic(FILE *out, const char *space, const te_traffic *traffic) {
  static const char *const kinds[TE_ITEM_ACCESS_COUNT] = {"loads", "stores", "atomics"};
  for (uint32_t kind = 0; kind < TE_ITEM_ACCESS_COUNT; kind++) {
    char label[32];
    snprintf(label, sizeof label, "  %s %s", space, kinds[kind]);
    if (traffic->accesses[kind])
      te_print_figure(out, label, traffic->accesses[kind], "  %" PRIu64 " bytes\n", traffic->bytes[kind]);
  }
}

void te_print_kernel_summary(FILE *out, const te_kernel_summary *summary) {
  const te_kernel_counts *counts = summary->counts;
  te_print_figure(out, "work-items", counts->work_items, "\n");
  te_print_figure(out, "  work-groups", counts->work_groups, "\n");
  if (counts->barriers) te_print_figure(out, "  barriers", counts->barriers, "\n");
  if (counts->exchanges) te_print_figure(out, "  exchanges", counts->exchanges, "\n");
  print_traffic(out, "global", &counts->global);
  print_traffic(out, "local", &counts->local);
  for (uint64_t i = 0; i < summary->conflict_count; i++) {
    const te_conflict_site *site = &summary->conflicts[i];
    te_print_figure(out, "  bank conflicts", site->count, "  at ");
    te_print_location(out, site->place);
    fputc('\n', out);
  }
}

static json_t *traffic_json(const te_traffic *traffic) {
  const uint64_t *accesses = traffic->accesses, *bytes = traffic->bytes;
  return json_pack("{s:I, s:I, s:I, s:I, s:I}", "loads", (json_int_t)accesses[TE_ITEM_LOAD], "stores",
                   (json_int_t)accesses[TE_ITEM_STORE], "atomics", (json_int_t)accesses[TE_ITEM_ATOMIC],
                   "bytes_loaded", (json_int_t)bytes[TE_ITEM_LOAD], "bytes_stored",
                   (json_int_t)bytes[TE_ITEM_STORE]);
}

json_t *te_kernel_summary_json(const te_kernel_summary *summary) {
  const te_kernel_counts *counts = summary->counts;
  json_t *conflicts = json_array();
  for (uint64_t i = 0; i < summary->conflict_count; i++) {
    const te_conflict_site *site = &summary->conflicts[i];
    json_array_append_new(conflicts,
                          json_pack("{s:o, s:I, s:I}", "file", te_json_text(site->place.file), "line",
                                    (json_int_t)site->place.line, "count", (json_int_t)site->count));
  }
  return json_pack("{s:b, s:I, s:I, s:I, s:I, s:I, s:o, s:o, s:I, s:o, s:f, s:f}", "completed",
                   summary->completed, "kernels", (json_int_t)counts->launches, "work_groups",
                   (json_int_t)counts->work_groups, "work_items", (json_int_t)counts->work_items, "barriers",
                   (json_int_t)counts->barriers, "exchanges", (json_int_t)counts->exchanges, "global",
                   traffic_json(&counts->global), "local", traffic_json(&counts->local), "bank_conflicts",
                   (json_int_t)counts->bank_conflicts, "bank_conflict_sites", conflicts, "compile_seconds",
                   summary->compile_seconds, "run_seconds", summary->run_seconds);
}

static const struct {
  const char *code, *message;
} gaps[TE_KERNEL_GAP_COUNT] = {
    [TE_KERNEL_GAP_UNUSED_LINES] = {"unused-lines", "unwritten memory reached the last rows or columns of a "
                                                    "work-group's result, which were taken for padding"},
    [TE_KERNEL_GAP_LARGE_GROUP] =
        {"garbage-unfollowed",
         "a work-group read unwritten memory, but did too much for that to be followed"},
    [TE_KERNEL_GAP_DISTANT_RACES] = {"races-unchecked",
                                     "a launch had over 67 million work-groups, barriers and fences, so not "
                                     "all of its accesses were compared for races"},
    [TE_KERNEL_GAP_ATOMIC_ORDER] = {"races-unchecked",
                                    "only atomics put this access after another, and a race that needs them "
                                    "to come in another order would not be seen"},
    [TE_KERNEL_GAP_LONE_DWORD] =
        {"unwritten-unchecked",
         "a result depends on one dword that is either data or has never been written"},
    [TE_KERNEL_GAP_PRIVATE_COPIED] =
        {"unwritten-unchecked",
         "unwritten bytes of a private variable were stored as they are, and were taken for padding"},
    [TE_KERNEL_GAP_PRIVATE_UNTRIED] = {"unwritten-unchecked",
                                       "whether a private variable is written before it is used was tried "
                                       "only in the first and the last work-group"},
    [TE_KERNEL_GAP_CAST] = {"alignment-unchecked",
                            "an access through a cast of an array's element is not aligned to its size, "
                            "which is a mistake unless its type is declared to be less aligned"}};

enum { LONGEST_GAP = 320 };

static const char *gap_message(const te_kernel_counts *counts, uint32_t gap, char text[LONGEST_GAP]) {
  const te_gap_place *place = &counts->places[gap];
  snprintf(text, LONGEST_GAP, "%.*s%s%.0" PRIu32 ": %s", (int)sizeof place->file, place->file,
           place->line ? ":" : "", place->line, gaps[gap].message);
  return text;
}

void te_print_kernel_gaps(FILE *out, const te_kernel_counts *counts) {
  char text[LONGEST_GAP];
  for (uint32_t i = 0; i < TE_KERNEL_GAP_COUNT; i++) {
    if (!(counts->unchecked >> i & 1)) continue;
    fputs("tileemu: --check: ", out);
    te_print_safe(out, gap_message(counts, i, text));
    fputc('\n', out);
  }
}

json_t *te_kernel_gaps_json(const te_kernel_counts *counts) {
  char text[LONGEST_GAP];
  json_t *list = json_array();
  for (uint32_t i = 0; i < TE_KERNEL_GAP_COUNT; i++)
    if (counts->unchecked >> i & 1)
      json_array_append_new(list, json_pack("{ss so}", "code", gaps[i].code, "message",
                                            te_json_text(gap_message(counts, i, text))));
  return list;
}
