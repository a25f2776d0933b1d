/* Matches tile loads with the last few tile stores. */
#include "observe/spills.h"
#include "core/amx/amx.h"
#include <string.h>

uint64_t te_row_digest(const uint8_t bytes[TE_ROW_BYTES]) {
  uint64_t digest = 0;
  for (uint32_t at = 0; at < TE_ROW_BYTES; at += sizeof digest) {
    uint64_t word;
    memcpy(&word, bytes + at, sizeof word);
    digest = ((digest << 29 | digest >> 35) ^ word) * 0x9E3779B97F4A7C15;
  }
  return digest;
}

static uint64_t digest_of(const te_machine *machine, const te_op *op) {
  return te_row_digest(machine->state.amx.tiles[op->amx.tile].rows[0].bytes);
}

static void cover(te_recent_stores *stores, uint64_t address) {
  if (address < stores->lowest) stores->lowest = address;
  if (address > stores->highest) stores->highest = address;
}

/* The bounds are drawn in once in each round of the slots. */
void te_remember_store(te_recent_stores *stores, const te_machine *machine, const te_op *op) {
  const uint64_t address = op->amx.address;
  stores->items[stores->next] =
      (te_tile_store){te_amx_rows_of(&machine->state.amx.config, &op->amx), op->site, digest_of(machine, op)};
  cover(stores, address);
  if (stores->next == 0) {
    stores->lowest = stores->highest = address;
    for (uint32_t i = 1; i < TE_RECENT_STORES; i++)
      if (stores->items[i].where.rows) cover(stores, stores->items[i].where.address);
  }
  stores->next = (stores->next + 1) % TE_RECENT_STORES;
}

/* Only the newest store to an address counts. */
te_tile_store *te_find_store(te_recent_stores *stores, const te_machine *machine, const te_op *load) {
  if (!te_may_have_stored(stores, load->amx.address)) return NULL;
  for (uint32_t age = 1; age <= TE_RECENT_STORES; age++) {
    te_tile_store *store = &stores->items[(stores->next - age) % TE_RECENT_STORES];
    if (store->where.address != load->amx.address) continue;
    const te_footprint loaded = te_amx_rows_of(&machine->state.amx.config, &load->amx);
    const bool same = store->where.rows == loaded.rows && store->where.row_bytes == loaded.row_bytes &&
                      store->digest == digest_of(machine, load);
    return same ? store : NULL;
  }
  return NULL;
}

static void add_site(te_spills *spills, te_spill_site site) {
  for (uint32_t i = 0; i < spills->site_count; i++) {
    if (spills->sites[i].store == site.store && spills->sites[i].load == site.load) {
      spills->sites[i].count += site.count;
      return;
    }
  }
  if (spills->site_count < TE_SPILL_SITES) spills->sites[spills->site_count++] = site;
}

void te_spills_step(te_spills *spills, const te_machine *machine, const te_op *op) {
  if (te_ops[op->opcode].action == TE_ACTION_STORE) {
    te_remember_store(&spills->recent, machine, op);
    return;
  }
  te_tile_store *store = te_find_store(&spills->recent, machine, op);
  if (!store || store->where.stride != op->amx.stride) return;
  store->where.rows = 0; /* a store is one spill, however often it is reloaded */
  spills->count++;
  add_site(spills, (te_spill_site){store->site, op->site, 1});
}

void te_spills_add(te_spills *total, const te_spills *part) {
  total->count += part->count;
  for (uint32_t i = 0; i < part->site_count && i < TE_SPILL_SITES; i++) add_site(total, part->sites[i]);
}
