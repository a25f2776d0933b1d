/* Host code for the instructions that the runtime answers itself. */
#include "exec/runtime/translate/intercept.h"
#include "exec/runtime/cpu/cpuid.h"
#include "exec/runtime/cpu/scalar.h"
#include "exec/runtime/cpu/xstate.h"
#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/translate/lifetime.h"
#include <errno.h>

enum { OLD_SYSCALL_VECTOR = 0x80 };

bool te_calls_kernel(const te_code_instruction *instruction) {
  return instruction->sensitive == TE_SENSITIVE_SYSCALL ||
         (te_instruction_is(instruction, ZYDIS_MNEMONIC_INT) &&
          instruction->decoded.raw.imm[0].value.u == OLD_SYSCALL_VECTOR);
}

bool te_is_intercepted(const te_code_instruction *instruction) {
  return te_calls_kernel(instruction) || te_is_emulated_scalar(instruction) ||
         (instruction->sensitive && (instruction->sensitive != TE_SENSITIVE_XSTATE || te_runtime.host.xcr0));
}

static te_intercept *emit_call(te_emitter *emitter, const te_item *item, te_gate_fn *function) {
  te_intercept *intercept = te_block_allocate(sizeof *intercept);
  intercept->call = (te_gate_call){.function = function, .pc = item->instruction.pc, .follow = item->follow};
  te_emit_call(emitter, &intercept->call);
  intercept->native = intercept->call.next;
  return intercept;
}

static void emit_selector(te_emitter *emitter, uint8_t value) {
  TE_EMIT(emitter, 0x65, 0xC6, 0x04, 0x25); /* mov byte gs:[selector], value */
  te_emit_32(emitter, offsetof(te_exec_thread, selector));
  TE_EMIT(emitter, value);
}

/* The kernel lets this one call through. */
static void emit_kernel_call(te_emitter *emitter, const te_item *item) {
  emit_selector(emitter, TE_SELECTOR_ALLOW);
  te_emit_bytes(emitter, item->instruction.bytes, item->instruction.length);
  te_map_pc(emitter, te_item_end(item));
  emit_selector(emitter, TE_SELECTOR_BLOCK);
}

/* The kernel cannot write to a guarded page, so the call is made again without the guards. */
static void after_bad_address(te_exec_thread *thread, const te_gate_call *call) {
  if (!te_cache_unguard(0, UINT64_MAX)) return;
  thread->frame.registers[TE_RAX] = thread->scratch.other;
  te_run_natively(thread, call);
}

/* A call that the filter does not list skips the gate. SYSCALL overwrites RCX and R11 anyway, but keeps the
 * flags. */
static void emit_syscall(te_emitter *emitter, const te_item *item) {
  te_load_immediate(emitter, TE_R11, te_address(te_syscall_filter()));
  TE_EMIT(emitter, 0x0F, 0xB7, 0xC8);             /* movzx ecx, ax */
  TE_EMIT(emitter, 0x41, 0x0F, 0xB6, 0x0C, 0x0B); /* movzx ecx, byte [r11 + rcx] */
  TE_EMIT(emitter, 0xE3, 0);                      /* jrcxz native */
  uint8_t *unlisted = emitter->at;
  te_intercept *before = emit_call(emitter, item, te_handle_syscall);
  te_land_short(emitter, unlisted);
  te_general(emitter, TE_MOV_STORE, TE_RAX, te_gs_rm(TE_GS_SPARE_OTHER));
  emit_kernel_call(emitter, item);
  TE_EMIT(emitter, 0x48, 0x8D, 0x48, EFAULT, 0xE3, 2, 0xEB,
          0); /* lea rcx, [rax + EFAULT]; jrcxz bad; jmp done */
  uint8_t *succeeded = emitter->at;
  emit_call(emitter, item, after_bad_address)->native = before->native;
  te_land_short(emitter, succeeded);
  before->call.next = te_run_address(emitter);
  te_load_immediate(emitter, TE_RCX, te_item_end(item));
}

void te_emit_intercept(te_emitter *emitter, const te_item *item) {
  const te_code_instruction *instruction = &item->instruction;
  if (instruction->sensitive == TE_SENSITIVE_SYSCALL) {
    emit_syscall(emitter, item);
  } else if (te_calls_kernel(instruction)) {
    emit_kernel_call(emitter, item);
  } else if (te_is_emulated_scalar(instruction)) {
    te_emit_scalar(emitter, instruction, item->follow);
  } else if (instruction->sensitive == TE_SENSITIVE_XSTATE) {
    te_emit_xsave(emitter, instruction, item->follow);
  } else {
    te_intercept *intercept = emit_call(
        emitter, item, instruction->sensitive == TE_SENSITIVE_CPUID ? te_handle_cpuid : te_handle_xgetbv);
    te_emit_bytes(emitter, instruction->bytes, instruction->length);
    intercept->call.next = te_run_address(emitter);
  }
}
