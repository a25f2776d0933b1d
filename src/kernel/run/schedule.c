/* The order of a kernel: work-groups one by one, x first; in each, a sub-group runs until it must wait; in
 * that, each lane runs to the next collective and hands over to its neighbour. */
#include "kernel/run/schedule.h"
#include "base/hash.h"
#include "kernel/run/access.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
  MAX_SUB_GROUPS = TE_MAX_WORK_GROUP / TE_SUBGROUP_SIZE,
  POLLS_PER_TURN = 60,        /* a loop of up to six polls ends every turn at the same one */
  STACK_RESERVE = 256 * 1024, /* for spilled values, and the runtime's own frames */
  GUARD_BYTES = 64 * 1024,    /* the largest page */
  STACK_STAGGER = 320         /* keeps the lanes' frames out of each other's cache sets */
};

typedef struct sub_group {
  te_work_item *lanes;
  uint32_t count, all; /* lanes, as a number and as a mask */
  uint32_t ready;      /* the lanes that can run */
  uint32_t chained;    /* the lanes that `next` links */
  uint64_t arrivals;   /* at split barriers */
  uint8_t *stacks;     /* NULL before it starts and after it ends */
} sub_group;

/* Hashes that show whether a round of turns has changed anything. */
typedef struct spin_watch {
  uint64_t polled; /* in this round */
  uint64_t last_memory, last_lanes;
} spin_watch;

/* Compiled code passes no context to the runtime, so the running kernel is this file's state. */
static struct {
  te_work_item *current;
  te_work_item scheduler;
  te_device *device;
  te_job job;
  sub_group *active;
  spin_watch spin;
  uint32_t group_id[3], item_count, sub_group_count;
  size_t stack_bytes;
  uint8_t *mapped[MAX_SUB_GROUPS], *spare[MAX_SUB_GROUPS];
  uint32_t mapped_count, spare_count;
  sub_group sub_groups[MAX_SUB_GROUPS];
  te_work_item lanes[TE_MAX_WORK_GROUP];
} run;

static const te_call_site pause_call = {.scope = TE_SCOPE_PAUSE}, end_call = {.scope = TE_SCOPE_END};

void te_lane_wait(const te_call_site *call_site, uint8_t *frame) {
  te_work_item *lane = run.current;
  lane->call_site = call_site;
  lane->frame = frame;
  run.current = lane->next;
  te_fiber_switch(&lane->fiber, &lane->next->fiber);
}

void te_lane_pause(te_site site) {
  run.current->paused_at = site;
  te_lane_wait(&pause_call, NULL);
}

void te_lane_poll(te_site site) {
  if (++run.current->polls < POLLS_PER_TURN) return;
  run.current->polls = 0;
  te_lane_pause(site);
}

void te_lane_polled(const uint8_t *bytes, uint64_t size) {
  uint64_t digest = te_hash(run.spin.polled, (uintptr_t)bytes);
  for (uint64_t i = 0; i < size; i++) digest = te_hash(digest, bytes[i]);
  run.spin.polled = digest;
}

void te_lane_abort(void) {
  run.current->next = &run.scheduler;
  te_lane_wait(&end_call, NULL);
}

static void work_item(void) {
  run.job.entry(run.job.arguments);
  te_lane_wait(&end_call, NULL);
}

bool te_lane_owns(uint64_t address, uint64_t size) {
  const te_memory_region stack = {.address = (uintptr_t)run.current->stack, .size = run.stack_bytes};
  return te_region_holds(&stack, address, size);
}

const te_work_item *te_current_lane(void) {
  if (!run.active) return NULL;
  return run.current == &run.scheduler ? run.active->lanes : run.current;
}

static uint64_t global_id(const te_work_item *lane, uint32_t dimension) {
  return (uint64_t)run.group_id[dimension] * run.job.range.local[dimension] + lane->local_id[dimension];
}

static uint64_t global_size(uint32_t dimension) {
  return (uint64_t)run.job.range.groups[dimension] * run.job.range.local[dimension];
}

uint64_t te_lane_query(te_query query, uint32_t dimension) {
  const te_work_item *lane = run.current;
  const te_nd_range *range = &run.job.range;
  if (dimension > 2) return query >= TE_QUERY_GLOBAL_SIZE && query <= TE_QUERY_GROUP_COUNT;
  switch (query) {
  case TE_QUERY_GLOBAL_ID:
    return global_id(lane, dimension);
  case TE_QUERY_LOCAL_ID:
    return lane->local_id[dimension];
  case TE_QUERY_GROUP_ID:
    return run.group_id[dimension];
  case TE_QUERY_GLOBAL_SIZE:
    return global_size(dimension);
  case TE_QUERY_LOCAL_SIZE:
    return range->local[dimension];
  case TE_QUERY_GROUP_COUNT:
    return range->groups[dimension];
  case TE_QUERY_GLOBAL_OFFSET:
    return 0;
  case TE_QUERY_DIMENSIONS:
    return range->dimensions;
  case TE_QUERY_GLOBAL_LINEAR_ID:
    return (global_id(lane, 2) * global_size(1) + global_id(lane, 1)) * global_size(0) + global_id(lane, 0);
  case TE_QUERY_LOCAL_LINEAR_ID:
    return lane->index;
  case TE_QUERY_SUB_GROUP_ID:
    return lane->index / TE_SUBGROUP_SIZE;
  case TE_QUERY_LANE:
    return lane->index % TE_SUBGROUP_SIZE;
  case TE_QUERY_SUB_GROUP_SIZE:
    return run.active->count;
  case TE_QUERY_MAX_SUB_GROUP_SIZE:
    return TE_SUBGROUP_SIZE;
  case TE_QUERY_SUB_GROUP_COUNT:
    return run.sub_group_count;
  }
  return 0;
}

te_item_id te_item_id_of(const te_work_item *lane) {
  return (te_item_id){global_id(lane, 0), global_id(lane, 1), global_id(lane, 2)};
}

void te_print_sub_group(FILE *out) {
  if (!run.active) return;
  const te_work_item *first = run.active->lanes;
  fprintf(out,
          "  in sub-group %u of work-group (%u, %u, %u), from work-item (%" PRIu64 ", %" PRIu64 ", %" PRIu64
          ") on\n",
          first->index / TE_SUBGROUP_SIZE, run.group_id[0], run.group_id[1], run.group_id[2],
          global_id(first, 0), global_id(first, 1), global_id(first, 2));
}

static void print_work_item(FILE *out) {
  const te_work_item *lane = te_current_lane();
  if (!lane) return;
  fprintf(out, "  in work-item (%" PRIu64 ", %" PRIu64 ", %" PRIu64 "), of work-group (%u, %u, %u)\n",
          global_id(lane, 0), global_id(lane, 1), global_id(lane, 2), run.group_id[0], run.group_id[1],
          run.group_id[2]);
}

void te_report_crash(te_device *device, const char *what, const char *how) {
  const te_scene scene = device->results.scene;
  fflush(stdout);
  te_print_site(stderr, &scene, device->current_site);
  fprintf(stderr, ": error: the %s %s%s\n", te_current_lane() ? "kernel" : "program", what, how);
  print_work_item(stderr);
  device->stopped = true;
}

void te_item_traps(const te_call_site *call_site) {
  call_site->device->current_site = call_site->site;
  te_report_crash(call_site->device, "crashed: ", "it ran into a trap, or into code marked unreachable");
  te_lane_abort();
}

static size_t stack_spacing(void) {
  return GUARD_BYTES + run.stack_bytes;
}

/* Without barriers one sub-group ends before the next starts, and all use the same warm stacks. */
static uint8_t *take_stacks(void) {
  if (run.spare_count) return run.spare[--run.spare_count];
  uint8_t *stacks = mmap(NULL, TE_SUBGROUP_SIZE * stack_spacing(), PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stacks == MAP_FAILED) te_require(NULL);
  for (uint32_t i = 0; i < TE_SUBGROUP_SIZE; i++)
    if (mprotect(stacks + i * stack_spacing() + GUARD_BYTES, run.stack_bytes, PROT_READ | PROT_WRITE) != 0)
      te_require(NULL);
  return run.mapped[run.mapped_count++] = stacks;
}

void te_schedule_abandon(void) {
  while (run.mapped_count) munmap(run.mapped[--run.mapped_count], TE_SUBGROUP_SIZE * stack_spacing());
  run.spare_count = 0;
  run.active = NULL;
}

static void start(sub_group *group) {
  group->stacks = take_stacks();
  for (uint32_t i = 0; i < group->count; i++) {
    te_work_item *lane = &group->lanes[i];
    lane->stack = group->stacks + i * stack_spacing() + GUARD_BYTES;
    lane->polls = 0;
    te_fiber_init(&lane->fiber, lane->stack, run.stack_bytes - i * STACK_STAGGER, work_item);
  }
}

static void run_ready_lanes(sub_group *group) {
  if (group->chained != group->ready) {
    te_work_item *next = &run.scheduler;
    for (uint32_t i = group->count; i-- > 0;)
      if (group->ready >> i & 1) {
        group->lanes[i].next = next;
        next = &group->lanes[i];
      }
    group->chained = group->ready;
  }
  run.current = &group->lanes[__builtin_ctz(group->ready)];
  te_fiber_switch(&run.scheduler.fiber, &run.current->fiber);
  if (run.device->bank_logs) te_count_bank_conflicts(run.device);
}

static uint32_t lanes_at(const sub_group *group, const te_call_site *call_site) {
  uint32_t mask = 0;
  for (uint32_t i = 0; i < group->count; i++) mask |= (uint32_t)(group->lanes[i].call_site == call_site) << i;
  return mask;
}

/* Of lanes that have parted ways, those that need no others can go on, the earliest in the text first.
 * The end stands for none. */
static const te_call_site *independent_call(const sub_group *group) {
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
  const te_finding finding = {TE_FINDING_ABSENT_ITEM, call_site->site, absent->call_site->site,
                              .absent_item = {te_item_id_of(absent), of_work_group, present, count}};
  return te_device_stop(run.device, &finding);
}

static bool execute(const te_call_site *call_site, const te_work_item *lanes, uint32_t count) {
  if (call_site->scope == TE_SCOPE_FULL_SUB_GROUP && count < TE_SUBGROUP_SIZE)
    return te_device_stop(run.device, &(te_finding){TE_FINDING_SHORT_SUB_GROUP, call_site->site,
                                                    .short_sub_group = {te_item_id_of(lanes), count}});
  return !call_site->execute || call_site->execute(&(te_collective){run.device, call_site, lanes, count});
}

/* Runs a sub-group until it ends, pauses or waits for others. */
static bool run_sub_group(sub_group *group) {
  run.active = group;
  if (!group->stacks) start(group);
  for (;;) {
    run_ready_lanes(group);
    if (run.device->stopped) return false;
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
      run.spare[run.spare_count++] = group->stacks;
      group->stacks = NULL;
      group->ready = 0;
      return true;
    case TE_SCOPE_WORK_GROUP:
    case TE_SCOPE_SPLIT_WAIT:
      group->ready = 0;
      return true;
    case TE_SCOPE_SPLIT_ARRIVE:
      group->arrivals++;
      break;
    default:
      if (!execute(call_site, group->lanes, group->count)) return false;
    }
  }
}

static const sub_group *last_to_arrive(void) {
  const sub_group *last = run.sub_groups;
  for (uint32_t i = 1; i < run.sub_group_count; i++)
    if (run.sub_groups[i].arrivals < last->arrivals) last = &run.sub_groups[i];
  return last;
}

/* Releases the sub-groups that wait at a split barrier at which all have arrived. False if there are none. */
static bool pass_split_barrier(void) {
  const uint64_t arrivals = last_to_arrive()->arrivals;
  bool released = false;
  for (sub_group *group = run.sub_groups; arrivals && group < run.sub_groups + run.sub_group_count; group++)
    if (!group->ready && group->lanes->call_site->scope == TE_SCOPE_SPLIT_WAIT &&
        group->arrivals == arrivals) {
      group->ready = group->all;
      run.device->counts.barriers += group == run.sub_groups;
      released = true;
    }
  return released;
}

/* No sub-group can run, and not all have ended. */
static bool pass_barrier(void) {
  const te_call_site *call_site = run.lanes[0].call_site;
  bool together = true;
  for (uint32_t i = 0; i < run.sub_group_count; i++) {
    const te_call_site *other = run.sub_groups[i].lanes->call_site;
    if (other->scope == TE_SCOPE_SPLIT_WAIT)
      return te_device_stop(run.device,
                            &(te_finding){TE_FINDING_MISSED_ARRIVAL, other->site,
                                          .missed_arrival = {te_item_id_of(last_to_arrive()->lanes)}});
    together &= other == call_site;
  }
  if (!together) return diverge(run.lanes, run.item_count, true);
  for (uint32_t i = 0; i < run.sub_group_count; i++) run.sub_groups[i].ready = run.sub_groups[i].all;
  run.device->counts.barriers += !call_site->execute;
  return execute(call_site, run.lanes, run.item_count);
}

/* True once a round has stored nothing, polled what the last one did, and left every lane as it found it. */
static bool round_repeats(void) {
  const te_device *device = run.device;
  spin_watch *spin = &run.spin;
  const uint64_t progress = device->counts.global.accesses[TE_ITEM_STORE] + device->counts.barriers +
                            device->counts.local.accesses[TE_ITEM_STORE] + device->results.stats.bytes_stored;
  const uint64_t memory = te_hash(spin->polled, progress);
  uint64_t lanes = 0;
  for (uint32_t i = 0; memory == spin->last_memory && i < run.item_count; i++)
    if (run.sub_groups[i / TE_SUBGROUP_SIZE].stacks)
      lanes = te_hash(lanes, te_fiber_digest(&run.lanes[i].fiber, run.lanes[i].stack, run.stack_bytes));
  const bool repeats = lanes && lanes == spin->last_lanes;
  *spin = (spin_watch){.last_memory = memory, .last_lanes = lanes};
  return repeats;
}

static bool stop_spinning(void) {
  const te_work_item *lane = run.lanes;
  while (lane->call_site != &pause_call) lane++;
  const te_finding finding = {TE_FINDING_ENDLESS_SPIN, lane->paused_at,
                              .endless_spin = {te_item_id_of(lane)}};
  return te_device_stop(run.device, &finding);
}

static bool run_work_group(void) {
  te_device *device = run.device;
  run.spin = (spin_watch){0};
  device->counts.work_groups++;
  device->counts.work_items += run.item_count;
  memset(device->local, TE_UNDEFINED_BYTE, device->local_layout.bytes);
  memset(device->local_written, false, device->local_layout.bytes);
  for (uint32_t i = 0; i < run.sub_group_count; i++) {
    run.sub_groups[i].ready = run.sub_groups[i].all;
    run.sub_groups[i].arrivals = 0;
  }
  for (;;) {
    bool any_ready = false, any_alive = false;
    for (sub_group *group = run.sub_groups; group < run.sub_groups + run.sub_group_count; group++) {
      if (group->ready && !run_sub_group(group)) return false;
      any_ready |= group->ready != 0;
      any_alive |= group->stacks != NULL;
    }
    if (!any_alive) return true;
    if (pass_split_barrier()) continue;
    if (any_ready && round_repeats()) return stop_spinning();
    if (!any_ready && !pass_barrier()) return false;
  }
}

static void lay_out_work_group(const uint32_t local[3]) {
  run.item_count = local[0] * local[1] * local[2];
  run.sub_group_count = (run.item_count + TE_SUBGROUP_SIZE - 1) / TE_SUBGROUP_SIZE;
  for (uint32_t i = 0; i < run.item_count; i++)
    run.lanes[i] = (te_work_item){
        .index = i, .local_id = {i % local[0], i / local[0] % local[1], i / local[0] / local[1]}};
  for (uint32_t i = 0; i < run.sub_group_count; i++) {
    const uint32_t left = run.item_count - i * TE_SUBGROUP_SIZE;
    const uint32_t count = left < TE_SUBGROUP_SIZE ? left : TE_SUBGROUP_SIZE;
    run.sub_groups[i] =
        (sub_group){.lanes = &run.lanes[i * TE_SUBGROUP_SIZE], .count = count, .all = (1U << count) - 1};
  }
}

static bool run_work_groups(const uint32_t groups[3]) {
  uint32_t *id = run.group_id;
  for (id[2] = 0; id[2] < groups[2]; id[2]++)
    for (id[1] = 0; id[1] < groups[1]; id[1]++)
      for (id[0] = 0; id[0] < groups[0]; id[0]++)
        if (!run_work_group()) return false;
  return true;
}

bool te_schedule(te_device *device, const te_job *job) {
  run.device = device;
  run.job = *job;
  run.stack_bytes = (2 * job->private_bytes + STACK_RESERVE + GUARD_BYTES - 1) / GUARD_BYTES * GUARD_BYTES;
  lay_out_work_group(job->range.local);
  device->counts.launches++;
  const bool completed = run_work_groups(job->range.groups);
  te_schedule_abandon();
  return completed;
}
