/* Runs a kernel: each work-item is a fiber, and they take turns in a fixed order. One runs at a time. */
#ifndef TE_KERNEL_RUN_SCHEDULE_H
#define TE_KERNEL_RUN_SCHEDULE_H

#include "kernel/run/device.h"

enum { TE_MAX_WORK_GROUP = 1024 };

typedef struct te_nd_range {
  uint32_t dimensions;
  uint32_t groups[3], local[3]; /* each product fits in 32 bits */
} te_nd_range;

/* `arguments[i]` points at the value of parameter i. */
typedef void te_entry_fn(void *const *arguments);

typedef struct te_job {
  te_entry_fn *entry;
  void *const *arguments;
  uint64_t private_bytes; /* of variables in one work-item */
  te_nd_range range;
} te_job;

/* Uses the device's local layout. False if the kernel was stopped. */
bool te_schedule(te_device *device, const te_job *job);

/* Frees the stacks that a crash has left behind. */
void te_schedule_abandon(void);

/* The work-item that is running; between turns, the first of the sub-group. NULL outside a kernel. */
const te_work_item *te_current_lane(void);

/* Of a work-item of the current work-group. */
te_item_id te_item_id_of(const te_work_item *lane);

/* A line that says who is running, to follow a message; nothing outside a kernel. */
void te_print_sub_group(FILE *out);

/* Says where the kernel or the program has crashed, and stops the device. */
void te_report_crash(te_device *device, const char *what, const char *how);

/* The rest is for a running work-item. */

/* Waits at a collective, whose operands are in `frame`. */
void te_lane_wait(const te_call_site *call_site, uint8_t *frame);

/* Lets the other lanes and sub-groups catch up. */
void te_lane_pause(te_site site);

/* Pauses now and then, so that a work-item that spins on a flag lets its writer run. */
void te_lane_poll(te_site site);

/* Tells the scheduler what a poll is about to find, so that it can tell when a spin is hopeless. */
void te_lane_polled(const uint8_t *bytes, uint64_t size);

/* Leaves the kernel for good, once the device has been stopped. */
void te_lane_abort(void);

/* Compiled code calls this where it traps or cannot be. It does not return. */
void te_item_traps(const te_call_site *call_site);

/* Whether these bytes are on the work-item's own stack. */
bool te_lane_owns(uint64_t address, uint64_t size);

typedef enum te_query {
  TE_QUERY_GLOBAL_ID,
  TE_QUERY_LOCAL_ID,
  TE_QUERY_GROUP_ID,
  TE_QUERY_GLOBAL_SIZE,
  TE_QUERY_LOCAL_SIZE,
  TE_QUERY_GROUP_COUNT,
  TE_QUERY_GLOBAL_OFFSET,
  TE_QUERY_DIMENSIONS,
  TE_QUERY_GLOBAL_LINEAR_ID,
  TE_QUERY_LOCAL_LINEAR_ID,
  TE_QUERY_SUB_GROUP_ID,
  TE_QUERY_LANE,
  TE_QUERY_SUB_GROUP_SIZE,
  TE_QUERY_MAX_SUB_GROUP_SIZE,
  TE_QUERY_SUB_GROUP_COUNT
} te_query;

uint64_t te_lane_query(te_query query, uint32_t dimension);

#endif
