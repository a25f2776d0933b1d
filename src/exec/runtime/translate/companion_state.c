/* The companion's registers in each thread, and its helpers when a signal comes. */
#include "exec/runtime/gate.h"
#include <string.h>

enum { LOW_REGISTERS = 16, HALF = 32 };

static te_avx512_registers *registers_of(te_exec_thread *thread) {
  return &thread->companion.avx512.registers;
}

void te_companion_start_thread(te_exec_thread *thread) {
  te_companion_state *state = &thread->companion;
  te_avx512_init(&state->avx512, &te_companion_host);
  state->avx512.stack = thread->stack_top;
}

bool te_companion_must_follow(const te_exec_thread *thread) {
  static const uint8_t zero[HALF];
  if (te_follows_everywhere()) return true;
  for (uint32_t i = 0; te_runtime.vectors != TE_VECTORS_ZMM && i < LOW_REGISTERS; i++)
    if (memcmp(thread->companion.avx512.registers.zmm[i].u8 + HALF, zero, HALF) != 0) return true;
  return false;
}

bool te_companion_in_helper(const te_exec_thread *thread) {
  return thread->companion.avx512.registers.caller != 0;
}

bool te_companion_leave_by_gate(te_exec_thread *thread) {
  te_avx512_registers *registers = registers_of(thread);
  if (!registers->caller) return false;
  thread->resume = registers->caller;
  registers->resume = (uint64_t)te_gate_signal;
  return true;
}

void te_companion_set_zmm(te_exec_thread *thread, uint32_t number, const te_row *value) {
  if (te_runtime.vectors != TE_VECTORS_ZMM && !te_companion_host.usable)
    te_fatal(0, "a row move needs AVX-512, which cannot be emulated on this host: that takes AVX2");
  thread->frame.vectors[number] = *value;
  if (te_runtime.vectors == TE_VECTORS_ZMM) return;
  memcpy(&registers_of(thread)->zmm[number], value, sizeof *value);
}
