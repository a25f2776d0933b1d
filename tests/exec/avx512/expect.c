/* The rules that all instructions share, around a model: operands, faults, masks and the destination. */
#include "exec/avx512/cases.h"
#include <fenv.h>
#include <signal.h>
#include <string.h>
#include <xmmintrin.h>

static bool is_class(const ZydisDecodedOperand *operand, ZydisRegisterClass class) {
  return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && ZydisRegisterGetClass(operand->reg.value) == class;
}

static bool is_general(const ZydisDecodedOperand *operand) {
  return is_class(operand, ZYDIS_REGCLASS_GPR32) || is_class(operand, ZYDIS_REGCLASS_GPR64);
}

static uint32_t number_of(ZydisRegister reg) {
  return (uint8_t)ZydisRegisterGetId(reg);
}

static uint32_t bytes_of(const ZydisDecodedOperand *operand) {
  if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) return operand->size / 8;
  return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) / 8;
}

static bool is_evex(const test_case *c) {
  return c->code.instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
}

static bool has_b_bit(const test_case *c) {
  return is_evex(c) && c->code.instruction.raw.evex.b;
}

static te_vector value_of(const test_case *c, const ZydisDecodedOperand *operand) {
  te_vector value = {0};
  if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
    const uint32_t bytes = bytes_of(operand);
    for (uint32_t i = 0; i < (has_b_bit(c) ? 64 : bytes); i++)
      value.u8[i] = c->offset + i % bytes < WINDOW_BYTES ? c->before.memory[c->offset + i % bytes] : 0;
  } else if (is_general(operand)) {
    value.u64[0] = c->before.general[number_of(operand->reg.value)];
  } else if (is_class(operand, ZYDIS_REGCLASS_MASK)) {
    value.u64[0] = c->before.k[number_of(operand->reg.value)];
  } else {
    value = c->before.zmm[number_of(operand->reg.value)];
  }
  return value;
}

static uint32_t mask_number(const test_case *c) {
  return is_evex(c) ? c->code.instruction.raw.evex.aaa : 0;
}

static void fill_model(test_case *c) {
  const ZydisDecodedInstruction *instruction = &c->code.instruction;
  model *m = &c->model;
  const bool legacy = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
  uint32_t sources = legacy;
  m->a = m->old = value_of(c, &c->code.operands[0]);
  m->out_bytes = bytes_of(&c->code.operands[0]);
  m->to_memory = c->code.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
  m->b = m->a;
  for (uint32_t i = 1; i < instruction->operand_count_visible; i++) {
    const ZydisDecodedOperand *operand = &c->code.operands[i];
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      m->has_immediate = true;
      m->immediate = c->code.bytes[instruction->length - 1];
    } else if (operand->encoding != ZYDIS_OPERAND_ENCODING_MASK) {
      m->a = m->b;
      m->b = value_of(c, operand);
      m->b_bytes = bytes_of(operand);
      sources++;
    }
  }
  m->has_a = sources == 2;
  m->length = legacy        ? 16
              : !is_evex(c) ? 16U << instruction->raw.vex.L
              : has_b_bit(c) && !memory_operand(&c->code)
                  ? 64
                  : 16U << (2 * instruction->raw.evex.L2 + instruction->raw.evex.L);
  m->lanes = m->scalar ? 1 : m->length / (m->element > m->source_element ? m->element : m->source_element);
  m->mask = mask_number(c) ? c->before.k[mask_number(c)] : UINT64_MAX;
}

/* Returns the exceptions that the model raised. The x87's and MXCSR's flags are numbered alike. */
static uint32_t compute(test_case *c) {
  static const int modes[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
  const ZydisDecodedInstruction *instruction = &c->code.instruction;
  const bool rounds = instruction->avx.rounding.mode != ZYDIS_ROUNDING_MODE_INVALID;
  fenv_t saved;
  feholdexcept(&saved);
  _mm_setcsr(c->before.mxcsr);
  fesetround(
      modes[rounds ? 2U * instruction->raw.evex.L2 + instruction->raw.evex.L : c->before.mxcsr >> 13 & 3]);
  model_compute(&c->model);
  const uint32_t raised = (uint32_t)fetestexcept(FE_ALL_EXCEPT);
  fesetenv(&saved);
  return has_b_bit(c) && !memory_operand(&c->code) ? 0 : raised;
}

/* How far into its memory operand the instruction must reach. `mask` is the one from before the model ran. */
static uint32_t bytes_accessed(const test_case *c, uint32_t bytes, uint64_t mask) {
  const model *m = &c->model;
  const ZydisExceptionClass class = c->code.instruction.meta.exception_class;
  const bool whole = class == ZYDIS_EXCEPTION_CLASS_E4NF || class == ZYDIS_EXCEPTION_CLASS_E5NF ||
                     class == ZYDIS_EXCEPTION_CLASS_E6NF || (m->row->traits & MODEL_WHOLE);
  if (!mask_number(c) || (whole && !m->to_memory)) return bytes;
  const uint32_t element = m->to_memory ? m->element : m->source_element < bytes ? m->source_element : bytes;
  const bool packed = name_has(m, "compress") || name_has(m, "expand");
  uint32_t reach = 0;
  for (uint32_t i = 0; i < m->lanes; i++) {
    const uint32_t end = packed ? reach + element : i * element % bytes + element;
    if ((mask >> i & 1) && end > reach) reach = end;
  }
  return reach;
}

static bool faults(const test_case *c, uint64_t mask) {
  const ZydisDecodedOperand *memory = memory_operand(&c->code);
  const ZydisExceptionClass class = c->code.instruction.meta.exception_class;
  if (!memory) return false;
  const uint32_t reach = bytes_accessed(c, bytes_of(memory), mask);
  const bool aligned = class == ZYDIS_EXCEPTION_CLASS_E1 || class == ZYDIS_EXCEPTION_CLASS_E1NF ||
                       c->code.instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
  return reach && (c->offset + reach > WINDOW_BYTES || (aligned && c->offset % bytes_of(memory)));
}

static te_vector merge(const test_case *c) {
  const model *m = &c->model;
  const bool zeroing = is_evex(c) && c->code.instruction.raw.evex.z;
  te_vector result = {0};
  if (c->code.instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY) result = m->old;
  if (m->scalar && m->has_a) memcpy(&result, m->keeps_old ? &m->old : &m->a, 16);
  for (uint32_t i = 0; i < m->lanes; i++) {
    const uint64_t kept = zeroing ? 0 : lane_of(m->from_a ? &m->a : &m->old, m->element, i);
    set_lane(&result, m->element, i, m->mask >> i & 1 ? lane_of(&m->out, m->element, i) : kept);
  }
  return result;
}

static void write_destination(const test_case *c, machine *after) {
  const model *m = &c->model;
  const ZydisDecodedOperand *destination = &c->code.operands[0];
  if (m->sets_flags) {
    after->flags = (after->flags & ~(uint64_t)ARITHMETIC_FLAGS) | m->out.u64[0];
  } else if (m->to_memory) {
    for (uint32_t i = 0; i < m->out_bytes; i++)
      if (m->mask >> i / m->element & 1) after->memory[c->offset + i] = m->out.u8[i];
  } else if (is_general(destination)) {
    after->general[number_of(destination->reg.value)] = m->out.u64[0] & ones(8 * m->out_bytes);
  } else if (is_class(destination, ZYDIS_REGCLASS_MASK)) {
    after->k[number_of(destination->reg.value)] = m->out.u64[0];
  } else {
    after->zmm[number_of(destination->reg.value)] = merge(c);
  }
}

static void gather_or_scatter(const test_case *c, machine *after) {
  const model *m = &c->model;
  const ZydisDecodedOperandMem *memory = &memory_operand(&c->code)->mem;
  te_vector *data = &after->zmm[number_of(c->code.operands[m->to_memory ? 2 : 0].reg.value)];
  uint64_t *mask = &after->k[mask_number(c)];
  EACH_ACTIVE(i) {
    const int64_t offset =
        c->offset +
        signed_lane_of(&c->before.zmm[number_of(memory->index)], m->source_element, i) * memory->scale;
    if (offset >= WINDOW_BYTES) {
      after->signal = SIGSEGV;
      return;
    }
    uint8_t *in_memory = after->memory + offset, *in_register = data->u8 + i * m->element;
    memcpy(m->to_memory ? in_memory : in_register, m->to_memory ? in_register : in_memory, m->element);
    *mask &= ~(UINT64_C(1) << i);
  }
  *mask = 0;
  if (!m->to_memory) memset(data->u8 + m->lanes * m->element, 0, 64 - m->lanes * m->element);
}

void expect(test_case *c, machine *after) {
  *after = c->before;
  fill_model(c);
  if (!c->model.row->compute) {
    gather_or_scatter(c, after);
    return;
  }
  const uint64_t mask = c->model.mask;
  const uint32_t raised = compute(c);
  if (faults(c, mask)) {
    after->signal = SIGSEGV;
    return;
  }
  after->mxcsr |= raised;
  write_destination(c, after);
}
