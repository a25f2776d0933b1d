/* Finds room for the jump of a detour. */
#include "exec/runtime/translate/detour.h"
#include "exec/code/search.h"
#include "exec/runtime/translate/patch.h"

enum { LOOK_BACK = 40, RUN_UP = 64, SHORT_REACH = 127 + 2, ALIGNMENT = 16 };

static bool runs_straight(const uint8_t *code, const uint8_t *end) {
  te_code_instruction instruction;
  for (; code < end; code += instruction.length)
    if (!te_decode_instruction(code, (size_t)(end - code), 0, &instruction) ||
        instruction.flow != TE_FLOW_NEXT || instruction.sensitive)
      return false;
  return true;
}

/* The bytes of a MOV may be the end of another instruction. */
static bool starts_instruction(uint64_t address) {
  uint8_t code[RUN_UP + TE_X86_MAX_LENGTH];
  const size_t size = te_read_code(address - RUN_UP, code, sizeof code);
  return size > RUN_UP && te_surely_starts_instruction(code, code + RUN_UP, code + size);
}

uint64_t te_find_number_move(uint64_t pc, uint64_t number) {
  uint8_t code[LOOK_BACK];
  const size_t size = te_at_most(pc % TE_PAGE_BYTES, LOOK_BACK);
  if (te_read_code(pc - size, code, size) != size) return 0;
  for (size_t back = TE_JUMP_BYTES; back < size; back++) {
    const uint8_t *move = code + size - back;
    if (move[0] == TE_MOVE_TO_EAX && (uint32_t)te_read_int32(move + 1) == number)
      return runs_straight(move, code + size) && starts_instruction(pc - back) ? pc - back : 0;
  }
  return 0;
}

static bool is_filler(const te_code_instruction *instruction) {
  return te_instruction_is(instruction, ZYDIS_MNEMONIC_NOP) ||
         te_instruction_is(instruction, ZYDIS_MNEMONIC_INT3);
}

static bool ends_flow(te_flow flow) {
  return flow == TE_FLOW_JUMP || flow == TE_FLOW_INDIRECT_JUMP || flow == TE_FLOW_RETURN;
}

/* Padding is filler from the end of a flow up to the next aligned address. */
uint64_t te_find_padding(uint64_t pc) {
  uint8_t code[SHORT_REACH + 2 * ALIGNMENT];
  const size_t size = te_read_code(pc, code, te_at_most(TE_PAGE_BYTES - pc % TE_PAGE_BYTES, sizeof code));
  te_code_instruction instruction;
  uint64_t padding = 0;
  for (size_t at = 0; at < size && te_decode_instruction(code + at, size - at, pc + at, &instruction);) {
    if (!is_filler(&instruction)) padding = 0;
    at += instruction.length;
    if (padding && (pc + at) % ALIGNMENT == 0) {
      const te_patch_point *taken = te_patch_point_at(padding, false);
      if (pc + at - padding >= TE_JUMP_BYTES && (!taken || taken->stands_for == pc)) return padding;
      padding = 0;
    }
    if (ends_flow(instruction.flow) && (pc + at) % ALIGNMENT && at <= SHORT_REACH) padding = pc + at;
  }
  return 0;
}

uint64_t te_before_detour(uint64_t pc) {
  te_lock();
  const te_patch_point *point = te_patch_point_at(pc, false);
  if (point && point->stands_for) pc = point->stands_for;
  te_unlock();
  return pc;
}
