/* A device: the settings, global memory and source lines that its kernels and workers share. Workers only
 * read it. So nothing may compile, allocate or free on a device while one of its workers runs. */
#ifndef TE_KERNEL_RUN_DEVICE_H
#define TE_KERNEL_RUN_DEVICE_H

#include "kernel/run/regions.h"
#include "results/results.h"
#include <stdio.h>

/* The owner sets the members up to `recording` and zeroes the rest. It must not move once it is in use. */
typedef struct te_device {
  te_settings settings; /* kernels need an Xe target with TE_GRF_MAX registers */
  bool check;
  const te_suppressions *suppressions; /* or NULL */
  FILE *log;                           /* for the compilers' own messages; it needs a descriptor */
  te_record_sink recording;            /* is told of buffers, if it has `put` */

  te_sites sites;
  te_regions regions;
  te_guest names; /* the device buffers' names and bounds, for messages */
} te_device;

/* A device buffer of the declared name, type and shape, or NULL. `site` is where it was asked for. */
void *te_device_buffer(te_device *device, te_buffer_record declared, te_site site);

/* The `origin` of a region: the line of `site`, with the region's name. 0 when out of memory. */
te_site te_device_origin(te_device *device, te_site site, const char *name);

/* Its kernels and workers must have been freed. */
void te_device_free(te_device *device);

#endif
