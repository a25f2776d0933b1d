/* A thread's plans. An unrolled kernel has hundreds, most of them short, so they lie packed in a ring, in the
 * order in which they first ran. New ones overwrite the oldest. */
#ifndef TE_EXEC_RUNTIME_TILES_KEPT_PLANS_H
#define TE_EXEC_RUNTIME_TILES_KEPT_PLANS_H

#include "core/amx/plan.h"

enum { TE_PLAN_RING_BYTES = 1 << 20, TE_PLAN_PLACES = 1 << 14 };

/* Once kept, it ends with its last op. */
typedef struct te_kept_plan {
  uint64_t serial; /* of its first step */
  uint32_t step_count;
  te_tile_plan plan;
} te_kept_plan;

/* All zero is empty. A place counts the bytes that were kept before. */
typedef struct te_kept_plans {
  uint64_t next;
  uint64_t places[TE_PLAN_PLACES]; /* by serial */
  alignas(te_kept_plan) uint8_t ring[TE_PLAN_RING_BYTES + sizeof(te_kept_plan)];
} te_kept_plans;

static inline te_kept_plan *te_plan_at(te_kept_plans *plans, uint64_t place) {
  return (te_kept_plan *)(plans->ring + place % TE_PLAN_RING_BYTES);
}

/* NULL if there is none. */
static inline const te_kept_plan *te_find_plan(te_kept_plans *plans, uint64_t serial) {
  const uint64_t place = plans->places[serial % TE_PLAN_PLACES];
  const te_kept_plan *kept = te_plan_at(plans, place);
  return plans->next - place <= TE_PLAN_RING_BYTES && kept->serial == serial ? kept : NULL;
}

/* Keeps the plan that has been made at `next`. */
static inline void te_keep_plan(te_kept_plans *plans) {
  const te_kept_plan *kept = te_plan_at(plans, plans->next);
  plans->places[kept->serial % TE_PLAN_PLACES] = plans->next;
  plans->next += offsetof(te_kept_plan, plan.ops) + kept->plan.count * sizeof(te_planned_op);
}

#endif
