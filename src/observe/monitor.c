/* Hands each step to the statistics, the checker and the recorder, in that order. */
#include "observe/monitor.h"
#include "observe/recorder.h"
#include <string.h>

static void before_step(void *context, const te_machine *machine, const te_op *op) {
  te_monitor *monitor = context;
  if (te_monitor_checks(monitor)) te_checker_before(&monitor->checker, machine, op);
}

static void count_step(void *stats, const te_machine *machine, const te_event *event) {
  te_stats_step(stats, machine, event);
}

static void after_step(void *context, const te_machine *machine, const te_event *event) {
  te_monitor *monitor = context;
  const te_check_host *host = monitor->checker.host;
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
  /* Only Xe ops warn unasked, or need a look before they run. */
  const bool is_xe = te_target_has(machine->target, TE_FEATURE_XE);
  machine->observer = te_monitor_only_counts(monitor) && !is_xe
                          ? (te_observer){setup->stats, NULL, count_step}
                          : (te_observer){monitor, setup->check && is_xe ? before_step : NULL, after_step};
}

void te_monitor_restart(te_monitor *monitor) {
  monitor->stats->xe.pending_count = 0;
  te_xe_timing_drain(&monitor->stats->xe.timing);
}

void te_monitor_wrote(te_monitor *monitor, te_space space, uint64_t address, const uint8_t *bytes,
                      uint32_t size) {
  const te_record_sink *recording = &monitor->recording;
  if (te_monitor_checks(monitor)) te_checker_wrote(&monitor->checker, space, address, size);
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
