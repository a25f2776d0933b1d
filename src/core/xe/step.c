/* How the Xe instructions reach global and local memory. */
#include "core/xe/step.h"
#include <string.h>

static void note_rows(te_event *event, const te_footprint *footprint, uint32_t rows) {
  if (rows == 0) return;
  event->footprints[event->footprint_count] = *footprint;
  event->footprints[event->footprint_count++].rows = rows;
  event->bytes += rows * footprint->row_bytes;
}

uint8_t *te_xe_map(const te_machine *machine, te_event *event, const te_footprint *footprint) {
  if (event->local || footprint->rows == 0) return NULL;
  uint8_t *const host = machine->memory.map(machine->memory.context, footprint, event->access);
  if (host) note_rows(event, footprint, footprint->rows);
  return host;
}

static void copy(te_access access, uint8_t *memory, uint8_t *row, uint32_t size) {
  if (access == TE_ACCESS_WRITE)
    memcpy(memory, row, size);
  else
    memcpy(row, memory, size);
}

static bool transfer_row(const te_memory *memory, const te_event *event, uint64_t address, uint8_t *row,
                         uint32_t size) {
  if (event->local) {
    if (address > memory->local_size || size > memory->local_size - address) return false;
    copy(event->access, memory->local + address, row, size);
    return true;
  }
  if (event->access == TE_ACCESS_WRITE) return memory->write(memory->context, address, row, size);
  return memory->read(memory->context, address, row, size);
}

bool te_xe_transfer(const te_machine *machine, te_event *event, const te_footprint *footprint,
                    uint32_t first_row, uint8_t *rows, uint32_t pitch) {
  const uint32_t size = footprint->row_bytes;
  uint8_t *const host = te_xe_map(machine, event, footprint);
  for (uint32_t row = 0; row < footprint->rows; row++) {
    const uint64_t address = te_row_address(footprint, row);
    if (host) {
      copy(event->access, host + footprint->stride * row, rows + row * pitch, size);
    } else if (!transfer_row(&machine->memory, event, address, rows + row * pitch, size)) {
      note_rows(event, footprint, row);
      if (event->local)
        return te_raise(event, (te_fault){TILEEMU_FAULT_PF,
                                          TE_RULE_XE,
                                          {TE_XE_LOCAL_RANGE, address, size, machine->memory.local_size}});
      return te_raise(
          event,
          (te_fault){TILEEMU_FAULT_PF, TE_RULE_MEMORY, {address, size, first_row + row, event->access}});
    }
  }
  if (!host) note_rows(event, footprint, footprint->rows);
  return true;
}

uint32_t te_bank_conflicts(const uint64_t *offsets, uint32_t count, uint32_t bytes, uint32_t banks) {
  uint64_t sorted[TE_MAX_LANES];
  for (uint32_t i = 0; i < count; i++) {
    uint32_t place = i;
    for (; place > 0 && sorted[place - 1] > offsets[i]; place--) sorted[place] = sorted[place - 1];
    sorted[place] = offsets[i];
  }
  uint16_t turns[64] = {0};
  uint32_t most = 0, dwords = 0;
  uint64_t next = 0; /* the dwords below it have been counted */
  for (uint32_t i = 0; i < count; i++) {
    const uint64_t first = sorted[i] / 4, end = first + (sorted[i] % 4 + bytes + 3) / 4;
    if (next < first) next = first;
    for (; next < end; next++, dwords++)
      if (++turns[next % banks] > most) most++;
  }
  return most - (dwords + banks - 1) / banks;
}
