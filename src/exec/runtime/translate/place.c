/* Where in its own code the program stands, when a signal finds the thread in translated code. */
#include "exec/runtime/translate/place.h"
#include "exec/runtime/translate/arena.h"
#include "exec/runtime/translate/cache.h"
#include "exec/runtime/translate/detour.h"

/* They are used in turn, since a handler that leaves by longjmp never hands its ticket in. */
enum { SUSPENSIONS = 64 };

struct te_suspension {
  te_position place;
  uint64_t host_pc;
  te_scratch scratch;
  te_avx512_registers registers;
  te_loan_store loans;
  uint32_t lent;
  uint64_t host_values[TE_REGISTER_COUNT]; /* of those */
};

static uint64_t pc_of(const te_exec_thread *thread, const te_pc_map_entry *entry) {
  return entry->pc == TE_PC_AT_TARGET ? thread->scratch.target : entry->pc;
}

static void repay(te_exec_thread *thread, uint32_t lent) {
  for (; lent; lent &= lent - 1)
    thread->frame.registers[__builtin_ctz(lent)] = thread->loans.values[__builtin_ctz(lent)];
}

/* Does what is left of the code for an APX instruction. */
static void settle_loans(te_exec_thread *thread, const te_loans *loans) {
  te_frame *frame = &thread->frame;
  for (uint32_t i = 0; i < loans->result_count; i++)
    frame->registers[loans->results[i].to] = frame->registers[loans->results[i].from];
  repay(thread, loans->lent);
  const uint64_t kept = thread->loans.flags;
  if (loans->flags_aside)
    te_set_arithmetic_flags(&frame->flags, (uint8_t)(kept >> 8) | (kept & 1 ? TE_OF : 0));
}

static te_position suspend(te_exec_thread *thread, const te_pc_map_entry *entry) {
  static _Atomic uint64_t last_ticket;
  if (!thread->suspensions) thread->suspensions = te_map_pages(SUSPENSIONS * sizeof(struct te_suspension));
  const te_position place = {pc_of(thread, entry),
                             ++last_ticket * SUSPENSIONS + thread->next_suspension++ % SUSPENSIONS};
  struct te_suspension *kept = &thread->suspensions[place.ticket % SUSPENSIONS];
  *kept = (struct te_suspension){place,
                                 thread->resume,
                                 thread->scratch,
                                 thread->companion.avx512.registers,
                                 thread->loans,
                                 entry->loans.lent,
                                 {0}};
  memcpy(kept->host_values, thread->frame.registers, sizeof kept->host_values);
  repay(thread, kept->lent);
  return place;
}

te_position te_stop_at_place(te_exec_thread *thread) {
  /* Outside the gate, the only code of the runtime's is the companion's way to its helpers. */
  const bool calls_helper = te_is_own_code(thread->resume);
  const te_pc_map_entry *entry =
      te_look_up_pc(calls_helper ? thread->companion.avx512.registers.resume : thread->resume);
  if (!entry) return (te_position){te_before_detour(thread->resume), 0};
  if (calls_helper || entry->is_midway) return suspend(thread, entry);
  if (entry->borrowed) thread->frame.registers[entry->borrowed] = thread->scratch.other;
  if (entry->borrows_rcx) thread->frame.registers[TE_RCX] = thread->scratch.rcx;
  settle_loans(thread, &entry->loans);
  return (te_position){pc_of(thread, entry), 0};
}

void te_return_to(te_exec_thread *thread, te_position place) {
  const struct te_suspension *kept =
      place.ticket && thread->suspensions ? &thread->suspensions[place.ticket % SUSPENSIONS] : NULL;
  if (place.ticket && (!kept || kept->place.ticket != place.ticket))
    te_fatal(te_find_site(place.pc), "a signal handler returns into an emulated vector instruction that "
                                     "another thread was in, or after 64 others have");
  if (!kept || kept->place.pc != place.pc) {
    te_resume_at(thread, place.pc);
    return;
  }
  thread->companion.avx512.registers = kept->registers;
  thread->scratch = kept->scratch;
  thread->loans = kept->loans;
  for (uint32_t lent = kept->lent; lent; lent &= lent - 1)
    thread->frame.registers[__builtin_ctz(lent)] = kept->host_values[__builtin_ctz(lent)];
  thread->resume = kept->host_pc;
}

bool te_recover_context(te_exec_thread *thread, ucontext_t *context) {
  te_avx512_state *companion = &thread->companion.avx512;
  greg_t *registers = context->uc_mcontext.gregs;
  const te_pc_map_entry *entry = te_look_up_pc(te_companion_in_helper(thread) ? companion->registers.caller
                                                                              : (uint64_t)registers[REG_RIP]);
  if (!entry) return false;
  te_avx512_recover(companion, entry->companion, context);
  if (entry->borrowed) registers[te_context_slot(entry->borrowed)] = (greg_t)thread->scratch.other;
  if (entry->borrows_rcx) registers[REG_RCX] = (greg_t)thread->scratch.rcx;
  for (uint32_t lent = entry->loans.lent; lent; lent &= lent - 1)
    *te_context_register(context, __builtin_ctz(lent)) = (greg_t)thread->loans.values[__builtin_ctz(lent)];
  registers[REG_RIP] = (greg_t)pc_of(thread, entry);
  return true;
}
