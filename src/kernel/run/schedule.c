/* The order of a kernel: work-groups one by one, x first; in each, a sub-group runs until it must wait; in
 * that, each lane runs to the next collective and hands over to its neighbour. */
#include "base/hash.h"
#include "kernel/check/checks.h"
#include "kernel/run/hooks.h"
#include <stdlib.h>
#include <string.h>

enum {
  STACK_STAGGER = 320, /* keeps the lanes' frames out of each other's cache sets */
  TURNS_PER_TICK = 1 << 13
};

static const te_call_site pause_call = {.scope = TE_SCOPE_PAUSE}, end_call = {.scope = TE_SCOPE_END};

te_work_item *te_lane_waits(te_work_item *lane, const te_call_site *call_site, uint8_t *frame) {
  te_work_item *next = lane->next;
  lane->call_site = call_site;
  lane->frame = frame;
  lane->worker->current = next;
  return (te_work_item *)te_fiber_switch(&lane->fiber, &next->fiber);
}

void te_item_waits(te_worker *worker, const te_call_site *call_site, uint8_t *frame) {
  te_lane_waits(worker->current, call_site, frame);
}

void te_lane_pause(te_worker *worker, te_site site) {
  worker->current->paused_at = site;
  te_item_waits(worker, &pause_call, NULL);
}

void te_lane_abort(te_worker *worker) {
  worker->current->next = &worker->scheduler;
  te_item_waits(worker, &end_call, NULL);
}

void te_item_traps(te_worker *worker, te_site site) {
  worker->current_site = site;
  te_worker_fail(worker, TE_STOP_ERROR,
                 "the kernel crashed: it ran into a trap, or into code marked unreachable");
  te_lane_abort(worker);
}

void te_item_ticks(te_worker *worker, te_site site) {
  const te_watcher *watcher = &worker->watcher;
  worker->ticks++;
  worker->turns_left = TURNS_PER_TICK;
  worker->current_site = site;
  if (!watcher->tick || watcher->tick(watcher->context, worker)) return;
  te_worker_fail(worker, TE_STOP_INTERRUPTED, "the kernel was interrupted here");
  te_lane_abort(worker);
}

static void work_item(te_fiber *fiber) {
  te_worker *worker = ((te_work_item *)fiber)->worker;
  te_item_turns(worker, worker->dispatch.site);
  worker->dispatch.entry(worker->dispatch.arguments, worker);
  te_item_waits(worker, &end_call, NULL);
}

static bool start(te_worker *worker, te_sub_group *group) {
  te_stack_pool *pool = &worker->stacks;
  group->stacks = te_take_stacks(pool);
  if (!group->stacks) return te_worker_fail(worker, TE_STOP_NO_MEMORY, "out of memory for the stacks");
  for (uint32_t i = 0; i < group->count; i++) {
    te_work_item *lane = &group->lanes[i];
    lane->stack = te_stack_of(pool, group->stacks, i);
    lane->polls = 0;
    lane->variables = NULL;
    te_fiber_init(&lane->fiber, lane->stack, pool->bytes - i * STACK_STAGGER, work_item);
  }
  return true;
}

static uint32_t in_order(const te_worker *worker, uint32_t turn, uint32_t count) {
  return worker->runs_backward ? count - 1 - turn : turn;
}

static void run_ready_lanes(te_worker *worker, te_sub_group *group) {
  if (group->chained != group->ready) {
    te_work_item *next = &worker->scheduler;
    for (uint32_t turn = group->count; turn-- > 0;) {
      const uint32_t i = in_order(worker, turn, group->count);
      if (!(group->ready >> i & 1)) continue;
      group->lanes[i].next = next;
      next = &group->lanes[i];
    }
    group->first = next;
    group->chained = group->ready;
  }
  worker->current = group->first;
  te_fiber_switch(&worker->scheduler.fiber, &worker->current->fiber);
  if (worker->checks) te_settle_rewrites(worker->checks);
  if (worker->bank_logs) te_count_bank_conflicts(worker);
}

static uint32_t lanes_at(const te_sub_group *group, const te_call_site *call_site) {
  uintptr_t differences = 0;
  _Pragma("GCC unroll 8") for (uint32_t i = 0; i < group->count; i++) differences |=
      (uintptr_t)group->lanes[i].call_site ^ (uintptr_t)call_site;
  if (!differences) return group->all;
  uint32_t mask = 0;
  for (uint32_t i = 0; i < group->count; i++) mask |= (uint32_t)(group->lanes[i].call_site == call_site) << i;
  return mask;
}

/* Of lanes that have parted ways, those that need no others can go on, the earliest first: see
 * lower/lockstep.h. Returns `end_call` if there are none. */
static const te_call_site *independent_call(const te_sub_group *group) {
  const te_call_site *earliest = &end_call;
  for (uint32_t i = 0; i < group->count; i++) {
    const te_call_site *call_site = group->lanes[i].call_site;
    if (call_site == &pause_call) return call_site;
    if (call_site->scope == TE_SCOPE_ACTIVE_LANES &&
        (earliest == &end_call || call_site->order < earliest->order))
      earliest = call_site;
  }
  return earliest;
}

/* The lanes are not all at one call site. The earliest that is waited at is the one that some have missed. */
static bool diverge(const te_work_item *lanes, uint32_t count, bool of_work_group) {
  const te_call_site *call_site = lanes[0].call_site;
  for (uint32_t i = 1; i < count; i++)
    if (call_site == &end_call ||
        (lanes[i].call_site != &end_call && lanes[i].call_site->order < call_site->order))
      call_site = lanes[i].call_site;
  const te_work_item *absent = lanes;
  uint32_t present = 0;
  for (uint32_t i = count; i-- > 0;) {
    present += lanes[i].call_site == call_site;
    if (lanes[i].call_site != call_site) absent = &lanes[i];
  }
  return te_worker_stop(lanes->worker,
                        &(te_finding){TE_FINDING_ABSENT_ITEM, call_site->site,
                                      .related = absent->call_site->site,
                                      .absent_item = {te_global_id(absent), of_work_group, present, count}});
}

static bool execute(const te_call_site *call_site, const te_work_item *lanes, uint32_t count) {
  if (call_site->scope == TE_SCOPE_FULL_SUB_GROUP && count < lanes->worker->dispatch.lanes)
    return te_worker_stop(lanes->worker, &(te_finding){TE_FINDING_SHORT_SUB_GROUP, call_site->site,
                                                       .short_sub_group = {te_global_id(lanes), count,
                                                                           lanes->worker->dispatch.lanes}});
  return !call_site->execute ||
         call_site->execute(&(te_collective){lanes->worker, call_site, lanes, count, NULL});
}

/* Collectives that do anything else order no memory. */
static void note_barrier(te_worker *worker, const te_sub_group *group) {
  const te_call_site *call_site = group->lanes->call_site;
  if (worker->checks && !call_site->execute && call_site->operand_count)
    te_check_barrier(worker->checks, group);
}

/* Runs a sub-group until it ends, pauses or waits for others. */
static bool run_sub_group(te_worker *worker, te_sub_group *group) {
  worker->active = group;
  if (!group->stacks && !start(worker, group)) return false;
  for (;;) {
    run_ready_lanes(worker, group);
    if (worker->stop.kind) return false;
    const te_call_site *call_site = group->lanes[0].call_site;
    group->ready = lanes_at(group, call_site);
    if (group->ready != group->all) {
      call_site = independent_call(group);
      if (call_site == &end_call) return diverge(group->lanes, group->count, false);
      group->ready = lanes_at(group, call_site);
    }
    switch (call_site->scope) {
    case TE_SCOPE_PAUSE:
      return true;
    case TE_SCOPE_END:
      te_return_stacks(&worker->stacks, group->stacks);
      group->stacks = NULL;
      group->ready = 0;
      return true;
    case TE_SCOPE_WORK_GROUP:
    case TE_SCOPE_SPLIT_WAIT:
      group->ready = 0;
      return true;
    case TE_SCOPE_SPLIT_ARRIVE:
      group->arrivals++;
      note_barrier(worker, group);
      break;
    default:
      if (group->ready == group->all) note_barrier(worker, group);
      if (!execute(call_site, group->lanes, group->count)) return false;
    }
  }
}

/* Some sub-group must be alive. */
static const te_sub_group *last_to_arrive(const te_worker *worker, bool counts_ended) {
  const te_sub_group *last = NULL;
  for (const te_sub_group *group = worker->sub_groups; group < worker->sub_groups + worker->sub_group_count;
       group++)
    if ((counts_ended || group->stacks) && (!last || group->arrivals < last->arrivals)) last = group;
  return last;
}

static bool awaits_ended(const te_worker *worker) {
  return !te_xe_target_of(worker->machine.settings.target)->barriers_skip_ended;
}

/* Releases the sub-groups that wait at a split barrier at which all have arrived. False if there are none.
 * OpenCL does not excuse one that has ended, but sycl-tla's causal attention relies on Xe2 doing so. */
static bool pass_split_barrier(te_worker *worker) {
  const te_sub_group *last = last_to_arrive(worker, true), *first_alive = worker->sub_groups;
  const uint64_t arrivals = last_to_arrive(worker, awaits_ended(worker))->arrivals;
  while (!first_alive->stacks) first_alive++;
  bool released = false;
  for (te_sub_group *group = worker->sub_groups;
       arrivals && group < worker->sub_groups + worker->sub_group_count; group++) {
    const te_call_site *call_site = group->lanes->call_site;
    if (group->ready || call_site->scope != TE_SCOPE_SPLIT_WAIT || group->arrivals != arrivals) continue;
    if (last->arrivals < arrivals && group == first_alive)
      te_monitor_report(&worker->monitor, &(te_finding){TE_FINDING_MISSED_ARRIVAL, call_site->site,
                                                        .missed_arrival = {te_global_id(last->lanes), true}});
    group->ready = group->all;
    worker->counts.barriers += group == first_alive;
    note_barrier(worker, group);
    released = true;
  }
  return released;
}

/* No sub-group can run, and not all have ended. */
static bool pass_barrier(te_worker *worker) {
  const te_call_site *call_site = worker->lanes[0].call_site;
  bool together = true;
  for (uint32_t i = 0; i < worker->sub_group_count; i++) {
    const te_call_site *other = worker->sub_groups[i].lanes->call_site;
    if (other->scope == TE_SCOPE_SPLIT_WAIT)
      return te_worker_stop(
          worker,
          &(te_finding){
              TE_FINDING_MISSED_ARRIVAL, other->site,
              .missed_arrival = {te_global_id(last_to_arrive(worker, awaits_ended(worker))->lanes), false}});
    together &= other == call_site;
  }
  if (!together) return diverge(worker->lanes, worker->item_count, true);
  for (uint32_t i = 0; i < worker->sub_group_count; i++)
    worker->sub_groups[i].ready = worker->sub_groups[i].all;
  worker->counts.barriers += !call_site->execute;
  note_barrier(worker, worker->sub_groups);
  return execute(call_site, worker->lanes, worker->item_count);
}

/* True once a round has stored nothing, polled what the last one did, and left every lane as it found it. */
static bool round_repeats(te_worker *worker) {
  te_spin_watch *spin = &worker->spin;
  const uint64_t progress = worker->counts.global.accesses[TE_ITEM_STORE] + worker->counts.barriers +
                            worker->counts.local.accesses[TE_ITEM_STORE] + worker->results.stats.bytes_stored;
  const uint64_t memory = te_hash(spin->polled, progress);
  uint64_t lanes = 0;
  for (uint32_t i = 0; memory == spin->last_memory && i < worker->item_count; i++)
    if (worker->sub_groups[i / worker->dispatch.lanes].stacks)
      lanes = te_hash(lanes,
                      te_fiber_digest(&worker->lanes[i].fiber, worker->lanes[i].stack, worker->stacks.bytes));
  const bool repeats = lanes && lanes == spin->last_lanes;
  *spin = (te_spin_watch){.last_memory = memory, .last_lanes = lanes};
  return repeats;
}

static bool stop_spinning(te_worker *worker) {
  const te_work_item *lane = worker->lanes;
  while (lane->call_site != &pause_call) lane++;
  return te_worker_stop(
      worker, &(te_finding){TE_FINDING_ENDLESS_SPIN, lane->paused_at, .endless_spin = {te_global_id(lane)}});
}

static bool run_work_group(te_worker *worker) {
  worker->spin = (te_spin_watch){0};
  te_registers_forget(&worker->registers);
  te_monitor_restart(&worker->monitor);
  worker->counts.work_groups++;
  worker->counts.work_items += worker->item_count;
  memset(worker->local, TE_UNDEFINED_BYTE, worker->dispatch.local_layout.bytes);
  for (uint32_t i = 0; i < worker->sub_group_count; i++) {
    worker->sub_groups[i].ready = worker->sub_groups[i].all;
    worker->sub_groups[i].arrivals = 0;
  }
  for (;;) {
    bool any_ready = false, any_alive = false;
    for (uint32_t turn = 0; turn < worker->sub_group_count; turn++) {
      te_sub_group *group = &worker->sub_groups[in_order(worker, turn, worker->sub_group_count)];
      if (group->ready && !run_sub_group(worker, group)) return false;
      any_ready |= group->ready != 0;
      any_alive |= group->stacks != NULL;
    }
    if (!any_alive) return true;
    if (pass_split_barrier(worker)) continue;
    if (any_ready && round_repeats(worker)) return stop_spinning(worker);
    if (!any_ready && !pass_barrier(worker)) return false;
  }
}

static void lay_out_work_group(te_worker *worker, const uint32_t size[3]) {
  const uint32_t lanes = worker->dispatch.lanes;
  memcpy(worker->group_size, size, sizeof worker->group_size);
  worker->item_count = size[0] * size[1] * size[2];
  worker->sub_group_count = (worker->item_count + lanes - 1) / lanes;
  for (uint32_t i = 0; i < worker->item_count; i++)
    worker->lanes[i] =
        (te_work_item){.worker = worker,
                       .index = i,
                       .lane = i % lanes,
                       .local_id = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]}};
  for (uint32_t i = 0; i < worker->sub_group_count; i++) {
    const uint32_t left = worker->item_count - i * lanes, count = left < lanes ? left : lanes;
    worker->sub_groups[i] = (te_sub_group){
        .lanes = &worker->lanes[i * lanes], .count = count, .all = (uint32_t)te_low_bits(count)};
  }
}

static void enter_work_group(te_worker *worker, uint64_t number) {
  uint32_t size[3];
  te_place_group(&worker->dispatch, worker->group_number = number, worker->group_id, size);
  if (memcmp(size, worker->group_size, sizeof size) != 0) lay_out_work_group(worker, size);
}

bool te_worker_start(te_worker *worker, const te_dispatch *dispatch) {
  te_size_stacks(&worker->stacks, dispatch->private_bytes, dispatch->lanes);
  te_free_access_notes(worker);
  worker->dispatch = *dispatch;
  worker->memory = worker->device->memory;
  worker->stop.kind = TE_STOP_NONE;
  worker->current_site = dispatch->site;
  worker->current = &worker->scheduler;
  worker->active = NULL;
  worker->group_size[0] = 0;
  worker->notes = calloc(dispatch->call_site_count + 1, sizeof *worker->notes);
  if (worker->checks) te_checks_start(worker->checks);
  return (worker->notes || te_worker_fail(worker, TE_STOP_NO_MEMORY, "out of memory")) && !worker->stop.kind;
}

bool te_worker_run(te_worker *worker, uint64_t number) {
  enter_work_group(worker, number);
  if (worker->checks) te_checks_enter_group(worker->checks);
  if (!worker->stop.kind) run_work_group(worker);
  worker->active = NULL;
  if (worker->checks) te_checks_leave_group(worker->checks);
  return !worker->stop.kind;
}
