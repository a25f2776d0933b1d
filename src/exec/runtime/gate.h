/* The gate: how translated code calls the runtime.
 *
 * Translated code stores the address of a te_gate_call at GS and jumps to the gate. That saves the program's
 * registers in thread->frame, runs the call's function on the thread's runtime stack, loads the registers
 * back and goes to thread->resume. The program's stack, red zone included, is never touched. */
#ifndef TE_EXEC_RUNTIME_GATE_H
#define TE_EXEC_RUNTIME_GATE_H

#include "exec/runtime/thread.h"

typedef struct te_gate_call te_gate_call;

/* It may change thread->frame, and thread->resume, which starts as call->next unless that is 0. */
typedef void te_gate_fn(te_exec_thread *thread, const te_gate_call *call);

/* The first member of a larger structure, where a function needs more. */
struct te_gate_call {
  te_gate_fn *function;
  uint64_t pc;   /* of the program's instruction */
  bool follow;   /* see cache.h */
  uint64_t here; /* host addresses: of the call itself, to start it over; */
  uint64_t next; /* and of the code after it */
};

/* A call in place of one instruction. Its function may choose to have the host run that instruction. */
typedef struct te_intercept {
  te_gate_call call;
  uint64_t native; /* the host address of a copy of the instruction, which runs on to call.next */
} te_intercept;

static inline void te_run_natively(te_exec_thread *thread, const te_gate_call *call) {
  thread->resume = ((const te_intercept *)call)->native;
}

/* Emits a call, and sets call->here and call->next. The call must live as long as the code. */
void te_emit_call(te_emitter *emitter, te_gate_call *call);

/* Places in switch.S, none of which can be called from C. */
void te_gate_enter_xmm(void), te_gate_enter_ymm(void), te_gate_enter_zmm(void);
void te_gate_miss(void), te_gate_miss_unfollowed(void); /* an indirect transfer found no block */
void te_gate_rescue(void); /* drops the runtime's stack and runs thread->rescue */
void te_gate_signal(void); /* enters the gate again, to deliver the signals that are due */
void te_gate_trap(void);   /* a UD2, by which the gate leaves when the kernel is to deliver a fault */
void te_gate_begin(void), te_gate_end(void);
void te_gate_restorer(void); /* returns from the runtime's signal handler */

/* Makes the system call, which must be a clone. The child runs te_child_start on its own runtime stack, and
 * leaves through the gate with its own frame. */
int64_t te_gate_clone(uint64_t number, const uint64_t arguments[6], te_exec_thread *child);

/* Makes the system call, unless *pending is set: then it returns TE_INTERRUPTED. A signal handler that finds
 * the thread between the two labels can go to te_gate_interrupted instead. */
enum { TE_INTERRUPTED = -512 };
int64_t te_gate_system_call(uint64_t number, const uint64_t arguments[6], const volatile bool *pending);
void te_gate_unless_pending(void), te_gate_called(void), te_gate_interrupted(void);

/* Called from switch.S. Each returns the width of the vectors to load. */
te_vector_width te_gate_run_call(te_exec_thread *thread, const te_gate_call *call);
te_vector_width te_gate_run_rescue(te_exec_thread *thread);
te_vector_width te_gate_run_child(te_exec_thread *thread, uint64_t new_stack);

/* gdb.c. Whether gdb is attached, with tileemu's scripts. */
bool te_gdb_listens(void);

static inline bool te_fault_leaves_by_trap(const te_exec_thread *thread) {
  const te_fault_stage stage = thread->signals.stage;
  return stage == TE_FAULT_FATAL || stage == TE_FAULT_START || (stage == TE_FAULT_RAISED && te_gdb_listens());
}

/* Whether a thread with these registers is in the gate or behind it. */
bool te_behind_gate(const te_exec_thread *thread, uint64_t pc, uint64_t stack_pointer);

#endif
