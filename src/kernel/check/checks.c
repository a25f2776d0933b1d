/* Hands each access of a kernel to the checks, and makes the two simple ones. */
#include "kernel/check/parts.h"
#include "kernel/run/hooks.h"

te_kernel_checks *te_checks_create(te_worker *worker) {
  te_kernel_checks *checks = calloc(1, sizeof *checks);
  if (!checks) return NULL;
  const te_code_set disabled = worker->results.suppressions->disabled;
  checks->worker = worker;
  checks->unwritten_local = (te_shadow){.size = TE_MAX_LOCAL_BYTES, .began_undefined = true};
  checks->races.is_off = disabled >> TE_CODE_DATA_RACE & 1;
  checks->unwritten.has_marker = worker->device->has_marker;
  return checks;
}

/* NOLINTNEXTLINE(misc-no-recursion): an understudy has none of its own */
void te_checks_destroy(te_kernel_checks *checks) {
  if (!checks) return;
  te_races_free(&checks->races);
  te_unwritten_free(&checks->unwritten);
  free(checks->unwritten_local.changed);
  free(checks);
}

void te_checks_start(te_kernel_checks *checks) {
  te_races_start(checks);
  te_map_free(&checks->unwritten.reported);
}

void te_checks_enter_group(te_kernel_checks *checks) {
  te_worker *worker = checks->worker;
  te_shadow_reset(&checks->unwritten_local, worker->dispatch.local_layout.bytes);
  te_forget_suspects(checks);
  checks->races.rests_on_atomics = false;
  if (checks->races.order.now > TE_LAST_TIME / 2) {
    te_note_gap(checks, TE_KERNEL_GAP_DISTANT_RACES, checks->worker->dispatch.site);
    te_races_start(checks);
    for (uint32_t i = 0; i < worker->dispatch.call_site_count; i++) worker->notes[i].known.trail = NULL;
  }
  if (!checks->races.is_off)
    te_checks_need(checks,
                   te_order_enter_group(&checks->races.order, worker->group_number, worker->item_count));
}

void te_checks_leave_group(te_kernel_checks *checks) {
  if (checks->races.order.now == TE_LAST_TIME)
    te_note_gap(checks, TE_KERNEL_GAP_DISTANT_RACES, checks->worker->dispatch.site);
  te_try_again(checks);
}

te_noted_access te_note_access(const te_kernel_access *access) {
  return (te_noted_access){te_global_id(access->item),
                           access->form->kind,
                           access->local ? TE_OBJECT_LOCAL : TE_OBJECT_GLOBAL,
                           access->size,
                           access->address - access->buffer->declared.address,
                           access->buffer->size};
}

void te_note_gap(te_kernel_checks *checks, te_kernel_gap gap, te_site site) {
  te_kernel_counts *counts = &checks->worker->counts;
  if (counts->unchecked >> gap & 1) return;
  const te_location location = te_sites_find(&checks->worker->device->sites, site);
  te_gap_place *place = &counts->places[gap];
  const size_t length = strlen(location.file),
               cut = length < sizeof place->file ? 0 : length - sizeof place->file + 1;
  snprintf(place->file, sizeof place->file, "%s", location.file + cut);
  place->line = location.line;
  counts->unchecked |= 1U << gap;
}

static void track_local_writes(te_kernel_checks *checks, const te_kernel_access *access) {
  te_access_form form = *access->form;
  const uint64_t offset = (uint64_t)(access->bytes - checks->worker->local);
  const uint32_t step = form.idle.mask ? form.idle.bytes : TE_SHADOW_PIECE;
  bool reads_unwritten = false, reads_written = false;
  for (uint32_t at = 0; at < access->size; at += step, form.idle.mask >>= 1) {
    const uint32_t piece = access->size - at < step ? (uint32_t)access->size - at : step;
    const uint64_t unwritten = te_shadow_get(&checks->unwritten_local, offset + at, piece);
    reads_written |= unwritten != te_low_bits(piece);
    if (!unwritten) continue;
    for (uint64_t left = (access->site == checks->trial_site || checks->worker->runs_backward) ? unwritten
                                                                                               : 0;
         left; left &= left - 1)
      access->bytes[at + (uint32_t)__builtin_ctzll(left)] = checks->trial_fill;
    const bool is_idle = form.idle.mask & 1;
    reads_unwritten |= form.kind != TE_ITEM_STORE && !is_idle;
    if (form.kind == TE_ITEM_ATOMIC || (form.kind == TE_ITEM_STORE && !is_idle))
      te_checks_need(checks, te_shadow_set(&checks->unwritten_local, offset + at, piece, 0));
  }
  if (!reads_unwritten || (form.idle.padding && reads_written) || checks->is_understudy) return;
  const te_finding finding = {TE_FINDING_UNWRITTEN_LOCAL, access->site, .related = access->buffer->origin,
                              .unwritten_local = {te_note_access(access)}};
  if (!checks->unwritten.has_marker)
    te_monitor_report(&checks->worker->monitor, &finding);
  else if (!te_map_get(&checks->unwritten.reported, access->site).number)
    te_checks_need(checks, te_find_suspect(&checks->unwritten, &finding));
}

/* Only the components that the source mentions take part in a race. */
static void check_used_parts(te_kernel_checks *checks, te_kernel_access part) {
  const te_idle_parts idle = part.form->idle;
  const uint64_t count = part.size / idle.bytes;
  part.size = idle.bytes;
  for (uint32_t i = 0; i < count; i++, part.address += idle.bytes, part.bytes += idle.bytes)
    if (!(idle.mask >> i & 1)) te_check_race(checks, &part);
}

static inline void check_bytes(te_kernel_checks *checks, const te_kernel_access *access) {
  if (!access->local && checks->unwritten.keeps_changes) te_watch_for_marker(checks, access);
  if (checks->races.is_off) return;
  if (access->form->idle.mask && access->form->kind != TE_ITEM_ATOMIC)
    check_used_parts(checks, *access);
  else
    te_check_race(checks, access);
}

/* A load that is only stored back, as clang's for `v[i].x = 1` is, reads nothing. */
static void check_rights(te_kernel_checks *checks, const te_kernel_access *access) {
  const te_access_form *form = access->form;
  const te_access forbidden = access->buffer->forbidden;
  if (!forbidden || form->kind == (forbidden == TE_ACCESS_READ ? TE_ITEM_STORE : TE_ITEM_LOAD) ||
      (form->kind == TE_ITEM_LOAD &&
       (uint64_t)__builtin_popcount(form->idle.mask) * form->idle.bytes >= access->size))
    return;
  te_monitor_report(&checks->worker->monitor,
                    &(te_finding){TE_FINDING_FORBIDDEN_ACCESS, access->site, access->buffer->origin,
                                  .forbidden_access = {te_note_access(access), forbidden}});
}

void te_check_access(te_kernel_checks *checks, const te_kernel_access *access) {
  check_rights(checks, access);
  if (checks->races.rewrites.count && !access->collective) te_settle_rewrites(checks);
  if (access->address & access->form->alignment_mask)
    te_monitor_report(
        &checks->worker->monitor,
        &(te_finding){TE_FINDING_MISALIGNED_ITEM, access->site, access->buffer->origin,
                      .misaligned_item = {te_note_access(access), access->form->alignment_mask + 1}});
  else if (access->address & access->form->cast_mask)
    te_note_gap(checks, TE_KERNEL_GAP_CAST, access->site);
  if (access->local) track_local_writes(checks, access);
  check_bytes(checks, access);
}

/* Most accesses read an input that an earlier work-group has read too, whose mark stays. Later bytes are the
 * likelier not to have one. `size` bytes at `offset` lie in the chunk. */
static inline bool are_settled(const te_order *order, const te_span *known, const te_trail_chunk *chunk,
                               uint64_t offset, uint64_t size) {
  const uint64_t within = offset % TE_TRAIL_CHUNK;
  if (chunk->writes || !chunk->reads) return false;
  for (uint64_t cell = ((within + size - 1) >> chunk->shift) + 1; cell-- > within >> chunk->shift;) {
    const te_trail_mark earlier = te_mark_at(chunk->reads, cell);
    if (earlier.touches != TE_TOUCH_READ || earlier.time >= order->settled) return false;
  }
  return !te_first_marker(known->checked, known->bytes + offset, size);
}

static bool is_in_one_chunk(uint64_t offset, uint64_t size) {
  return size - 1 < TE_TRAIL_CHUNK - offset % TE_TRAIL_CHUNK;
}

static bool needs_no_check(te_kernel_checks *checks, te_span *known, uint64_t offset, uint64_t size) {
  const te_order *order = &checks->races.order;
  te_trail_chunk *chunks = checks->races.trail.objects[known->checked - checks->worker->memory.buffers];
  if (!chunks || !is_in_one_chunk(offset, size)) return false;
  known->trail = chunks;
  te_trail_chunk *chunk = &chunks[offset / TE_TRAIL_CHUNK];
  if (!are_settled(order, known, chunk, offset, size)) return false;
  const uint64_t start = offset - offset % TE_TRAIL_CHUNK, left = known->size - start;
  if (chunk->examined != order->settled)
    chunk->is_settled =
        are_settled(order, known, chunk, start, left < TE_TRAIL_CHUNK ? left : TE_TRAIL_CHUNK);
  chunk->examined = order->settled;
  return true;
}

static __attribute__((noinline)) void *check_known_access(te_worker *worker, const te_call_site *call_site,
                                                          te_span *known, uint64_t offset, uint64_t size) {
  const te_access_form *form = &call_site->access;
  const uint64_t address = known->start + offset;
  uint8_t *bytes = known->bytes + offset;
  if (form->kind == TE_ITEM_LOAD && !form->cast_mask && !(address & form->alignment_mask) &&
      needs_no_check(worker->checks, known, offset, size))
    return bytes;
  te_check_access(worker->checks, &(te_kernel_access){worker->current, call_site->site, form, known->checked,
                                                      address, size, bytes, false, false});
  if (worker->stop.kind) te_lane_abort(worker);
  return bytes;
}

void *te_check_known_access(te_worker *worker, const te_call_site *call_site, te_span *known, uint64_t offset,
                            uint64_t size) {
  if (known->trail && known->trail[offset / TE_TRAIL_CHUNK].is_settled && is_in_one_chunk(offset, size) &&
      !((known->start + offset) & call_site->access.alignment_mask))
    return known->bytes + offset;
  return check_known_access(worker, call_site, known, offset, size);
}

/* A block that leaves its buffer is about to fault. */
void te_check_block(te_kernel_checks *checks, const te_work_item *item, const te_op *op) {
  const te_footprint rows = te_block_clip(&op->block).footprint;
  const te_access_form form = {.kind = op->opcode == TILEEMU_OP_LOAD2D ? TE_ITEM_LOAD : TE_ITEM_STORE};
  uint64_t lowest, size;
  const te_buffer *buffer = te_footprint_extent(&rows, &lowest, &size)
                                ? te_guest_buffer_holding(&checks->worker->memory, lowest, size)
                                : NULL;
  te_kernel_access access = {item, op->site, &form, buffer, .size = rows.row_bytes, .collective = true};
  for (uint32_t row = 0; buffer && row < rows.rows; row++) {
    access.address = te_row_address(&rows, row);
    access.bytes = buffer->bytes + (access.address - buffer->declared.address);
    if (row == 0) check_rights(checks, &access);
    check_bytes(checks, &access);
  }
}

void te_check_barrier(te_kernel_checks *checks, const te_sub_group *group) {
  const te_worker *worker = checks->worker;
  uint32_t flags;
  memcpy(&flags, group->lanes->frame, sizeof flags);
  te_order_barrier(&checks->races.order, group->lanes->call_site->scope,
                   (uint32_t)(group - worker->sub_groups), group->arrivals, flags);
}

void te_item_fences(te_worker *worker, const te_access_form *form, uint32_t flags) {
  te_order_fence(&worker->checks->races.order, worker->current->index, form, flags);
}
