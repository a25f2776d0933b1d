/* Sets the device up, and passes on what happens to its observers. */
#include "kernel/run/device.h"
#include "base/hash.h"
#include "kernel/run/schedule.h"
#include "observe/check/xe_warnings.h"
#include "observe/recorder.h"
#include <stdlib.h>
#include <string.h>

void *te_require(void *allocation) {
  if (allocation) return allocation;
  fputs("tileemu launch: out of memory\n", stderr);
  exit(TE_EXIT_USAGE);
}

static void record(void *context, const te_record *item) {
  const te_device *device = context;
  te_recording_put(device->recording, 1, item);
}

static bool find_allocation(void *context, uint64_t address, te_allocation *allocation) {
  const te_device *device = context;
  const te_memory_region *region = te_regions_nearest(&device->regions, address);
  if (!region) return false;
  const bool is_buffer = region->owner == TE_REGION_MAPPED;
  if (!is_buffer && !te_region_holds(region, address, 0)) return false;
  *allocation = (te_allocation){.kind = is_buffer ? TE_ALLOCATION_BUFFER : TE_ALLOCATION_HEAP,
                                .address = region->address,
                                .size = region->size,
                                .site = is_buffer ? 0 : region->origin};
  return true;
}

static void start_machine(te_device *device, const te_settings *settings) {
  te_machine *machine = &device->machine;
  const bool is_xe = te_target_has(&te_targets[settings->target], TE_FEATURE_XE);
  te_memory memory = is_xe ? te_regions_memory(&device->regions) : te_host_memory;
  memory.local = device->local;
  memory.local_size = TE_LOCAL_BYTES;
  te_machine_init(machine, settings, &memory);
  te_machine_observe(machine, te_stats_observer(&device->stats));
  if (is_xe) te_machine_observe(machine, te_xe_warning_observer(&device->findings));
  if (device->check) te_machine_observe(machine, te_checker_observer(&device->checker));
  if (device->recording) te_machine_observe(machine, te_recorder_observer(&device->sink));
}

te_device *te_device_create(const te_settings *settings, const te_options *options, te_error *error) {
  te_device *device = te_require(aligned_alloc(alignof(te_device), sizeof *device));
  memset(device, 0, sizeof *device);
  device->names.limit = UINT64_MAX;
  device->check = options->check;
  device->checker.host = (te_check_host){.findings = &device->findings,
                                         .disabled = options->suppressions.disabled,
                                         .context = device,
                                         .find_allocation = find_allocation};
  device->sink = (te_record_sink){device, record};
  if (options->record) {
    device->recording =
        te_recording_create(options->record, settings, te_sites_locator(&device->sites), error);
    if (!device->recording) {
      free(device);
      return NULL;
    }
  }
  start_machine(device, settings);
  return device;
}

void te_device_destroy(te_device *device) {
  if (device->recording) te_recording_discard(device->recording);
  while (device->points) {
    te_call_site *call_site = device->points;
    device->points = call_site->older;
    free(call_site->banks.offsets);
    free(call_site);
  }
  te_regions_free(&device->regions);
  te_guest_free(&device->names);
  te_sites_free(&device->sites);
  te_map_free(&device->sites_by_place);
  te_map_free(&device->counts.conflicts_by_site);
  free(device);
}

/* Inlining makes many copies of a line. They share a site, and so a finding. */
te_site te_device_site(te_device *device, te_location location) {
  const uint64_t key = te_hash_bytes(0, location.file, strlen(location.file)) * 31 +
                       te_hash_bytes(0, location.function, strlen(location.function)) + location.line;
  te_site site = te_map_get(&device->sites_by_place, key).number;
  const te_location known = te_sites_find(&device->sites, site);
  if (site && known.line == location.line && strcmp(known.file, location.file) == 0 &&
      strcmp(known.function, location.function) == 0)
    return site;
  site = te_sites_add(&device->sites, location);
  if (!site || !te_map_put(&device->sites_by_place, key, (te_map_value){.number = site})) te_require(NULL);
  return site;
}

te_scene te_device_scene(te_device *device) {
  return (te_scene){.locator = te_sites_locator(&device->sites), .guest = &device->names};
}

te_call_site *te_device_point(te_device *device, te_site site, uint32_t operand_count) {
  te_call_site *call_site = te_require(calloc(1, sizeof *call_site + operand_count * sizeof(te_frame_slot)));
  call_site->device = device;
  call_site->older = device->points;
  call_site->site = site;
  call_site->order = call_site->older ? call_site->older->order + 1 : 0;
  call_site->operand_count = operand_count;
  device->points = call_site;
  return call_site;
}

void *te_device_buffer(te_device *device, te_buffer_record declared, te_location origin) {
  uint64_t size = 0;
  if (!te_buffer_size(&declared, &size)) return NULL;
  origin.function = declared.name;
  void *bytes = te_regions_map(&device->regions, size, te_device_site(device, origin));
  declared.address = (uintptr_t)bytes;
  /* Names go by rising address. A buffer that was mapped out of that order is known by its address alone. */
  te_error out_of_order;
  if (bytes && te_guest_add_buffer(&device->names, &declared, false, &out_of_order) && device->recording)
    record(device, &(te_record){.kind = TE_RECORD_BUFFER, .buffer = declared});
  return bytes;
}

static bool report_fault(te_device *device, const te_event *event) {
  const te_scene scene = te_device_scene(device);
  const te_fault_report report = te_fault_report_of(&device->machine, event);
  fflush(stdout);
  te_print_fault(stderr, &scene, &report);
  te_print_sub_group(stderr);
  device->stopped = true;
  return false;
}

bool te_device_step(te_device *device, const te_op *op) {
  te_event event;
  device->current_site = op->site;
  return te_step(&device->machine, op, &event) || report_fault(device, &event);
}

void te_device_wrote(te_device *device, te_space space, uint64_t address, const uint8_t *bytes,
                     uint32_t size) {
  if (device->check) te_checker_wrote(&device->checker, space, address, size);
  if (!device->recording) return;
  const te_data_record data = {
      .space = space, .where = {.address = address, .rows = 1, .row_bytes = size}, .bytes = bytes};
  record(device, &(te_record){.kind = TE_RECORD_WRITE, .data = data});
}

bool te_device_stop(te_device *device, const te_finding *finding) {
  device->cause = *finding;
  device->cause.count = 1;
  device->stopped = true;
  return false;
}
