/* Barriers are followed exactly. For atomics a work-item keeps one time, not one for each of the others: an
 * access comes before it if its maker has published it, and the work-item has acquired some release that is
 * as late, and one of the flags that the maker has released. So several flags can hide a race, but no race is
 * made up. */
#include "kernel/check/order.h"
#include "base/bisect.h"
#include "base/hash.h"

enum { BOTH_MEMORIES = TE_FENCE_GLOBAL | TE_FENCE_LOCAL };

static const uint32_t fence_flags[TE_MEMORIES] = {TE_FENCE_GLOBAL, TE_FENCE_LOCAL};

void te_order_free(te_order *order) {
  free(order->starts.items);
  free(order->publishers.items);
}

void te_order_start(te_order *order, uint32_t lanes) {
  te_order_free(order);
  memset(order, 0, sizeof *order);
  order->lanes = lanes;
}

/* Returns the time that has ended. When the clock has run out, all that follows counts as ordered. */
static uint32_t move_on(te_order *order) {
  const uint32_t ended = order->now;
  order->now += ended < TE_LAST_TIME;
  return ended;
}

bool te_order_enter_group(te_order *order, uint64_t number, uint32_t item_count) {
  if (order->uses_atomics) memset(order->items, 0, order->item_count * sizeof *order->items);
  if (order->uses_splits) memset(order->splits, 0, sizeof order->splits);
  if (order->starts.count == 0) order->first_group = number;
  if (order->group.released && !TE_LIST_ADD(order->publishers, order->group)) return false;
  move_on(order);
  if (!order->publishers.count) order->settled = order->now;
  order->uses_atomics = order->uses_splits = false;
  order->item_count = item_count;
  order->group = (te_group_span){.start = order->now};
  return TE_LIST_ADD(order->starts, order->now);
}

static void raise_to(uint32_t *time, uint32_t other) {
  if (*time < other) *time = other;
}

/* Takes what a scope of that reach can take. */
static void widen(te_horizon *horizon, const te_horizon *other, te_reach reach) {
  for (uint32_t i = reach; i < TE_REACHES; i++) raise_to(&horizon->times[i], other->times[i]);
  raise_to(&horizon->learned, other->learned);
  horizon->flags |= other->flags;
}

static void acquire(te_item_order *item, const te_horizon *horizon, te_reach reach, uint32_t flags) {
  for (uint32_t i = 0; i < TE_MEMORIES; i++)
    if (flags & fence_flags[i]) widen(&item->acquired[i], horizon, reach);
}

/* A barrier is a fence for each of its work-items, and what one has acquired all have. Global memory needs no
 * flag for that: the usual last work-group of a reduction learns that it is so through local memory. */
static void share(te_order *order, uint32_t first, uint32_t end, uint32_t flags) {
  te_horizon all = {0};
  if (!order->uses_atomics) return;
  for (uint32_t i = first; i < end && i < order->item_count; i++)
    widen(&all, &order->items[i].seen, TE_REACH_DEVICE);
  for (uint32_t i = first; i < end && i < order->item_count; i++) {
    widen(&order->items[i].seen, &all, TE_REACH_DEVICE);
    acquire(&order->items[i], &all, TE_REACH_DEVICE, flags | TE_FENCE_GLOBAL);
  }
}

static uint32_t fenced_for_group(const te_item_order *item, uint32_t memory) {
  const uint32_t fenced = item->memories[memory].fenced;
  return fenced < item->fenced_for_group ? fenced : item->fenced_for_group;
}

/* A work-item's fence before a barrier makes up for the flags that it lacks, for the accesses before that
 * fence. */
static void pass_on_fences(te_order *order, te_scope scope, uint32_t sub_group, uint32_t slot) {
  const uint32_t first = scope == TE_SCOPE_WORK_GROUP ? 0 : sub_group * order->lanes;
  const uint32_t end = scope == TE_SCOPE_WORK_GROUP ? order->item_count : first + order->lanes;
  for (uint32_t i = first; i < end && i < order->item_count; i++)
    for (uint32_t memory = 0; memory < TE_MEMORIES; memory++) {
      te_item_memory *item = &order->items[i].memories[memory];
      const uint32_t wide = fenced_for_group(&order->items[i], memory);
      if (scope == TE_SCOPE_WORK_GROUP) item->passed_to_group = wide;
      if (scope == TE_SCOPE_SUB_GROUP) item->passed_to_lanes = item->fenced;
      if (scope == TE_SCOPE_SPLIT_ARRIVE) item->passed_on_arrival[slot] = wide;
    }
}

void te_order_barrier(te_order *order, te_scope scope, uint32_t sub_group, uint64_t arrivals,
                      uint32_t flags) {
  const uint32_t time = move_on(order), slot = arrivals % TE_ARRIVALS_KEPT;
  const uint32_t sub_groups = te_sub_group_of(order, order->item_count - 1) + 1;
  if (order->any_fence >= order->group.start) {
    pass_on_fences(order, scope, sub_group, slot);
    if (order->any_fence > order->any_barrier) order->fenced_barrier = time;
  }
  if (scope == TE_SCOPE_SPLIT_ARRIVE) {
    order->uses_splits = true;
    order->splits[sub_group].arrivals = arrivals;
    order->splits[sub_group].arrived[slot] = time;
  }
  if (scope == TE_SCOPE_SPLIT_WAIT) order->splits[sub_group].waited_for = arrivals;
  for (uint32_t i = 0; i < TE_MEMORIES; i++) {
    te_memory_order *memory = &order->memories[i];
    uint32_t *arrived = memory->arrived[sub_group];
    if (scope == TE_SCOPE_SPLIT_ARRIVE)
      arrived[slot] = flags & fence_flags[i] ? time : arrived[(arrivals - 1) % TE_ARRIVALS_KEPT];
    if (!(flags & fence_flags[i]) || scope == TE_SCOPE_SPLIT_ARRIVE) continue;
    if (scope == TE_SCOPE_WORK_GROUP) memory->barrier = time;
    if (scope == TE_SCOPE_SUB_GROUP) memory->sub_group_barrier[sub_group] = time;
    for (uint32_t other = 0; scope == TE_SCOPE_SPLIT_WAIT && other < sub_groups; other++)
      raise_to(&memory->waited_for[sub_group][other], memory->arrived[other][slot]);
  }
  for (uint32_t i = 0; flags & TE_FENCE_GLOBAL_FOR_LANES && i < sub_groups; i++)
    if (scope == TE_SCOPE_WORK_GROUP || i == sub_group)
      order->memories[TE_GLOBAL_MEMORY].sub_group_barrier[i] = time;
  if (scope == TE_SCOPE_WORK_GROUP) order->any_barrier = time;
  if (scope == TE_SCOPE_SUB_GROUP)
    share(order, sub_group * order->lanes, (sub_group + 1) * order->lanes, flags);
  else if (scope != TE_SCOPE_SPLIT_ARRIVE)
    share(order, 0, order->item_count, flags);
}

void te_order_fence(te_order *order, uint32_t item, const te_access_form *form, uint32_t flags) {
  te_item_order *own = &order->items[item];
  order->uses_atomics = true;
  if (form->acquires) acquire(own, &own->seen, form->reach, flags);
  if (!form->releases) return;
  order->any_fence = move_on(order);
  for (uint32_t i = 0; i < TE_MEMORIES; i++)
    if (flags & fence_flags[i]) own->memories[i].fenced = order->any_fence;
  if (form->reach <= TE_REACH_GROUP) own->fenced_for_group = order->any_fence;
  if (form->reach == TE_REACH_DEVICE && flags & TE_FENCE_GLOBAL) own->fenced_for_device = order->any_fence;
}

/* `time` is that of the work-item's own fence or release. Barriers may have passed on more. */
static uint32_t published_by(const te_order *order, uint32_t item, uint32_t memory, uint32_t time) {
  raise_to(&time, order->fenced_barrier);
  raise_to(&time, order->memories[memory].barrier);
  raise_to(&time, order->memories[memory].sub_group_barrier[te_sub_group_of(order, item)]);
  return time < order->group.start ? 0 : time;
}

/* `now` is the time of a release, or 0 for a relaxed atomic. */
static te_horizon publish(te_order *order, uint32_t item, te_reach reach, uint32_t now) {
  te_item_order *own = &order->items[item];
  te_horizon published = {.flags = own->seen.flags};
  for (uint32_t i = 0; i < TE_MEMORIES; i++) {
    const uint32_t time = published_by(order, item, i, now ? now : own->memories[i].fenced);
    raise_to(&own->memories[i].released, time);
    raise_to(&published.times[TE_REACH_SUB_GROUP], time);
    if (reach <= TE_REACH_GROUP)
      raise_to(&published.times[TE_REACH_GROUP],
               published_by(order, item, i, now ? now : fenced_for_group(own, i)));
  }
  if (reach == TE_REACH_DEVICE)
    published.times[TE_REACH_DEVICE] =
        published_by(order, item, TE_GLOBAL_MEMORY, now ? now : own->fenced_for_device);
  return published;
}

/* Whether it holds a release since the work-group's last barrier that the work-item has yet to see. */
static bool is_news(const te_order *order, const te_item_order *item, const te_horizon *read) {
  const uint32_t time = read->times[TE_REACH_SUB_GROUP];
  return time > item->seen.times[TE_REACH_SUB_GROUP] && time > order->any_barrier &&
         time >= order->group.start;
}

void te_order_atomic(te_order *order, uint32_t item, uint64_t address, const te_access_form *form) {
  te_item_order *own = &order->items[item];
  te_flag *flag = &order->flags[te_hash(te_hash(0, address), 0) % TE_FLAG_SLOTS];
  order->uses_atomics = true;
  if (form->kind != TE_ITEM_STORE) {
    te_horizon read = flag->horizon;
    if (is_news(order, own, &read)) read.learned = move_on(order);
    widen(&own->seen, &read, form->reach);
    if (form->acquires) acquire(own, &read, form->reach, BOTH_MEMORIES);
  }
  if (form->kind == TE_ITEM_LOAD) return;
  te_horizon published = publish(order, item, form->reach, form->releases ? move_on(order) : 0);
  if (!published.times[TE_REACH_SUB_GROUP]) return;
  if (!flag->bit) flag->bit = UINT64_C(1) << order->flag_count++ % 64;
  published.flags |= flag->bit;
  widen(&flag->horizon, &published, TE_REACH_DEVICE);
  raise_to(&order->group.released, published.times[TE_REACH_DEVICE]);
  order->group.flags |= flag->bit;
  own->flags |= flag->bit;
}

uint64_t te_group_at(const te_order *order, uint32_t time) {
  TE_BISECT(next, order->starts.count, order->starts.items[next] <= time);
  return next - 1;
}

const te_group_span *te_publisher_of(const te_order *order, uint32_t time) {
  const te_group_span *all = order->publishers.items;
  TE_BISECT(next, order->publishers.count, all[next].start <= time);
  return next && time <= all[next - 1].released ? &all[next - 1] : NULL;
}

/* A collective comes after whatever any of its lanes has acquired. */
static te_horizon horizon_of(const te_order *order, te_actor actor, bool local) {
  te_horizon horizon = order->items[actor.item].acquired[local];
  for (uint32_t i = 1; actor.spread != TE_BY_ITEM && i < order->lanes && actor.item + i < order->item_count;
       i++)
    widen(&horizon, &order->items[actor.item + i].acquired[local], TE_REACH_DEVICE);
  return horizon;
}

/* `flags` are those through which the access at `time` may have been published. */
static te_ordering through_atomics(te_horizon horizon, te_reach reach, uint32_t time, uint64_t flags) {
  return time <= horizon.times[reach] && horizon.flags & flags ? TE_PERHAPS_ORDERED : TE_NOT_ORDERED;
}

/* The last arrival of one work-item that another has waited for. The first may have ended since. */
static uint32_t awaited_slot(const te_order *order, uint32_t earlier, uint32_t item) {
  const uint64_t made = order->splits[te_sub_group_of(order, earlier)].arrivals;
  const uint64_t awaited = order->splits[te_sub_group_of(order, item)].waited_for;
  return (made < awaited ? made : awaited) % TE_ARRIVALS_KEPT;
}

bool te_is_barrier_between(const te_order *order, uint32_t earlier, uint32_t time, uint32_t item) {
  const te_split_progress *theirs = &order->splits[te_sub_group_of(order, earlier)];
  return time <= order->any_barrier || time <= theirs->arrived[awaited_slot(order, earlier, item)];
}

bool te_is_further_on(const te_order *order, uint32_t earlier, uint32_t time, uint32_t item) {
  const te_split_progress *theirs = &order->splits[te_sub_group_of(order, earlier)];
  const uint64_t next = order->splits[te_sub_group_of(order, item)].arrivals + 1;
  return theirs->arrivals >= next && time > theirs->arrived[next % TE_ARRIVALS_KEPT];
}

static te_ordering after_other_group(const te_order *order, uint32_t time, te_actor current) {
  const te_group_span *group = order->uses_atomics ? te_publisher_of(order, time) : NULL;
  return group ? through_atomics(horizon_of(order, current, false), TE_REACH_DEVICE, time, group->flags)
               : TE_NOT_ORDERED;
}

te_ordering te_ordering_of(const te_order *order, bool local, te_actor earlier, uint32_t time,
                           te_actor current) {
  const te_memory_order *memory = &order->memories[local];
  if (order->now == TE_LAST_TIME) return TE_ORDERED;
  if (time < order->group.start) return local ? TE_ORDERED : after_other_group(order, time, current);
  const uint32_t theirs = te_sub_group_of(order, earlier.item), ours = te_sub_group_of(order, current.item);
  if (time <= memory->barrier || time <= memory->waited_for[ours][theirs]) return TE_ORDERED;
  const te_item_memory *maker = &order->items[earlier.item].memories[local];
  const bool lanes_know = time <= memory->sub_group_barrier[theirs] || time <= maker->passed_to_lanes;
  const bool among_lanes = theirs == ours && earlier.spread != TE_BY_MANY &&
                           (current.spread != TE_BY_MANY || order->item_count <= order->lanes);
  if (among_lanes && (earlier.spread == TE_BY_SUB_GROUP || current.spread == TE_BY_SUB_GROUP || lanes_know ||
                      (earlier.spread == TE_BY_ITEM && earlier.item == current.item &&
                       (current.spread != TE_BY_MANY || order->item_count == 1))))
    return TE_ORDERED;
  if (!order->uses_atomics) return TE_NOT_ORDERED;
  if (time <= maker->passed_to_group ||
      time <= maker->passed_on_arrival[awaited_slot(order, earlier.item, current.item)])
    return TE_ORDERED;
  const uint64_t flags = earlier.spread != TE_BY_ITEM || lanes_know ? order->group.flags
                         : time <= maker->released                  ? order->items[earlier.item].flags
                                                                    : 0;
  const te_horizon horizon = horizon_of(order, current, local);
  /* Of several, only the last one's time is known, and that needs no atomic if it is our own. The others may
   * have released theirs at any time since the barrier, if we have learned of it only after ours. */
  const bool is_last_ours = earlier.spread >= TE_BY_LANES && theirs == ours &&
                            (lanes_know || earlier.item == current.item || current.spread == TE_BY_SUB_GROUP);
  if (is_last_ours && time <= horizon.learned)
    time = memory->barrier < order->group.start ? order->group.start : memory->barrier + 1;
  return through_atomics(horizon, among_lanes ? TE_REACH_SUB_GROUP : TE_REACH_GROUP, time, flags);
}
