/* What orders the accesses of a dispatch: barriers, fences and atomics. Work-groups run one after another, so
 * one clock serves them all. It moves on at each of those events, and an access bears the time at which it
 * was made. To "know" a time is to come after the accesses up to it. */
#ifndef TE_KERNEL_CHECK_ORDER_H
#define TE_KERNEL_CHECK_ORDER_H

#include "base/list.h"
#include "kernel/run/call_site.h"

enum {
  TE_TIME_BITS = 27,
  TE_LAST_TIME = (1 << TE_TIME_BITS) - 1,
  TE_GLOBAL_MEMORY = 0,
  TE_FLAG_SLOTS = 1024,
  TE_MEMORIES = 2,     /* global, and then local */
  TE_ARRIVALS_KEPT = 4 /* at split barriers, sub-groups are at most two apart */
};

/* What has been acquired: the latest release of each reach or wider, and the flags that all of them came
 * through. A flag is an atomic that has been released. They take turns at the bits of a set. */
typedef struct te_horizon {
  uint32_t times[TE_REACHES];
  uint32_t learned; /* when an atomic last brought news of a release */
  uint64_t flags;
} te_horizon;

/* Flags that share a slot count as one. */
typedef struct te_flag {
  uint64_t bit; /* or 0 */
  te_horizon horizon;
} te_flag;

/* How far a work-item has passed on its accesses to one memory. */
typedef struct te_item_memory {
  uint32_t fenced, released; /* what it would publish with a relaxed atomic, and what it has published */
  /* What `fenced` was at its last barrier of each kind, which passes that on whatever its own flags. */
  uint32_t passed_to_group, passed_to_lanes, passed_on_arrival[TE_ARRIVALS_KEPT];
} te_item_memory;

typedef struct te_item_order {
  te_item_memory memories[TE_MEMORIES];
  uint32_t fenced_for_group, fenced_for_device; /* its last fences that are that wide */
  uint64_t flags;                               /* that it has released */
  te_horizon acquired[TE_MEMORIES], seen;       /* a relaxed atomic only sees, until a fence follows */
} te_item_order;

/* How far a sub-group has come through the split barriers, whatever their flags. */
typedef struct te_split_progress {
  uint64_t arrivals, waited_for;
  uint32_t arrived[TE_ARRIVALS_KEPT];
} te_split_progress;

typedef struct te_group_span {
  uint32_t start, released;
  uint64_t flags; /* that it has released */
} te_group_span;

typedef struct te_memory_order {
  uint32_t barrier, sub_group_barrier[TE_MAX_SUB_GROUPS];
  uint32_t arrived[TE_MAX_SUB_GROUPS][TE_ARRIVALS_KEPT];
  uint32_t waited_for[TE_MAX_SUB_GROUPS][TE_MAX_SUB_GROUPS]; /* what one sub-group knows of another */
} te_memory_order;

/* A time from an earlier work-group means nothing in any of these arrays, so only `items` and `splits` need
 * clearing. */
typedef struct te_order {
  uint32_t now, lanes, item_count;
  uint32_t settled;                /* nothing can ever come after what earlier work-groups did before this */
  uint32_t any_barrier, any_fence; /* the last of the work-group, whatever its flags */
  uint32_t fenced_barrier;         /* the last that came after a fence */
  bool uses_atomics, uses_splits;  /* this work-group has */
  te_split_progress splits[TE_MAX_SUB_GROUPS];
  te_memory_order memories[TE_MEMORIES];
  te_item_order items[TE_MAX_WORK_GROUP];
  uint64_t first_group;
  TE_LIST(uint32_t) starts; /* of the work-groups from that one on */
  te_group_span group;
  TE_LIST(te_group_span) publishers; /* the earlier ones that have released anything to the device */
  uint32_t flag_count;
  te_flag flags[TE_FLAG_SLOTS]; /* by a hash of the address */
} te_order;

/* Who made an access. */
typedef enum te_actor_kind {
  TE_BY_ITEM,
  TE_BY_SUB_GROUP, /* in one instruction */
  TE_BY_LANES,     /* several of one sub-group, of which the item is the last */
  TE_BY_MANY       /* the same, of several sub-groups; or an asynchronous copy */
} te_actor_kind;

typedef struct te_actor {
  uint32_t item;
  te_actor_kind spread;
} te_actor;

void te_order_start(te_order *order, uint32_t lanes);
void te_order_free(te_order *order);

/* False when out of memory. */
bool te_order_enter_group(te_order *order, uint64_t number, uint32_t item_count);

void te_order_atomic(te_order *order, uint32_t item, uint64_t address, const te_access_form *form);

/* `arrivals` counts the sub-group's arrivals at split barriers, and `flags` are OpenCL's. */
void te_order_barrier(te_order *order, te_scope scope, uint32_t sub_group, uint64_t arrivals, uint32_t flags);
void te_order_fence(te_order *order, uint32_t item, const te_access_form *form, uint32_t flags);

typedef enum te_ordering {
  TE_NOT_ORDERED,
  TE_ORDERED,
  TE_PERHAPS_ORDERED /* through atomics, which another run may take in another order */
} te_ordering;

/* Whether what `earlier` did at `time` comes before what `current` does now. */
te_ordering te_ordering_of(const te_order *order, bool local, te_actor earlier, uint32_t time,
                           te_actor current);

/* These are about what `earlier`, of this work-group, did at `time`. The first is whether a barrier of the
 * work-group lies between that and `item`, whatever its flags. The second is whether it came after an
 * arrival at a split barrier that `item` has yet to make. */
bool te_is_barrier_between(const te_order *order, uint32_t earlier, uint32_t time, uint32_t item);
bool te_is_further_on(const te_order *order, uint32_t earlier, uint32_t time, uint32_t item);

/* The index in `starts` of the work-group that ran at that time. */
uint64_t te_group_at(const te_order *order, uint32_t time);

/* The same work-group, which has ended, if it has released what it did then. Otherwise NULL. */
const te_group_span *te_publisher_of(const te_order *order, uint32_t time);

static inline uint32_t te_sub_group_of(const te_order *order, uint32_t item) {
  return item >> __builtin_ctz(order->lanes);
}

#endif
