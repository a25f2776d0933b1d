/* Replay: applies records to machines and memory, one at a time. */
#include "trace/replay.h"
#include "base/grow.h"
#include "trace/replay_checker.h"
#include "trace/replay_data.h"
#include "trace/replay_profile.h"
#include <inttypes.h>

static te_settings overridden(const te_overrides *overrides, te_settings settings) {
  settings.backend = overrides->settings.backend;
  if (overrides->has_target) settings.target = overrides->settings.target;
  if (overrides->has_rules) settings.rules = overrides->settings.rules;
  if (overrides->settings.numerics != TILEEMU_NUMERICS_DEFAULT)
    settings.numerics = overrides->settings.numerics;
  return settings;
}

void te_replay_init(te_replay *replay, const te_overrides *overrides, const te_limits *limits,
                    const te_suppressions *suppressions) {
  *replay = (te_replay){.overrides = *overrides,
                        .settings = overridden(overrides, (te_settings){0}),
                        .guest.limit = limits->memory,
                        .thread_id = 1};
  te_results_init(&replay->results, suppressions);
  replay->results.scene.guest = &replay->guest;
}

static bool check_numerics(const te_settings *settings, te_error *error) {
  if (te_numerics_suit(settings->numerics, settings->target)) return true;
  const te_target *target = &te_targets[settings->target];
  return TE_FAIL(error, "the numerics of target %s are %s", target->name,
                 te_target_has(target, TE_FEATURE_XE) ? "exact, chain, stage or wide" : "silicon or llvm");
}

static void make_current(te_replay *replay, te_thread *thread) {
  replay->thread = thread;
  replay->guest.pages = thread && replay->open_memory ? &thread->pages : NULL;
}

static bool start_thread(te_replay *replay, te_error *error) {
  if (!te_guest_charge(&replay->guest, sizeof(te_thread), error)) return false;
  te_thread *thread = aligned_alloc(alignof(te_thread), sizeof *thread);
  if (!thread || !TE_GROW(replay->threads, replay->thread_capacity, replay->thread_count + 1)) {
    free(thread);
    return TE_FAIL(error, "out of memory for thread %" PRIu32, replay->thread_id);
  }
  memset(thread, 0, sizeof *thread);
  thread->id = replay->thread_id;
  te_memory memory = te_guest_memory(&replay->guest);
  memory.local = replay->local;
  memory.local_size = te_local_bytes(replay->settings.target);
  te_machine_init(&thread->machine, &replay->settings, &memory);
  te_monitor_attach(&thread->monitor, &thread->machine,
                    &(te_monitor_setup){.stats = &thread->stats,
                                        .log = te_results_log(&replay->results),
                                        .check = replay->checker ? &replay->checker->host : NULL,
                                        .thread = thread->id});
  if (replay->checker) te_replay_checker_thread_starts(replay->checker, thread);
  replay->threads[replay->thread_count++] = thread;
  make_current(replay, thread);
  return te_replay_profile_thread(replay, thread, error);
}

bool te_replay_need_thread(te_replay *replay, te_error *error) {
  if (replay->thread) return true;
  if (!check_numerics(&replay->settings, error)) return false;
  const uint32_t local_bytes = te_local_bytes(replay->settings.target);
  if (!replay->local && local_bytes) {
    replay->local = calloc(1, local_bytes);
    if (!replay->local) return TE_FAIL(error, "out of memory");
  }
  replay->started = true;
  return start_thread(replay, error);
}

static void end_thread(te_replay *replay, uint64_t index) {
  te_thread *thread = replay->threads[index];
  if (replay->checker) te_replay_checker_thread_ends(replay->checker, thread);
  te_replay_profile_thread_ends(replay, thread);
  te_stats_add(&replay->results.stats, &thread->stats);
  te_guest_free_pages(&replay->guest, &thread->pages);
  replay->guest.used -= sizeof *thread;
  if (thread == replay->thread) make_current(replay, NULL);
  replay->threads[index] = replay->threads[--replay->thread_count];
  free(thread);
}

static uint64_t index_of_thread(const te_replay *replay, uint32_t id) {
  uint64_t index = 0;
  while (index < replay->thread_count && replay->threads[index]->id != id) index++;
  return index;
}

static bool check_no_fault_pending(const te_thread *thread, te_error *error) {
  return !thread->expects_fault || TE_FAIL(error, "a .fault has no instruction after it");
}

static bool end_current_thread(te_replay *replay, te_error *error) {
  if (!replay->thread) return true;
  if (!check_no_fault_pending(replay->thread, error)) return false;
  end_thread(replay, index_of_thread(replay, replay->thread_id));
  return true;
}

static void switch_thread(te_replay *replay, uint32_t id) {
  const uint64_t index = index_of_thread(replay, id);
  replay->thread_id = id;
  replay->several_threads |= id != 1;
  make_current(replay, index < replay->thread_count ? replay->threads[index] : NULL);
}

static bool set_machine(te_replay *replay, const te_machine_record *record, te_error *error) {
  const te_settings settings = overridden(&replay->overrides, record->settings);
  if (replay->started && settings.target != replay->settings.target)
    return TE_FAIL(error, "the target is %s already; .target must come before the first instruction",
                   te_targets[replay->settings.target].name);
  if (replay->started && !check_numerics(&settings, error)) return false;
  replay->settings = settings;
  replay->open_memory = record->open_memory;
  make_current(replay, replay->thread);
  for (uint64_t i = 0; i < replay->thread_count; i++)
    te_machine_configure(&replay->threads[i]->machine, &settings);
  return true;
}

static bool add_site(te_replay *replay, te_location location, te_error *error) {
  const uint64_t before = replay->results.sites.bytes;
  if (!te_sites_add(&replay->results.sites, location)) return TE_FAIL(error, "out of memory");
  return te_guest_charge(&replay->guest, replay->results.sites.bytes - before, error);
}

static bool expect_fault(te_replay *replay, const te_fault_record *fault, te_error *error) {
  if (!te_replay_need_thread(replay, error) || !check_no_fault_pending(replay->thread, error)) return false;
  replay->thread->expects_fault = true;
  replay->thread->expected = *fault;
  return true;
}

static te_outcome run_op(te_replay *replay, const te_op *op, te_error *error) {
  if (!replay->thread && !te_replay_need_thread(replay, error)) return TE_OUTCOME_ERROR;
  te_thread *thread = replay->thread;
  const bool expected = thread->expects_fault;
  replay->fault_was_expected = expected;
  replay->guest.has_hole = expected && thread->expected.has_address;
  replay->guest.hole = thread->expected.address;
  thread->expects_fault = false;
  const bool completed = te_step(&thread->machine, op, &replay->event);
  replay->guest.has_hole = false;
  if (completed) return expected ? TE_OUTCOME_MISSING_FAULT : TE_OUTCOME_OK;
  if (!te_replay_check_memory(replay, error)) return TE_OUTCOME_ERROR;
  return expected && replay->event.fault.kind == thread->expected.kind ? TE_OUTCOME_OK : TE_OUTCOME_FAULT;
}

static te_outcome outcome_of(bool succeeded) {
  return succeeded ? TE_OUTCOME_OK : TE_OUTCOME_ERROR;
}

static bool check_no_open_expectation(const te_replay *replay, te_error *error) {
  return !replay->comparison.open || TE_FAIL(error, "an expectation breaks off half-way");
}

static te_outcome apply(te_replay *replay, const te_record *record, te_error *error) {
  if (record->kind != TE_RECORD_EXPECT && !check_no_open_expectation(replay, error)) return TE_OUTCOME_ERROR;
  switch (record->kind) {
  case TE_RECORD_OP:
    return run_op(replay, &record->op, error);
  case TE_RECORD_MACHINE:
    return outcome_of(set_machine(replay, &record->machine, error));
  case TE_RECORD_SITE:
    return outcome_of(add_site(replay, record->site, error));
  case TE_RECORD_BUFFER:
    return outcome_of(te_guest_add_buffer(&replay->guest, &record->buffer, true, error));
  case TE_RECORD_WRITE:
    return outcome_of(te_replay_write(replay, &record->data, error));
  case TE_RECORD_FILL:
    return outcome_of(te_replay_fill(replay, &record->fill, error));
  case TE_RECORD_EXPECT:
    return te_replay_expect(replay, &record->data, error);
  case TE_RECORD_FAULT:
    return outcome_of(expect_fault(replay, &record->fault, error));
  case TE_RECORD_PREFETCH:
    if (!te_replay_need_thread(replay, error)) return TE_OUTCOME_ERROR;
    te_monitor_prefetch(&replay->thread->monitor, &record->prefetch);
    return TE_OUTCOME_OK;
  case TE_RECORD_THREAD:
    switch_thread(replay, record->thread);
    return TE_OUTCOME_OK;
  case TE_RECORD_THREAD_END:
    return outcome_of(end_current_thread(replay, error));
  }
  return outcome_of(TE_FAIL(error, "unknown record"));
}

__attribute__((noinline)) static te_outcome apply_and_tell(te_replay *replay, const te_record *record,
                                                           te_error *error) {
  const te_outcome outcome = apply(replay, record, error);
  if (replay->checker && outcome != TE_OUTCOME_ERROR) te_replay_checker_note(replay->checker, record);
  if (replay->profile && outcome != TE_OUTCOME_ERROR && record->kind == TE_RECORD_WRITE &&
      record->data.space == TE_SPACE_CONFIG)
    te_monitor_wrote(&replay->thread->monitor, TE_SPACE_CONFIG, 0, NULL, 0); /* for the profiler */
  return outcome;
}

te_outcome te_replay_apply(te_replay *replay, const te_record *record, te_error *error) {
  te_thread *thread = replay->thread;
  if (record->kind != TE_RECORD_OP || !thread || thread->expects_fault || replay->comparison.open)
    return apply_and_tell(replay, record, error);
  /* The usual case, with nothing else to see to. */
  replay->fault_was_expected = false;
  if (te_step(&thread->machine, &record->op, &replay->event)) return TE_OUTCOME_OK;
  return te_replay_check_memory(replay, error) ? TE_OUTCOME_FAULT : TE_OUTCOME_ERROR;
}

bool te_replay_check_end(const te_replay *replay, te_error *error) {
  for (uint64_t i = 0; i < replay->thread_count; i++)
    if (!check_no_fault_pending(replay->threads[i], error)) return false;
  return check_no_open_expectation(replay, error);
}

void te_replay_stats(const te_replay *replay, te_stats *total) {
  *total = replay->results.stats;
  for (uint64_t i = 0; i < replay->thread_count; i++) te_stats_add(total, &replay->threads[i]->stats);
}

void te_replay_free(te_replay *replay) {
  while (replay->thread_count) end_thread(replay, replay->thread_count - 1);
  free(replay->threads);
  free(replay->local);
  free(replay->profile);
  te_replay_checker_free(replay->checker);
  te_results_free(&replay->results);
  te_guest_free(&replay->guest);
}
