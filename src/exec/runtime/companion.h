/* The seam between the runtime and a companion that emulates the vector instructions which the host lacks. */
#ifndef TE_EXEC_RUNTIME_COMPANION_H
#define TE_EXEC_RUNTIME_COMPANION_H

#include "exec/code/instruction.h"
#include <ucontext.h>

typedef struct te_exec_thread te_exec_thread;
typedef struct te_emitter te_emitter;

/* In each thread, at GS + offsetof(te_exec_thread, companion). */
typedef struct te_companion_state {
  uint8_t unused;
} te_companion_state;

/* What is put aside while a signal handler runs. */
typedef struct te_companion_saved {
  uint8_t unused;
} te_companion_saved;

/* The thread is new, or is used again. It is not the running one yet. */
void te_companion_start_thread(te_exec_thread *thread);

/* A clone's child gets its parent's registers. */
void te_companion_inherit(te_exec_thread *child, const te_exec_thread *parent);

/* The rest of this group runs under the lock, while a block is translated. `follow` is the mode before the
 * instruction: see cache.h. No tile instruction is offered to te_companion_claims. */
bool te_companion_claims(const te_instruction *instruction, bool follow);

/* The mode after any instruction. */
bool te_companion_follows(const te_instruction *instruction, bool follow);

/* Comes before every jump, call through the gate and place where a jump can land, and so ends every block. */
void te_companion_settle(te_emitter *emitter);

/* Emits a claimed instruction, in at most TE_MAX_EMITTED bytes. The result is for te_companion_recover. */
uint32_t te_companion_emit(te_emitter *emitter, const te_instruction *instruction, bool follow);

/* These two surround the copy of an ordinary instruction that does not branch. The result is as above. */
uint32_t te_companion_before_copy(te_emitter *emitter, const te_instruction *instruction, bool follow);
void te_companion_after_copy(te_emitter *emitter, const te_instruction *instruction, bool follow);

/* A fault has interrupted the thread outside the gate. Returns the host address of the instruction that it
 * belongs to: `pc`, unless that is in a helper. */
uint64_t te_companion_fault_pc(const te_exec_thread *thread, uint64_t pc);

/* Gives `context` the registers from before the translated instruction that faulted. */
void te_companion_recover(te_exec_thread *thread, uint32_t emitted, ucontext_t *context);

/* Whether there is anything to save. If not, a handler is followed by te_companion_restore(thread, NULL). */
bool te_companion_in_use(const te_exec_thread *thread);

/* Saves the registers and clears them. The thread may be at any host instruction outside the gate. */
void te_companion_save(te_exec_thread *thread, te_companion_saved *saved);
void te_companion_restore(te_exec_thread *thread, const te_companion_saved *saved);

/* A row move has produced a ZMM register. Called behind the gate. */
void te_companion_set_zmm(te_exec_thread *thread, uint32_t number, const te_row *value);

#endif
