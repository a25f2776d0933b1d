/* Turns what Zydis decoded into a te_vector_op, and decides whose instruction it is. */
#include "exec/avx512/recipes.h"

#define LENGTHS(name)                                                                                        \
  ZYDIS_ISA_SET_##name##_128 : case ZYDIS_ISA_SET_##name##_256 : case ZYDIS_ISA_SET_##name##_512

static uint64_t main_extension_of(const ZydisDecodedInstruction *instruction) {
  /* clang-format off */
  switch (instruction->meta.isa_set) {
  case LENGTHS(AVX512_VNNI): return TE_EXTENSION(AVX512_VNNI);
  case LENGTHS(AVX512_BF16): return TE_EXTENSION(AVX512_BF16);
  case LENGTHS(AVX512_VBMI): return TE_EXTENSION(AVX512_VBMI);
  case LENGTHS(AVX512_VBMI2): return TE_EXTENSION(AVX512_VBMI2);
  case LENGTHS(AVX512_BITALG): return TE_EXTENSION(AVX512_BITALG);
  case LENGTHS(AVX512_VPOPCNTDQ): return TE_EXTENSION(AVX512_VPOPCNTDQ);
  case LENGTHS(AVX512_IFMA): return TE_EXTENSION(AVX512_IFMA);
  case LENGTHS(AVX512_GFNI): return TE_EXTENSION(GFNI) | TE_EXTENSION(AVX512F);
  case LENGTHS(AVX512_VAES): return TE_EXTENSION(VAES) | TE_EXTENSION(AVX512F);
  case LENGTHS(AVX512_VPCLMULQDQ): return TE_EXTENSION(VPCLMULQDQ) | TE_EXTENSION(AVX512F);
  case LENGTHS(AVX512_VP2INTERSECT): return TE_EXTENSION(AVX512_VP2INTERSECT);
  case LENGTHS(AVX512_FP16):
  case ZYDIS_ISA_SET_AVX512_FP16_128N:
  case ZYDIS_ISA_SET_AVX512_FP16_SCALAR: return TE_EXTENSION(AVX512_FP16);
  case ZYDIS_ISA_SET_AVX512ER_512:
  case ZYDIS_ISA_SET_AVX512ER_SCALAR: return TE_EXTENSION(AVX512ER);
  case ZYDIS_ISA_SET_AVX512PF_512: return TE_EXTENSION(AVX512PF);
  case ZYDIS_ISA_SET_AVX512_4FMAPS_512:
  case ZYDIS_ISA_SET_AVX512_4FMAPS_SCALAR: return TE_EXTENSION(AVX512_4FMAPS);
  case ZYDIS_ISA_SET_AVX512_4VNNIW_512: return TE_EXTENSION(AVX512_4VNNIW);
  case LENGTHS(AVX512CD): return TE_EXTENSION(AVX512CD);
  case LENGTHS(AVX512BW):
  case ZYDIS_ISA_SET_AVX512BW_128N:
  case ZYDIS_ISA_SET_AVX512BW_KOP: return TE_EXTENSION(AVX512BW);
  case LENGTHS(AVX512DQ):
  case ZYDIS_ISA_SET_AVX512DQ_128N:
  case ZYDIS_ISA_SET_AVX512DQ_SCALAR:
  case ZYDIS_ISA_SET_AVX512DQ_KOP: return TE_EXTENSION(AVX512DQ);
  case ZYDIS_ISA_SET_AVX512F_KOP: return TE_EXTENSION(AVX512F);
  case ZYDIS_ISA_SET_AVX_VNNI: return TE_EXTENSION(AVX_VNNI);
  case ZYDIS_ISA_SET_GFNI:
  case ZYDIS_ISA_SET_AVX_GFNI: return TE_EXTENSION(GFNI);
  case ZYDIS_ISA_SET_VAES: return TE_EXTENSION(VAES);
  case ZYDIS_ISA_SET_VPCLMULQDQ: return TE_EXTENSION(VPCLMULQDQ);
  default: return instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ? TE_EXTENSION(AVX512F) : 0;
  }
  /* clang-format on */
}

static bool has_one_length(ZydisISASet set) {
  return set == ZYDIS_ISA_SET_AVX512F_SCALAR || set == ZYDIS_ISA_SET_AVX512F_128N ||
         set == ZYDIS_ISA_SET_AVX512BW_128N || set == ZYDIS_ISA_SET_AVX512DQ_SCALAR ||
         set == ZYDIS_ISA_SET_AVX512DQ_128N || set == ZYDIS_ISA_SET_AVX512_FP16_SCALAR ||
         set == ZYDIS_ISA_SET_AVX512_FP16_128N || set == ZYDIS_ISA_SET_AVX512ER_SCALAR ||
         set == ZYDIS_ISA_SET_AVX512_4FMAPS_SCALAR;
}

uint64_t te_extension_of(const ZydisDecodedInstruction *instruction) {
  const bool is_evex = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  if (te_is_newer_vector(instruction))
    return UINT64_C(1) << (te_newer_flag(instruction) - TE_CPU_AVX512F) |
           (is_evex ? TE_EXTENSION(AVX10_2) : 0);
  const bool is_shortened =
      is_evex && instruction->avx.vector_length < 512 && !has_one_length(instruction->meta.isa_set);
  return main_extension_of(instruction) | (is_shortened ? TE_EXTENSION(AVX512VL) : 0);
}

static te_vector_operand operand_of(const ZydisDecodedOperand *operand) {
  te_vector_operand result = {
      .kind = TE_IN_MEMORY, .field = TE_VEX_RM, .bytes = (uint8_t)(operand->size / 8)};
  if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) return result;
  const ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
  const bool general = class == ZYDIS_REGCLASS_GPR32 || class == ZYDIS_REGCLASS_GPR64;
  result.kind = general ? TE_IN_GENERAL : class == ZYDIS_REGCLASS_MASK ? TE_IN_MASK : TE_IN_VECTOR;
  result.number = (uint8_t)ZydisRegisterGetId(operand->reg.value);
  result.bytes = (uint8_t)(ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) / 8);
  if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG) result.field = TE_VEX_REG;
  if (operand->encoding == ZYDIS_OPERAND_ENCODING_NDSNDD) result.field = TE_VEX_VVVV;
  return result;
}

static bool describe_operands(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands,
                              uint64_t pc, te_vector_op *op) {
  for (uint32_t i = 0; i < instruction->operand_count_visible; i++) {
    const ZydisDecodedOperand *operand = &operands[i];
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK) continue;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      op->has_immediate = true;
      op->immediate = (uint8_t)operand->imm.value.u;
      continue;
    }
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
      if (operand->mem.segment == ZYDIS_REGISTER_GS) return false;
      op->address = te_operand_address_of(instruction, &operand->mem, pc);
    }
    if (i == 0 && !(op->row.traits & TE_FLAGS_ONLY)) {
      op->destination = operand_of(operand);
    } else {
      op->first = op->last;
      op->last = operand_of(operand);
    }
  }
  if (op->legacy) {
    op->first = op->destination;
    op->row.traits |= TE_ALIGNED;
  }
  return true;
}

static bool suppresses_no_faults(ZydisExceptionClass class) {
  return class == ZYDIS_EXCEPTION_CLASS_E4NF || class == ZYDIS_EXCEPTION_CLASS_E5NF ||
         class == ZYDIS_EXCEPTION_CLASS_E6NF;
}

static void describe_evex(const ZydisDecodedInstruction *instruction, te_vector_op *op) {
  const ZydisDecodedInstructionRawEvex *evex = &instruction->raw.evex;
  const ZydisRoundingMode rounding = instruction->avx.rounding.mode;
  const bool memory = instruction->raw.modrm.mod != 3;
  const uint32_t w = op->row.traits & TE_VEX_W0 ? 0 : evex->W;
  op->opcode = (uint16_t)TE_VEX(evex->pp, evex->mmm, w, instruction->opcode);
  op->digit = instruction->raw.modrm.reg;
  op->mask = evex->aaa;
  op->zeroing = evex->z || op->destination.kind == TE_IN_MASK;
  op->broadcast = evex->b && memory;
  op->suppress_exceptions = evex->b && !memory;
  if (rounding != ZYDIS_ROUNDING_MODE_INVALID) op->rounding = (uint8_t)(rounding - ZYDIS_ROUNDING_MODE_RN);
  if (suppresses_no_faults(instruction->meta.exception_class)) op->row.traits |= TE_WHOLE;
  if ((op->row.traits & TE_SHIFT) && !op->has_immediate) op->row.traits |= TE_WHOLE;
}

static uint32_t count_lanes(const te_vector_op *op) {
  const te_vector_row *row = &op->row;
  if (row->traits & TE_SCALAR) return 1;
  if (row->traits & TE_PART) return op->destination.bytes / row->element;
  const bool narrows = (row->traits & TE_RESIZE) && row->source_element > row->element;
  return op->length / (narrows ? row->source_element : row->element);
}

bool te_describe_vector_op(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands,
                           uint64_t pc, te_vector_op *op) {
  const te_vector_row *row = te_vector_row_of(instruction->mnemonic);
  if (!row) return false;
  *op = (te_vector_op){.row = *row,
                       .rounding = TE_NO_ROUNDING,
                       .legacy = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY};
  if (!describe_operands(instruction, operands, pc, op)) return false;
  if (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) describe_evex(instruction, op);
  if (te_is_newer_vector(instruction) && row->recipe == te_recipe_host)
    op->row.recipe = NULL; /* it has no twin */
  op->length = op->legacy || (row->traits & TE_SCALAR) ? 16 : (uint8_t)(instruction->avx.vector_length / 8);
  op->lanes = (uint8_t)count_lanes(op);
  return true;
}

te_avx512_claim te_avx512_classify(const te_avx512_host *host, const ZydisDecodedInstruction *instruction,
                                   const ZydisDecodedOperand *operands) {
  if (!(te_extension_of(instruction) & ~host->extensions)) return TE_AVX512_NOT_OURS;
  te_vector_op op;
  if (!host->usable || !te_describe_vector_op(instruction, operands, 0, &op)) return TE_AVX512_UNSUPPORTED;
  return TE_AVX512_EMULATED;
}

bool te_avx512_writes_upper(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands) {
  const ZydisDecodedOperand *to = &operands[0];
  return instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
         to->type == ZYDIS_OPERAND_TYPE_REGISTER && to->reg.value >= ZYDIS_REGISTER_ZMM0 &&
         to->reg.value <= ZYDIS_REGISTER_ZMM15;
}
