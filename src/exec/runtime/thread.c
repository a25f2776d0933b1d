/* Makes the state of threads, and uses it again when they have ended. */
#include "exec/runtime/thread.h"
#include "exec/runtime/gdb.h"
#include <asm/prctl.h>
#include <string.h>

#define CHECK_OFFSET(member, offset) _Static_assert(offsetof(te_exec_thread, member) == (offset), #member)
CHECK_OFFSET(self, TE_GS_SELF);
CHECK_OFFSET(entry, TE_GS_ENTRY);
CHECK_OFFSET(stack_top, TE_GS_STACK);
CHECK_OFFSET(exit, TE_GS_EXIT);
CHECK_OFFSET(scratch.call, TE_GS_CALL);
CHECK_OFFSET(scratch.target, TE_GS_TARGET);
CHECK_OFFSET(scratch.rcx, TE_GS_SPARE_RCX);
CHECK_OFFSET(scratch.other, TE_GS_SPARE_OTHER);
CHECK_OFFSET(debugger, TE_GS_DEBUGGER);
CHECK_OFFSET(frame.registers, TE_GS_REGISTERS);
CHECK_OFFSET(frame.flags, TE_GS_FLAGS);
CHECK_OFFSET(frame.masks, TE_GS_MASKS);
CHECK_OFFSET(frame.vectors, TE_GS_VECTORS);

enum { FIRST_FLAGS = 0x202 }; /* IF, and a bit that is always set */

static te_exec_thread *threads;
static uint32_t last_number;

/* One mapping holds the signal handler's stack, the spare memory, the stack and the structure, in that order.
 */
static te_exec_thread *map_thread(void) {
  const size_t below = TE_SIGNAL_STACK + TE_SPARE_BYTES + TE_RUNTIME_STACK;
  uint8_t *memory = te_map_pages(below + sizeof(te_exec_thread));
  te_exec_thread *thread = (te_exec_thread *)(memory + below);
  thread->next = threads;
  threads = thread;
  return thread;
}

te_exec_thread *te_thread_create(void) {
  static void (*const entries[])(void) = {te_gate_enter_xmm, te_gate_enter_ymm, te_gate_enter_zmm};
  te_exec_thread *thread = threads;
  while (thread && thread->in_use) thread = thread->next;
  if (!thread) thread = map_thread();
  thread->self = thread;
  thread->entry = entries[te_runtime.vectors];
  thread->miss = te_gate_miss;
  thread->miss_unfollowed = te_gate_miss_unfollowed;
  thread->stack_top = (uint8_t *)thread;
  thread->debugger = &te_gdb_layout;
  thread->selector = TE_SELECTOR_BLOCK;
  thread->frame.flags = FIRST_FLAGS;
  thread->in_use = 1;
  thread->tracing = TE_TRACING_OFF;
  thread->rescue = NULL;
  thread->watched.is_armed = false;
  memset(&thread->signals, 0, sizeof thread->signals);
  memset(&thread->tiles, 0, sizeof thread->tiles);
  te_companion_start_thread(thread);
  return thread;
}

void te_thread_count(te_exec_thread *thread) {
  thread->number = ++last_number;
}

te_exec_thread *te_threads(void) {
  return threads;
}

/* The other threads' memory stays mapped: if a signal handler forked, the state to restore at its return may
 * be in the parent thread's. */
void te_thread_keep_only(te_exec_thread *thread) {
  thread->next = NULL;
  threads = thread;
  thread->number = last_number = 1;
}

void te_thread_enter(te_exec_thread *thread) {
  if (TE_SYSTEM(arch_prctl, ARCH_SET_GS, te_address(thread)) != 0)
    te_fatal(0, "this kernel does not let a program set the GS register, which the runtime needs");
  const stack_t stack = {(uint8_t *)te_thread_spare(thread) - TE_SIGNAL_STACK, 0, TE_SIGNAL_STACK};
  if (TE_SYSTEM(sigaltstack, te_address(&stack)) != 0)
    te_fatal(0, "this kernel refuses the runtime's stack for signals");
}
