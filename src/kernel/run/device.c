/* Sets the device up, with its monitor. */
#include "kernel/run/device.h"
#include "kernel/run/schedule.h"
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

static void start_machine(te_device *device, const te_settings *settings, bool check) {
  te_machine *machine = &device->machine;
  const bool is_xe = te_target_has(&te_targets[settings->target], TE_FEATURE_XE);
  te_memory memory = is_xe ? te_regions_memory(&device->regions) : te_host_memory;
  memory.local = device->local;
  memory.local_size = TE_LOCAL_BYTES;
  te_machine_init(machine, settings, &memory);
  device->check_host = (te_check_host){.context = device, .find_allocation = find_allocation};
  te_monitor_attach(&device->monitor, machine,
                    &(te_monitor_setup){.stats = &device->results.stats,
                                        .log = te_results_log(&device->results),
                                        .check = check ? &device->check_host : NULL,
                                        .recording = {device, device->recording ? record : NULL}});
}

te_device *te_device_create(const te_settings *settings, const te_options *options, te_error *error) {
  te_device *device = te_require(aligned_alloc(alignof(te_device), sizeof *device));
  memset(device, 0, sizeof *device);
  device->names.limit = UINT64_MAX;
  te_results_init(&device->results, &options->suppressions);
  device->results.scene.guest = &device->names;
  if (options->record) {
    device->recording = te_recording_create(options->record, settings, device->results.scene.locator, error);
    if (!device->recording) {
      free(device);
      return NULL;
    }
  }
  start_machine(device, settings, options->check);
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
  te_results_free(&device->results);
  te_map_free(&device->counts.conflicts_by_site);
  free(device);
}

/* Inlining makes many copies of a line. They share a site, and so a finding. */
te_site te_device_site(te_device *device, te_location location) {
  const te_site site = te_sites_intern(&device->results.sites, location);
  if (!site) te_require(NULL);
  return site;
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
  const te_fault_report report = te_fault_report_of(&device->machine, event);
  fflush(stdout);
  te_print_fault(stderr, &device->results.scene, &report);
  te_print_sub_group(stderr);
  device->stopped = true;
  return false;
}

bool te_device_step(te_device *device, const te_op *op) {
  te_event event;
  device->current_site = op->site;
  return te_step(&device->machine, op, &event) || report_fault(device, &event);
}

bool te_device_stop(te_device *device, const te_finding *finding) {
  device->cause = *finding;
  device->cause.count = 1;
  device->stopped = true;
  return false;
}
