/* The records that set or compare bytes, in memory or in the machine. */
#include "trace/replay_data.h"
#include "core/amx/amx.h"
#include <inttypes.h>
#include <string.h>

bool te_replay_check_memory(const te_replay *replay, te_error *error) {
  return !replay->guest.exhausted ||
         TE_FAIL(error,
                 "out of memory for the recorded pages, at %" PRIu64 " bytes; --max-memory sets the limit",
                 replay->guest.used);
}

static bool outside_memory(const te_replay *replay, uint64_t address, uint64_t size, te_error *error) {
  if (!te_replay_check_memory(replay, error)) return false;
  const te_buffer *buffer = te_guest_buffer_below(&replay->guest, address);
  if (!buffer) return TE_FAIL(error, "address 0x%" PRIx64 " is outside every buffer", address);
  return TE_FAIL(error,
                 "%" PRIu64 " bytes at offset %" PRIu64 " do not fit in buffer '%.80s', which has %" PRIu64,
                 size, address - buffer->declared.address, buffer->declared.name, buffer->size);
}

/* Memory needs a thread only in a recording, so a buffer can be set before `.target`. */
static bool prepare(te_replay *replay, te_space space, te_error *error) {
  if (space == TE_SPACE_MEMORY) return !replay->open_memory || te_replay_need_thread(replay, error);
  if (!te_replay_need_thread(replay, error)) return false;
  const te_target *target = replay->thread->machine.target;
  const bool needs_xe = space == TE_SPACE_LOCAL || space == TE_SPACE_REGISTERS;
  return needs_xe == te_target_has(target, TE_FEATURE_XE) ||
         TE_FAIL(error, "target %s has no %s", target->name,
                 needs_xe ? "Xe registers or local memory" : "AMX state");
}

/* Bytes of a space that is one array in the host. */
static uint8_t *find_flat(te_replay *replay, te_space space, uint64_t offset, uint64_t size,
                          te_error *error) {
  te_machine *machine = &replay->thread->machine;
  struct {
    uint8_t *bytes;
    uint64_t size;
    const char *name;
  } array = {replay->local, machine->memory.local_size, "local memory"};
  if (space == TE_SPACE_REGISTERS) {
    array.bytes = machine->state.grf;
    array.size = machine->settings.registers * TE_GRF_BYTES;
    array.name = "the register file";
  } else if (space == TE_SPACE_ZMM) {
    array.bytes = (uint8_t *)machine->state.zmm;
    array.size = sizeof machine->state.zmm;
    array.name = "the zmm registers";
  }
  if (size <= array.size && offset <= array.size - size) return array.bytes + offset;
  te_error_set(error, "%" PRIu64 " bytes at offset %" PRIu64 " run past the %" PRIu64 " bytes of %s", size,
               offset, array.size, array.name);
  return NULL;
}

/* The rows of a whole tile, or NULL if its configured shape is not `size` bytes. */
static te_row *find_tile(te_replay *replay, uint64_t tile, uint64_t size, te_tile_shape *shape,
                         te_error *error) {
  te_amx_state *state = &replay->thread->machine.state.amx;
  *shape = tile < TE_TILES ? te_shape_of(&state->config, (uint32_t)tile) : (te_tile_shape){0};
  if (size && shape->rows * shape->colsb == size) return state->tiles[tile].rows;
  te_error_set(error,
               "tmm%" PRIu64 " is configured as %" PRIu64 " rows of %" PRIu64
               " bytes, but the values make %" PRIu64 " bytes",
               tile, shape->rows, shape->colsb, size);
  return NULL;
}

static bool check_config_size(uint64_t size, te_error *error) {
  return size == TE_CONFIG_BYTES ||
         TE_FAIL(error, "TILECFG has 64 bytes, but the values make %" PRIu64, size);
}

static bool read_row(te_replay *replay, te_space space, uint64_t address, uint32_t size, uint8_t *into,
                     te_error *error) {
  if (space == TE_SPACE_MEMORY)
    return te_guest_read(&replay->guest, address, into, size) || outside_memory(replay, address, size, error);
  if (space == TE_SPACE_CONFIG) {
    if (!check_config_size(size, error)) return false;
    te_config_encode(&replay->thread->machine.state.amx.config, into);
    return true;
  }
  if (space == TE_SPACE_TILE) {
    te_tile_shape shape;
    const te_row *rows = find_tile(replay, address, size, &shape, error);
    for (uint64_t r = 0; rows && r < shape.rows; r++) memcpy(into + r * shape.colsb, &rows[r], shape.colsb);
    return rows != NULL;
  }
  const uint8_t *bytes = find_flat(replay, space, address, size, error);
  if (bytes) memcpy(into, bytes, size);
  return bytes != NULL;
}

static bool write_row(te_replay *replay, te_space space, uint64_t address, uint32_t size, const uint8_t *from,
                      te_error *error) {
  if (space == TE_SPACE_MEMORY)
    return te_guest_write(&replay->guest, address, from, size) ||
           outside_memory(replay, address, size, error);
  if (space == TE_SPACE_CONFIG) {
    if (!check_config_size(size, error)) return false;
    te_amx_restore_config(&replay->thread->machine, from);
    return true;
  }
  if (space == TE_SPACE_TILE) {
    te_tile_shape shape;
    te_row *rows = find_tile(replay, address, size, &shape, error);
    for (uint64_t r = 0; rows && r < shape.rows; r++) memcpy(&rows[r], from + r * shape.colsb, shape.colsb);
    te_machine_state_changed(&replay->thread->machine);
    return rows != NULL;
  }
  uint8_t *bytes = find_flat(replay, space, address, size, error);
  if (bytes) memcpy(bytes, from, size);
  return bytes != NULL;
}

/* Copies the bytes that a data record names, on the current thread, packed. */
static bool read_data(te_replay *replay, te_space space, const te_footprint *where, uint8_t *into,
                      te_error *error) {
  if (!prepare(replay, space, error)) return false;
  for (uint32_t r = 0; r < where->rows; r++, into += where->row_bytes)
    if (!read_row(replay, space, te_row_address(where, r), where->row_bytes, into, error)) return false;
  return true;
}

bool te_replay_write(te_replay *replay, const te_data_record *data, te_error *error) {
  if (!prepare(replay, data->space, error)) return false;
  const te_footprint *where = &data->where;
  for (uint32_t r = 0; r < where->rows; r++)
    if (!write_row(replay, data->space, te_row_address(where, r), where->row_bytes,
                   data->bytes + r * where->row_bytes, error))
      return false;
  return true;
}

bool te_replay_fill(te_replay *replay, const te_fill_record *fill, te_error *error) {
  if (!prepare(replay, TE_SPACE_MEMORY, error)) return false;
  const uint32_t element = te_types[fill->type].bits / 8U;
  const uint64_t size = fill->count > UINT64_MAX / element ? UINT64_MAX : fill->count * element;
  if (!te_guest_buffer_holding(&replay->guest, fill->address, size))
    return outside_memory(replay, fill->address, size, error);
  uint8_t pattern[TE_PAGE_BYTES];
  const uint32_t length = size < sizeof pattern ? (uint32_t)size : sizeof pattern;
  for (uint32_t i = 0; i < length / element; i++) te_element_set(fill->type, pattern, i, fill->bits);
  for (uint64_t done = 0; done < size; done += length)
    te_guest_write(&replay->guest, fill->address + done, pattern,
                   size - done < length ? (uint32_t)(size - done) : length);
  return true;
}

static bool continues(const te_comparison *comparison, const te_data_record *data) {
  const te_data_record *first = &comparison->first;
  return data->space == first->space && data->type == first->type && data->ulp == first->ulp &&
         data->where.rows == 1 &&
         data->where.address == first->where.address + comparison->elements * te_types[first->type].bits / 8;
}

te_outcome te_replay_expect(te_replay *replay, const te_data_record *data, te_error *error) {
  uint8_t actual[TE_MAX_RECORD_BYTES];
  te_comparison *comparison = &replay->comparison;
  if (comparison->open && !continues(comparison, data)) {
    te_error_set(error, "the parts of an expectation do not follow each other");
    return TE_OUTCOME_ERROR;
  }
  if (!read_data(replay, data->space, &data->where, actual, error)) return TE_OUTCOME_ERROR;
  te_compare(comparison, data, actual);
  if (comparison->open) return TE_OUTCOME_OK;
  ++*(comparison->differing ? &replay->failed : &replay->passed);
  return comparison->differing ? TE_OUTCOME_MISMATCH : TE_OUTCOME_OK;
}
