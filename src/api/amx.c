/* The API: AMX instructions, state and shape rules. */
#include "core/amx/amx.h"
#include "api/handle.h"
#include <string.h>

static bool has_form(tileemu_opcode opcode, te_form form) {
  return te_opcode_valid((uint32_t)opcode) && te_ops[opcode].form == form;
}

/* A number that is too large must stay so, and fault, rather than wrap to a real tile. */
static uint8_t tile_number(uint32_t tile) {
  return tile < UINT8_MAX ? (uint8_t)tile : UINT8_MAX;
}

tileemu_status tileemu_transfer(tileemu_machine *machine, tileemu_opcode opcode, uint32_t tile,
                                uint64_t address, int64_t stride) {
  if (!has_form(opcode, TE_FORM_LOAD) && !has_form(opcode, TE_FORM_STORE) &&
      !has_form(opcode, TE_FORM_CONFIG))
    return TILEEMU_ERROR_ARGUMENT;
  return te_api_step(
      machine,
      &(te_op){.opcode = opcode, .amx = {.address = address, .stride = stride, .tile = tile_number(tile)}});
}

tileemu_status tileemu_ldtilecfg(tileemu_machine *machine, const void *config) {
  return tileemu_transfer(machine, TILEEMU_OP_LDTILECFG, 0, (uintptr_t)config, 0);
}

tileemu_status tileemu_sttilecfg(tileemu_machine *machine, void *config) {
  return tileemu_transfer(machine, TILEEMU_OP_STTILECFG, 0, (uintptr_t)config, 0);
}

tileemu_status tileemu_tileloadd(tileemu_machine *machine, uint32_t tile, const void *base, int64_t stride) {
  return tileemu_transfer(machine, TILEEMU_OP_TILELOADD, tile, (uintptr_t)base, stride);
}

tileemu_status tileemu_tilestored(tileemu_machine *machine, uint32_t tile, void *base, int64_t stride) {
  return tileemu_transfer(machine, TILEEMU_OP_TILESTORED, tile, (uintptr_t)base, stride);
}

tileemu_status tileemu_tilerelease(tileemu_machine *machine) {
  return te_api_step(machine, &(te_op){.opcode = TILEEMU_OP_TILERELEASE});
}

tileemu_status tileemu_tilezero(tileemu_machine *machine, uint32_t tile) {
  return te_api_step(machine, &(te_op){.opcode = TILEEMU_OP_TILEZERO, .amx.tile = tile_number(tile)});
}

tileemu_status tileemu_multiply(tileemu_machine *machine, tileemu_opcode opcode, uint32_t c, uint32_t a,
                                uint32_t b) {
  if (!has_form(opcode, TE_FORM_MULTIPLY)) return TILEEMU_ERROR_ARGUMENT;
  return te_api_step(
      machine,
      &(te_op){.opcode = opcode, .amx = {.tile = tile_number(c), .a = tile_number(a), .b = tile_number(b)}});
}

tileemu_status tileemu_move_row(tileemu_machine *machine, tileemu_opcode opcode, uint32_t tile, uint32_t row,
                                uint8_t zmm[64]) {
  if (!has_form(opcode, TE_FORM_ROW) || !zmm) return TILEEMU_ERROR_ARGUMENT;
  const tileemu_status status = te_api_step(
      machine, &(te_op){.opcode = opcode, .amx = {.tile = tile_number(tile), .row = (uint8_t)row}});
  if (status == TILEEMU_OK) memcpy(zmm, &machine->machine.state.zmm[0], sizeof(te_row));
  return status;
}

tileemu_status tileemu_get_config(const tileemu_machine *machine, uint8_t config[64]) {
  if (!machine || !config) return TILEEMU_ERROR_ARGUMENT;
  te_config_encode(&machine->machine.state.amx.config, config);
  return TILEEMU_OK;
}

tileemu_status tileemu_set_config(tileemu_machine *machine, const uint8_t config[64]) {
  if (!machine || !config) return TILEEMU_ERROR_ARGUMENT;
  te_amx_restore_config(&machine->machine, config);
  machine->machine.state.amx.config_site = machine->site;
  te_monitor_wrote(&machine->monitor, TE_SPACE_CONFIG, 0, config, TE_CONFIG_BYTES);
  return TILEEMU_OK;
}

tileemu_status tileemu_get_tile(tileemu_machine *machine, uint32_t tile, uint8_t data[1024]) {
  if (!machine || tile >= TE_TILES || !data) return TILEEMU_ERROR_ARGUMENT;
  memcpy(data, &machine->machine.state.amx.tiles[tile], sizeof(te_tile));
  te_monitor_read(&machine->monitor, TE_SPACE_TILE, tile, sizeof(te_tile));
  return TILEEMU_OK;
}

tileemu_status tileemu_set_tile(tileemu_machine *machine, uint32_t tile, const uint8_t data[1024]) {
  if (!machine || tile >= TE_TILES || !data) return TILEEMU_ERROR_ARGUMENT;
  te_amx_state *state = &machine->machine.state.amx;
  const te_tile_shape shape = te_shape_of(&state->config, tile);
  for (uint32_t r = 0; r < shape.rows; r++)
    memcpy(&state->tiles[tile].rows[r], data + r * TE_ROW_BYTES, shape.colsb);
  te_machine_state_changed(&machine->machine);
  te_monitor_wrote(&machine->monitor, TE_SPACE_TILE, tile, data, sizeof(te_tile));
  return TILEEMU_OK;
}

tileemu_status tileemu_check_opcode(tileemu_target target, tileemu_opcode opcode) {
  if (!tileemu_target_name(target) || !tileemu_mnemonic(opcode)) return TILEEMU_ERROR_ARGUMENT;
  return te_target_has(&te_targets[target], te_ops[opcode].feature) ? TILEEMU_OK : TILEEMU_FAULT_UD;
}

static tileemu_status verdict(te_rule rule, const char **reason) {
  static const char *const reasons[] = {
      [TE_RULE_TILE_EMPTY] = "a tile needs at least one row and one column",
      [TE_RULE_CONFIG_ROWS] = "a tile has at most 16 rows",
      [TE_RULE_CONFIG_COLSB] = "a tile's row has at most 64 bytes",
      [TE_RULE_TILE_WIDTH] = "a tile's row is a whole number of dwords",
      [TE_RULE_SHAPE_ROWS] = "C and A must have the same number of rows",
      [TE_RULE_SHAPE_COLUMNS] = "the rows of C and B must have the same number of bytes",
      [TE_RULE_SHAPE_DEPTH] = "B must have a row for each dword in a row of A",
  };
  if (reason) *reason = reasons[rule];
  return rule == TE_RULE_NONE ? TILEEMU_OK : TILEEMU_FAULT_ILLEGAL;
}

static te_rule measure(const uint32_t elements[2], tileemu_type type, te_tile_shape *shape) {
  const uint64_t bits = (uint64_t)elements[1] * te_types[type].bits;
  *shape = (te_tile_shape){elements[0], bits / 8};
  if (elements[0] == 0 || elements[1] == 0) return TE_RULE_TILE_EMPTY;
  return bits % 8 ? TE_RULE_TILE_WIDTH : te_check_tile_size(*shape);
}

tileemu_status tileemu_check_tile(uint32_t rows, uint32_t columns, tileemu_type type, const char **reason) {
  te_tile_shape shape;
  if ((uint32_t)type >= TE_TYPE_COUNT) return TILEEMU_ERROR_ARGUMENT;
  return verdict(measure((const uint32_t[]){rows, columns}, type, &shape), reason);
}

tileemu_status tileemu_check_multiply(tileemu_opcode opcode, const uint32_t c[2], const uint32_t a[2],
                                      const uint32_t b[2], const char **reason) {
  if (!has_form(opcode, TE_FORM_MULTIPLY) || te_ops[opcode].math == TE_MATH_NONE || !c || !a || !b)
    return TILEEMU_ERROR_ARGUMENT;
  te_tile_shape shape_c, shape_a, shape_b;
  te_rule rule = measure(c, TILEEMU_F32, &shape_c);
  if (rule == TE_RULE_NONE) rule = measure(a, te_ops[opcode].a_type, &shape_a);
  if (rule == TE_RULE_NONE) rule = measure(b, te_ops[opcode].b_type, &shape_b);
  if (rule == TE_RULE_NONE) rule = te_check_multiply_shape(shape_c, shape_a, shape_b);
  return verdict(rule, reason);
}
