/* The checker's entry points, and the checks that AMX and Xe share. */
#include "observe/check/parts.h"
#include <string.h>

static bool holds_row(const te_allocation *allocation, const te_footprint *footprint, uint32_t row) {
  const uint64_t offset = te_row_address(footprint, row) - allocation->address;
  return allocation->kind != TE_ALLOCATION_FREED && offset <= allocation->size &&
         footprint->row_bytes <= allocation->size - offset;
}

te_noted_allocation te_note_allocation(const te_allocation *allocation) {
  te_noted_allocation noted = {allocation->kind, allocation->address, allocation->size, ""};
  if (allocation->name) memcpy(noted.name, allocation->name, sizeof noted.name);
  return noted;
}

te_bounds te_check_bounds_from(te_checker *checker, te_site site, uint64_t base,
                               const te_footprint *footprint, te_access access) {
  const te_check_host *host = checker->host;
  te_allocation allocation;
  if (footprint->rows == 0 || !host->find_allocation || !te_log_wants(&checker->log, TE_CODE_OUT_OF_BOUNDS) ||
      !host->find_allocation(host->context, base, &allocation))
    return TE_BOUNDS_UNKNOWN;
  /* Unless the stride is so large that the rows wrap round, the first and last enclose the rest. */
  if (footprint->stride == (int32_t)footprint->stride && holds_row(&allocation, footprint, 0) &&
      holds_row(&allocation, footprint, footprint->rows - 1))
    return TE_BOUNDS_KEPT;
  for (uint32_t row = 0; row < footprint->rows; row++) {
    if (holds_row(&allocation, footprint, row)) continue;
    te_log_finding(&checker->log,
                   &(te_finding){TE_FINDING_ROW_OUTSIDE, site, allocation.site,
                                 .row_outside = {te_note_allocation(&allocation), access, row,
                                                 footprint->row_bytes, te_row_address(footprint, row)}});
    return TE_BOUNDS_BROKEN;
  }
  return TE_BOUNDS_KEPT;
}

te_bounds te_check_bounds(te_checker *checker, te_site site, const te_footprint *footprint,
                          te_access access) {
  return te_check_bounds_from(checker, site, footprint->address, footprint, access);
}

void te_check_result_destroyed(te_checker *checker, te_result_state *result, te_noted_register holder,
                               const te_op *op) {
  if (te_result_is_needed(result))
    te_log_finding(&checker->log, &(te_finding){TE_FINDING_LOST_RESULT, op->site, result->site,
                                                .lost_result = {holder, op->opcode}});
  result->unread = false;
}

void te_checker_step(te_checker *checker, const te_machine *machine, const te_event *event) {
  if (te_opcode_is_xe(event->op->opcode)) {
    te_check_alignment(checker, machine, event);
    te_check_xe(checker, machine, event);
  } else {
    te_check_config(checker, machine, event);
    te_check_amx(checker, machine, event);
  }
}

static bool within_registers(te_space space, uint64_t address, uint64_t size) {
  const uint64_t file = (uint64_t)TE_GRF_MAX * TE_GRF_BYTES;
  return space == TE_SPACE_REGISTERS && address <= file && size <= file - address;
}

/* Without its history, any tile may be at the edge of a block. */
static void forget_tiles(te_amx_check_state *amx) {
  memset(amx, 0, sizeof *amx);
  for (uint32_t tile = 0; tile < TE_TILES; tile++) amx->tiles[tile].history.at_edge = true;
}

void te_checker_wrote(te_checker *checker, te_space space, uint64_t address, uint64_t size) {
  te_amx_check_state *amx = &checker->state.amx;
  if (space == TE_SPACE_CONFIG) forget_tiles(amx);
  if (space == TE_SPACE_TILE && address < TE_TILES) memset(&amx->tiles[address], 0, sizeof amx->tiles[0]);
  if (within_registers(space, address, size))
    te_check_registers_set(checker, (uint32_t)address, (uint32_t)size);
}

void te_checker_read(te_checker *checker, te_space space, uint64_t address, uint64_t size) {
  if (space == TE_SPACE_TILE && address < TE_TILES) te_check_tile_read(checker, (uint32_t)address);
  if (within_registers(space, address, size))
    te_check_registers_read(checker, (uint32_t)address, (uint32_t)size);
}
