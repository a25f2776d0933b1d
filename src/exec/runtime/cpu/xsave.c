/* XSAVE, XSAVEOPT, XSAVEC and XRSTOR, by the rules of Intel's manual, volume 1, chapter 13. */
#include "exec/runtime/access.h"
#include "exec/runtime/cpu/undefined.h"
#include "exec/runtime/cpu/xstate.h"
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/load/modules.h"
#include "exec/runtime/translate/cache.h"
#include "exec/runtime/translate/lifetime.h"

#define COMPACTED (UINT64_C(1) << 63)

typedef struct area_call {
  te_gate_call call;
  te_operand_address address;
  uint64_t next_pc;
  bool compacts;
} area_call;

typedef bool transfer_fn(uint64_t address, void *own, size_t size);

static bool write_out(uint64_t address, void *own, size_t size) {
  return te_access_write(address, own, size);
}

static bool transfer_range(transfer_fn *transfer, uint64_t area, te_xstate *state, size_t start, size_t end) {
  return transfer(area + start, (uint8_t *)state + start, end - start);
}

/* `layout` has the components of a compacted area, or is 0. */
static bool transfer_components(transfer_fn *transfer, uint64_t area, te_xstate *state, uint64_t components,
                                uint64_t layout) {
  bool done = true;
  if (components & TE_XCR0(X87))
    done =
        transfer_range(transfer, area, state, 0, offsetof(te_legacy_state, mxcsr)) &&
        transfer_range(transfer, area, state, offsetof(te_legacy_state, x87), offsetof(te_legacy_state, xmm));
  if (done && components & TE_XCR0(SSE))
    done = transfer_range(transfer, area, state, offsetof(te_legacy_state, xmm),
                          offsetof(te_legacy_state, reserved));
  for (uint32_t i = TE_XSTATE_YMM; done && i < TE_XSTATE_LIMIT; i++) {
    if (!(components >> i & 1)) continue;
    const te_xstate_part *part = &te_xstate_parts[i];
    const uint32_t offset =
        layout ? te_xstate_size(layout & ((UINT64_C(2) << i) - 1), true) - part->size : part->offset;
    done = transfer(area + offset, (uint8_t *)state + part->offset, part->size);
  }
  return done;
}

static bool transfer_mxcsr(transfer_fn *transfer, uint64_t area, te_xstate *state) {
  return transfer_range(transfer, area, state, offsetof(te_legacy_state, mxcsr),
                        offsetof(te_legacy_state, x87));
}

/* 0 after raising #GP. */
static uint64_t area_of(te_exec_thread *thread, const area_call *call) {
  const uint64_t area = te_linear_address(&call->address, thread->frame.registers);
  if (area && area % alignof(te_xstate) == 0) return area;
  te_raise_protection_fault(thread, call->call.pc);
  return 0;
}

static uint64_t requested(const te_exec_thread *thread) {
  const uint64_t *registers = thread->frame.registers;
  return (registers[TE_RDX] << 32 | (uint32_t)registers[TE_RAX]) & te_xstate_components();
}

static void save(te_exec_thread *thread, const te_gate_call *gate_call) {
  const area_call *call = (const area_call *)gate_call;
  const uint64_t area = area_of(thread, call), components = requested(thread),
                 header = area + offsetof(te_xstate, header);
  if (!area) return;
  te_xstate state;
  te_xstate_header old = {0};
  te_xstate_save(thread, &state, components);
  const uint64_t in_use = state.header.in_use;
  bool done = te_access_read(header, &old, sizeof old);
  state.header = call->compacts ? (te_xstate_header){.in_use = in_use, .compacted = COMPACTED | components}
                                : (te_xstate_header){.in_use = in_use | (old.in_use & ~components)};
  done = done &&
         transfer_components(write_out, area, &state, call->compacts ? in_use : components,
                             state.header.compacted) &&
         (!(components & (call->compacts ? TE_XCR0(SSE) : TE_XCR0_AVX)) ||
          transfer_mxcsr(write_out, area, &state)) &&
         te_access_write(header, &state.header, (1U + call->compacts) * sizeof(uint64_t));
  if (!done) te_raise_access_fault(thread, gate_call->pc);
}

static bool is_valid(const te_xstate_header *header) {
  static const uint64_t zero[6];
  const uint64_t layout = header->compacted & ~COMPACTED;
  if (!(header->compacted & COMPACTED))
    return !(header->in_use & ~te_xstate_components()) && !layout && !header->reserved[0];
  return !(layout & ~te_xstate_components()) && !(header->in_use & ~layout) &&
         memcmp(header->reserved, zero, sizeof zero) == 0;
}

static void raise_no_permission(te_exec_thread *thread, uint64_t pc) {
  te_explain_sigill(thread, pc, (te_sigill_report){TE_SIGILL_NO_PERMISSION, .instruction = "xrstor"});
  te_raise_undefined(thread, pc, ILL_ILLOPC);
}

/* False after raising a fault. */
static bool read_area(te_exec_thread *thread, uint64_t pc, uint64_t area, te_xstate *state,
                      uint64_t components) {
  const te_xstate_header *header = &state->header;
  bool present = te_access_read(area + offsetof(te_xstate, header), &state->header, sizeof *header);
  state->legacy.mxcsr = TE_INITIAL_MXCSR;
  if (present && is_valid(header))
    present =
        transfer_components(te_access_read, area, state, components & header->in_use, header->compacted) &&
        (!(header->compacted ? components & header->in_use & TE_XCR0(SSE) : components & TE_XCR0_AVX) ||
         transfer_mxcsr(te_access_read, area, state));
  if (!present)
    te_raise_access_fault(thread, pc);
  else if (!is_valid(header) || !te_mxcsr_is_valid(state->legacy.mxcsr))
    te_raise_protection_fault(thread, pc);
  else if (components & header->in_use & TE_XCR0(TILE_DATA) && !te_use_tile_data(thread, te_find_site(pc)))
    raise_no_permission(thread, pc);
  else
    return true;
  return false;
}

static void restore(te_exec_thread *thread, const te_gate_call *gate_call) {
  const area_call *call = (const area_call *)gate_call;
  const uint64_t area = area_of(thread, call), components = requested(thread);
  te_xstate state;
  if (!area || !read_area(thread, gate_call->pc, area, &state, components)) return;
  if (state.header.compacted && !(components & TE_XCR0(SSE)))
    __asm__ volatile("stmxcsr %0" : "=m"(state.legacy.mxcsr));
  te_xstate_load(thread, &state, components,
                 components & TE_XCR0(TILE_CONFIG) ? te_find_site(gate_call->pc) : 0);
  if (!gate_call->follow && te_companion_must_follow(thread)) te_resume_at(thread, call->next_pc);
}

void te_emit_xsave(te_emitter *emitter, const te_code_instruction *instruction, bool follow) {
  const bool restores = te_instruction_is(instruction, ZYDIS_MNEMONIC_XRSTOR) ||
                        te_instruction_is(instruction, ZYDIS_MNEMONIC_XRSTOR64);
  area_call *call = te_block_allocate(sizeof *call);
  *call = (area_call){
      {.function = restores ? restore : save, .pc = instruction->pc, .follow = follow},
      te_operand_address_of(&instruction->decoded, &instruction->operands[0].mem, instruction->pc),
      instruction->pc + instruction->length,
      te_instruction_is(instruction, ZYDIS_MNEMONIC_XSAVEC) ||
          te_instruction_is(instruction, ZYDIS_MNEMONIC_XSAVEC64)};
  te_emit_call(emitter, &call->call);
}
