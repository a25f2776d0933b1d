/* A companion that emulates nothing. */
#include "exec/runtime/companion.h"
#include "exec/runtime/thread.h"

void te_companion_start_thread(te_exec_thread *thread) {
  (void)thread;
}

void te_companion_inherit(te_exec_thread *child, const te_exec_thread *parent) {
  child->companion = parent->companion;
}

bool te_companion_claims(const te_instruction *instruction, bool follow) {
  (void)instruction, (void)follow;
  return false;
}

bool te_companion_follows(const te_instruction *instruction, bool follow) {
  (void)instruction;
  return follow;
}

void te_companion_settle(te_emitter *emitter) {
  (void)emitter;
}

uint32_t te_companion_emit(te_emitter *emitter, const te_instruction *instruction, bool follow) {
  (void)emitter, (void)instruction, (void)follow;
  return 0;
}

uint32_t te_companion_before_copy(te_emitter *emitter, const te_instruction *instruction, bool follow) {
  (void)emitter, (void)instruction, (void)follow;
  return 0;
}

void te_companion_after_copy(te_emitter *emitter, const te_instruction *instruction, bool follow) {
  (void)emitter, (void)instruction, (void)follow;
}

uint64_t te_companion_fault_pc(const te_exec_thread *thread, uint64_t pc) {
  (void)thread;
  return pc;
}

void te_companion_recover(te_exec_thread *thread, uint32_t emitted, ucontext_t *context) {
  (void)thread, (void)emitted, (void)context;
}

bool te_companion_in_use(const te_exec_thread *thread) {
  (void)thread;
  return false;
}

void te_companion_save(te_exec_thread *thread, te_companion_saved *saved) {
  (void)thread, (void)saved;
}

void te_companion_restore(te_exec_thread *thread, const te_companion_saved *saved) {
  (void)thread, (void)saved;
}

void te_companion_set_zmm(te_exec_thread *thread, uint32_t number, const te_row *value) {
  if (te_runtime.vectors != TE_VECTORS_ZMM) te_fatal(0, "a row move needs AVX-512, which this host lacks");
  thread->frame.vectors[number] = *value;
}
