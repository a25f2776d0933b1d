/* Runs tile instructions on the thread's machine. */
#include "exec/runtime/tiles/tiles.h"
#include "exec/runtime/access.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/load/modules.h"
#include "exec/runtime/tiles/generated.h"
#include "exec/runtime/tiles/host.h"
#include "exec/runtime/tiles/state.h"
#include "exec/runtime/translate/cache.h"

/* PREFETCHW is taken for T0. */
static te_hint hint_of(const te_code_instruction *prefetch) {
  if (te_instruction_is(prefetch, ZYDIS_MNEMONIC_PREFETCHT1)) return TE_HINT_T1;
  if (te_instruction_is(prefetch, ZYDIS_MNEMONIC_PREFETCHT2)) return TE_HINT_T2;
  return te_instruction_is(prefetch, ZYDIS_MNEMONIC_PREFETCHNTA) ? TE_HINT_NTA : TE_HINT_T0;
}

/* gdb's steps are of single tile instructions. */
bool te_is_watched_prefetch(const te_code_instruction *instruction) {
  return te_serves_profile(&te_runtime.options) && !te_runtime.options.gdb &&
         te_ordinary_of(instruction).action == TE_ORDINARY_PREFETCH;
}

static te_step_kind kind_of(const te_x86_instruction *tile) {
  if (tile->error != TE_ENCODING_OK) return TE_STEP_INVALID;
  const te_form form = te_ops[tile->opcode].form;
  if (form == TE_FORM_ROW) return TE_STEP_ROW_MOVE;
  if (form == TE_FORM_CONFIG || form == TE_FORM_BARE) return TE_STEP_CONFIG;
  if (!te_form_has_memory(form)) return TE_STEP_FIXED;
  const bool plain = tile->base < TE_X86_GPR_COUNT && tile->index < TE_X86_GPR_COUNT && !tile->address32 &&
                     tile->segment == TE_X86_FLAT;
  return plain ? TE_STEP_PLAIN_ROWS : TE_STEP_RESOLVED;
}

/* Sets the step's site, and returns the one under which it is counted. */
static te_site place_step(te_tile_step *step) {
  const te_site site = step->op.site = te_site_at(step->pc);
  if (te_site_module(site)) return site;
  const te_site kernel = te_serves_profile(&te_runtime.options) ? te_generated_site(step->pc) : 0;
  step->op.site |= kernel - te_site_address(kernel);
  return te_runtime.options.profile ? kernel : 0;
}

void te_make_tile_step(te_tile_step *step, const te_code_instruction *instruction) {
  static const uint64_t no_registers[TE_X86_GPR_COUNT];
  static uint64_t serial;
  step->pc = instruction->pc;
  step->serial = ++serial;
  if (!instruction->is_tile) {
    step->kind = TE_STEP_ORDINARY;
    step->ordinary = te_ordinary_of(instruction);
    if (!te_is_watched_prefetch(instruction)) return;
    step->kind = TE_STEP_WATCHED_PREFETCH;
    step->hint = (uint8_t)hint_of(instruction);
    place_step(step);
    return;
  }
  step->instruction = instruction->tile;
  step->kind = kind_of(&instruction->tile);
  te_x86_resolve(&step->instruction, no_registers, step->pc, 0, &step->op);
  step->counter = te_channel_counter(place_step(step), te_ops[step->op.opcode].form == TE_FORM_MULTIPLY);
}

/* Each rule is explained once for each place, since a program may fault there again and again, as with a
 * guard page that it moves along. */
static void explain(const te_exec_thread *thread, te_tile_step *step, const te_event *event) {
  const uint32_t bit = 1U << event->fault.rule;
  if (__atomic_fetch_or(&step->explained, bit, __ATOMIC_RELAXED) & bit) return;
  te_message message = {.kind = TE_MESSAGE_FAULT, .fault = te_fault_report_of(&thread->machine, event)};
  message.fault.thread = thread->number;
  te_channel_send(&message);
}

__attribute__((cold)) static void raise_fault(te_exec_thread *thread, te_tile_step *step,
                                              const te_event *event) {
  const tileemu_status kind = event->fault.kind;
  if (thread->tiles.sink.put) te_channel_publish(&thread->tiles);
  explain(thread, step, event);
  if (kind == TILEEMU_FAULT_PF)
    te_raise_access_fault(thread, step->pc);
  else if (kind == TILEEMU_FAULT_GP)
    te_raise_protection_fault(thread, step->pc);
  else
    te_raise_undefined(thread, step->pc, kind == TILEEMU_FAULT_NM ? ILL_ILLOPC : ILL_ILLOPN);
}

__attribute__((cold)) static void raise_invalid(te_exec_thread *thread, te_tile_step *step) {
  const te_event event = {.op = &step->op,
                          .fault = {TILEEMU_FAULT_UD, TE_RULE_ENCODING, {step->instruction.error}}};
  thread->tiles.slot->stats.faults++;
  raise_fault(thread, step, &event);
}

/* A row or a pointer was not there. Loads and stores can be repeated, and from now on this thread probes each
 * row before it copies. */
static void repeat_step(te_exec_thread *thread) {
  te_end_planned(thread);
  if (thread->machine.memory.map == te_untouched_memory.map) thread->machine.memory = te_program_memory;
  te_resume_at(thread, thread->tiles.step->pc);
}

__attribute__((always_inline)) static inline bool perform(te_exec_thread *thread, te_tile_step *step,
                                                          const te_op *op) {
  te_event event;
  if (__builtin_expect(thread->machine.gate == TE_AMX_XFD_ARMED, 0)) te_permission_before(thread, op);
  if (!te_step(&thread->machine, op, &event)) {
    raise_fault(thread, step, &event);
    return false;
  }
  te_counter *counter = &thread->tiles.slot->counters[step->counter];
  counter->instructions++;
  if (step->kind == TE_STEP_FIXED) counter->macs += event.macs;
  if (thread->tiles.sink.put) te_channel_publish(&thread->tiles);
  return true;
}

static void watch_prefetch(te_exec_thread *thread, const te_tile_step *step) {
  const uint64_t address = te_address_sum(&step->ordinary.address, thread->frame.registers);
  __builtin_prefetch(te_pointer(address), 0, 2);
  if (!thread->tiles.started) return;
  te_monitor_prefetch(&thread->watch.monitor,
                      &(te_prefetch_record){address, step->op.site, (te_hint)step->hint});
  if (thread->tiles.sink.put) te_channel_publish(&thread->tiles);
}

__attribute__((noinline)) static bool run_rare_step(te_exec_thread *thread, te_tile_step *step) {
  te_op op;
  if (step->kind == TE_STEP_WATCHED_PREFETCH) {
    watch_prefetch(thread, step);
    return true;
  }
  if (step->kind == TE_STEP_INVALID) {
    raise_invalid(thread, step);
    return false;
  }
  /* For the program, GS has base 0. */
  const uint64_t segment_base = step->instruction.segment == TE_X86_FS ? te_fs_base() : 0;
  te_x86_resolve(&step->instruction, thread->frame.registers, step->pc, segment_base, &op);
  op.site = step->op.site;
  if (!perform(thread, step, &op)) return false;
  if (step->kind == TE_STEP_CONFIG && op.opcode != TILEEMU_OP_STTILECFG) thread->tiles.has_loose_data = false;
  if (step->kind == TE_STEP_CONFIG && te_runtime.host_has_amx) te_host_tiles_mirror(thread);
  if (step->kind == TE_STEP_ROW_MOVE)
    te_companion_set_zmm(thread, op.amx.zmm, &thread->machine.state.zmm[op.amx.zmm]);
  return true;
}

static inline const te_op *add_registers(te_op *op, const te_tile_step *step, const uint64_t *registers) {
  op->opcode = step->op.opcode;
  op->site = step->op.site;
  op->amx = step->op.amx;
  op->amx.address = te_rows_address(step, registers);
  op->amx.stride = te_rows_stride(step, registers);
  return op;
}

/* Prefetches alone do not make a thread one that has used the tiles. */
static bool uses_tiles(const te_tile_batch *batch) {
  for (uint32_t i = 0; i < batch->count; i++)
    if (batch->steps[i].kind < TE_STEP_ORDINARY) return true;
  return false;
}

void te_run_tile_batch(te_exec_thread *thread, const te_gate_call *call) {
  te_tile_batch *batch = (te_tile_batch *)call;
  uint64_t *registers = thread->frame.registers;
  te_op op;
  if (!thread->tiles.started && uses_tiles(batch)) te_tiles_start(thread);
  if (te_runtime.host_has_amx && thread->tiles.started) te_host_tiles_adopt(thread);
  thread->rescue = repeat_step;
  for (te_tile_step *step = batch->steps, *const end = step + batch->count; step < end; step++) {
    while (te_step_is_usual(step) && te_takes_plans(&thread->machine)) {
      te_tile_step *const first = step;
      step = te_run_planned(thread, batch, step);
      if (step == end) return;
      if (step == first) break;
    }
    thread->tiles.step = step;
    if (step->kind == TE_STEP_FIXED) {
      if (!perform(thread, step, &step->op)) return;
    } else if (step->kind == TE_STEP_PLAIN_ROWS) {
      if (!perform(thread, step, add_registers(&op, step, registers))) return;
    } else if (step->kind == TE_STEP_ORDINARY) {
      te_run_ordinary(&step->ordinary, &thread->frame);
    } else if (!run_rare_step(thread, step)) {
      return;
    }
  }
}
