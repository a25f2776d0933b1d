/* The companion's registers in each thread: across clones, signal handlers, XSAVE and XRSTOR. */
#include "exec/runtime/gate.h"
#include <string.h>

_Static_assert(offsetof(te_exec_thread, scratch.return_address) == TE_GS_RETURN, "layout.h");

enum { LOW_REGISTERS = 16, HALF = 32 };

static te_avx512_registers *registers_of(te_exec_thread *thread) {
  return &thread->companion.avx512.registers;
}

void te_companion_start_thread(te_exec_thread *thread) {
  te_companion_state *state = &thread->companion;
  te_avx512_init(&state->avx512, &te_companion_host);
  state->recorded = state->unrestored = 0;
}

uint64_t te_companion_fault_pc(const te_exec_thread *thread, uint64_t pc) {
  const uint64_t caller = thread->companion.avx512.registers.caller;
  return caller ? caller : pc;
}

void te_companion_save(te_exec_thread *thread, te_avx512_registers *saved) {
  *saved = *registers_of(thread);
  *registers_of(thread) = (te_avx512_registers){0};
}

void te_companion_restore(te_exec_thread *thread, const te_avx512_registers *saved) {
  if (saved)
    *registers_of(thread) = *saved;
  else if (te_companion_used)
    *registers_of(thread) = (te_avx512_registers){0};
}

/* TE_XSAVE_RECORDS if there is none. */
static uint32_t find_record(const te_companion_state *state, uint64_t area) {
  uint32_t i = 0;
  while (i < TE_XSAVE_RECORDS && !(state->recorded >> i & 1 && state->records[i].area == area)) i++;
  return i;
}

/* Records are reused in turn. One that still awaits its XRSTOR is taken only if all do. */
static uint32_t take_record(te_companion_state *state) {
  for (uint32_t tries = 1;; tries++) {
    const uint32_t i = state->next_record++ % TE_XSAVE_RECORDS;
    if (!(state->unrestored >> i & 1) || tries > TE_XSAVE_RECORDS) return i;
  }
}

void te_companion_xsave(te_exec_thread *thread, uint64_t area) {
  te_companion_state *state = &thread->companion;
  uint32_t i = find_record(state, area);
  if (i == TE_XSAVE_RECORDS) i = take_record(state);
  state->records[i] = (te_xsave_record){area, *registers_of(thread)};
  state->recorded |= UINT64_C(1) << i;
  state->unrestored |= UINT64_C(1) << i;
}

/* An area without a record was saved by native code, where the upper halves were zero. */
void te_companion_xrstor(te_exec_thread *thread, uint64_t area, uint32_t components) {
  static const te_avx512_registers zero;
  te_companion_state *state = &thread->companion;
  const uint32_t found = find_record(state, area);
  const te_avx512_registers *from = found < TE_XSAVE_RECORDS ? &state->records[found].registers : &zero;
  te_avx512_registers *to = registers_of(thread);
  for (uint32_t i = 0; i < LOW_REGISTERS && (components & TE_XCR0(UPPER_HALVES)); i++)
    memcpy(to->zmm[i].u8 + HALF, from->zmm[i].u8 + HALF, HALF);
  if (found == TE_XSAVE_RECORDS) return;
  if (components & TE_XCR0(MASKS)) memcpy(to->k, from->k, sizeof to->k);
  if (components & TE_XCR0(HIGH_ZMM))
    memcpy(&to->zmm[LOW_REGISTERS], &from->zmm[LOW_REGISTERS], LOW_REGISTERS * sizeof(te_vector));
  state->unrestored &= ~(UINT64_C(1) << found);
}

void te_companion_set_zmm(te_exec_thread *thread, uint32_t number, const te_row *value) {
  if (te_runtime.vectors != TE_VECTORS_ZMM && !te_companion_host.usable)
    te_fatal(0, "a row move needs AVX-512, which cannot be emulated on this host: that takes AVX2");
  thread->frame.vectors[number] = *value;
  if (te_runtime.vectors == TE_VECTORS_ZMM) return;
  memcpy(&registers_of(thread)->zmm[number], value, sizeof *value);
  te_companion_used = true;
}

/* In companion_follow.S. */
void te_follow_call(int32_t number, siginfo_t *info, ucontext_t *context, uint64_t handler);
void te_follow_return(void);

void te_companion_call_handler(uint64_t handler, int32_t number, siginfo_t *info, ucontext_t *context) {
  if (te_runtime.options.avx2_host)
    te_follow_call(number, info, context, handler);
  else
    ((void (*)(int, siginfo_t *, void *))handler)(number, info, context);
}

void te_companion_return_through(void *frame) {
  volatile uint64_t *return_address = (uint64_t *)frame + 1;
  if (!te_runtime.options.avx2_host) return;
  te_self()->scratch.return_address = *return_address;
  *return_address = (uint64_t)te_follow_return;
}
