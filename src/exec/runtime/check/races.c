/* Calls ThreadSanitizer for the rows of a batch of tile instructions. No ordinary instruction runs between
 * the batch and the call, so the rows have the same place among the thread's locks and atomics. */
#include "exec/runtime/access.h"
#include "exec/runtime/check/memory.h"
#include "exec/runtime/check/sanitizers.h"
#include "exec/runtime/cpu/xstate.h"
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/translate/arena.h"
#include <errno.h>

enum { DIRECTION_FLAG = 0x400, ALIGNMENT_FLAG = 0x40000 };

_Static_assert((int)TE_QUEUED_ACCESSES >= (int)TE_MAX_BLOCK_INSTRUCTIONS, "the queue holds a whole batch");

/* It lies on the program's stack: above the extended state, and below the accesses. */
typedef struct saved_program {
  uint64_t registers[sizeof((te_frame *)0)->registers / sizeof(uint64_t)], flags;
  te_position place;
  uint64_t state;
} saved_program;

/* The sanitizer leaves the tiles alone. */
static uint64_t components(void) {
  return te_xstate_components() & ~(TE_XCR0_TILES | TE_XCR0(PKRU));
}

void te_queue_access(te_exec_thread *thread, const te_tile_access *access) {
  te_thread_watch *watch = &thread->watch;
  if (watch->queued == TE_QUEUED_ACCESSES) return;
  te_tile_access *added = &watch->queue[watch->queued++];
  *added = *access;
  if (access->rows.stride == access->rows.row_bytes)
    added->rows = (te_footprint){access->rows.address, 0, 1, access->rows.rows * access->rows.row_bytes};
  thread->signals.pending = true;
}

te_position te_tell_of_accesses(te_exec_thread *thread, te_position place) {
  uint64_t *registers = thread->frame.registers;
  const uint32_t count = thread->tiles.started ? thread->watch.queued : 0;
  if (!count) return place;
  thread->watch.queued = 0;
  const uint32_t state_bytes = te_xstate_size(components(), false);
  const uint64_t accesses =
      (registers[TE_RSP] - TE_RED_ZONE - count * sizeof(te_tile_access)) & -UINT64_C(16);
  saved_program saved = {.flags = thread->frame.flags,
                         .place = place,
                         .state = (accesses - sizeof saved - state_bytes) & -UINT64_C(16)};
  const uint64_t no_return = 0;
  te_xstate state;
  memcpy(saved.registers, registers, sizeof saved.registers);
  te_xstate_save(thread, &state, components());
  if (!te_access_write(accesses, thread->watch.queue, count * sizeof(te_tile_access)) ||
      !te_access_write(accesses - sizeof saved, &saved, sizeof saved) ||
      !te_access_write(saved.state, &state, state_bytes) ||
      !te_access_write(saved.state - sizeof no_return, &no_return, sizeof no_return))
    te_fatal(te_find_site(place.pc), "the stack has no room to tell ThreadSanitizer of a tile's rows");
  state.header.in_use = 0;
  state.legacy.mxcsr = TE_INITIAL_MXCSR;
  te_xstate_load(thread, &state, components(), 0);
  registers[TE_RDI] = accesses;
  registers[TE_RSI] = count;
  registers[TE_RSP] = saved.state - sizeof no_return;
  thread->frame.flags &= ~(uint64_t)(TE_TRAP_FLAG | DIRECTION_FLAG | ALIGNMENT_FLAG);
  return (te_position){(uint64_t)te_watched_heap.tell_races, 0};
}

int64_t te_return_from_telling(const te_syscall *call) {
  te_exec_thread *thread = call->thread;
  saved_program saved;
  te_xstate state;
  if (!te_watched_heap.tell_races ||
      !te_access_read(call->arguments[1] - sizeof saved, &saved, sizeof saved) ||
      !te_access_read(saved.state, &state, te_xstate_size(components(), false)) ||
      !te_mxcsr_is_valid(state.legacy.mxcsr))
    return -EINVAL;
  memcpy(thread->frame.registers, saved.registers, sizeof saved.registers);
  thread->frame.flags = saved.flags;
  te_xstate_load(thread, &state, components(), 0);
  te_return_to(thread, saved.place);
  return TE_DONE;
}
