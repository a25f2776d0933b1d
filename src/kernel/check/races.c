/* Holds each access against the trail of the earlier ones. */
#include "kernel/check/parts.h"
#include "kernel/run/hooks.h"

/* An access on its way through its cells. */
typedef struct visit {
  te_kernel_checks *checks;
  const te_kernel_access *access;
  te_trail_mark mark;
  bool reported;
} visit;

void te_races_free(te_races *races) {
  te_order_free(&races->order);
  te_trail_free(&races->trail);
  te_map_free(&races->site_numbers);
  free(races->rewrites.items);
}

void te_races_start(te_kernel_checks *checks) {
  te_races *races = &checks->races;
  te_order_start(&races->order, checks->worker->dispatch.lanes);
  te_map_free(&races->site_numbers);
  races->rewrites.count = races->site_count = 0;
  memset(races->site_copies, 0, sizeof races->site_copies);
  memset(races->guesses, 0, sizeof races->guesses);
  te_checks_need(checks, te_trail_start(&races->trail, checks->worker->memory.buffer_count + 1));
}

/* 0 stands for those that do not fit. */
static uint32_t number_of(te_races *races, te_site site) {
  uint16_t *guess = &races->guesses[site % TE_COUNT(races->guesses)];
  if (races->sites[*guess] == site) return *guess;
  uint32_t number = (uint32_t)te_map_get(&races->site_numbers, site).number;
  if (!number && races->site_count + 1 < TE_TRAIL_SITES &&
      te_map_put(&races->site_numbers, site, (te_map_value){races->site_count + 1}))
    races->sites[number = ++races->site_count] = site;
  return *guess = (uint16_t)number;
}

static te_actor actor_of(te_trail_mark mark) {
  return (te_actor){mark.item, (te_actor_kind)mark.spread};
}

static inline te_ordering ordering_after(const visit *at, te_trail_mark earlier) {
  const te_order *order = &at->checks->races.order;
  const bool local = at->access->local;
  if (!earlier.bits || (earlier.time >= order->group.start && earlier.time <= order->memories[local].barrier))
    return TE_ORDERED;
  return te_ordering_of(order, local, actor_of(earlier), earlier.time, actor_of(at->mark));
}

/* For an access that conflicts with the earlier one. */
static inline bool races_with(const visit *at, te_trail_mark earlier) {
  const te_ordering ordering = ordering_after(at, earlier);
  if (ordering == TE_PERHAPS_ORDERED) {
    te_note_gap(at->checks, TE_KERNEL_GAP_ATOMIC_ORDER, at->access->site);
    at->checks->races.rests_on_atomics |= earlier.time >= at->checks->races.order.group.start;
  }
  return ordering == TE_NOT_ORDERED;
}

/* `is_write` says which kind of mark the earlier one is. */
static te_finding race_with(const visit *at, te_trail_mark earlier, bool is_write) {
  const te_races *races = &at->checks->races;
  const te_order *order = &races->order;
  const bool in_group = earlier.time >= order->group.start;
  const bool same_sub_group =
      in_group && te_sub_group_of(order, earlier.item) == te_sub_group_of(order, at->mark.item);
  /* Of several, the last may be this very one. */
  const bool is_other =
      !in_group || (earlier.spread == TE_BY_MANY ? !same_sub_group : earlier.item != at->mark.item);
  const uint64_t group = order->first_group + te_group_at(order, earlier.time);
  return (te_finding){
      TE_FINDING_ITEM_RACE, at->access->site, at->access->buffer->origin,
      races->sites[is_other || is_write ? earlier.site : earlier.other],
      .item_race = {
          te_note_access(at->access), te_id_in_group(&at->checks->worker->dispatch, group, earlier.item),
          is_write ? TE_ITEM_STORE
          : earlier.touches & TE_TOUCH_UPDATE &&
                  !(at->mark.touches & TE_TOUCH_UPDATE && earlier.touches & TE_TOUCH_READ)
              ? TE_ITEM_ATOMIC
              : TE_ITEM_LOAD,
          !in_group                                        ? TE_RACE_OF_WORK_GROUPS
          : same_sub_group && earlier.spread != TE_BY_MANY ? TE_RACE_OF_LANES
                                                           : TE_RACE_OF_SUB_GROUPS,
          .knows_other = is_other,
          .has_copy = in_group && (at->access->form->is_group_copy || races->site_copies[earlier.site]),
          .lacks_flag = in_group && te_is_barrier_between(order, earlier.item, earlier.time, at->mark.item)}};
}

static __attribute__((noinline)) void report(visit *at, te_trail_mark earlier, bool is_write) {
  if (at->reported) return;
  const te_finding finding = race_with(at, earlier, is_write);
  te_monitor_report(&at->checks->worker->monitor, &finding);
  at->reported = true;
}

void te_settle_rewrites(te_kernel_checks *checks) {
  te_races *races = &checks->races;
  for (const te_rewrite *rewrite = races->rewrites.items; races->rewrites.count;
       rewrite++, races->rewrites.count--) {
    if (memcmp(rewrite->bytes, rewrite->before, rewrite->size) == 0) continue;
    te_monitor_report(&checks->worker->monitor, &rewrite->finding);
    races->rewrites.count = 1;
  }
}

/* The mark of this access and an unordered one of the same work-group. */
static te_trail_mark together(const te_order *order, te_trail_mark mark, te_trail_mark earlier) {
  const bool same_sub_group = te_sub_group_of(order, earlier.item) == te_sub_group_of(order, mark.item);
  mark.spread = same_sub_group && earlier.spread != TE_BY_MANY ? TE_BY_LANES : TE_BY_MANY;
  return mark;
}

/* Work-items that store the same value may read it back too, so the reads since that store do not count. */
static void write_cell(visit *at, te_trail_chunk *chunk, uint64_t cell, const uint8_t *bytes) {
  te_races *races = &at->checks->races;
  const te_trail_mark earlier = te_mark_at(chunk->writes, cell), read = te_mark_at(chunk->reads, cell);
  te_trail_mark mark = at->mark;
  if (races_with(at, earlier)) {
    te_rewrite rewrite = {bytes, 1U << chunk->shift, .finding = race_with(at, earlier, true)};
    memcpy(rewrite.before, bytes, rewrite.size);
    te_checks_need(at->checks, TE_LIST_ADD(races->rewrites, rewrite));
    if (earlier.time >= races->order.group.start) {
      const uint32_t first = earlier.spread < TE_BY_LANES ? earlier.item : earlier.other;
      mark = together(&races->order, mark, earlier);
      if (at->access->collective) mark.item += races->order.lanes - 1;
      mark.other = first < at->mark.item ? first : at->mark.item;
    }
  } else if (races_with(at, read)) {
    report(at, read, false);
  }
  if (read.bits) chunk->reads->cells[cell] = te_cell_of(0, 0);
  te_checks_need(at->checks, te_put_mark(&chunk->writes, chunk->shift, cell, mark));
}

/* A mark must name its last writer, so it spans them all only if they came in rising order. */
static bool is_among_writers(const visit *at, te_trail_mark written) {
  return written.spread >= TE_BY_LANES && written.time >= at->checks->races.order.group.start &&
         (at->checks->worker->runs_backward ||
          (written.other <= at->mark.item && at->mark.item <= written.item));
}

/* Atomics get on with each other, unless one's scope leaves the other out. */
static bool clash(const te_order *order, te_trail_mark mark, te_trail_mark earlier) {
  const uint32_t both = mark.touches | earlier.touches;
  if (!(both & TE_TOUCH_UPDATE)) return false;
  if ((mark.touches & TE_TOUCH_READ && earlier.touches & TE_TOUCH_UPDATE) ||
      (mark.touches & TE_TOUCH_UPDATE && earlier.touches & TE_TOUCH_READ))
    return true;
  if (earlier.time < order->group.start) return both & TE_TOUCH_IN_GROUP;
  return both & TE_TOUCH_IN_SUB_GROUP &&
         (earlier.spread == TE_BY_MANY ||
          te_sub_group_of(order, earlier.item) != te_sub_group_of(order, mark.item));
}

static uint32_t as_other(uint32_t site) {
  return site >> TE_ITEM_BITS ? 0 : site;
}

static inline void read_cell(visit *at, te_trail_chunk *chunk, uint64_t cell) {
  const te_order *order = &at->checks->races.order;
  const te_trail_mark earlier = te_mark_at(chunk->reads, cell);
  te_trail_mark mark = at->mark;
  if (earlier.bits == mark.bits) return;
  const te_trail_mark written = te_mark_at(chunk->writes, cell);
  if (races_with(at, written) && !is_among_writers(at, written)) report(at, written, true);
  const bool in_group = earlier.time >= order->group.start;
  /* Nothing will ever come after an earlier work-group that has published nothing, so its mark stays. */
  const bool stays = earlier.bits && !in_group && !at->access->local && !te_publisher_of(order, earlier.time);
  if (clash(order, mark, earlier) && races_with(at, earlier)) report(at, earlier, false);
  if (stays || ordering_after(at, earlier) == TE_NOT_ORDERED) {
    if (stays && !(mark.touches & ~earlier.touches)) return;
    /* The mark keeps the read that a split barrier will be the last to cover. */
    if (in_group && order->uses_splits && te_is_further_on(order, earlier.item, earlier.time, mark.item)) {
      mark = together(order, earlier, mark);
      mark.touches |= at->mark.touches;
      mark.other = as_other(at->mark.site);
    } else if (in_group) {
      mark = together(order, mark, earlier);
      mark.touches |= earlier.touches;
      mark.other = earlier.item == mark.item ? earlier.other : as_other(earlier.site);
    }
  } else if (in_group && earlier.time == mark.time) {
    mark.touches |= earlier.touches;
  }
  te_checks_need(at->checks, te_put_mark(&chunk->reads, chunk->shift, cell, mark));
}

static uint32_t touches_of(const te_access_form *form) {
  if (!form->is_atomic) return form->kind == TE_ITEM_LOAD && !form->polls ? TE_TOUCH_READ : 0;
  return (form->kind == TE_ITEM_LOAD ? 0 : TE_TOUCH_UPDATE) |
         (form->reach >= TE_REACH_GROUP ? TE_TOUCH_IN_GROUP : 0) |
         (form->reach == TE_REACH_SUB_GROUP ? TE_TOUCH_IN_SUB_GROUP : 0);
}

static __attribute__((noinline)) void visit_cells(te_kernel_checks *checks, const te_kernel_access *access) {
  te_races *races = &checks->races;
  const te_worker *worker = checks->worker;
  const te_access_form *form = access->form;
  const bool writes = form->kind == TE_ITEM_STORE && !form->is_atomic;
  const uint64_t object =
      access->local ? worker->memory.buffer_count : (uint64_t)(access->buffer - worker->memory.buffers);
  const uint64_t object_size = access->local ? sizeof worker->local : access->buffer->size;
  const uint8_t *start = access->local ? worker->local : access->buffer->bytes;
  /* What an atomic acquires orders that atomic too, and what it releases includes it. */
  const uint32_t time = races->order.now;
  if (form->is_atomic || form->polls)
    te_order_atomic(&races->order, access->item->index, access->address, form);
  visit at = {checks, access,
              .mark = {.time = time,
                       .item = access->item->index,
                       .spread = access->collective ? TE_BY_SUB_GROUP : TE_BY_ITEM,
                       .touches = touches_of(form),
                       .site = number_of(races, access->site)}};
  if (form->is_group_copy) {
    at.mark.spread = TE_BY_MANY;
    at.mark.other =
        writes ? TE_MAX_WORK_GROUP - 1 : as_other(at.mark.site); /* no work-item is among its writers */
    races->site_copies[at.mark.site] = true;
  }
  for (uint64_t offset = (uint64_t)(access->bytes - start), left = access->size, piece; left;
       offset += piece, left -= piece) {
    const uint64_t within = offset % TE_TRAIL_CHUNK;
    piece = left < TE_TRAIL_CHUNK - within ? left : TE_TRAIL_CHUNK - within;
    te_trail_chunk *chunk = te_trail_chunk_for(&races->trail, object, object_size, offset, piece, writes);
    te_checks_need(checks, chunk);
    if (!chunk) return;
    const uint32_t shift = chunk->shift;
    if (at.mark.touches != TE_TOUCH_READ) chunk->is_settled = false;
    for (uint64_t cell = within >> shift; cell < (within + piece) >> shift; cell++) {
      if (writes)
        write_cell(&at, chunk, cell, start + offset - within + (cell << shift));
      else
        read_cell(&at, chunk, cell);
    }
  }
}

/* Most reads of local memory follow others at the same line, since the same barrier. Then only the last
 * reader changes. False if that is not so of every cell, and visiting them again then does no harm. */
static inline bool joins_readers(te_races *races, const te_kernel_access *access, uint64_t object,
                                 uint64_t offset) {
  const te_order *order = &races->order;
  const te_trail_chunk *chunks = races->trail.objects[object];
  const uint64_t within = offset % TE_TRAIL_CHUNK, end = within + access->size;
  if (!chunks || end > TE_TRAIL_CHUNK || order->uses_splits) return false;
  const te_trail_chunk *chunk = &chunks[offset / TE_TRAIL_CHUNK];
  if (!chunk->reads || (within | end) & ((1U << chunk->shift) - 1)) return false;
  const uint32_t item = access->item->index;
  for (uint64_t cell = within >> chunk->shift; cell < end >> chunk->shift; cell++) {
    const te_trail_mark earlier = te_mark_at(chunk->reads, cell);
    if (earlier.time != order->now || earlier.touches != TE_TOUCH_READ || earlier.spread < TE_BY_LANES ||
        earlier.other != earlier.site || races->sites[earlier.site] != access->site ||
        te_mark_at(chunk->writes, cell).time > order->memories[true].barrier)
      return false;
    te_put_actor(chunk->reads, cell, together(order, (te_trail_mark){.item = item}, earlier));
  }
  return true;
}

void te_check_race(te_kernel_checks *checks, const te_kernel_access *access) {
  const te_worker *worker = checks->worker;
  const te_access_form *form = access->form;
  if (!access->local || access->collective || form->kind != TE_ITEM_LOAD || form->polls ||
      !joins_readers(&checks->races, access, worker->memory.buffer_count,
                     (uint64_t)(access->bytes - worker->local)))
    visit_cells(checks, access);
}
