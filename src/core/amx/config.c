/* TILECFG: its 64-byte format, and the three instructions that handle it. */
#include "core/amx/amx.h"
#include <string.h>

enum { COLSB_AT = 16, ROWS_AT = 48 };

static bool is_reserved(uint32_t offset) {
  return (offset >= 2 && offset < COLSB_AT) || (offset >= COLSB_AT + 2 * TE_TILES && offset < ROWS_AT) ||
         offset >= ROWS_AT + TE_TILES;
}

te_fault te_config_decode(const uint8_t bytes[TE_CONFIG_BYTES], te_tile_config *config) {
  *config = (te_tile_config){0};
  if (bytes[0] == 0) return (te_fault){0};
  config->palette = bytes[0];
  config->start_row = bytes[1];
  for (uint32_t tile = 0; tile < TE_TILES; tile++) {
    config->colsb[tile] = (uint16_t)(bytes[COLSB_AT + 2 * tile] | bytes[COLSB_AT + 2 * tile + 1] << 8);
    config->rows[tile] = bytes[ROWS_AT + tile];
  }
  if (config->palette > 1) return (te_fault){TILEEMU_FAULT_GP, TE_RULE_PALETTE, {config->palette}};
  for (uint32_t offset = 0; offset < TE_CONFIG_BYTES; offset++)
    if (bytes[offset] && is_reserved(offset))
      return (te_fault){TILEEMU_FAULT_GP, TE_RULE_CONFIG_RESERVED, {offset, bytes[offset]}};
  for (uint32_t tile = 0; tile < TE_TILES; tile++) {
    const te_tile_shape shape = te_shape_of(config, tile);
    te_rule rule = te_check_tile_size(shape);
    /* A width that is not whole dwords is accepted here, and faults on use. */
    if (rule == TE_RULE_NONE || rule == TE_RULE_TILE_WIDTH)
      rule = (shape.rows == 0) != (shape.colsb == 0) ? TE_RULE_CONFIG_HALF_ZERO : TE_RULE_NONE;
    if (rule != TE_RULE_NONE) return (te_fault){TILEEMU_FAULT_GP, rule, {tile, shape.rows, shape.colsb}};
  }
  return (te_fault){0};
}

void te_config_encode(const te_tile_config *config, uint8_t bytes[TE_CONFIG_BYTES]) {
  memset(bytes, 0, TE_CONFIG_BYTES);
  bytes[0] = config->palette;
  bytes[1] = config->start_row;
  for (uint32_t tile = 0; tile < TE_TILES; tile++) {
    bytes[COLSB_AT + 2 * tile] = (uint8_t)config->colsb[tile];
    bytes[COLSB_AT + 2 * tile + 1] = (uint8_t)(config->colsb[tile] >> 8);
    bytes[ROWS_AT + tile] = config->rows[tile];
  }
}

void te_amx_restore_config(te_machine *machine, const uint8_t bytes[TE_CONFIG_BYTES]) {
  te_amx_state *state = &machine->state.amx;
  if (te_config_decode(bytes, &state->config).kind != TILEEMU_OK) state->config = (te_tile_config){0};
  for (uint32_t tile = 0; tile < TE_TILES; tile++)
    for (uint32_t row = 0; row < TE_TILE_ROWS; row++) {
      const uint32_t kept = row < state->config.rows[tile] ? state->config.colsb[tile] : 0;
      memset(state->tiles[tile].rows[row].bytes + kept, 0, TE_ROW_BYTES - kept);
    }
  te_machine_state_changed(machine);
}

/* XFD guards only tile data, so these three run without permission. */
static bool enabled(const te_machine *machine, te_event *event) {
  return machine->gate != TE_AMX_XCR0_OFF || te_raise(event, (te_fault){TILEEMU_FAULT_UD, TE_RULE_XCR0, {0}});
}

static void commit(te_machine *machine, const te_tile_config *config, te_site site) {
  te_amx_state *state = &machine->state.amx;
  /* Tiles are zero outside their shapes, so without a configuration they are zero already. */
  if (state->config.palette) memset(state->tiles, 0, sizeof state->tiles);
  state->config = *config;
  state->config_site = site;
  te_machine_state_changed(machine);
}

static bool accessed(te_event *event, bool succeeded, uint64_t address, te_access access) {
  if (!succeeded)
    return te_raise(event,
                    (te_fault){TILEEMU_FAULT_PF, TE_RULE_MEMORY, {address, TE_CONFIG_BYTES, 0, access}});
  event->access = access;
  event->footprints[event->footprint_count++] = (te_footprint){address, 0, 1, TE_CONFIG_BYTES};
  return true;
}

bool te_amx_load_config(te_machine *machine, te_event *event) {
  if (!enabled(machine, event)) return false;
  const te_memory *memory = &machine->memory;
  const uint64_t address = te_amx_row_address(&event->op->amx, 0);
  if (!accessed(event, memory->read(memory->context, address, event->config, TE_CONFIG_BYTES), address,
                TE_ACCESS_READ))
    return false;
  te_tile_config config;
  const te_fault fault = te_config_decode(event->config, &config);
  if (fault.kind != TILEEMU_OK) return te_raise(event, fault);
  if (memcmp(&config, &machine->state.amx.config, sizeof config) == 0) event->notes |= TE_NOTE_SAME_CONFIG;
  commit(machine, &config, event->op->site);
  return true;
}

bool te_amx_store_config(te_machine *machine, te_event *event) {
  if (!enabled(machine, event)) return false;
  const te_memory *memory = &machine->memory;
  const uint64_t address = te_amx_row_address(&event->op->amx, 0);
  te_config_encode(&machine->state.amx.config, event->config);
  return accessed(event, memory->write(memory->context, address, event->config, TE_CONFIG_BYTES), address,
                  TE_ACCESS_WRITE);
}

bool te_amx_release(te_machine *machine, te_event *event) {
  if (!enabled(machine, event)) return false;
  commit(machine, &(te_tile_config){0}, event->op->site);
  return true;
}
