/* Gives each thread of a replay a checker, and tells it what the records do besides running ops. */
#include "trace/replay_checker.h"
#include <stdlib.h>

typedef struct te_checked_thread {
  te_checker checker;
  te_observer observer; /* the checker's own */
  te_replay_checker *owner;
  struct te_checked_thread *next;
} checked_thread;

/* An address between two buffers is meant for the nearer one. */
static const te_buffer *nearest_buffer(const te_replay *replay, uint64_t address) {
  const te_guest *guest = &replay->guest;
  const te_buffer *below = te_guest_buffer_below(guest, address);
  if (below && address - below->declared.address < below->size) return below;
  if (replay->open_memory || guest->buffer_count == 0) return NULL;
  if (!below) return guest->buffers;
  if (below + 1 == guest->buffers + guest->buffer_count) return below;
  return address - below->declared.address - below->size <= below[1].declared.address - address ? below
                                                                                                : below + 1;
}

static bool find_allocation(void *context, uint64_t address, te_allocation *allocation) {
  const te_replay_checker *checker = context;
  const te_buffer *buffer = checker->expects_fault ? NULL : nearest_buffer(checker->replay, address);
  if (buffer) *allocation = (te_allocation){TE_ALLOCATION_BUFFER, buffer->declared.address, buffer->size, 0};
  return buffer != NULL;
}

/* The shadow that holds a byte, with the byte's offset in it; or NULL. */
static te_shadow *shadow_at(te_replay_checker *checker, bool local, uint64_t address, uint64_t *offset) {
  *offset = address;
  if (local) return address < checker->local.size ? &checker->local : NULL;
  const te_guest *guest = &checker->replay->guest;
  const te_buffer *buffer = te_guest_buffer_below(guest, address);
  if (!buffer || buffer - guest->buffers >= checker->shadow_count) return NULL;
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
  if (mask) checker->any_undefined = true;
}

static void found(void *context, const te_finding *finding, bool is_new) {
  te_replay_checker *checker = context;
  (void)is_new;
  checker->occurrences++;
  checker->last = *finding;
}

/* A recording holds what the instructions saw, and nothing of how it got there. */
static void update_host(const te_replay_checker *checker, te_check_host *host, bool stores) {
  const bool complete = !checker->replay->open_memory;
  host->sees_registers = host->tracks_local = complete;
  host->tracks_memory = complete && (checker->any_undefined || stores);
}

static void before_step(void *context, const te_machine *machine, const te_op *op) {
  const checked_thread *thread = context;
  if (!thread->owner->paused) thread->observer.before(thread->observer.context, machine, op);
}

static void after_step(void *context, const te_machine *machine, const te_event *event) {
  checked_thread *thread = context;
  if (thread->owner->paused) return;
  /* An Xe store can bring the first undefined bytes into memory, out of local memory. */
  update_host(thread->owner, &thread->checker.host,
              event->access == TE_ACCESS_WRITE && te_opcode_is_xe(event->op->opcode));
  thread->observer.after(thread->observer.context, machine, event);
}

/* The link to a thread, or the NULL one that ends the list. */
static checked_thread **link_to(te_replay_checker *checker, uint32_t id) {
  checked_thread **link = &checker->threads;
  while (*link && (*link)->checker.thread != id) link = &(*link)->next;
  return link;
}

static void remove_thread(checked_thread **link) {
  checked_thread *thread = *link;
  if (thread) *link = thread->next;
  free(thread);
}

static bool start_thread(void *context, te_thread *started) {
  te_replay_checker *checker = context;
  if (checker->inner.start && !checker->inner.start(checker->inner.context, started)) return false;
  checked_thread **link = link_to(checker, started->id);
  if (!*link) *link = calloc(1, sizeof **link);
  checked_thread *thread = *link;
  if (!thread) return false;
  thread->owner = checker;
  thread->observer = te_checker_observer(&thread->checker);
  thread->checker.thread = started->id;
  thread->checker.host = (te_check_host){.findings = &checker->findings,
                                         .disabled = checker->disabled,
                                         .config_loads = &checker->config_loads,
                                         .context = checker,
                                         .found = found,
                                         .find_allocation = find_allocation,
                                         .get_undefined = get_undefined,
                                         .set_undefined = set_undefined};
  te_machine_observe(&started->machine, (te_observer){thread, before_step, after_step});
  return true;
}

static void end_thread(void *context, te_thread *ended) {
  te_replay_checker *checker = context;
  if (checker->inner.end) checker->inner.end(checker->inner.context, ended);
  if (!checker->paused) remove_thread(link_to(checker, ended->id));
}

static void add_shadow(te_replay_checker *checker, const te_buffer_record *declared) {
  if (checker->exhausted) return; /* the shadows must stay in step with the buffers */
  if (checker->shadow_count == checker->shadow_capacity) {
    const uint32_t capacity = 2 * checker->shadow_capacity + 16;
    te_shadow *grown = realloc(checker->shadows, capacity * sizeof *grown);
    checker->exhausted = !grown;
    if (!grown) return;
    checker->shadows = grown;
    checker->shadow_capacity = capacity;
  }
  te_shadow *shadow = &checker->shadows[checker->shadow_count++];
  *shadow = (te_shadow){.began_undefined = declared->undefined};
  (void)te_buffer_size(declared, &shadow->size);
  checker->any_undefined |= declared->undefined;
}

static void define_bytes(te_replay_checker *checker, bool local, uint64_t address, uint64_t size) {
  if (checker->replay->open_memory || !(local || checker->any_undefined)) return;
  for (uint64_t at = 0; at < size; at += 64)
    set_undefined(checker, local, address + at, size - at < 64 ? (uint32_t)(size - at) : 64, 0);
}

static void watch_data(te_replay_checker *checker, const te_data_record *data, bool writes) {
  if (data->space == TE_SPACE_MEMORY || data->space == TE_SPACE_LOCAL) {
    for (uint32_t row = 0; writes && row < data->where.rows; row++)
      define_bytes(checker, data->space == TE_SPACE_LOCAL, te_row_address(&data->where, row),
                   data->where.row_bytes);
    return;
  }
  checked_thread *thread = *link_to(checker, checker->replay->thread_id);
  if (thread)
    (writes ? te_checker_wrote : te_checker_read)(&thread->checker, data->space, data->where.address,
                                                  te_data_size(data));
}

static void watch_record(void *context, const te_record *record) {
  te_replay_checker *checker = context;
  if (checker->paused) return;
  switch (record->kind) {
  case TE_RECORD_OP:
  case TE_RECORD_FAULT:
    checker->expects_fault = record->kind == TE_RECORD_FAULT;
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

te_replay_checker *te_replay_checker_attach(te_replay *replay, uint32_t disabled) {
  te_replay_checker *checker = calloc(1, sizeof *checker);
  if (!checker) return NULL;
  checker->replay = replay;
  checker->disabled = disabled;
  checker->local = (te_shadow){.size = TE_LOCAL_BYTES, .began_undefined = true};
  checker->inner = replay->hooks;
  replay->hooks = (te_thread_hooks){checker, start_thread, end_thread};
  replay->watcher = (te_record_sink){checker, watch_record};
  return checker;
}

void te_replay_checker_free(te_replay_checker *checker) {
  if (!checker) return;
  while (checker->threads) remove_thread(&checker->threads);
  for (uint32_t i = 0; i < checker->shadow_count; i++) free(checker->shadows[i].changed);
  free(checker->shadows);
  free(checker->local.changed);
  free(checker);
}
