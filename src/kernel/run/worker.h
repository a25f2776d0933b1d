/* A worker: one machine, and all else that changes while it runs work-groups. It serves one thread at a time.
 * A crew lets several share a dispatch. */
#ifndef TE_KERNEL_RUN_WORKER_H
#define TE_KERNEL_RUN_WORKER_H

#include "kernel/run/call_site.h"
#include "kernel/run/device.h"
#include "kernel/run/ledger.h"
#include "kernel/run/registers.h"
#include "kernel/run/stacks.h"
#include "report/message.h"
#include "results/kernel_counts.h"

/* Each local variable has a window of addresses to itself, so that an index past its end is seen. The windows
 * lie below 2 GiB because MLIR truncates local addresses to 32 bits. */
enum { TE_LOCAL_WINDOWS = 0x40000000, TE_LOCAL_WINDOW_BYTES = 1 << 22, TE_MAX_LOCAL_VARIABLES = 255 };

typedef struct te_local_layout {
  te_buffer variables[TE_MAX_LOCAL_VARIABLES];
  uint32_t offsets[TE_MAX_LOCAL_VARIABLES]; /* in local memory */
  uint32_t count, bytes, capacity;
} te_local_layout;

/* The new variable's address, or 0 if local memory is full. */
uint64_t te_local_add(te_local_layout *layout, uint64_t size, te_site origin);

/* The variable whose window holds `address`, or NULL. */
static inline const te_buffer *te_local_find(const te_local_layout *layout, uint64_t address) {
  const uint64_t window = (address - TE_LOCAL_WINDOWS) / TE_LOCAL_WINDOW_BYTES;
  return window < layout->count ? &layout->variables[window] : NULL;
}

typedef void te_entry_fn(void *const *arguments, te_worker *worker);

/* A kernel with its arguments and its range. Start from a copy of the kernel's own. */
typedef struct te_dispatch {
  te_entry_fn *entry;
  te_site site;
  uint32_t call_site_count;
  uint32_t lanes;               /* of a full sub-group */
  uint64_t private_bytes;       /* of variables in one work-item */
  bool has_fills;               /* it calls te_item_fills */
  te_local_layout local_layout; /* the kernel's variables; te_local_add puts local arguments after them */
  void *const *arguments;       /* `arguments[i]` points at the value of parameter i */
  uint32_t dimensions;
  uint64_t global[3]; /* in work-items; where `local` does not divide it, the last work-groups are smaller */
  uint32_t local[3];  /* te_kernel_accepts must have passed it */
  uint64_t offset[3]; /* the global id of the first work-item */
} te_dispatch;

static inline uint64_t te_groups_along(const te_dispatch *dispatch, uint32_t dimension) {
  const uint64_t global = dispatch->global[dimension], local = dispatch->local[dimension];
  return global / local + (global % local != 0);
}

/* UINT64_MAX if there are more. */
uint64_t te_group_count(const te_dispatch *dispatch);

typedef enum te_stop_kind {
  TE_STOP_NONE,
  TE_STOP_FAULT,
  TE_STOP_FINDING,     /* one that the kernel cannot survive; it is not among the results */
  TE_STOP_ERROR,       /* a crash, or a mistake that has no code */
  TE_STOP_INTERRUPTED, /* by the watcher */
  TE_STOP_NO_MEMORY
} te_stop_kind;

/* Why a worker has not come to the end. */
typedef struct te_stop {
  te_stop_kind kind;
  const te_work_item *item; /* or NULL outside a kernel */
  union {
    te_fault_report fault;
    te_finding finding;
    te_error error;
  };
} te_stop;

typedef struct te_sub_group {
  te_work_item *lanes;
  uint32_t count, all; /* lanes, as a number and as a mask */
  uint32_t ready;      /* the lanes that can run */
  uint32_t chained;    /* the lanes that `next` links, */
  te_work_item *first; /* from this one on */
  uint64_t arrivals;   /* at split barriers */
  uint8_t *stacks;     /* NULL before it starts and after it ends */
} te_sub_group;

/* Hashes that show whether a round of turns has changed anything. */
typedef struct te_spin_watch {
  uint64_t polled; /* in this round */
  uint64_t last_memory, last_lanes;
} te_spin_watch;

/* Looks at a running worker every few thousand work-items or turns of a loop. */
typedef struct te_watcher {
  void *context;
  /* It runs on the stack of `worker->current`, at `worker->current_site`. False interrupts the kernel. */
  bool (*tick)(void *context, const te_worker *worker);
} te_watcher;

typedef struct te_kernel_checks te_kernel_checks;

/* The accumulators that a sub-group can carry round a loop as register images. */
enum { TE_KEPT_BYTES = TE_GRF_MAX * TE_GRF_BYTES };

struct te_worker {
  te_machine machine;
  te_results results; /* of all its runs, as are the counts; the sites are the device's */
  te_kernel_counts counts;
  te_profile *profile;      /* NULL unless the device profiles */
  te_map conflicts_by_site; /* of banks */
  te_stop stop;             /* of the last run */
  te_site current_site;     /* the last that the program is known to have passed */
  te_watcher watcher;       /* for the owner to set */
  uint64_t ticks;
  int64_t turns_left; /* until the next tick */

  const te_device *device;
  FILE *output;
  te_monitor monitor;
  te_check_host check_host;
  te_registers registers;

  te_dispatch dispatch;
  te_guest memory;        /* shares the device's buffers, and has its own guesses at them */
  te_ledger_view ledger;  /* all zero unless other workers run at the same time */
  te_access_notes *notes; /* for each call site of the kernel */
  te_bank_log *bank_logs; /* those that are not empty */
  te_work_item *current, scheduler;
  te_sub_group *active; /* NULL outside a kernel */
  bool runs_backward;   /* its sub-groups and their lanes. It must be readied again after a change */
  te_spin_watch spin;
  te_stack_pool stacks;
  uint64_t group_number, group_id[3];
  uint32_t group_size[3], item_count, sub_group_count;
  te_sub_group sub_groups[TE_MAX_SUB_GROUPS];
  te_work_item lanes[TE_MAX_WORK_GROUP];

  te_kernel_checks *checks;                   /* or NULL */
  alignas(64) uint8_t nowhere[TE_PAGE_BYTES]; /* takes an access that the checker skips */
  uint8_t local[TE_MAX_LOCAL_BYTES];
  uint8_t kept[TE_MAX_SUB_GROUPS][TE_KEPT_BYTES]; /* last, since it is not cleared */
};

/* The kernels' printf goes to `output`, and the ops to `recording` if it has `put`. NULL when out of memory.
 */
te_worker *te_worker_create(te_device *device, FILE *output, te_record_sink recording);
void te_worker_destroy(te_worker *worker);

/* The first readies it for a dispatch, and the second runs a work-group of that; they count from 0, x first.
 * False if it was stopped, and then it must be readied again. */
bool te_worker_start(te_worker *worker, const te_dispatch *dispatch);
bool te_worker_run(te_worker *worker, uint64_t number);

/* From now on it notes its accesses, as worker `number` of that ledger. */
void te_worker_use_ledger(te_worker *worker, te_ledger *ledger, uint32_t number);

/* Adds what another worker of the device has counted and found. False when out of memory. */
bool te_worker_absorb(te_worker *worker, const te_worker *other);

/* Forgets all that it has counted and found. */
void te_worker_forget(te_worker *worker);

/* Runs one op, and stops at a fault. On an AMX target, memory is the host's own. */
bool te_worker_step(te_worker *worker, const te_op *op);

/* These stop the worker and return false. An error is put at the current site. */
bool te_worker_stop(te_worker *worker, const te_finding *finding);
__attribute__((format(printf, 3, 4))) bool te_worker_fail(te_worker *worker, te_stop_kind kind,
                                                          const char *format, ...);

/* Says why and where the worker has stopped, if it has. */
void te_print_stop(FILE *out, const te_worker *worker);

te_item_id te_global_id(const te_work_item *item);

/* The same for the work-item with that index in work-group `number`. */
te_item_id te_id_in_group(const te_dispatch *dispatch, uint64_t number, uint32_t index);

/* The id and the size of work-group `number`. */
void te_place_group(const te_dispatch *dispatch, uint64_t number, uint64_t id[3], uint32_t size[3]);

#endif
