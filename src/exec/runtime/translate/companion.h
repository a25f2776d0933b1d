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

enum { TE_XSAVE_RECORDS = 8 };

/* What XSAVE would have stored of the emulated registers. The program's area has no room for it. */
typedef struct te_xsave_record {
  uint64_t area;
  te_avx512_registers registers;
} te_xsave_record;

/* In each thread, at GS + offsetof(te_exec_thread, companion). */
typedef struct te_companion_state {
  te_avx512_state avx512;
  uint64_t recorded, unrestored; /* a bit for each record; the thread follows while any is unrestored */
  uint32_t next_record;
  te_xsave_record records[TE_XSAVE_RECORDS];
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

/* The mode after any instruction. */
bool te_companion_follows(const te_code_instruction *instruction, bool follow);

/* Emits a claimed instruction, in at most TE_MAX_EMITTED bytes. The result is for te_avx512_recover. */
uint32_t te_companion_emit(te_emitter *emitter, const te_code_instruction *instruction);

/* Comes after the copy of an ordinary instruction that does not branch. */
void te_companion_after_copy(te_emitter *emitter, const te_code_instruction *instruction, bool follow);

/* The runtime's own code is never translated: it would wait for the lock that it holds. */
bool te_companion_can_follow(uint64_t pc);

/* Nothing could be translated at `pc`, so the thread is about to run it natively. Exits with 125 if it is a
 * vector instruction that the decoder does not know, or if running it would lose registers. */
void te_companion_untranslated(uint64_t pc);

/* Whether any instruction has been emulated in this process. Until then no thread has registers to save. */
extern _Atomic bool te_companion_used;

/* A fault has interrupted the thread outside the gate. Returns the host address of the instruction that it
 * belongs to: `pc`, unless that is in a helper. */
uint64_t te_companion_fault_pc(const te_exec_thread *thread, uint64_t pc);

/* Round a signal handler, which starts with cleared registers. The thread may be at any host instruction
 * outside the gate. `saved` is NULL if nothing was saved. */
void te_companion_save(te_exec_thread *thread, te_avx512_registers *saved);
void te_companion_restore(te_exec_thread *thread, const te_avx512_registers *saved);

/* XSAVE and XRSTOR of the emulated registers, for the area at that address. Called behind the gate. */
void te_companion_xsave(te_exec_thread *thread, uint64_t area);
void te_companion_xrstor(te_exec_thread *thread, uint64_t area, uint32_t components);

/* A row move has produced a ZMM register. Called behind the gate. */
void te_companion_set_zmm(te_exec_thread *thread, uint32_t number, const te_row *value);

/* The two ways from the runtime's code into the program's, which with `--host avx2` must be followed. `frame`
 * is the __builtin_frame_address of a callback of the dynamic linker. */
void te_companion_call_handler(uint64_t handler, int32_t number, siginfo_t *info, ucontext_t *context);
void te_companion_return_through(void *frame);

#endif
