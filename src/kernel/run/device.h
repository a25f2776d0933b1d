/* A device: the settings, global memory and source lines that its kernels and workers share. Workers only
 * read it. So nothing may compile, allocate or free on a device while one of its workers runs. */
#ifndef TE_KERNEL_RUN_DEVICE_H
#define TE_KERNEL_RUN_DEVICE_H

#include "results/results.h"
#include "trace/guest.h"
#include <stdio.h>

typedef struct te_address_range {
  uint64_t count, used; /* buffers that have been placed in it, and bytes */
} te_address_range;

/* The owner sets the members up to `recording` and zeroes the rest. It must not move once it is in use. */
typedef struct te_device {
  te_settings settings; /* kernels need an Xe target with TE_GRF_MAX registers */
  bool check;
  const te_suppressions *suppressions; /* or NULL */
  FILE *log;                           /* for the compilers' own messages */
  uint32_t lanes;            /* of the kernels that require no size of sub-group; 0 is TE_SUBGROUP_SIZE */
  bool has_marker;           /* the owner fills new buffers with it */
  bool trusts_only_elements; /* the alignment that IR claims for a vector means nothing, as in MLIR's */
  bool profile;
  te_record_sink recording; /* is told of buffers, if it has `put` */

  te_sites sites;
  /* What kernels may access. But for hidden buffers, addresses are the host's own, since the host half of a
   * program shares them. Only device buffers have names. */
  te_guest memory;
  te_guest names; /* the bounds of all device buffers so far, since a message may come after one is freed */
  te_address_range mapped, hidden;
} te_device;

static inline void *te_host_pointer(uint64_t address) {
  return (void *)(uintptr_t)address;
}

/* A zeroed device buffer of the declared name, type and shape, or NULL. `site` is where it was asked for. It
 * lies far from all others, so that a stray index does not land in one. */
void *te_device_buffer(te_device *device, te_buffer_record declared, te_site site);

/* The same, but neither `names` nor the recording learn of it, and the host cannot use the address of a
 * hidden one. The result lasts until the next change of the device's memory. */
te_buffer *te_device_allocate(te_device *device, te_buffer_record declared, te_site site, bool hidden);

/* Whether the address is one for hidden buffers. */
bool te_device_hides(const te_device *device, uint64_t address);

/* Gives the device buffer that holds `address`, if there is one, another origin. */
void te_device_rename(te_device *device, uint64_t address, te_site site, const char *name);

/* Lets kernels use the host's own memory, which the device is to free if `owned`. False when out of memory.
 */
bool te_device_share(te_device *device, void *bytes, uint64_t size, te_site origin, bool owned);

/* Undoes any of those. False if no buffer starts at `bytes`. */
bool te_device_release(te_device *device, const void *bytes);

/* The buffer that holds `address`, else the one that it is probably meant for, else NULL. */
const te_buffer *te_device_buffer_near(const te_device *device, uint64_t address);

/* The `origin` of a buffer: the line of `site`, with the name in place of a function. 0 when out of memory.
 */
te_site te_device_origin(te_device *device, te_site site, const char *name);

/* Its kernels and workers must have been freed. */
void te_device_free(te_device *device);

#endif
