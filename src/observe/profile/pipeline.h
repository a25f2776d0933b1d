/* The tile unit of one thread: when each instruction runs, and which site each tick is charged to.
 *
 * Multiplies run in order on one unit, and transfers in order on another. A tick belongs to the multiply that
 * runs in it; failing that, to the transfer that is delivering; failing that, it is latency. A later multiply
 * may yet cover a transfer, so transfers wait in a queue until their ticks are settled. */
#ifndef TE_OBSERVE_PROFILE_PIPELINE_H
#define TE_OBSERVE_PROFILE_PIPELINE_H

#include "observe/profile/profile.h"

enum { TE_PIPELINE_WINDOW = 32, TE_PIPELINE_QUEUE = 128 };

/* In ticks from the thread's start. */
typedef struct te_interval {
  uint64_t start, end;
} te_interval;

typedef struct te_transfer {
  te_site site;
  te_interval delivery;
  uint8_t level; /* the te_memory_level that took most of its time */
  uint8_t is_first_touch, has_stalled;
} te_transfer;

/* It holds no pointer, and any bytes are safe to finish. All zero is the start. */
typedef struct te_pipeline {
  uint64_t settled; /* every tick before this has been charged */
  uint64_t end;     /* when all that has been issued is complete */
  uint64_t configured_at, port_free, fills_free;
  uint64_t ready[TE_TILES], accumulable[TE_TILES];
  uint64_t retired[TE_PIPELINE_WINDOW];
  te_site last_site;   /* of the instruction that completes last */
  te_site config_site; /* of the latest LDTILECFG */
  uint32_t is_configured;
  uint32_t issued, head, tail;
  te_transfer queue[TE_PIPELINE_QUEUE];
} te_pipeline;

static inline uint64_t te_later(uint64_t x, uint64_t y) {
  return x > y ? x : y;
}

/* The next instruction cannot start before this: the core looks only so far ahead. */
static inline uint64_t te_pipeline_earliest(const te_pipeline *pipeline) {
  return te_later(pipeline->configured_at, pipeline->retired[pipeline->issued % TE_PIPELINE_WINDOW]);
}

static inline void te_pipeline_extend(te_pipeline *pipeline, te_site site, uint64_t done) {
  if (done <= pipeline->end) return;
  pipeline->end = done;
  pipeline->last_site = site;
}

/* Ends the issue of an instruction, which is complete at `done` and takes a place in the window. */
static inline void te_pipeline_retire(te_pipeline *pipeline, te_site site, uint64_t done) {
  te_pipeline_extend(pipeline, site, done);
  pipeline->retired[pipeline->issued++ % TE_PIPELINE_WINDOW] = pipeline->end;
}

/* Charges the ticks up to `time`, in which no multiply runs. With no transfer to wait for, `waiter` pays. */
void te_pipeline_settle(te_pipeline *pipeline, te_profile *profile, uint64_t time, te_site waiter);

void te_pipeline_make_room(te_pipeline *pipeline, te_profile *profile);

static inline void te_pipeline_enqueue(te_pipeline *pipeline, te_profile *profile, te_transfer transfer) {
  if (pipeline->tail - pipeline->head >= TE_PIPELINE_QUEUE) te_pipeline_make_room(pipeline, profile);
  pipeline->queue[pipeline->tail++ % TE_PIPELINE_QUEUE] = transfer;
}

/* Charges what a thread that ends here has left unsettled. The pipeline stays as it is. */
void te_pipeline_finish(const te_pipeline *pipeline, te_profile *profile);

#endif
