/* The commands that move through the trace, and what stops them. */
#include "debug/commands/session.h"
#include <inttypes.h>

/* A long step tells of no more than this many things that it went past. */
enum { REMARKS_IN_PASSING = 5 };

static uint32_t marks_at(const te_timeline *timeline, te_moment moment) {
  uint32_t marks = 0;
  for (uint64_t i = te_timeline_first_remark(timeline, moment);
       i < timeline->remarks.count && timeline->remarks.items[i].moment == moment; i++)
    marks |= timeline->remarks.items[i].marks;
  return marks;
}

/* The instruction that a moment is before or after; 0 at the end. */
static uint64_t number_at(const te_timeline *timeline, te_moment moment) {
  const uint64_t number = (moment + 1) / 2;
  return number <= timeline->instructions.count ? number : 0;
}

/* For a watchpoint, the timeline must just have come to this moment through te_advance_watching. */
static bool is_hit(te_debugger *debugger, const te_breakpoint *breakpoint, te_moment moment) {
  if (breakpoint->disabled) return false;
  if (breakpoint->kind == TE_BREAK_WATCH) return te_watch_changed(breakpoint);
  const te_timeline *timeline = debugger->timeline;
  const uint64_t number = number_at(timeline, moment);
  if (breakpoint->thread &&
      (!number || te_timeline_instruction(timeline, number)->thread != breakpoint->thread))
    return false;
  if (breakpoint->kind == TE_BREAK_MARK) return (marks_at(timeline, moment) & breakpoint->value) != 0;
  return number && !te_is_after(moment) && te_breaks_before(debugger, breakpoint, number);
}

static bool may_stop(te_debugger *debugger, te_moment moment) {
  for (uint64_t i = 0; i < debugger->breakpoints.count; i++)
    if (is_hit(debugger, &debugger->breakpoints.items[i], moment)) return true;
  return (marks_at(debugger->timeline, moment) & TE_MARK_FAILURE) != 0;
}

/* Counts and announces the hits at a moment. True if it is a place to stop. */
static bool take_hits(te_debugger *debugger, te_moment moment, bool backward) {
  bool stop = (marks_at(debugger->timeline, moment) & TE_MARK_FAILURE) != 0;
  for (uint64_t i = 0; i < debugger->breakpoints.count; i++) {
    te_breakpoint *breakpoint = &debugger->breakpoints.items[i];
    if (!is_hit(debugger, breakpoint, moment)) continue;
    breakpoint->hits++;
    if (breakpoint->ignore) {
      breakpoint->ignore--;
      continue;
    }
    stop = true;
    te_print_breakpoint(debugger, breakpoint);
    fputc('\n', debugger->out);
    if (breakpoint->kind == TE_BREAK_WATCH) te_print_change(debugger, breakpoint, backward);
    if (breakpoint->temporary) te_remove_breakpoint(debugger, &debugger->breakpoints.items[i--]);
  }
  return stop;
}

static void print_remarks(te_debugger *debugger, te_moment from, te_moment to) {
  te_timeline *timeline = debugger->timeline;
  const uint64_t first = te_timeline_first_remark(timeline, from);
  const uint64_t end = te_timeline_first_remark(timeline, to + 1);
  const uint64_t skipped = end - first > REMARKS_IN_PASSING ? end - first - REMARKS_IN_PASSING : 0;
  if (skipped) fprintf(debugger->out, "Went past %" PRIu64 " more; see `info problems`.\n", skipped);
  for (uint64_t i = first + skipped; i < end; i++)
    te_timeline_print_remark(timeline, debugger->out, &timeline->remarks.items[i]);
}

static bool arrive(te_debugger *debugger, te_error *error) {
  te_timeline *timeline = debugger->timeline;
  debugger->next_listed_line = 0;
  uint64_t number = number_at(timeline, timeline->moment);
  if (!number) number = timeline->instructions.count;
  const uint32_t thread = number ? te_timeline_instruction(timeline, number)->thread : debugger->thread;
  if (thread != debugger->thread) fprintf(debugger->out, "Switching to thread %" PRIu32 ".\n", thread);
  debugger->thread = thread;
  if (te_interrupted(debugger)) fputs("Interrupted.\n", debugger->out);
  if (!timeline->broken) te_debugger_show_position(debugger);
  if (!timeline->broken && !(timeline->cut_short && timeline->moment == timeline->frontier)) return true;
  debugger->told_of_error = true;
  *error = timeline->error;
  return false;
}

/* True if something stopped it at the new moment. */
static bool stops_here(te_debugger *debugger) {
  return take_hits(debugger, debugger->timeline->moment, false) || te_interrupted(debugger);
}

static bool take_count(te_scanner *in, uint64_t *count) {
  *count = 1;
  return (!te_scan_peek(in) || te_need_number(in, "a count", count)) && te_need_end(in);
}

/* While a thread is followed, the others run on as they did. Once it has no more instructions, the step goes
 * on with whatever comes next. */
bool te_do_step(te_debugger *debugger, te_scanner *in) {
  te_timeline *timeline = debugger->timeline;
  uint64_t count;
  if (!take_count(in, &count)) return false;
  const te_moment start = timeline->moment;
  /* A step from just after an instruction runs the next one: a breakpoint before that has no say. */
  const te_moment exempt = te_is_after(start) ? start + 1 : 0;
  uint64_t next =
      debugger->follows ? te_timeline_next_on(timeline, debugger->thread, te_timeline_done(timeline)) : 0;
  while (count || te_is_after(timeline->moment) || (next && te_timeline_done(timeline) + 1 < next)) {
    if (!te_advance_watching(debugger)) break;
    const te_moment moment = timeline->moment;
    if ((moment != exempt || marks_at(timeline, moment) & TE_MARK_FAILURE) && stops_here(debugger)) break;
    if (!te_is_after(moment) || (next && moment != te_after(next))) continue;
    count -= count > 0;
    if (next) next = te_timeline_next_on(timeline, debugger->thread, next);
  }
  print_remarks(debugger, start + 1, timeline->moment);
  return arrive(debugger, in->error);
}

bool te_do_continue(te_debugger *debugger, te_scanner *in) {
  const te_moment start = debugger->timeline->moment;
  while (te_advance_watching(debugger) && !stops_here(debugger)) continue;
  if (debugger->timeline->moment != start)
    print_remarks(debugger, debugger->timeline->moment, debugger->timeline->moment);
  return arrive(debugger, in->error);
}

static bool is_watching(const te_debugger *debugger) {
  for (uint64_t i = 0; i < debugger->breakpoints.count; i++)
    if (debugger->breakpoints.items[i].kind == TE_BREAK_WATCH && !debugger->breakpoints.items[i].disabled)
      return true;
  return false;
}

static bool any_change(const te_debugger *debugger) {
  for (uint64_t i = 0; i < debugger->breakpoints.count; i++)
    if (te_watch_changed(&debugger->breakpoints.items[i])) return true;
  return false;
}

static void disarm(te_debugger *debugger) {
  for (uint64_t i = 0; i < debugger->breakpoints.count; i++)
    debugger->breakpoints.items[i].watch.armed = false;
}

/* The latest moment in (floor, limit] whose coming changed a watched place, or 0. Only running shows that, so
 * it replays one stretch between snapshots after another, from the last. */
static te_moment last_change(te_debugger *debugger, te_moment floor, te_moment limit) {
  te_timeline *timeline = debugger->timeline;
  te_moment found = 0;
  while (!found && limit > floor && !te_interrupted(debugger)) {
    const te_moment snapshot = te_timeline_snapshot_before(limit - 1);
    const te_moment from = snapshot > floor ? snapshot : floor;
    if (!te_timeline_seek(timeline, from)) break;
    while (timeline->moment < limit && te_advance_watching(debugger))
      if (any_change(debugger)) found = timeline->moment;
    limit = from;
  }
  disarm(debugger);
  return found;
}

/* Goes back to the latest stop, or to `floor`. A watchpoint stops it before the change. */
static void run_backward(te_debugger *debugger, te_moment floor) {
  te_timeline *timeline = debugger->timeline;
  for (te_moment limit = timeline->moment; limit > floor && !timeline->broken;) {
    disarm(debugger);
    te_moment stop = limit - 1;
    while (stop > floor && !may_stop(debugger, stop)) stop--;
    const te_moment changed = is_watching(debugger) ? last_change(debugger, stop, limit) : 0;
    if (te_interrupted(debugger)) return;
    if (changed) {
      stop = changed - 1;
      te_timeline_seek(timeline, stop);
      te_advance_watching(debugger);
    }
    if (take_hits(debugger, stop, true)) {
      print_remarks(debugger, stop, stop);
      floor = stop;
    }
    limit = stop;
  }
  te_timeline_seek(timeline, floor);
}

bool te_do_reverse_step(te_debugger *debugger, te_scanner *in) {
  const te_timeline *timeline = debugger->timeline;
  uint64_t count, number = te_timeline_done(timeline) + 1;
  if (!take_count(in, &count)) return false;
  if (count && number == 1) fputs("Already at the start of the trace.\n", debugger->out);
  /* Going back is not held up by what the instruction next to it did. */
  if (count && te_timeline_done(timeline) && !te_is_after(timeline->moment) && !is_watching(debugger))
    te_timeline_seek(debugger->timeline, timeline->moment - 1);
  for (bool own = debugger->follows; count && number > 1; count--) {
    const uint64_t previous = own ? te_timeline_previous_on(timeline, debugger->thread, number) : 0;
    own = previous != 0;
    number = own ? previous : number - 1;
  }
  if (number <= te_timeline_done(timeline)) run_backward(debugger, te_before(number));
  return arrive(debugger, in->error);
}

bool te_do_reverse_continue(te_debugger *debugger, te_scanner *in) {
  run_backward(debugger, te_before(1));
  if (debugger->timeline->moment == te_before(1)) fputs("Start of the trace.\n", debugger->out);
  return arrive(debugger, in->error);
}

bool te_do_start(te_debugger *debugger, te_scanner *in) {
  te_timeline_seek(debugger->timeline, te_before(1));
  return arrive(debugger, in->error);
}

bool te_do_run(te_debugger *debugger, te_scanner *in) {
  te_timeline_seek(debugger->timeline, te_before(1));
  disarm(debugger);
  if (!take_hits(debugger, te_before(1), false)) return te_do_continue(debugger, in);
  print_remarks(debugger, te_before(1), te_before(1));
  return arrive(debugger, in->error);
}

bool te_do_goto(te_debugger *debugger, te_scanner *in) {
  te_timeline *timeline = debugger->timeline;
  uint64_t number = UINT64_MAX;
  if (te_scan_whole(in, "start")) {
    number = 1;
  } else if (!te_scan_whole(in, "end")) {
    te_scan_accept(in, '#');
    if (!te_need_number(in, "an instruction's number, 'start' or 'end'", &number)) return false;
  }
  if (!te_need_end(in)) return false;
  if (!number) return TE_FAIL(in->error, "instructions are numbered from 1");
  const te_moment moment = number > UINT64_MAX / 2 ? UINT64_MAX : te_before(number);
  if (moment < timeline->moment) te_timeline_seek(timeline, moment);
  while (timeline->moment < moment && !te_interrupted(debugger) && te_timeline_advance(timeline)) continue;
  return arrive(debugger, in->error);
}

bool te_do_thread(te_debugger *debugger, te_scanner *in) {
  te_timeline *timeline = debugger->timeline;
  if (te_scan_whole(in, "all")) {
    debugger->follows = false;
    return te_need_end(in) && arrive(debugger, in->error);
  }
  uint64_t id = debugger->thread;
  const bool is_named = te_scan_peek(in);
  if ((is_named && !te_need_number(in, "a thread's number or 'all'", &id)) || !te_need_end(in)) return false;
  const uint64_t done = te_timeline_done(timeline);
  const uint64_t next = id <= UINT32_MAX ? te_timeline_next_on(timeline, (uint32_t)id, done) : 0;
  const uint64_t last = id <= UINT32_MAX ? te_timeline_previous_on(timeline, (uint32_t)id, done + 1) : 0;
  if (!next && !last) return TE_FAIL(in->error, "there is no thread %" PRIu64 "; see `info threads`", id);
  debugger->thread = (uint32_t)id;
  debugger->follows |= is_named;
  debugger->next_listed_line = 0;
  fprintf(debugger->out, "Thread %" PRIu64 "%s\n", id,
          !next  ? " has finished"
          : last ? ""
                 : " has yet to start");
  te_print_instruction(debugger, next ? "before" : "after", next ? next : last);
  return true;
}
