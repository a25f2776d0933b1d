/* The runtime's side of the companion, which emulates the vector instructions that the host lacks.
 *
 * A native VEX instruction would clear bits 511:256 of zmm0-15 unseen, so from the first write to those bits
 * until VZEROUPPER every block follows (cache.h). Outside such blocks they are all zero. With `--host avx2`
 * the host's own AVX-512 would not trap, so blocks follow from the start of the program to its end. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_COMPANION_H
#define TE_EXEC_RUNTIME_TRANSLATE_COMPANION_H

#include "exec/avx512/avx512.h"
#include <signal.h>

typedef struct te_exec_thread te_exec_thread;

/* In each thread, at GS + offsetof(te_exec_thread, companion). */
typedef struct te_companion_state {
  te_avx512_state avx512;
} te_companion_state;

/* What the host runs by itself, or is allowed to. */
extern te_avx512_host te_companion_host;

/* Sets te_companion_host, from the CPU and the options. */
void te_companion_start(void);

/* The thread is new, or is used again. It is not the running one yet. */
void te_companion_start_thread(te_exec_thread *thread);

/* The functions from here to te_companion_untranslated run under the lock, while a block is translated.
 * `follow` is the mode before the instruction: see cache.h. No tile instruction is offered to
 * te_companion_claims. */
bool te_companion_claims(const te_code_instruction *instruction);

/* Of those, the ones that it cannot emulate. They are never emitted. */
bool te_companion_lacks(const te_code_instruction *instruction);

/* The mode after any instruction. */
bool te_companion_follows(const te_code_instruction *instruction, bool follow);

/* Emits a claimed instruction, in at most TE_MAX_EMITTED bytes. The result is for te_avx512_recover. */
uint32_t te_companion_emit(te_emitter *emitter, const te_code_instruction *instruction);

/* Comes after the copy of an ordinary instruction that does not branch. */
void te_companion_after_copy(te_emitter *emitter, const te_code_instruction *instruction, bool follow);

/* Nothing could be translated at `pc`, so the thread is about to run it natively. Exits with 125 if that
 * would lose registers. */
void te_companion_untranslated(uint64_t pc);

/* Behind the gate: whether the thread may go on only in blocks that follow. */
bool te_companion_must_follow(const te_exec_thread *thread);

/* In the signal handler: whether it has interrupted one of the companion's helpers, which run on the
 * runtime's stack. te_companion_leave_by_gate then makes the helper return to the delivery of signals. */
bool te_companion_in_helper(const te_exec_thread *thread);
bool te_companion_leave_by_gate(te_exec_thread *thread);

/* A row move has produced a ZMM register. Called behind the gate. */
void te_companion_set_zmm(te_exec_thread *thread, uint32_t number, const te_row *value);

#endif
