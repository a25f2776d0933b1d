/* Times a trace for the profile page, and divides a thread's time among what it is spent on. */
#include "view/profile/model.h"
#include "trace/replay_profile.h"
#include <math.h>

/* The close view spans this many of the thread's instructions on either side, and looks further for what
 * overlaps them. */
enum { NEIGHBOURS = 24, REACH = NEIGHBOURS + 2 * TE_PIPELINE_WINDOW, FARTHEST = 1 << 16 };

/* The Xe profile has no order in time, so this is from the estimate for one thread alone. */
static te_schedule xe_schedule(const te_thread *thread, const te_event *event) {
  const te_xe_target *target = thread->machine.target->xe;
  const te_xe_timing *timing = &thread->stats.xe.timing;
  const ptrdiff_t which = target - te_xe_targets;
  uint64_t end = timing->next_issue[which], cycles = 1;
  te_spent unit = TE_SPENT_LATENCY;
  if (event->op->opcode == TILEEMU_OP_DPAS) {
    end = timing->matrix_free[which];
    cycles = event->op->dpas.rows * target->dpas_cycles_per_row;
    unit = TE_SPENT_MULTIPLY;
  } else if (event->access != TE_ACCESS_NONE) {
    end = timing->memory_free[which];
    cycles = te_xe_message_cycles(event) + event->xe.bank_conflicts;
    unit = event->xe.bank_conflicts ? TE_SPENT_BANKS : TE_SPENT_MESSAGE;
  }
  return (te_schedule){{(end - cycles) * TE_TICKS_PER_CYCLE, end * TE_TICKS_PER_CYCLE}, unit};
}

static te_schedule schedule_of(const te_replay *replay) {
  const te_thread *thread = replay->thread;
  const uint64_t before = thread->monitor.profiler.latest.interval.end;
  if (replay->event.fault.kind != TILEEMU_OK) return (te_schedule){{before, before}, TE_SPENT_LATENCY};
  return thread->machine.target->xe ? xe_schedule(thread, &replay->event) : thread->monitor.profiler.latest;
}

static bool run_profiled(te_timed_trace *timed) {
  te_timeline *timeline = timed->timeline;
  te_replay *replay = &timeline->replay;
  if (!te_replay_start_profiling(replay)) return false;
  while (te_timeline_advance(timeline) && !timeline->broken)
    if (te_is_after(timeline->moment)) timed->schedules[te_timeline_done(timeline)] = schedule_of(replay);
  timed->summary = te_summary_of(replay, &timed->stats);
  timed->summary.profile = timed->profile = te_replay_profile(replay);
  return timed->profile && !timeline->broken && te_profile_tables_make(&timed->tables, &timed->summary);
}

te_timed_trace *te_time_trace(te_timeline *timeline) {
  te_timed_trace *timed = calloc(1, sizeof *timed);
  if (!timed) return NULL;
  const te_moment moment = timeline->moment;
  timed->timeline = timeline;
  timed->schedules = calloc(timeline->instructions.count + 1, sizeof *timed->schedules);
  te_timeline_seek(timeline, te_before(1));
  const bool ran = timed->schedules && run_profiled(timed);
  te_replay_stop_profiling(&timeline->replay);
  te_timeline_seek(timeline, moment);
  if (ran) return timed;
  te_timed_trace_free(timed);
  return NULL;
}

void te_timed_trace_free(te_timed_trace *timed) {
  if (!timed) return;
  te_profile_tables_free(&timed->tables);
  free(timed->profile);
  free(timed->schedules);
  free(timed);
}

static void add_to_bins(te_time_bins *bins, te_interval part, te_spent what, double weight) {
  const double scale = TE_TIME_BINS / (double)bins->all.end;
  const double from = (double)part.start * scale;
  const double to = fmin((double)part.end * scale, TE_TIME_BINS);
  for (uint32_t bin = from < to ? (uint32_t)from : TE_TIME_BINS; bin < to; bin++) {
    const double share = weight * (fmin(to, bin + 1) - fmax(from, bin));
    bins->shares[bin][what] += share;
    bins->shares[bin][TE_SPENT_LATENCY] -= share;
  }
}

/* One that takes no unit is placed at the start of the window, which may be far back. */
static te_interval extent_of(const te_timed_trace *timed, uint64_t first, uint64_t last) {
  te_interval extent = {UINT64_MAX, 0};
  for (uint64_t number = first; number <= last; number++) {
    const te_schedule *own = &timed->schedules[number];
    if (!te_takes_unit(timed, number)) continue;
    if (own->interval.start < extent.start) extent.start = own->interval.start;
    extent.end = te_later(extent.end, own->interval.end);
  }
  return extent.end ? extent : timed->schedules[last].interval;
}

/* As the profiler does: a transfer has what no multiply covers. Each of the two units runs in order. */
static void fill_bins(const te_timed_trace *timed, te_time_bins *bins) {
  const uint64_t last = timed->timeline->instructions.count;
  memset(bins->shares, 0, sizeof bins->shares);
  bins->all = (te_interval){0, te_later(extent_of(timed, 1, last).end, TE_TICKS_PER_CYCLE)};
  for (uint32_t bin = 0; bin < TE_TIME_BINS; bin++) bins->shares[bin][TE_SPENT_LATENCY] = 1;
  for (uint64_t number = 1, multiply = 1; number <= last; number++) {
    const te_schedule *own = &timed->schedules[number];
    if (!te_takes_unit(timed, number)) continue;
    add_to_bins(bins, own->interval, own->unit, 1);
    for (; own->unit != TE_SPENT_MULTIPLY && multiply <= last; multiply++) {
      const te_interval cover = timed->schedules[multiply].interval;
      if (timed->schedules[multiply].unit != TE_SPENT_MULTIPLY || !te_takes_unit(timed, multiply)) continue;
      const te_interval both = {te_later(cover.start, own->interval.start),
                                cover.end < own->interval.end ? cover.end : own->interval.end};
      add_to_bins(bins, both, own->unit, -1);
      if (cover.end > own->interval.end) break;
    }
  }
}

/* The instruction that is `count` away, of those that take a unit, or the furthest on the way there. */
static uint64_t walk(const te_timed_trace *timed, uint64_t from, int64_t step, uint32_t count) {
  const uint64_t all = timed->timeline->instructions.count;
  uint64_t found = from;
  for (uint32_t steps = 0; count && steps < FARTHEST && (from += (uint64_t)step) - 1 < all; steps++) {
    if (!te_takes_unit(timed, from)) continue;
    found = from;
    count--;
  }
  return found;
}

void te_timed_trace_go(te_timed_trace *timed, uint64_t number) {
  const uint64_t all = timed->timeline->instructions.count;
  if (all == 0) return;
  if (number == 0) number = 1;
  const uint32_t thread = te_timeline_instruction(timed->timeline, number)->thread;
  if (thread != timed->thread) {
    timed->thread = thread;
    fill_bins(timed, &timed->whole);
  }
  timed->near = extent_of(timed, walk(timed, number, -1, NEIGHBOURS), walk(timed, number, 1, NEIGHBOURS));
  timed->first = walk(timed, number, -1, REACH);
  timed->last = walk(timed, number, 1, REACH);
  timed->near.end = te_later(timed->near.end, timed->near.start + TE_TICKS_PER_CYCLE);
}
