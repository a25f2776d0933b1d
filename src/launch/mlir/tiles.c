/* Gives tile values registers as the program runs. A compiler would also emit LDTILECFG and spill; here the
 * configuration and an evicted value are set from outside, so that only the program's operations are counted.
 */
#include "launch/mlir/tiles.h"
#include "core/amx/amx.h"
#include "launch/launch.h"
#include <string.h>

static bool has_shape(const te_tile_registers *tiles, uint32_t tile, te_tile_shape shape) {
  const te_tile_shape present = te_shape_of(&tiles->worker->machine.state.amx.config, tile);
  return present.rows == shape.rows && present.colsb == shape.colsb;
}

/* The register to take is the one used longest ago, but a product that is yet to be stored stays if it can.
 */
static uint64_t eviction_order(const te_tile_use *use) {
  return (uint64_t)use->unstored << 63 | use->time;
}

static void configure(te_tile_registers *tiles, uint32_t tile, te_tile_shape shape) {
  te_tile_config config = tiles->worker->machine.state.amx.config;
  config.palette = 1;
  config.rows[tile] = (uint8_t)shape.rows;
  config.colsb[tile] = (uint16_t)shape.colsb;
  uint8_t bytes[TE_CONFIG_BYTES];
  te_config_encode(&config, bytes);
  te_amx_restore_config(&tiles->worker->machine, bytes);
  te_monitor_wrote(&tiles->worker->monitor, TE_SPACE_CONFIG, 0, bytes, sizeof bytes);
}

/* `taken` has a bit for each register that the op uses already. */
static uint8_t take_register(te_tile_registers *tiles, te_tile_shape shape, uint32_t taken) {
  const te_tile_use *uses = tiles->uses;
  uint32_t best = (uint32_t)__builtin_ctz(~taken);
  for (uint32_t tile = best + 1; tile < TE_TILES; tile++)
    if (!(taken >> tile & 1) && eviction_order(&uses[tile]) < eviction_order(&uses[best])) best = tile;
  /* Its value lives on in the program's own copy. */
  te_monitor_read(&tiles->worker->monitor, TE_SPACE_TILE, best, 0);
  if (!has_shape(tiles, best, shape)) configure(tiles, best, shape);
  return (uint8_t)best;
}

static void restore(te_tile_registers *tiles, uint32_t tile, const te_tile_value *value) {
  const te_tile_shape shape = te_shape_of(&tiles->worker->machine.state.amx.config, tile);
  uint8_t packed[sizeof value->bytes], *rows = (uint8_t *)&tiles->worker->machine.state.amx.tiles[tile];
  for (uint64_t row = 0; row < shape.rows; row++) {
    memcpy(rows + row * TE_ROW_BYTES, value->bytes[row], shape.colsb);
    memcpy(packed + row * shape.colsb, value->bytes[row], shape.colsb);
  }
  te_machine_state_changed(&tiles->worker->machine);
  te_monitor_wrote(&tiles->worker->monitor, TE_SPACE_TILE, tile, packed,
                   (uint32_t)(shape.rows * shape.colsb));
}

static uint8_t register_of(te_tile_registers *tiles, const te_tile_value *value, te_tile_shape shape,
                           uint32_t taken) {
  te_tile_use *uses = tiles->uses;
  uint32_t tile = 0;
  while (tile < TE_TILES &&
         (taken >> tile & 1 || uses[tile].value != value->id || !value->id || !has_shape(tiles, tile, shape)))
    tile++;
  if (tile == TE_TILES) {
    tile = take_register(tiles, shape, taken);
    restore(tiles, tile, value);
    uses[tile] = (te_tile_use){.value = value->id};
  }
  uses[tile].time = ++tiles->clock;
  return (uint8_t)tile;
}

static void step(const te_tile_call *call, te_amx_operands operands) {
  if (!te_worker_step(call->tiles->worker,
                      &(te_op){.opcode = call->opcode, .site = call->site, .amx = operands}))
    te_guard_leave();
}

static void name_result(te_tile_registers *tiles, uint32_t tile, bool unstored, te_tile_value *result) {
  result->id = ++tiles->clock;
  tiles->uses[tile] = (te_tile_use){.value = result->id, .time = result->id, .unstored = unstored};
  memcpy(result->bytes, &tiles->worker->machine.state.amx.tiles[tile], sizeof result->bytes);
}

void te_program_makes_tile(const te_tile_call *call, te_tile_value *result, uint64_t rows, uint64_t colsb,
                           uint64_t address, int64_t stride) {
  const uint8_t tile = take_register(call->tiles, (te_tile_shape){rows, colsb}, 0);
  step(call, (te_amx_operands){.tile = tile, .address = address, .stride = stride});
  name_result(call->tiles, tile, false, result);
}

void te_program_stores_tile(const te_tile_call *call, uint64_t rows, uint64_t colsb, uint64_t address,
                            int64_t stride, const te_tile_value *value) {
  const uint8_t tile = register_of(call->tiles, value, (te_tile_shape){rows, colsb}, 0);
  step(call, (te_amx_operands){.tile = tile, .address = address, .stride = stride});
  call->tiles->uses[tile].unstored = false;
}

void te_program_multiplies_tiles(const te_tile_call *call, te_tile_value *result, uint64_t rows,
                                 uint64_t colsb, uint64_t depth_bytes, const te_tile_value *c,
                                 const te_tile_value *a, const te_tile_value *b) {
  te_tile_registers *tiles = call->tiles;
  te_amx_operands operands = {.a = register_of(tiles, a, (te_tile_shape){rows, depth_bytes}, 0)};
  operands.b = register_of(tiles, b, (te_tile_shape){depth_bytes / 4, colsb}, 1U << operands.a);
  operands.tile = register_of(tiles, c, (te_tile_shape){rows, colsb}, 1U << operands.a | 1U << operands.b);
  step(call, operands);
  name_result(tiles, operands.tile, true, result);
}
