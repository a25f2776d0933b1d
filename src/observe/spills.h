/* Tiles that go to memory and come straight back: wasted work in the statistics, and the checker's clue to a
 * reload with the wrong stride. Nothing here holds a pointer, and all zero is the start. */
#ifndef TE_OBSERVE_SPILLS_H
#define TE_OBSERVE_SPILLS_H

#include "core/amx/plan.h"

enum { TE_RECENT_STORES = 16, TE_SPILL_SITES = 16 };

typedef struct te_tile_store {
  te_footprint where; /* no rows in a free slot */
  te_site site;
  uint64_t digest; /* of the first row, to notice that ordinary code has changed the memory since */
} te_tile_store;

typedef struct te_recent_stores {
  uint64_t lowest, highest; /* of the addresses, which spares most loads the search */
  uint32_t next;
  te_tile_store items[TE_RECENT_STORES];
} te_recent_stores;

/* A hash of 64 bytes. */
uint64_t te_row_digest(const uint8_t bytes[TE_ROW_BYTES]);

/* Both take an op that has just completed. */
void te_remember_store(te_recent_stores *stores, const te_machine *machine, const te_op *op);

/* The store whose tile this load has fetched back in the same shape, at whatever stride; or NULL. */
te_tile_store *te_find_store(te_recent_stores *stores, const te_machine *machine, const te_op *load);

typedef struct te_spill_site {
  te_site store, load;
  uint64_t count;
} te_spill_site;

typedef struct te_spills {
  uint64_t count; /* with those at sites that no longer fitted */
  uint32_t site_count;
  te_spill_site sites[TE_SPILL_SITES];
  te_recent_stores recent;
} te_spills;

/* Takes a tile load or store that has just completed. */
void te_spills_step(te_spills *spills, const te_machine *machine, const te_op *op);

static inline bool te_may_have_stored(const te_recent_stores *stores, uint64_t address) {
  return address >= stores->lowest && address <= stores->highest;
}

/* The same for one of a plan. */
static inline void te_spills_move(te_spills *spills, const te_machine *machine, const te_planned_op *op,
                                  const te_footprint *rows) {
  if (op->action == TE_ACTION_LOAD && !te_may_have_stored(&spills->recent, rows->address)) return;
  te_op whole;
  whole.opcode = (tileemu_opcode)op->opcode;
  whole.site = op->site;
  whole.amx = (te_amx_operands){.address = rows->address, .stride = rows->stride, .tile = op->tile};
  te_spills_step(spills, machine, &whole);
}

void te_spills_add(te_spills *total, const te_spills *part);

#endif
