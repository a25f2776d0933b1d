/* The device: the one machine that a launch runs on, with its memory, its monitor and its results. */
#ifndef TE_KERNEL_RUN_DEVICE_H
#define TE_KERNEL_RUN_DEVICE_H

#include "command/options.h"
#include "kernel/run/call_site.h"
#include "kernel/run/regions.h"
#include "kernel/run/registers.h"
#include "report/message.h"
#include "trace/recording.h"

typedef struct te_traffic {
  uint64_t accesses[TE_ITEM_ACCESS_COUNT], bytes[TE_ITEM_ACCESS_COUNT];
} te_traffic;

/* What kernels do apart from Xe instructions. */
typedef struct te_kernel_counts {
  uint64_t launches, work_groups, work_items;
  uint64_t barriers;  /* once for each work-group that passes one */
  uint64_t exchanges; /* shuffles, broadcasts, reductions and scans, once for each group */
  te_traffic global, local;
  uint64_t bank_conflicts;
  te_map conflicts_by_site;
} te_kernel_counts;

/* Which tile value of the program a tile register holds. */
typedef struct te_tile_use {
  uint64_t value, time;
  bool unstored; /* it is a product that has not been stored */
} te_tile_use;

typedef struct te_tile_registers {
  te_tile_use uses[TE_TILES];
  uint64_t clock;
} te_tile_registers;

struct te_device {
  te_machine machine;
  te_monitor monitor;
  te_results results;
  te_kernel_counts counts;
  double compile_seconds; /* of CPU time; the rest counts as running */
  te_check_host check_host;
  te_recording *recording; /* or NULL */
  te_registers registers;
  te_tile_registers tiles;

  te_regions regions;
  te_guest names; /* the device buffers' names and bounds, for messages */
  te_local_layout local_layout;
  uint8_t local[TE_LOCAL_BYTES];
  bool local_written[TE_LOCAL_BYTES];

  te_call_site *points;    /* the newest */
  te_call_site *bank_logs; /* the points whose logs are not empty */
  te_site current_site;    /* the last that the program is known to have passed */
  bool stopped;            /* by a fault, a crash or a finding that the program cannot survive */
  te_finding cause;        /* that finding, if its count is not 0 */
};

/* The host half of an AMX program shares its memory with the machine; Xe kernels see only the regions. */
te_device *te_device_create(const te_settings *settings, const te_options *options, te_error *error);
void te_device_destroy(te_device *device);

/* For memory that the program cannot go on without: it ends the process if there is none. */
void *te_require(void *allocation);

te_site te_device_site(te_device *device, te_location location);

/* A zeroed point that lasts as long as the device. */
te_call_site *te_device_point(te_device *device, te_site site, uint32_t operand_count);

/* A device buffer of the declared name, type and shape, or NULL. `origin` is where it was asked for. */
void *te_device_buffer(te_device *device, te_buffer_record declared, te_location origin);

/* Runs one op. A fault is reported, and stops the program. */
bool te_device_step(te_device *device, const te_op *op);

/* Counts a finding that ends the program. Returns false. */
bool te_device_stop(te_device *device, const te_finding *finding);

#endif
