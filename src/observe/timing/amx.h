/* The AMX cycle estimate: a scoreboard over Intel's published throughputs and latencies. */
#ifndef TE_OBSERVE_TIMING_AMX_H
#define TE_OBSERVE_TIMING_AMX_H

#include "core/amx/plan.h"

typedef enum te_amx_unit {
  TE_UNIT_MULTIPLY,
  TE_UNIT_LOAD,
  TE_UNIT_STORE,
  TE_UNIT_CONFIG,
  TE_UNIT_COUNT
} te_amx_unit;

/* All in core cycles from the start. */
typedef struct te_amx_units {
  uint64_t end;
  uint64_t busy[TE_UNIT_COUNT], free_at[TE_UNIT_COUNT];
} te_amx_units;

typedef struct te_amx_timing {
  te_amx_units units;
  uint64_t ready[TE_TILES];       /* when any instruction can read the tile */
  uint64_t accumulable[TE_TILES]; /* when a multiply can use it as C, which is sooner after a multiply */
} te_amx_timing;

void te_amx_timing_step(te_amx_timing *timing, const te_tile_config *config, const te_event *event);
void te_amx_timing_plan(te_amx_timing *timing, const te_planned_op *ops, uint32_t count, uint32_t turns);

/* The unit that is busy longest, or TE_UNIT_COUNT if all mostly wait on each other's results. */
te_amx_unit te_amx_bottleneck(const te_amx_units *units);

#endif
