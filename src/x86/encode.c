/* An AMX instruction to machine code, in its shortest form. */
#include "x86/encoding.h"

enum { RSP = 4, RBP = 5, ZMM_COUNT = 32 };

/* The register numbers that the prefix and ModRM hold between them. */
typedef struct fields {
  uint32_t reg, rm, index, vvvv;
} fields;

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
  if (in->base == TE_X86_RIP) return form == TE_FORM_CONFIG && !indexed;
  return is_register(in->base) || in->base == TE_X86_NO_REGISTER;
}

static bool collect(const te_x86_instruction *in, te_form form, fields *out) {
  *out = (fields){0};
  if ((in->tile | in->a | in->b) >= TE_TILES) return false;
  if (form == TE_FORM_ROW) {
    *out = (fields){
        .reg = in->zmm, .rm = in->tile, .vvvv = is_register(in->row_register) ? in->row_register : 0};
    return in->zmm < ZMM_COUNT && (is_register(in->row_register) || in->row_register == TE_X86_NO_REGISTER);
  }
  if (form != TE_FORM_BARE && form != TE_FORM_CONFIG) out->reg = in->tile;
  if (form == TE_FORM_MULTIPLY || form == TE_FORM_TWO_TILES) out->rm = in->a;
  if (form == TE_FORM_MULTIPLY) out->vvvv = in->b;
  if (!te_x86_has_memory(form)) return true;
  if (is_register(in->base)) out->rm = in->base;
  if (is_register(in->index)) out->index = in->index;
  return address_is_encodable(in, form);
}

static uint8_t *put_address(uint8_t *at, const te_x86_instruction *in, te_form form, const fields *f) {
  const bool based = is_register(in->base), indexed = is_register(in->index);
  const uint32_t base = based ? f->rm & 7 : RBP;
  const bool short_displacement = in->displacement >= INT8_MIN && in->displacement <= INT8_MAX;
  const uint32_t mod = !based || (in->displacement == 0 && base != RBP) ? 0 : short_displacement ? 1 : 2;
  const bool sib = form != TE_FORM_CONFIG || indexed || base == RSP || in->base == TE_X86_NO_REGISTER;
  *at++ = (uint8_t)(mod << 6 | (f->reg & 7) << 3 | (sib ? RSP : base));
  if (sib) *at++ = (uint8_t)((indexed ? (uint32_t)in->scale << 6 | (f->index & 7) << 3 : RSP << 3) | base);
  const uint32_t size = mod == 1 ? 1 : mod == 2 || !based ? 4 : 0;
  for (uint32_t i = 0; i < size; i++) *at++ = (uint8_t)((uint32_t)in->displacement >> 8 * i);
  return at;
}

size_t te_x86_encode(const te_x86_instruction *instruction, uint8_t bytes[TE_X86_MAX_LENGTH]) {
  if (!te_opcode_valid(instruction->opcode) || te_opcode_is_xe(instruction->opcode)) return 0;
  const te_op_info *info = &te_ops[instruction->opcode];
  fields f;
  if (!collect(instruction, info->form, &f)) return 0;
  const bool memory = te_x86_has_memory(info->form), row_move = info->form == TE_FORM_ROW;
  const bool immediate = row_move && instruction->row_register == TE_X86_NO_REGISTER;
  const uint32_t extensions = bit(~f.reg, 3, 7) | bit(~f.index, 3, 6) | bit(~f.rm, 3, 5);
  const uint32_t vvvv_pp = (~f.vvvv & 15) << 3 | (immediate ? info->imm_prefix : info->prefix);
  uint8_t *at = bytes;
  if (memory && instruction->segment != TE_X86_FLAT) *at++ = instruction->segment == TE_X86_FS ? 0x64 : 0x65;
  if (memory && instruction->address32) *at++ = 0x67;
  if (row_move || (f.rm | f.index) >= 16) {
    *at++ = 0x62;
    *at++ = (uint8_t)(extensions | bit(~f.reg, 4, 4) | bit(f.rm, 4, 3) | (immediate ? 3U : info->map));
    *at++ = (uint8_t)(vvvv_pp | bit(~f.index, 4, 2));
    *at++ = (uint8_t)((row_move ? 0x40U : 0U) | bit(~f.vvvv, 4, 3));
  } else {
    *at++ = 0xC4;
    *at++ = (uint8_t)(extensions | info->map);
    *at++ = (uint8_t)vvvv_pp;
  }
  *at++ = immediate ? info->imm_byte : info->byte;
  if (memory)
    at = put_address(at, instruction, info->form, &f);
  else
    *at++ = (uint8_t)(0xC0 | (f.reg & 7) << 3 | f.rm);
  if (immediate) *at++ = instruction->row;
  return (size_t)(at - bytes);
}
