/* Watchpoints: compares each watched place before and after a moment. */
#include "debug/commands/session.h"
#include <inttypes.h>
#include <string.h>

static bool is_watching(const te_breakpoint *breakpoint) {
  return breakpoint->kind == TE_BREAK_WATCH && !breakpoint->disabled;
}

static bool copy_place(const te_timeline *timeline, const te_watch *watch, uint8_t *into) {
  const te_contents contents = te_timeline_contents(timeline, watch->thread);
  return te_contents_copy(&contents, watch->place.grid.space, watch->start, into, (uint32_t)watch->size);
}

static bool overlaps(const te_watch *watch, const te_footprint *footprint) {
  for (uint32_t row = 0; row < footprint->rows; row++) {
    const uint64_t address = te_row_address(footprint, row);
    if (address - watch->start < watch->size || watch->start - address < footprint->row_bytes) return true;
  }
  return false;
}

/* Memory is copied only when a write is about to reach it, and as the writing thread sees it: in a recording
 * each thread has its own. */
static void before_write(void *context, const te_footprint *footprint) {
  te_debugger *debugger = context;
  const uint32_t thread = debugger->timeline->replay.thread_id;
  for (uint64_t i = 0; i < debugger->breakpoints.count; i++) {
    te_breakpoint *breakpoint = &debugger->breakpoints.items[i];
    te_watch *watch = &breakpoint->watch;
    if (!is_watching(breakpoint) || watch->armed || watch->place.grid.space != TE_SPACE_MEMORY ||
        (breakpoint->thread && breakpoint->thread != thread) || !overlaps(watch, footprint))
      continue;
    watch->thread = thread;
    watch->armed = copy_place(debugger->timeline, watch, watch->old);
  }
}

bool te_advance_watching(te_debugger *debugger) {
  te_timeline *timeline = debugger->timeline;
  for (uint64_t i = 0; i < debugger->breakpoints.count; i++) {
    te_breakpoint *breakpoint = &debugger->breakpoints.items[i];
    te_watch *watch = &breakpoint->watch;
    watch->thread = breakpoint->thread;
    watch->armed = is_watching(breakpoint) && watch->place.grid.space != TE_SPACE_MEMORY &&
                   copy_place(timeline, watch, watch->old);
  }
  timeline->before_write = before_write;
  timeline->before_write_context = debugger;
  const bool advanced = te_timeline_advance(timeline);
  timeline->before_write = NULL;
  for (uint64_t i = 0; i < debugger->breakpoints.count; i++) {
    te_watch *watch = &debugger->breakpoints.items[i].watch;
    if (!watch->armed) continue;
    /* The end of a thread is no change to its registers. */
    const bool gone =
        te_grid_in_state(&watch->place.grid) && !te_live_thread(&timeline->replay, watch->thread);
    watch->armed = !gone && copy_place(timeline, watch, watch->now);
  }
  return advanced;
}

typedef struct change {
  uint64_t count, row, column, old, now; /* all but the count are of the first element */
} change;

static change find_change(const te_watch *watch) {
  change found = {0};
  if (!watch->armed || memcmp(watch->old, watch->now, watch->size) == 0) return found;
  const te_place *place = &watch->place;
  for (uint64_t row = place->rows.first; row < place->rows.first + place->rows.count; row++)
    for (uint64_t column = place->columns.first; column < place->columns.first + place->columns.count;
         column++) {
      const uint64_t offset = te_grid_byte(&place->grid, row, column) - watch->start;
      const uint64_t old = te_grid_element(&place->grid, watch->old + offset, row, column);
      const uint64_t now = te_grid_element(&place->grid, watch->now + offset, row, column);
      if (old != now && !found.count++) found = (change){1, row, column, old, now};
    }
  return found;
}

bool te_watch_changed(const te_breakpoint *breakpoint) {
  return find_change(&breakpoint->watch).count > 0;
}

void te_print_change(te_debugger *debugger, const te_breakpoint *breakpoint, bool backward) {
  const te_grid *grid = &breakpoint->watch.place.grid;
  const change found = find_change(&breakpoint->watch);
  FILE *out = debugger->out;
  te_print_element_name(out, &debugger->timeline->replay.guest, grid, found.row, found.column);
  fputs(backward ? " is about to change from " : " changed from ", out);
  te_print_value(out, grid->type, found.old);
  fputs(" to ", out);
  te_print_value(out, grid->type, found.now);
  if (found.count > 1) fprintf(out, ", with %" PRIu64 " more", found.count - 1);
  if (!te_is_after(debugger->timeline->moment))
    fputs(debugger->timeline->replay.open_memory ? "; the program wrote it, not a tile or Xe instruction"
                                                 : "; a directive wrote it",
          out);
  fputc('\n', out);
}
