/* Checks and counts each ordinary memory access of a work-item. */
#include "base/hash.h"
#include "core/xe/xe.h"
#include "kernel/check/checks.h"
#include "kernel/run/hooks.h"
#include <stdlib.h>
#include <string.h>

enum {
  WIDEST_MESSAGE = 128,
  POLLS_PER_TURN = 60 /* a loop of up to six polls ends every turn at the same one */
};

uint64_t te_local_add(te_local_layout *layout, uint64_t size, te_site origin) {
  const uint32_t offset = te_registers_for(layout->bytes) * TE_GRF_BYTES;
  if (layout->count == TE_MAX_LOCAL_VARIABLES || size > layout->capacity - offset) return 0;
  const uint64_t address =
      TE_LOCAL_WINDOWS + (uint64_t)layout->count * TE_LOCAL_WINDOW_BYTES + TE_LOCAL_WINDOW_BYTES / 2;
  layout->variables[layout->count] = (te_buffer){.declared.address = address, .size = size, .origin = origin};
  layout->offsets[layout->count++] = offset;
  layout->bytes = offset + (uint32_t)size;
  return address;
}

static uint32_t local_offset(const te_worker *worker, const te_buffer *variable, uint64_t address) {
  const te_local_layout *layout = &worker->dispatch.local_layout;
  return layout->offsets[variable - layout->variables] + (uint32_t)(address - variable->declared.address);
}

static te_noted_access noted(const te_work_item *item, te_item_access kind, te_object_kind object,
                             const te_buffer *buffer, uint64_t address, uint64_t size) {
  if (!buffer) return (te_noted_access){te_global_id(item), kind, TE_OBJECT_NONE, size, address, 0};
  return (te_noted_access){te_global_id(item), kind, object, size, address - buffer->declared.address,
                           buffer->size};
}

/* The buffer or local variable that holds the bytes, or NULL. */
static const te_buffer *find_buffer(const te_work_item *item, te_site site, te_item_access kind,
                                    uint64_t address, uint64_t size) {
  te_worker *worker = item->worker;
  const te_buffer *variable = te_local_find(&worker->dispatch.local_layout, address);
  const te_buffer *buffer = variable ? variable : te_device_buffer_near(worker->device, address);
  if (buffer && te_buffer_holds(buffer, address, size)) return buffer;
  const te_finding finding = {
      TE_FINDING_ITEM_OUTSIDE, site, .related = buffer ? buffer->origin : 0,
      .item_outside = {
          noted(item, kind, variable ? TE_OBJECT_LOCAL : TE_OBJECT_GLOBAL, buffer, address, size)}};
  if (worker->device->check && buffer && size <= sizeof worker->nowhere)
    te_monitor_report(&worker->monitor, &finding);
  else
    te_worker_stop(worker, &finding);
  return NULL;
}

uint8_t *te_read_inside(const te_worker *worker, uint64_t address, uint64_t size, uint8_t *into) {
  const te_buffer *variable = te_local_find(&worker->dispatch.local_layout, address);
  const te_buffer *buffer = variable ? variable : te_device_buffer_near(worker->device, address);
  const uint8_t *bytes =
      variable ? worker->local + local_offset(worker, variable, variable->declared.address) : buffer->bytes;
  for (uint64_t i = 0, offset = address - buffer->declared.address; i < size; i++, offset++)
    into[i] = offset < buffer->size ? bytes[offset] : 0;
  return into;
}

bool te_access_for_group(const te_work_item *item, te_site site, te_item_access kind, uint64_t *address,
                         uint64_t size, bool *local) {
  te_worker *worker = item->worker;
  const uint64_t given = *address;
  const te_buffer *buffer = find_buffer(item, site, kind, given, size);
  if (!buffer) return false;
  *local = te_local_find(&worker->dispatch.local_layout, given) != NULL;
  if (*local) *address = local_offset(worker, buffer, given);
  uint8_t *bytes = *local ? worker->local + *address : buffer->bytes + (given - buffer->declared.address);
  if (worker->checks)
    te_check_access(worker->checks,
                    &(te_kernel_access){item - item->lane, site, &(te_access_form){.kind = kind}, buffer,
                                        given, size, bytes, *local, true});
  return !worker->stop.kind;
}

static bool log_banks(te_worker *worker, const te_call_site *call_site, uint32_t offset, uint64_t size) {
  te_access_notes *notes = &worker->notes[call_site->order];
  if (!notes->banks && !(notes->banks = calloc(1, sizeof *notes->banks))) return false;
  te_bank_log *log = notes->banks;
  const uint32_t lane = worker->current->lane;
  if (log->counts[lane] == TE_BANK_LOG_LENGTH) te_lane_pause(worker, call_site->site);
  if (!log->bytes) {
    log->site = call_site->site;
    log->bytes = size < WIDEST_MESSAGE ? (uint32_t)size : WIDEST_MESSAGE;
    log->next = worker->bank_logs;
    worker->bank_logs = log;
  }
  log->offsets[log->counts[lane]++][lane] = offset;
  return true;
}

static uint64_t conflicts_in(const te_bank_log *log, uint32_t lanes, uint32_t banks, uint32_t *most) {
  uint64_t conflicts = 0;
  for (uint32_t turn = 0;; turn++) {
    uint64_t offsets[TE_MAX_LANES];
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < lanes; lane++)
      if (log->counts[lane] > turn) offsets[count++] = log->offsets[turn][lane];
    if (count < 2) return conflicts;
    const uint32_t here = te_bank_conflicts(offsets, count, log->bytes, banks);
    conflicts += here;
    if (here > *most) *most = here;
  }
}

void te_count_bank_conflicts(te_worker *worker) {
  const uint32_t banks = te_xe_target_of(worker->machine.settings.target)->local_banks;
  te_map *by_site = &worker->conflicts_by_site;
  for (te_bank_log *log; (log = worker->bank_logs); worker->bank_logs = log->next) {
    uint32_t most = 0;
    const uint64_t conflicts = conflicts_in(log, worker->dispatch.lanes, banks, &most);
    memset(log->counts, 0, sizeof log->counts);
    log->bytes = 0;
    if (!conflicts) continue;
    worker->counts.bank_conflicts += conflicts;
    if (worker->profile)
      te_profile_bank_conflicts(te_profile_row(worker->profile, log->site), conflicts, most);
    if (!te_map_put(by_site, log->site, (te_map_value){te_map_get(by_site, log->site).number + conflicts}))
      te_worker_fail(worker, TE_STOP_NO_MEMORY, "out of memory");
  }
}

void te_free_access_notes(te_worker *worker) {
  for (uint32_t i = 0; worker->notes && i < worker->dispatch.call_site_count; i++)
    free(worker->notes[i].banks);
  free(worker->notes);
  worker->notes = NULL;
  worker->bank_logs = NULL;
}

static inline void count(te_worker *worker, const te_call_site *call_site, bool local, uint64_t size) {
  te_traffic *traffic = local ? &worker->counts.local : &worker->counts.global;
  traffic->accesses[call_site->access.kind]++;
  traffic->bytes[call_site->access.kind] += size;
  if (worker->profile) te_profile_item_access(te_profile_row(worker->profile, call_site->site), local, size);
}

static void *checked(te_worker *worker, const te_call_site *call_site, const te_buffer *buffer,
                     uint64_t address, uint64_t size, uint8_t *bytes, bool local) {
  te_check_access(worker->checks, &(te_kernel_access){worker->current, call_site->site, &call_site->access,
                                                      buffer, address, size, bytes, local, false});
  if (worker->stop.kind) te_lane_abort(worker);
  return bytes;
}

/* A host cannot make such an access at all. */
static void stop_at_misaligned_atomic(te_worker *worker, const te_call_site *call_site,
                                      const te_buffer *buffer, uint64_t address, uint64_t size) {
  const te_object_kind object =
      te_local_find(&worker->dispatch.local_layout, address) ? TE_OBJECT_LOCAL : TE_OBJECT_GLOBAL;
  te_worker_stop(worker, &(te_finding){TE_FINDING_MISALIGNED_ITEM, call_site->site, buffer->origin,
                                       .misaligned_item = {noted(worker->current, call_site->access.kind,
                                                                 object, buffer, address, size),
                                                           (uint32_t)size}});
}

static void *resolve(te_worker *worker, const te_call_site *call_site, uint64_t address, uint64_t size) {
  const te_access_form *form = &call_site->access;
  const te_buffer *buffer = find_buffer(worker->current, call_site->site, form->kind, address, size);
  if (buffer && form->is_atomic && address % size)
    stop_at_misaligned_atomic(worker, call_site, buffer, address, size);
  if (worker->stop.kind) te_lane_abort(worker);
  if (!buffer) return te_read_inside(worker, address, size, worker->nowhere);
  if (te_local_find(&worker->dispatch.local_layout, address)) {
    const uint32_t offset = local_offset(worker, buffer, address);
    if (!log_banks(worker, call_site, offset, size))
      te_worker_fail(worker, TE_STOP_NO_MEMORY, "out of memory");
    count(worker, call_site, true, size);
    return worker->checks ? checked(worker, call_site, buffer, address, size, worker->local + offset, true)
                          : worker->local + offset;
  }
  te_span known = {buffer->declared.address, buffer->size, buffer->bytes,
                   .checked = worker->checks ? buffer : NULL};
  if (worker->ledger.book &&
      !te_ledger_note(&worker->ledger, buffer, address, size, form->kind != TE_ITEM_LOAD, &known)) {
    te_worker_fail(worker, TE_STOP_ERROR, "this work-group must run in its turn");
    te_lane_abort(worker);
  }
  if (!form->polls && !form->is_atomic) worker->notes[call_site->order].known = known;
  count(worker, call_site, false, size);
  uint8_t *bytes = buffer->bytes + (address - buffer->declared.address);
  return worker->checks ? checked(worker, call_site, buffer, address, size, bytes, false) : bytes;
}

static __attribute__((noinline)) void *access_slowly(te_worker *worker, const te_call_site *call_site,
                                                     uint64_t address, uint64_t size) {
  te_work_item *item = worker->current;
  if (size == 0 || te_access_private(worker, call_site, address, size)) return te_host_pointer(address);
  if (!call_site->access.polls) return resolve(worker, call_site, address, size);
  /* A work-item that spins on a flag must let its writer run now and then. */
  item->polls = (item->polls + 1) % POLLS_PER_TURN;
  if (item->polls == 0) te_lane_pause(worker, call_site->site);
  /* What the poll is about to find shows the scheduler when a spin is hopeless. */
  uint8_t *bytes = resolve(worker, call_site, address, size);
  uint64_t digest = te_hash(worker->spin.polled, (uintptr_t)bytes);
  for (uint64_t i = 0; i < size; i++) digest = te_hash(digest, __atomic_load_n(&bytes[i], __ATOMIC_RELAXED));
  worker->spin.polled = digest;
  return bytes;
}

/* Apart, so that the usual access saves no registers for its calls. */
static __attribute__((noinline)) void *access_known(te_worker *worker, const te_call_site *call_site,
                                                    te_span *known, uint64_t offset, uint64_t size) {
  if (known->marks) te_mark_bytes(known->marks, offset, size);
  count(worker, call_site, false, size);
  if (known->checked) return te_check_known_access(worker, call_site, known, offset, size);
  return known->bytes + offset;
}

void *te_item_accesses(te_worker *worker, const te_call_site *call_site, uint64_t address, uint64_t size) {
  te_span *known = &worker->notes[call_site->order].known;
  const uint64_t offset = address - known->start;
  worker->current_site = call_site->site;
  if (offset >= known->size || size > known->size - offset)
    return access_slowly(worker, call_site, address, size);
  if (known->marks || known->checked || worker->profile)
    return access_known(worker, call_site, known, offset, size);
  count(worker, call_site, false, size);
  return known->bytes + offset;
}

void te_item_copies(te_worker *worker, const te_call_site *store, uint64_t to, uint64_t to_step,
                    const te_call_site *load, uint64_t from, uint64_t from_step, uint64_t count,
                    uint64_t size) {
  for (uint64_t i = worker->current->index; i < count; i += worker->item_count) {
    const void *source = te_item_accesses(worker, load, from + i * from_step, size);
    memmove(te_item_accesses(worker, store, to + i * to_step, size), source, size);
  }
}
