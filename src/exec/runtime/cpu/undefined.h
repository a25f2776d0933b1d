/* Instructions that the emulated CPU does not run, and the explanation of every SIGILL that is not a tile
 * fault. */
#ifndef TE_EXEC_RUNTIME_CPU_UNDEFINED_H
#define TE_EXEC_RUNTIME_CPU_UNDEFINED_H

#include "exec/runtime/gate.h"

/* Whether neither the host nor the runtime runs it, or the runtime would but the emulated CPU lacks it.
 * What the host runs by itself cannot be refused. */
bool te_is_undefined(const te_code_instruction *instruction);

/* Behind the gate, without the lock. The instruction at `pc` is undefined, or the host has refused it. Raises
 * SIGILL, or exits with 125 if the emulated CPU would have run it. */
void te_refuse_instruction(te_exec_thread *thread, uint64_t pc);

/* Emits a call of that. */
void te_emit_refusal(te_emitter *emitter, uint64_t pc, bool follow);

/* The same for thread->resume, where translated code has trapped. */
extern const te_gate_call te_refusal_call;

/* Has the parent explain a SIGILL. It fills in the thread. */
void te_explain_sigill(const te_exec_thread *thread, uint64_t pc, te_sigill_report report);

/* Decodes the instruction at `pc`. False if there is none. Needs the lock. */
bool te_read_instruction(uint64_t pc, uint8_t bytes[TE_X86_MAX_LENGTH], te_code_instruction *instruction);

/* Exits with 125, naming the instruction and its place before the reason. Needs the lock. */
_Noreturn void te_stop_at(const te_code_instruction *instruction, const char *reason);

#endif
