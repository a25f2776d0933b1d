/* An AMX instruction to machine code, in its shortest form. */
#include "x86/encoding.h"

enum { RSP = 4, RBP = 5 };

static uint32_t bit(uint32_t number, uint32_t from, uint32_t to) {
  return (number >> from & 1) << to;
}

static bool is_register(uint8_t number) {
  return number < TE_X86_GPR_COUNT;
}

static bool address_is_encodable(const te_x86_instruction *in, te_form form) {
  const bool indexed = in->index != TE_X86_NO_REGISTER;
  if (in->scale > 3 || in->segment > TE_X86_GS || (indexed && (!is_register(in->index) || in->index == RSP)))
    return false;
  if (in->base == TE_X86_RIP) return !te_form_has(form, TE_AMX_OPERAND_STRIDED) && !indexed;
  return is_register(in->base) || in->base == TE_X86_NO_REGISTER;
}

/* Puts each register's number in its slot. False if one has no such number. A bad tile in a field that the
 * form leaves out is refused too: the caller has filled in the wrong field. */
static bool fill_slots(const te_x86_instruction *in, te_form form, uint32_t slots[TE_SLOT_COUNT]) {
  if (in->tile >= TE_TILES || in->a >= TE_TILES || in->b >= TE_TILES) return false;
  TE_EACH_OPERAND(operand, form) {
    if (operand->slot == TE_SLOT_NONE) continue;
    if (in->numbers[operand->field] > te_largest_number(operand->kind)) return false;
    if (operand->kind != TE_AMX_OPERAND_ROW)
      slots[operand->slot] = in->numbers[operand->field];
    else if (is_register(in->row_register))
      slots[operand->slot] = in->row_register;
    else if (in->row_register != TE_X86_NO_REGISTER)
      return false;
  }
  return true;
}

static uint8_t *put_address(uint8_t *at, const te_x86_instruction *in, bool strided, uint32_t reg) {
  const bool based = is_register(in->base), indexed = is_register(in->index);
  const uint32_t base = based ? in->base & 7U : RBP;
  const bool short_displacement = in->displacement >= INT8_MIN && in->displacement <= INT8_MAX;
  const uint32_t mod = !based || (in->displacement == 0 && base != RBP) ? 0 : short_displacement ? 1 : 2;
  const bool sib = strided || indexed || base == RSP || in->base == TE_X86_NO_REGISTER;
  *at++ = (uint8_t)(mod << 6 | (reg & 7) << 3 | (sib ? RSP : base));
  if (sib) *at++ = (uint8_t)((indexed ? (uint32_t)in->scale << 6 | (in->index & 7U) << 3 : RSP << 3) | base);
  const uint32_t size = mod == 1 ? 1 : mod == 2 || !based ? 4 : 0;
  for (uint32_t i = 0; i < size; i++) *at++ = (uint8_t)((uint32_t)in->displacement >> 8 * i);
  return at;
}

size_t te_x86_encode(const te_x86_instruction *instruction, uint8_t bytes[TE_X86_MAX_LENGTH]) {
  if (!te_opcode_valid(instruction->opcode) || te_opcode_is_xe(instruction->opcode)) return 0;
  const te_op_info *info = &te_ops[instruction->opcode];
  const bool memory = te_form_has_memory(info->form);
  const bool immediate = info->immediate_code.map && instruction->row_register == TE_X86_NO_REGISTER;
  const te_x86_code *code = immediate ? &info->immediate_code : &info->code;
  uint32_t slots[TE_SLOT_COUNT] = {0};
  if (!fill_slots(instruction, info->form, slots) ||
      (memory && !address_is_encodable(instruction, info->form)))
    return 0;
  const uint32_t reg = slots[TE_SLOT_REG], rm = slots[TE_SLOT_RM], vvvv = slots[TE_SLOT_VVVV];
  /* The prefix extends a register in rm with the bits that it has for a base and an index. */
  const uint32_t base = memory && is_register(instruction->base) ? instruction->base : rm & 15;
  const uint32_t index = memory && is_register(instruction->index) ? instruction->index : bit(rm, 4, 3);
  const uint32_t first = bit(~reg, 3, 7) | bit(~index, 3, 6) | bit(~base, 3, 5) | code->map;
  const uint32_t second = bit(info->w, 0, 7) | (~vvvv & 15) << 3 | code->prefix;
  uint8_t *at = bytes;
  if (memory && instruction->segment != TE_X86_FLAT) *at++ = instruction->segment == TE_X86_FS ? 0x64 : 0x65;
  if (memory && instruction->address32) *at++ = 0x67;
  if (info->scheme == TE_SCHEME_EVEX || (base | index) >= 16) {
    *at++ = 0x62;
    *at++ = (uint8_t)(first | bit(~reg, 4, 4) | bit(base, 4, 3));
    *at++ = (uint8_t)(second | bit(~index, 4, 2));
    *at++ = (uint8_t)((uint32_t)info->length << 5 | bit(~vvvv, 4, 3));
  } else {
    *at++ = 0xC4;
    *at++ = (uint8_t)first;
    *at++ = (uint8_t)(second | bit(info->length, 0, 2));
  }
  *at++ = code->byte;
  if (memory)
    at = put_address(at, instruction, te_form_has(info->form, TE_AMX_OPERAND_STRIDED), reg);
  else
    *at++ = (uint8_t)(0xC0 | (reg & 7) << 3 | (rm & 7));
  if (immediate) *at++ = instruction->row;
  return (size_t)(at - bytes);
}
