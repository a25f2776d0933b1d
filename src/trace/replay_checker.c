/* Answers the checker's questions about a replay, and tells it what the records do besides running ops. */
#include "trace/replay_checker.h"
#include "base/grow.h"

static bool find_allocation(void *context, uint64_t address, te_allocation *allocation) {
  const te_replay_checker *checker = context;
  const te_replay *replay = checker->replay;
  /* Where memory has only buffers, an address between two is meant for the nearer one. */
  const uint64_t reach = replay->open_memory ? 0 : UINT64_MAX;
  const te_buffer *buffer =
      replay->fault_was_expected ? NULL : te_guest_buffer_near(&replay->guest, address, reach);
  if (buffer)
    *allocation =
        (te_allocation){TE_ALLOCATION_BUFFER, buffer->declared.address, buffer->size, 0, NULL, false};
  return buffer != NULL;
}

/* The shadow that holds a byte, with the byte's offset in it; or NULL. */
static te_shadow *shadow_at(te_replay_checker *checker, bool local, uint64_t address, uint64_t *offset) {
  *offset = address;
  if (local) return address < checker->local.size ? &checker->local : NULL;
  const te_guest *guest = &checker->replay->guest;
  const te_buffer *buffer = te_guest_buffer_below(guest, address);
  if (!buffer || (uint64_t)(buffer - guest->buffers) >= checker->shadow_count) return NULL;
  *offset -= buffer->declared.address;
  return *offset < buffer->size ? &checker->shadows[buffer - guest->buffers] : NULL;
}

/* A row can run from one buffer into the next, so these two go piece by piece. */
static uint32_t piece_size(const te_shadow *shadow, uint64_t offset, uint32_t wanted) {
  return shadow->size - offset < wanted ? (uint32_t)(shadow->size - offset) : wanted;
}

static uint64_t get_undefined(void *context, bool local, uint64_t address, uint32_t size) {
  uint64_t mask = 0, offset;
  for (uint32_t done = 0; done < size;) {
    const te_shadow *shadow = shadow_at(context, local, address + done, &offset);
    if (!shadow) break;
    const uint32_t piece = piece_size(shadow, offset, size - done);
    mask |= te_shadow_get(shadow, offset, piece) << done;
    done += piece;
  }
  return mask;
}

static void set_undefined(void *context, bool local, uint64_t address, uint32_t size, uint64_t mask) {
  te_replay_checker *checker = context;
  uint64_t offset;
  for (uint32_t done = 0; done < size;) {
    te_shadow *shadow = shadow_at(checker, local, address + done, &offset);
    if (!shadow) break;
    const uint32_t piece = piece_size(shadow, offset, size - done);
    if (!te_shadow_set(shadow, offset, piece, mask >> done)) checker->exhausted = true;
    done += piece;
  }
  if (mask) checker->host.any_undefined = true;
}

/* A debugger that goes back ends threads that are alive at its frontier, and starts them again on its way
 * forward. */
void te_replay_checker_thread_ends(te_replay_checker *checker, const te_thread *thread) {
  if (!checker->host.paused) return;
  te_check_state *state = te_map_get(&checker->parked, thread->id).pointer;
  if (!state && (state = malloc(sizeof *state)) != NULL &&
      !te_map_put(&checker->parked, thread->id, (te_map_value){.pointer = state})) {
    free(state);
    state = NULL;
  }
  if (state) *state = thread->monitor.checker.state;
  checker->exhausted |= !state; /* NOLINT(clang-analyzer-unix.Malloc): the map owns it */
}

void te_replay_checker_thread_starts(te_replay_checker *checker, te_thread *thread) {
  te_check_state *state = te_map_get(&checker->parked, thread->id).pointer;
  if (!state) return;
  thread->monitor.checker.state = *state;
  memset(state, 0, sizeof *state);
}

static void add_shadow(te_replay_checker *checker, const te_buffer_record *declared) {
  checker->exhausted |= !TE_GROW(checker->shadows, checker->shadow_capacity, checker->shadow_count + 1);
  if (checker->exhausted) return; /* the shadows must stay in step with the buffers */
  te_shadow *shadow = &checker->shadows[checker->shadow_count++];
  *shadow = (te_shadow){.began_undefined = declared->undefined};
  (void)te_buffer_size(declared, &shadow->size);
  checker->host.any_undefined |= declared->undefined;
}

static void define_bytes(te_replay_checker *checker, bool local, uint64_t address, uint64_t size) {
  if (checker->replay->open_memory || !(local || checker->host.any_undefined)) return;
  for (uint64_t at = 0; at < size; at += 64)
    set_undefined(checker, local, address + at, size - at < 64 ? (uint32_t)(size - at) : 64, 0);
}

static void watch_data(te_replay_checker *checker, const te_data_record *data, bool writes) {
  if (te_space_is_memory(data->space)) {
    for (uint32_t row = 0; writes && row < data->where.rows; row++)
      define_bytes(checker, data->space == TE_SPACE_LOCAL, te_row_address(&data->where, row),
                   data->where.row_bytes);
    return;
  }
  te_monitor *monitor = &checker->replay->thread->monitor;
  if (writes)
    te_monitor_wrote(monitor, data->space, data->where.address, data->bytes, te_data_size(data));
  else
    te_monitor_read(monitor, data->space, data->where.address, te_data_size(data));
}

void te_replay_checker_note(te_replay_checker *checker, const te_record *record) {
  if (checker->host.paused) return;
  switch (record->kind) {
  case TE_RECORD_MACHINE:
    /* A recording holds what the instructions saw, and nothing of how it got there. */
    checker->host.sees_all = !record->machine.open_memory;
    break;
  case TE_RECORD_BUFFER:
    add_shadow(checker, &record->buffer);
    break;
  case TE_RECORD_FILL:
    define_bytes(checker, false, record->fill.address,
                 record->fill.count * (te_types[record->fill.type].bits / 8U));
    break;
  case TE_RECORD_WRITE:
  case TE_RECORD_EXPECT:
    watch_data(checker, &record->data, record->kind == TE_RECORD_WRITE);
    break;
  default:
    break;
  }
}

bool te_replay_start_checking(te_replay *replay) {
  te_replay_checker *checker = replay->checker = calloc(1, sizeof *checker);
  if (!checker) return false;
  checker->replay = replay;
  checker->local = (te_shadow){.size = TE_MAX_LOCAL_BYTES, .began_undefined = true};
  checker->host = (te_check_host){.sees_all = true,
                                  .config_loads = &checker->config_loads,
                                  .context = checker,
                                  .find_allocation = find_allocation,
                                  .get_undefined = get_undefined,
                                  .set_undefined = set_undefined};
  return true;
}

void te_replay_checker_free(te_replay_checker *checker) {
  if (!checker) return;
  for (uint64_t i = 0; i < checker->parked.capacity; i++) free(checker->parked.slots[i].value.pointer);
  te_map_free(&checker->parked);
  for (uint64_t i = 0; i < checker->shadow_count; i++) free(checker->shadows[i].changed);
  free(checker->shadows);
  free(checker->local.changed);
  free(checker);
}
