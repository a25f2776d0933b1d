/* Host registers on loan to the code for APX.
 *
 * r16 to r31 live in the thread's frame, at GS. An instruction that names one borrows a host register in its
 * place, whose own value waits at GS too. The loan lasts until the program needs that register or the
 * straight run ends, so the next instruction may find its operand there. Every result goes to the frame at
 * once.
 *
 * Each change is noted in the pc map, from which place.c rebuilds the program's registers at any host
 * address. */
#ifndef TE_EXEC_RUNTIME_APX_LOANS_H
#define TE_EXEC_RUNTIME_APX_LOANS_H

#include "exec/runtime/translate/plan.h"

/* Sets of general registers have a bit for each. */
typedef struct te_lender {
  te_emitter *emitter;
  const te_item *first;             /* of the block */
  const te_item *item, *end;        /* the instructions to come, which decide what is cheapest to borrow */
  uint64_t pc;                      /* where the program stands */
  uint32_t pinned;                  /* in use by this instruction */
  uint32_t saved;                   /* those whose values at GS are the program's, lent or not */
  uint8_t holds[TE_REGISTER_COUNT]; /* the one of r16 to r31 that a lent register has a copy of, or 0 */
} te_lender;

static inline uint32_t te_register_bit(uint32_t number) {
  return number < TE_X86_GPR_COUNT ? UINT32_C(1) << number : 0;
}

static inline te_rm te_frame_rm(uint32_t number) {
  return te_gs_rm(offsetof(te_exec_thread, frame.registers) + number * sizeof(uint64_t));
}

/* Sets `uses` and `changes` in each item, if any of them is rewritten. */
void te_note_register_use(te_plan *plan);

/* Ends the loans of these registers. The caller maps the code that comes next. */
void te_repay(te_lender *lender, uint32_t registers);

/* Each pins the host register that it returns. The first must be given one that is not pinned. */
uint32_t te_borrow_this(te_lender *lender, uint32_t host);
uint32_t te_borrow(te_lender *lender);
uint32_t te_borrow_copy(te_lender *lender, uint32_t extended);

/* TE_X86_NO_REGISTER if no host register has a copy of it. */
uint32_t te_copy_of(const te_lender *lender, uint32_t extended);

/* Comes just after the host instruction that does the program's, which is the last that may fault. It copies
 * `results` to the program's registers, and if `flags_aside` loads the flags from GS. */
void te_commit(te_lender *lender, te_loans outcome);

void te_set_flags_aside(te_lender *lender);

#endif
