/* Checks and counts each ordinary memory access of a work-item. */
#include "kernel/run/access.h"
#include "core/xe/xe.h"
#include "kernel/run/schedule.h"
#include <stdlib.h>
#include <string.h>

enum {
  LOG_LENGTH = 256, /* a lane that is this far ahead waits for the others */
  WIDEST_MESSAGE = 128
};

static te_noted_access noted(te_item_access kind, const te_memory_region *region, bool local,
                             uint64_t address, uint64_t size) {
  const te_item_id item = te_item_id_of(te_current_lane());
  if (!region) return (te_noted_access){item, kind, TE_OBJECT_NONE, size, address, 0};
  return (te_noted_access){
      item, kind, local ? TE_OBJECT_LOCAL : TE_OBJECT_GLOBAL, size, address - region->address, region->size};
}

const te_memory_region *te_access_region(te_device *device, te_site site, te_item_access kind,
                                         uint64_t address, uint64_t size) {
  const te_memory_region *variable = te_local_find(&device->local_layout, address);
  const te_memory_region *region = variable ? variable : te_regions_nearest(&device->regions, address);
  if (region && te_region_holds(region, address, size)) return region;
  const te_finding finding = {TE_FINDING_ITEM_OUTSIDE, site, region ? region->origin : 0,
                              .item_outside = {noted(kind, region, variable, address, size)}};
  if (te_monitor_checks(&device->monitor) && region && size <= TE_PAGE_BYTES)
    te_monitor_report(&device->monitor, &finding);
  else
    te_device_stop(device, &finding);
  return NULL;
}

uint32_t te_access_local(te_device *device, te_site site, te_item_access kind, te_idle_parts idle,
                         const te_memory_region *variable, uint64_t address, uint64_t size) {
  const uint32_t offset = variable->local_offset + (uint32_t)(address - variable->address);
  if (!te_monitor_checks(&device->monitor)) return offset;
  const uint64_t part = idle.mask ? idle.bytes : size;
  bool reads_unwritten = false;
  for (uint64_t at = 0; at < size; at += part, idle.mask >>= 1) {
    bool *written = &device->local_written[offset + at];
    const bool is_idle = idle.mask & 1;
    if (kind != TE_ITEM_STORE && !is_idle)
      reads_unwritten |= idle.padding ? !memchr(written, true, part) : memchr(written, false, part) != NULL;
    if (kind == TE_ITEM_ATOMIC || (kind == TE_ITEM_STORE && !is_idle)) memset(written, true, part);
  }
  if (reads_unwritten) {
    const te_finding finding = {TE_FINDING_UNWRITTEN_LOCAL, site, variable->origin,
                                .unwritten_local = {noted(kind, variable, true, address, size)}};
    te_monitor_report(&device->monitor, &finding);
  }
  return offset;
}

static void log_banks(te_call_site *call_site, uint32_t offset, uint64_t size) {
  te_bank_log *log = &call_site->banks;
  const uint32_t lane = te_current_lane()->index % TE_SUBGROUP_SIZE;
  if (log->counts[lane] == LOG_LENGTH) te_lane_pause(call_site->site);
  if (!log->offsets) log->offsets = te_require(malloc(LOG_LENGTH * sizeof *log->offsets));
  if (!log->bytes) {
    log->bytes = size < WIDEST_MESSAGE ? (uint32_t)size : WIDEST_MESSAGE;
    log->next = call_site->device->bank_logs;
    call_site->device->bank_logs = call_site;
  }
  log->offsets[log->counts[lane]++][lane] = offset;
}

static uint64_t conflicts_in(const te_bank_log *log, uint32_t banks) {
  uint64_t conflicts = 0;
  for (uint32_t turn = 0;; turn++) {
    uint64_t offsets[TE_SUBGROUP_SIZE];
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < TE_SUBGROUP_SIZE; lane++)
      if (log->counts[lane] > turn) offsets[count++] = log->offsets[turn][lane];
    if (count < 2) return conflicts;
    conflicts += te_bank_conflicts(offsets, count, log->bytes, banks);
  }
}

void te_count_bank_conflicts(te_device *device) {
  const uint32_t banks = te_xe_target_of(device->machine.settings.target)->local_banks;
  te_map *by_site = &device->counts.conflicts_by_site;
  while (device->bank_logs) {
    te_call_site *call_site = device->bank_logs;
    const uint64_t conflicts = conflicts_in(&call_site->banks, banks);
    device->bank_logs = call_site->banks.next;
    call_site->banks = (te_bank_log){.offsets = call_site->banks.offsets};
    if (!conflicts) continue;
    device->counts.bank_conflicts += conflicts;
    const te_map_value total = {.number = te_map_get(by_site, call_site->site).number + conflicts};
    if (!te_map_put(by_site, call_site->site, total)) te_require(NULL);
  }
}

static void count(te_traffic *traffic, te_item_access kind, uint64_t size) {
  traffic->accesses[kind]++;
  traffic->bytes[kind] += size;
}

static void *resolve(te_call_site *call_site, uint64_t address, uint64_t size) {
  static alignas(64) uint8_t nowhere[TE_PAGE_BYTES];
  te_device *device = call_site->device;
  const te_item_access kind = call_site->access.kind;
  const te_memory_region *region = te_access_region(device, call_site->site, kind, address, size);
  if (device->stopped) te_lane_abort();
  if (!region) return memset(nowhere, 0, size);
  if (te_local_find(&device->local_layout, address)) {
    log_banks(call_site, region->local_offset + (uint32_t)(address - region->address), size);
    count(&device->counts.local, kind, size);
    return device->local +
           te_access_local(device, call_site->site, kind, call_site->access.idle, region, address, size);
  }
  if (!call_site->access.polls) {
    call_site->access.known_start = region->address;
    call_site->access.known_size = region->size;
    call_site->access.known_generation = device->regions.generation;
  }
  count(&device->counts.global, kind, size);
  return te_host_pointer(address);
}

static __attribute__((noinline)) void *access_slowly(te_call_site *call_site, uint64_t address,
                                                     uint64_t size) {
  if (size == 0 || te_lane_owns(address, size)) return te_host_pointer(address);
  if (call_site->access.polls) te_lane_poll(call_site->site);
  void *bytes = resolve(call_site, address, size);
  if (call_site->access.polls) te_lane_polled(bytes, size);
  return bytes;
}

void *te_item_accesses(te_call_site *call_site, uint64_t address, uint64_t size) {
  te_device *device = call_site->device;
  const te_access_form *access = &call_site->access;
  const uint64_t offset = address - access->known_start;
  device->current_site = call_site->site;
  if (offset >= access->known_size || size > access->known_size - offset ||
      access->known_generation != device->regions.generation)
    return access_slowly(call_site, address, size);
  count(&device->counts.global, access->kind, size);
  return te_host_pointer(address);
}

void te_item_copies(te_call_site *store, uint64_t to, uint64_t to_step, te_call_site *load, uint64_t from,
                    uint64_t from_step, uint64_t count, uint64_t size) {
  uint64_t items = 1;
  for (uint32_t dimension = 0; dimension < 3; dimension++)
    items *= te_lane_query(TE_QUERY_LOCAL_SIZE, dimension);
  for (uint64_t i = te_current_lane()->index; i < count; i += items) {
    const void *source = te_item_accesses(load, from + i * from_step, size);
    memmove(te_item_accesses(store, to + i * to_step, size), source, size);
  }
}

void te_item_overruns(const te_call_site *call_site, uint64_t offset, uint64_t size, uint64_t variable_size) {
  const te_noted_access access = {te_item_id_of(te_current_lane()),
                                  call_site->access.kind,
                                  TE_OBJECT_PRIVATE,
                                  size,
                                  offset,
                                  variable_size};
  te_device_stop(call_site->device,
                 &(te_finding){TE_FINDING_ITEM_OUTSIDE, call_site->site, .item_outside = {access}});
  te_lane_abort();
}
