/* Host code for jumps, calls and returns. None of it changes a flag, and an access that can fault comes
 * before any register has changed. */
#include "exec/runtime/translate/transfers.h"
#include "exec/runtime/translate/far_operand.h"
#include "exec/runtime/translate/lifetime.h"

enum { NOP = 0x90, JUMP = 0xE9, CACHE_LINE = 64, RETURN_WITH_COUNT = 0xC2, MODRM_REG = 0x38 };

/* Links are rewritten while other threads run them, so a displacement must lie within one cache line. */
static void emit_exit(te_emitter *emitter, te_exits *exits, const uint8_t *opcode, uint32_t size,
                      uint64_t target, bool follow) {
  while (te_address(emitter->at + size) % CACHE_LINE > CACHE_LINE - 4) TE_EMIT(emitter, NOP);
  te_emit_bytes(emitter, opcode, size);
  exits->jumps[exits->count++] = (struct te_exit_jump){emitter->at, target, follow};
  te_emit_32(emitter, 0);
}

void te_emit_jump(te_emitter *emitter, te_exits *exits, uint64_t target, bool follow) {
  emit_exit(emitter, exits, (const uint8_t[]){JUMP}, 1, target, follow);
}

static void emit_loop(te_emitter *emitter, te_exits *exits, const te_item *item) {
  te_emit_bytes(emitter, item->instruction.bytes, item->instruction.length - 1U);
  TE_EMIT(emitter, 2); /* taken, it hops over a short jump past the exit */
  te_map_pc(emitter, te_item_end(item));
  TE_EMIT(emitter, 0xEB, 0);
  uint8_t *taken = emitter->at;
  te_map_pc(emitter, item->instruction.target);
  te_emit_jump(emitter, exits, item->instruction.target, item->follow_after);
  te_land_short(emitter, taken);
}

/* The return address is a constant after the jump that follows; emit_constant puts it there. */
static uint8_t *emit_push(te_emitter *emitter) {
  TE_EMIT(emitter, 0xFF, 0x35, 0, 0, 0, 0); /* push [rip + constant] */
  return emitter->at - 4;
}

static void emit_constant(te_emitter *emitter, uint8_t *displacement, uint64_t value) {
  te_emit_align(emitter, sizeof value);
  te_set_displacement(displacement, te_address(emitter->at));
  te_emit_64(emitter, value);
}

/* Re-encodes the operand of an indirect jump or call as `mov rcx, operand`. */
static void emit_load_target(te_emitter *emitter, const te_code_instruction *instruction) {
  const ZydisDecodedInstruction *decoded = &instruction->decoded;
  const uint8_t modrm = decoded->raw.modrm.offset;
  te_emit_address_prefixes(emitter, instruction);
  const uint8_t rex =
      decoded->attributes & ZYDIS_ATTRIB_HAS_REX ? decoded->raw.rex.X << 1 | decoded->raw.rex.B : 0;
  TE_EMIT(emitter, 0x48 | rex, 0x8B, (instruction->bytes[modrm] & ~MODRM_REG) | TE_RCX << 3);
  te_emit_bytes(emitter, instruction->bytes + modrm + 1, instruction->length - modrm - 1U);
  if (instruction->target) te_set_displacement(emitter->at - 4, instruction->target);
}

static void emit_miss(te_emitter *emitter, bool follow) {
  te_general(emitter, TE_JUMP, TE_DIGIT_JUMP,
             te_gs_rm(follow ? offsetof(te_exec_thread, miss) : offsetof(te_exec_thread, miss_unfollowed)));
}

/* With RCX saved and the target at GS. Without `follow`, it runs on if the target is to be run natively. */
static void emit_lookup(te_emitter *emitter, bool follow) {
  TE_EMIT(emitter, 0x65, 0x0F, 0xB7, 0x0C, 0x25); /* movzx ecx, word gs:[target] */
  te_emit_32(emitter, TE_GS_TARGET);
  TE_EMIT(emitter, 0x65, 0x48, 0x8B, 0x0C, 0xCD); /* mov rcx, gs:[lookup + rcx * 8] */
  te_emit_32(emitter, follow ? offsetof(te_exec_thread, lookup[1]) : offsetof(te_exec_thread, lookup[0]));
  TE_EMIT(emitter, 0xE3, 0); /* jrcxz miss */
  uint8_t *missed = emitter->at, *native = NULL;
  if (!follow) {
    TE_EMIT(emitter, 0x48, 0x8D, 0x49, (uint8_t)-TE_RUN_NATIVELY, 0xE3,
            0); /* lea rcx, [rcx - that]; jrcxz native */
    native = emitter->at;
    TE_EMIT(emitter, 0x48, 0x8D, 0x49, TE_RUN_NATIVELY);
  }
  TE_EMIT(emitter, 0xFF, 0xE1); /* jmp rcx */
  te_land_short(emitter, missed);
  emit_miss(emitter, follow);
  if (native) te_land_short(emitter, native);
}

static void emit_indirect(te_emitter *emitter, const te_item *item) {
  const te_code_instruction *instruction = &item->instruction;
  te_general(emitter, TE_MOV_STORE, TE_RCX, te_gs_rm(TE_GS_SPARE_RCX));
  te_pc_map_entry *origin = te_map_pc(emitter, instruction->pc);
  origin->borrows_rcx = true;
  if (instruction->flow == TE_FLOW_RETURN)
    TE_EMIT(emitter, 0x48, 0x8B, 0x0C, 0x24); /* mov rcx, [rsp] */
  else if (te_is_rewritten(instruction))
    te_general(emitter, TE_MOV_LOAD, TE_RCX, te_gs_rm(TE_GS_TARGET)); /* apx/rewrite.h */
  else if (instruction->target && !te_arena_reaches(instruction->target))
    te_emit_far_load(emitter, instruction, origin);
  else
    emit_load_target(emitter, instruction);
  te_general(emitter, TE_MOV_STORE, TE_RCX, te_gs_rm(TE_GS_TARGET));
  if (instruction->flow == TE_FLOW_RETURN) {
    const bool counts = instruction->decoded.opcode == RETURN_WITH_COUNT;
    TE_EMIT(emitter, 0x48, 0x8D, 0xA4, 0x24); /* lea rsp, [rsp + 8 + count] */
    te_emit_32(emitter, 8U + (counts ? (uint16_t)instruction->decoded.raw.imm[0].value.u : 0U));
  }
  uint8_t *pushed = NULL;
  if (instruction->flow == TE_FLOW_INDIRECT_CALL) {
    te_general(emitter, TE_MOV_LOAD, TE_RCX, te_gs_rm(TE_GS_SPARE_RCX));
    pushed = emit_push(emitter);
  }
  te_map_pc(emitter, TE_PC_AT_TARGET)->borrows_rcx = true;
  if (item->follow_after || item->stays) emit_lookup(emitter, item->follow_after);
  if (!item->follow_after) {
    te_general(emitter, TE_MOV_LOAD, TE_RCX, te_gs_rm(TE_GS_SPARE_RCX));
    te_general(emitter, TE_JUMP, TE_DIGIT_JUMP, te_gs_rm(TE_GS_TARGET));
  }
  if (pushed) emit_constant(emitter, pushed, te_item_end(item));
}

void te_emit_transfer(te_emitter *emitter, te_exits *exits, const te_item *item) {
  const te_code_instruction *instruction = &item->instruction;
  if (instruction->flow == TE_FLOW_BRANCH) {
    const uint8_t opcode[] = {0x0F, 0x80 | (instruction->decoded.opcode & 0x0F)};
    emit_exit(emitter, exits, opcode, sizeof opcode, instruction->target, item->follow_after);
  } else if (instruction->flow == TE_FLOW_LOOP) {
    emit_loop(emitter, exits, item);
  } else if (instruction->flow == TE_FLOW_JUMP) {
    te_emit_jump(emitter, exits, instruction->target, item->follow_after);
  } else if (instruction->flow == TE_FLOW_CALL) {
    uint8_t *pushed = emit_push(emitter);
    te_map_pc(emitter, instruction->target);
    te_emit_jump(emitter, exits, instruction->target, item->follow_after);
    emit_constant(emitter, pushed, te_item_end(item));
  } else {
    emit_indirect(emitter, item);
  }
}

static void emit_link(te_emitter *emitter, const struct te_exit_jump *jump, te_block *block) {
  te_link *link = te_block_allocate(sizeof *link);
  link->sibling = block->outgoing;
  block->outgoing = link;
  link->call = (te_gate_call){.function = te_resolve_link, .pc = jump->target, .follow = jump->follow};
  link->displacement = jump->displacement;
  te_emit_align(emitter, sizeof(uint64_t));
  te_map_pc(emitter, jump->target);
  link->stub = emitter->at;
  TE_EMIT(emitter, 0xFF, 0x25, 2, 0, 0, 0, NOP, NOP); /* jmp [rip + far] */
  link->far = (volatile uint64_t *)emitter->at;
  te_emit_64(emitter, te_address(emitter->at + sizeof(uint64_t)));
  te_emit_call(emitter, &link->call);
  te_set_displacement(jump->displacement, te_address(link->stub));
}

void te_emit_exits(te_emitter *emitter, const te_exits *exits, te_plan *plan, te_block *block) {
  for (const struct te_exit_jump *jump = exits->jumps; jump < exits->jumps + exits->count; jump++) {
    const te_item *label = te_plan_item_at(plan, jump->target, jump->follow);
    if (label)
      te_set_displacement(jump->displacement, te_address(label->host));
    else
      emit_link(emitter, jump, block);
  }
}

void te_emit_probe(te_emitter *emitter, te_block *block, bool follow) {
  te_map_pc(emitter, TE_PC_AT_TARGET)->borrows_rcx = true; /* which may be another block's address */
  block->key = (volatile uint64_t *)emitter->at;
  te_emit_64(emitter, ~block->pc);
  block->probe = emitter->at;
  te_general(emitter, TE_MOV_STORE, TE_RDX, te_gs_rm(TE_GS_SPARE_OTHER));
  te_pc_map_entry *probing = te_map_pc(emitter, TE_PC_AT_TARGET);
  probing->borrows_rcx = true;
  probing->borrowed = TE_RDX;
  TE_EMIT(emitter, 0x48, 0x8B, 0x15, 0, 0, 0, 0); /* mov rdx, [rip + key] */
  te_set_displacement(emitter->at - 4, te_address(block->key));
  te_general(emitter, TE_MOV_LOAD, TE_RCX, te_gs_rm(TE_GS_TARGET));
  TE_EMIT(emitter, 0x48, 0x8D, 0x0C, 0x11); /* lea rcx, [rcx + rdx] */
  te_general(emitter, TE_MOV_LOAD, TE_RDX, te_gs_rm(TE_GS_SPARE_OTHER));
  TE_EMIT(emitter, 0xE3, 0); /* jrcxz hit */
  uint8_t *missed = emitter->at;
  emit_miss(emitter, follow);
  te_land_short(emitter, missed);
  te_general(emitter, TE_MOV_LOAD, TE_RCX, te_gs_rm(TE_GS_SPARE_RCX));
}
