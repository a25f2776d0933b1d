/* Turns a plan into host code. */
#include "exec/runtime/translate/translate.h"
#include "exec/runtime/gdb.h"
#include "exec/runtime/linux/syscalls.h"
#include "exec/runtime/load/cpuid.h"
#include "exec/runtime/tiles/tiles.h"
#include "exec/runtime/translate/far_operand.h"
#include "exec/runtime/translate/transfers.h"
#include <string.h>

static te_gate_call call_at(const te_item *item, te_gate_fn *function) {
  return (te_gate_call){.function = function, .pc = item->instruction.pc, .follow = item->follow};
}

static void emit_near_copy(te_emitter *emitter, const te_code_instruction *instruction) {
  uint8_t *copy = emitter->at;
  te_emit_bytes(emitter, instruction->bytes, instruction->length);
  if (!instruction->target) return;
  const uint32_t displacement = (uint32_t)(instruction->target - te_address(emitter->at));
  memcpy(copy + instruction->decoded.raw.disp.offset, &displacement, sizeof displacement);
}

static void emit_copy(te_emitter *emitter, const te_item *item, te_pc_map_entry *origin) {
  const te_code_instruction *instruction = &item->instruction;
  origin->companion = te_avx512_before_native(emitter, &instruction->decoded, instruction->operands);
  if (instruction->target && !te_arena_reaches(instruction->target))
    te_emit_far_copy(emitter, instruction, origin);
  else
    emit_near_copy(emitter, instruction);
  te_map_pc(emitter, te_item_end(item), item->follow_after);
  te_companion_after_copy(emitter, instruction, item->follow);
}

/* A call that the filter does not list skips the gate. SYSCALL overwrites RCX and R11 anyway, but keeps the
 * flags. Returns the end of the short jump that skips. */
static uint8_t *emit_syscall_filter(te_emitter *emitter) {
  te_load_immediate(emitter, TE_R11, te_address(te_syscall_filter()));
  TE_EMIT(emitter, 0x0F, 0xB6, 0xC8);             /* movzx ecx, al */
  TE_EMIT(emitter, 0x41, 0x0F, 0xB6, 0x0C, 0x0B); /* movzx ecx, byte [r11 + rcx] */
  TE_EMIT(emitter, 0xE3, 0);                      /* jrcxz native */
  return emitter->at;
}

static void emit_intercept(te_emitter *emitter, const te_item *item) {
  const bool is_syscall = te_instruction_is(&item->instruction, ZYDIS_MNEMONIC_SYSCALL);
  const bool is_cpuid = te_instruction_is(&item->instruction, ZYDIS_MNEMONIC_CPUID);
  te_intercept *intercept = te_allocate(sizeof *intercept);
  intercept->call = call_at(item, is_syscall ? te_handle_syscall
                                  : is_cpuid ? te_handle_cpuid
                                             : te_handle_xgetbv);
  uint8_t *skip = is_syscall ? emit_syscall_filter(emitter) : NULL;
  te_emit_call(emitter, &intercept->call);
  if (skip) skip[-1] = (uint8_t)(emitter->at - skip);
  intercept->native = intercept->call.next;
  te_emit_bytes(emitter, item->instruction.bytes, item->instruction.length);
  intercept->call.next = te_address(emitter->at);
}

/* One call runs neighbouring tile instructions, and the address arithmetic and prefetches between them. */
static uint32_t batch_length(const te_item *first, const te_item *end) {
  uint32_t length = 1;
  for (const te_item *item = first + 1; item < end && !item->is_label; item++) {
    if (item->treatment == TE_TREAT_TILE)
      length = (uint32_t)(item - first) + 1;
    else if (item->treatment != TE_TREAT_COPY || !te_is_address_step(&item->instruction))
      break;
  }
  return length;
}

static void emit_batch(te_emitter *emitter, const te_item *first, uint32_t count) {
  te_tile_batch *batch = te_allocate(sizeof *batch + count * sizeof(te_tile_step));
  batch->call = call_at(first, te_run_tile_batch);
  batch->count = count;
  for (uint32_t i = 0; i < count; i++)
    te_make_tile_step(&batch->steps[i], &first[i].instruction, first[i].follow);
  te_emit_call(emitter, &batch->call);
}

/* Returns how many items it has dealt with. */
static uint32_t emit_item(te_emitter *emitter, te_exits *exits, te_item *item, const te_item *end) {
  te_pc_map_entry *origin = te_map_pc(emitter, item->instruction.pc, item->follow);
  const bool inline_code = item->treatment == TE_TREAT_COPY || item->treatment == TE_TREAT_COMPANION;
  uint32_t count = 1;
  if (!inline_code || item->is_label) te_avx512_settle(emitter);
  if (inline_code && !item->follow) emitter->zero_uppers |= UINT16_MAX; /* see companion.h */
  item->host = emitter->at;
  switch (item->treatment) {
  case TE_TREAT_COPY:
    emit_copy(emitter, item, origin);
    break;
  case TE_TREAT_TRANSFER:
    te_emit_transfer(emitter, exits, item, origin);
    break;
  case TE_TREAT_TILE:
    count = batch_length(item, end);
    emit_batch(emitter, item, count);
    break;
  case TE_TREAT_INTERCEPT:
    emit_intercept(emitter, item);
    break;
  case TE_TREAT_COMPANION:
    origin->companion = te_companion_emit(emitter, &item->instruction);
    break;
  }
  return count;
}

te_block *te_translate(uint64_t pc, bool follow) {
  static te_plan plan;
  static te_exits exits;
  te_emitter emitter = {.at = te_arena_open(pc, TE_MAX_BLOCK_INSTRUCTIONS + 1),
                        .state_offset = offsetof(te_exec_thread, companion.avx512),
                        .host_has_zmm = te_companion_host.zmm};
  te_make_plan(&plan, pc, follow);
  if (plan.count == 0) return NULL;
  const te_item *last = &plan.items[plan.count - 1];
  te_block *block = te_allocate(sizeof *block);
  block->pc = pc;
  block->source_size = (uint32_t)(te_item_end(last) - pc);
  block->source = memcpy(te_allocate(block->source_size), plan.source, block->source_size);
  block->first_length = plan.items[0].instruction.length;
  te_emit_align(&emitter, 16);
  if (follow) te_emit_probe(&emitter, block);
  if (!follow) te_gdb_emit_header(&emitter, pc, te_item_end(last));
  block->entry = emitter.at;
  exits.count = 0;
  for (uint32_t i = 0; i < plan.count;) i += emit_item(&emitter, &exits, &plan.items[i], last + 1);
  if (te_falls_through(last->instruction.flow)) {
    te_map_pc(&emitter, te_item_end(last), last->follow_after);
    te_avx512_settle(&emitter);
    te_emit_jump(&emitter, &exits, te_item_end(last), last->follow_after);
  }
  te_emit_exits(&emitter, &exits, &plan);
  te_arena_close(&emitter);
  return block;
}
