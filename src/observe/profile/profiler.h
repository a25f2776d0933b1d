/* The profiler: the part of a monitor that times one machine, and charges its sites in a profile. */
#ifndef TE_OBSERVE_PROFILE_PROFILER_H
#define TE_OBSERVE_PROFILE_PROFILER_H

#include "core/amx/plan.h"
#include "observe/profile/caches.h"
#include "observe/profile/pipeline.h"
#include "observe/record.h"
#include "observe/xe_stats.h"

/* A tile since its load, for the count of how often it is used. */
typedef struct te_loaded_tile {
  te_site_costs *row; /* NULL unless a load brought data that the thread had touched before */
  uint32_t ticks, uses;
} te_loaded_tile;

/* When and where the latest AMX instruction ran. */
typedef struct te_schedule {
  te_interval interval; /* a transfer's is that of its delivery */
  te_spent unit;        /* LATENCY if it takes none */
} te_schedule;

/* A load or store of a plan, until the plan has run. */
typedef struct te_planned_move {
  te_footprint rows;
  bool reloads_spill;
} te_planned_move;

/* Set the first three members, and leave the rest zero. */
typedef struct te_profiler {
  te_profile *profile;   /* machines that never run at once may share it */
  te_pipeline *pipeline; /* these two are this machine's alone, and may be NULL on Xe */
  te_caches *caches;
  te_cache_model cache_model;
  te_loaded_tile tiles[TE_TILES];
  te_tile_config
      loaded; /* by the latest LDTILECFG; it has no palette once there is reason to load it again */
  te_schedule latest;
  uint64_t prefetch_run_end; /* when the port was last left by a prefetch that did not wait */
  uint32_t move_count;
  te_planned_move moves[TE_PLAN_OPS];
} te_profiler;

/* These two take an op that has completed. `reloads_spill` is what the statistics have made of a load. */
void te_profile_amx_step(te_profiler *profiler, const te_machine *machine, const te_event *event,
                         bool reloads_spill);

/* The same for a plan, as a te_observer hears of it. */
static inline void te_profile_move(te_profiler *profiler, const te_footprint *rows, bool reloads_spill) {
  profiler->moves[profiler->move_count++] = (te_planned_move){*rows, reloads_spill};
}

void te_profile_plan(te_profiler *profiler, const te_machine *machine, const te_planned_op *ops,
                     uint32_t count);

/* Tells of a configuration that no instruction has loaded, as in a signal handler or after it. */
void te_profile_restored(te_profiler *profiler, const te_tile_config *config);

/* Call before the statistics have seen the op. */
void te_profile_xe_step(te_profiler *profiler, const te_machine *machine, const te_event *event,
                        const te_xe_stats *stats);

/* A work-item's own loads and stores are not ops. `most` is the conflicts of the worst message. */
void te_profile_item_access(te_site_costs *row, bool local, uint64_t bytes);
void te_profile_bank_conflicts(te_site_costs *row, uint64_t conflicts, uint32_t most);

void te_profile_prefetch(te_profiler *profiler, const te_machine *machine,
                         const te_prefetch_record *prefetch);

#endif
