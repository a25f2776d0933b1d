/* Gives a device's memory its names. */
#include "kernel/run/device.h"

te_site te_device_origin(te_device *device, te_site site, const char *name) {
  te_location origin = te_sites_find(&device->sites, site);
  origin.function = name;
  return te_sites_intern(&device->sites, origin);
}

void *te_device_buffer(te_device *device, te_buffer_record declared, te_site site) {
  const te_record_sink *recording = &device->recording;
  const te_site origin = te_device_origin(device, site, declared.name);
  uint64_t size = 0;
  if (!origin || !te_buffer_size(&declared, &size)) return NULL;
  void *bytes = te_regions_map(&device->regions, size, origin);
  declared.address = (uintptr_t)bytes;
  /* Names go by rising address. A buffer that was mapped out of that order is known by its address alone. */
  te_error out_of_order;
  device->names.limit = UINT64_MAX;
  if (bytes && te_guest_add_buffer(&device->names, &declared, false, &out_of_order) && recording->put)
    recording->put(recording->context, &(te_record){.kind = TE_RECORD_BUFFER, .buffer = declared});
  return bytes;
}

void te_device_free(te_device *device) {
  te_regions_free(&device->regions);
  te_guest_free(&device->names);
  te_sites_free(&device->sites);
}
