/* Hands each step to the statistics, the profiler, the checker and the recorder, in that order. */
#include "observe/monitor.h"
#include "observe/recorder.h"
#include <string.h>

/* Under exec, a thread that is killed in a loop may leave this many turns uncounted. */
enum { COUNTED_TURNS = 256 };

static void before_step(void *context, const te_machine *machine, const te_op *op) {
  te_monitor *monitor = context;
  if (te_monitor_checks(monitor)) te_checker_before(&monitor->checker, machine, op);
}

static void count_step(void *stats, const te_machine *machine, const te_event *event) {
  te_stats_step(stats, machine, event);
}

static void count_move(void *stats, const te_machine *machine, const te_planned_op *op,
                       const te_footprint *rows) {
  te_spills_move(&((te_stats *)stats)->spills, machine, op, rows);
}

static void count_plan(void *stats, const te_planned_op *ops, uint32_t count, uint32_t turns) {
  te_stats_plan(stats, ops, count, turns);
}

static void count_and_profile(void *context, const te_machine *machine, const te_event *event) {
  te_monitor *monitor = context;
  te_stats *stats = monitor->stats;
  const uint64_t spills = stats->spills.count;
  const bool completed = event->fault.kind == TILEEMU_OK, is_xe = te_opcode_is_xe(event->op->opcode);
  if (completed && is_xe) te_profile_xe_step(&monitor->profiler, machine, event, &stats->xe);
  te_stats_step(stats, machine, event);
  if (completed && !is_xe)
    te_profile_amx_step(&monitor->profiler, machine, event, stats->spills.count != spills);
}

static void count_and_profile_move(void *context, const te_machine *machine, const te_planned_op *op,
                                   const te_footprint *rows) {
  te_monitor *monitor = context;
  te_spills *spills = &monitor->stats->spills;
  const uint64_t before = spills->count;
  te_spills_move(spills, machine, op, rows);
  te_profile_move(&monitor->profiler, rows, spills->count != before);
}

static void count_and_profile_plan(void *context, const te_planned_op *ops, uint32_t count, uint32_t turns) {
  te_monitor *monitor = context;
  te_stats_plan(monitor->stats, ops, count, turns);
  te_profile_plan(&monitor->profiler, monitor->machine, ops, count);
}

static void after_step(void *context, const te_machine *machine, const te_event *event) {
  te_monitor *monitor = context;
  const te_check_host *host = monitor->checker.host;
  if (monitor->profiler.profile)
    count_and_profile(monitor, machine, event);
  else
    te_stats_step(monitor->stats, machine, event);
  if (event->notes && !(host && host->paused)) te_warn_of_notes(&monitor->checker.log, machine, event);
  if (te_monitor_checks(monitor)) te_checker_step(&monitor->checker, machine, event);
  if (monitor->recording.put) te_record_step(&monitor->recording, machine, event);
}

void te_monitor_attach(te_monitor *monitor, te_machine *machine, const te_monitor_setup *setup) {
  monitor->stats = setup->stats;
  monitor->recording = setup->recording;
  monitor->machine = machine;
  monitor->checker.host = setup->check;
  monitor->checker.log = setup->log;
  monitor->checker.thread = setup->thread;
  if (setup->check) memset(&monitor->checker.state, 0, sizeof monitor->checker.state);
  te_monitor_profile(monitor, machine, &(te_profiler){0});
}

void te_monitor_profile(te_monitor *monitor, te_machine *machine, const te_profiler *profiler) {
  monitor->profiler = *profiler;
  monitor->profiler.cache_model = te_cache_model_of(machine->settings.backend);
  /* Only Xe ops warn unasked, or need a look before they run. */
  const bool is_xe = te_target_has(machine->target, TE_FEATURE_XE);
  if (is_xe || !te_monitor_only_counts(monitor))
    machine->observer = (te_observer){.context = monitor,
                                      .before = monitor->checker.host && is_xe ? before_step : NULL,
                                      .after = after_step};
  else if (profiler->profile)
    machine->observer = (te_observer){.context = monitor,
                                      .after = count_and_profile,
                                      .moved = count_and_profile_move,
                                      .ran = count_and_profile_plan,
                                      .most_turns = 1};
  else
    machine->observer = (te_observer){.context = monitor->stats,
                                      .after = count_step,
                                      .moved = count_move,
                                      .ran = count_plan,
                                      .most_turns = COUNTED_TURNS};
}

void te_monitor_prefetch(te_monitor *monitor, const te_prefetch_record *prefetch) {
  const te_record_sink *recording = &monitor->recording;
  if (!monitor->machine->state.amx.config.palette) return;
  if (monitor->profiler.pipeline) te_profile_prefetch(&monitor->profiler, monitor->machine, prefetch);
  if (recording->put)
    recording->put(recording->context, &(te_record){.kind = TE_RECORD_PREFETCH, .prefetch = *prefetch});
}

void te_monitor_restart(te_monitor *monitor) {
  monitor->stats->xe.pending_count = 0;
  te_xe_timing_drain(&monitor->stats->xe.timing);
}

void te_monitor_wrote(te_monitor *monitor, te_space space, uint64_t address, const uint8_t *bytes,
                      uint32_t size) {
  const te_record_sink *recording = &monitor->recording;
  if (te_monitor_checks(monitor)) te_checker_wrote(&monitor->checker, space, address, size);
  if (space == TE_SPACE_CONFIG && monitor->profiler.pipeline)
    te_profile_restored(&monitor->profiler, &monitor->machine->state.amx.config);
  if (!recording->put) return;
  const te_data_record data = {.space = space, .where = {address, 0, 1, size}, .bytes = bytes};
  if (space == TE_SPACE_CONFIG)
    te_record_amx_state(recording, &monitor->machine->state.amx);
  else
    recording->put(recording->context, &(te_record){.kind = TE_RECORD_WRITE, .data = data});
}

void te_monitor_read(te_monitor *monitor, te_space space, uint64_t address, uint32_t size) {
  if (te_monitor_checks(monitor)) te_checker_read(&monitor->checker, space, address, size);
}
