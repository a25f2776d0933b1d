/* The C half of the gate. */
#include "exec/runtime/gate.h"
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/linux/syscalls.h"

void te_emit_call(te_emitter *emitter, te_gate_call *call) {
  call->here = te_run_address(emitter);
  for (uint32_t half = 0; half < 2; half++)
    te_store_immediate(emitter, te_gs_rm(TE_GS_CALL + 4 * half), 4,
                       (uint32_t)(te_address(call) >> 32 * half));
  te_general(emitter, TE_JUMP, TE_DIGIT_JUMP, te_gs_rm(TE_GS_ENTRY));
  call->next = te_run_address(emitter);
}

/* There is no race: a signal that lands after the test of `pending` sets `exit` itself. */
static inline te_vector_width leave(te_exec_thread *thread) {
  thread->exit = thread->resume;
  atomic_signal_fence(memory_order_seq_cst);
  if (thread->signals.pending)
    thread->exit = (uint64_t)(te_fault_leaves_by_trap(thread) ? te_gate_trap : te_gate_signal);
  return te_runtime.vectors;
}

te_vector_width te_gate_run_call(te_exec_thread *thread, const te_gate_call *call) {
  thread->rescue = NULL;
  if (thread->signals.was_stepping) thread->frame.flags |= TE_TRAP_FLAG;
  thread->signals.was_stepping = false;
  if (call && call->next) thread->resume = call->next;
  if (call)
    call->function(thread, call);
  else
    te_deliver_due(thread);
  return leave(thread);
}

te_vector_width te_gate_run_rescue(te_exec_thread *thread) {
  te_rescue_fn *rescue = thread->rescue;
  thread->rescue = NULL;
  rescue(thread);
  return leave(thread);
}

te_vector_width te_gate_run_child(te_exec_thread *thread, uint64_t new_stack) {
  te_child_start(thread, new_stack);
  return leave(thread);
}

bool te_behind_gate(const te_exec_thread *thread, uint64_t pc, uint64_t stack_pointer) {
  return (pc >= (uint64_t)te_gate_begin && pc < (uint64_t)te_gate_end) ||
         te_on_runtime_stack(thread, stack_pointer);
}
