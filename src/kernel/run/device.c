/* Allocates, finds and frees a device's global memory. */
#include "kernel/run/device.h"
#include "base/huge_pages.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Buffers are asked for at fixed addresses, which makes recordings repeatable; any other would do. No host
 * maps the addresses of hidden ones. The wide gap is more than a 32-bit index can cross. */
#define FIRST_ADDRESS UINT64_C(0x200000000000)
#define FIRST_HIDDEN_ADDRESS (UINT64_C(1) << 55)
#define WIDE_GAP (UINT64_C(1) << 36)
#define NARROW_GAP (UINT64_C(1) << 24)
enum { WIDELY_SPACED_BUFFERS = 256, WIDELY_SPACED_HIDDEN_BUFFERS = 1 << 17 };

te_site te_device_origin(te_device *device, te_site site, const char *name) {
  te_location origin = te_sites_find(&device->sites, site);
  origin.function = name;
  return te_sites_intern(&device->sites, origin);
}

/* A device buffer has one byte more, which gives an empty one an address too. */
static void unmap(const te_buffer *buffer) {
  if (buffer->declared.name) munmap(buffer->bytes, buffer->size + 1);
}

te_buffer *te_device_allocate(te_device *device, te_buffer_record declared, te_site site, bool hidden) {
  te_buffer buffer = {declared, .origin = te_device_origin(device, site, declared.name)};
  if (!buffer.origin || !te_buffer_size(&declared, &buffer.size)) return NULL;
  te_address_range *range = hidden ? &device->hidden : &device->mapped;
  buffer.bytes = mmap(hidden ? NULL : te_host_pointer(FIRST_ADDRESS + range->used), buffer.size + 1,
                      PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (buffer.bytes == MAP_FAILED) return NULL;
  te_prefer_huge_pages(buffer.bytes, buffer.size);
  buffer.declared.address = hidden ? FIRST_HIDDEN_ADDRESS + range->used : (uintptr_t)buffer.bytes;
  buffer.declared.name = te_sites_find(&device->sites, buffer.origin).function;
  const uint64_t gap = range->count++ < (hidden ? WIDELY_SPACED_HIDDEN_BUFFERS : WIDELY_SPACED_BUFFERS)
                           ? WIDE_GAP
                           : NARROW_GAP;
  range->used += (buffer.size / gap + 2) * gap;
  if (te_guest_insert(&device->memory, buffer))
    return (te_buffer *)te_guest_buffer_below(&device->memory, buffer.declared.address);
  unmap(&buffer);
  return NULL;
}

void *te_device_buffer(te_device *device, te_buffer_record declared, te_site site) {
  const te_buffer *buffer = te_device_allocate(device, declared, site, false);
  if (!buffer) return NULL;
  /* Names go by rising address. A buffer that was mapped out of that order is known by its address alone. */
  te_error out_of_order;
  device->names.limit = UINT64_MAX;
  if (te_guest_add_buffer(&device->names, &buffer->declared, false, &out_of_order) && device->recording.put)
    device->recording.put(device->recording.context,
                          &(te_record){.kind = TE_RECORD_BUFFER, .buffer = buffer->declared});
  return buffer->bytes;
}

void te_device_rename(te_device *device, uint64_t address, te_site site, const char *name) {
  te_buffer *buffer = (te_buffer *)te_guest_buffer_holding(&device->memory, address, 1);
  const te_site origin = buffer && buffer->declared.name ? te_device_origin(device, site, name) : 0;
  if (!origin) return;
  buffer->origin = origin;
  buffer->declared.name = te_sites_find(&device->sites, origin).function;
}

bool te_device_hides(const te_device *device, uint64_t address) {
  return address - FIRST_HIDDEN_ADDRESS < device->hidden.used;
}

bool te_device_share(te_device *device, void *bytes, uint64_t size, te_site origin, bool owned) {
  return te_guest_insert(
      &device->memory,
      (te_buffer){{.address = (uintptr_t)bytes}, size, bytes, owned ? bytes : NULL, .origin = origin});
}

bool te_device_release(te_device *device, const void *bytes) {
  te_guest *memory = &device->memory;
  const te_buffer *buffer = te_guest_buffer_below(memory, (uintptr_t)bytes);
  if (!buffer || buffer->declared.address != (uintptr_t)bytes) return false;
  unmap(buffer);
  free(buffer->allocation);
  te_guest_remove(memory, (uintptr_t)bytes);
  return true;
}

/* Whatever is not a device buffer has unknown neighbours. */
const te_buffer *te_device_buffer_near(const te_device *device, uint64_t address) {
  const te_buffer *buffer = te_guest_buffer_near(&device->memory, address, WIDE_GAP);
  return !buffer || buffer->declared.name ? buffer
                                          : te_guest_buffer_near(&device->memory, address, TE_PAGE_BYTES);
}

void te_device_free(te_device *device) {
  for (uint64_t i = 0; i < device->memory.buffer_count; i++) unmap(&device->memory.buffers[i]);
  te_guest_free(&device->memory);
  te_guest_free(&device->names);
  te_sites_free(&device->sites);
}
