/* Wraps a helper in what every instruction shares: memory operands, MXCSR, masking and the destination. */
#include "base/page.h"
#include "exec/avx512/helpers/helpers.h"
#include <immintrin.h>
#include <string.h>

_Static_assert(offsetof(te_avx512_state, registers.k) == 2112 &&
                   offsetof(te_avx512_state, registers.general) == 2176 &&
                   offsetof(te_avx512_state, registers.flags) == 2304 &&
                   offsetof(te_avx512_state, registers.caller) == 2312 &&
                   offsetof(te_avx512_state, registers.resume) == 2320 &&
                   offsetof(te_avx512_state, stack) == 2368,
               "enter.S has these offsets");

uint64_t te_effective_address(const te_avx512_registers *registers, const te_vector_op *op, int64_t index) {
  const te_operand_address *address = &op->address;
  uint64_t sum = (uint64_t)address->displacement + ((uint64_t)index << address->shift);
  if (address->base != TE_X86_NO_REGISTER) sum += registers->general[address->base];
  if (address->address32) sum = (uint32_t)sum;
  return address->thread_local ? sum + te_fs_base() : sum;
}

static uint8_t *operand_address(const te_vector_call *call) {
  const te_vector_op *op = call->op;
  const uint64_t index =
      op->address.index == TE_X86_NO_REGISTER ? 0 : call->registers->general[op->address.index];
  const uint64_t address = te_effective_address(call->registers, op, (int64_t)index);
  /* HLT raises #GP here, as the misaligned access would. */
  if ((op->row.traits & TE_ALIGNED) && call->active && address % op->length) __asm__ volatile("hlt");
  return (uint8_t *)(uintptr_t)address;
}

/* Touches no byte outside the range. Sizes here are too small for a call to memcpy to pay. */
static void copy_bytes(uint8_t *to, const uint8_t *from, uint32_t count) {
  if (count >= 32) {
    memcpy(to, from, 32);
    memcpy(to + count - 32, from + count - 32, 32);
  } else if (count >= 16) {
    memcpy(to, from, 16);
    memcpy(to + count - 16, from + count - 16, 16);
  } else if (count >= 8) {
    memcpy(to, from, 8);
    memcpy(to + count - 8, from + count - 8, 8);
  } else if (count >= 4) {
    memcpy(to, from, 4);
    memcpy(to + count - 4, from + count - 4, 4);
  } else if (count >= 2) {
    memcpy(to, from, 2);
    to[count - 1] = from[count - 1];
  } else {
    to[0] = from[0];
  }
}

/* Copies each run of selected lanes. */
static void copy_lanes(uint8_t *to, const uint8_t *from, uint32_t element, uint64_t lanes) {
  while (lanes) {
    const uint32_t start = (uint32_t)__builtin_ctzll(lanes);
    const uint64_t after = lanes + (UINT64_C(1) << start);
    const uint32_t end = after ? (uint32_t)__builtin_ctzll(after) : 64;
    copy_bytes(to + start * element, from + start * element, (end - start) * element);
    lanes &= after;
  }
}

/* The elements of a memory source that an active lane uses. A broadcast has fewer of them than lanes. */
static uint64_t needed_elements(const te_vector_call *call, uint32_t count) {
  if (call->op->row.traits & TE_PACKED) return te_ones((uint32_t)__builtin_popcountll(call->active));
  uint64_t needed = call->active;
  for (uint32_t width = 32; width >= count; width /= 2) needed |= needed >> width;
  return needed & te_ones(count);
}

static void load_stage(const te_vector_call *call) {
  const te_vector_op *op = call->op;
  const uint32_t bytes = op->last.bytes;
  const uint8_t *from = operand_address(call);
  te_vector *stage = &call->registers->zmm[TE_AVX512_STAGE];
  const bool one_page = (uintptr_t)from % TE_PAGE_BYTES + bytes <= TE_PAGE_BYTES;
  if (!op->mask || (op->row.traits & TE_WHOLE) || (call->active && one_page)) {
    copy_bytes(stage->u8, from, bytes);
  } else {
    uint32_t element = op->row.traits & TE_RESIZE ? op->row.source_element : op->row.element;
    if (element > bytes) element = bytes;
    copy_lanes(stage->u8, from, element, needed_elements(call, bytes / element));
  }
  if (!op->broadcast) return;
  const __m256i all = bytes == 2   ? _mm256_set1_epi16(stage->s16[0])
                      : bytes == 4 ? _mm256_set1_epi32(stage->s32[0])
                                   : _mm256_set1_epi64x(stage->s64[0]);
  _mm256_store_si256((__m256i *)stage, all);
  _mm256_store_si256((__m256i *)stage + 1, all);
}

static const te_vector *fetch(const te_vector_call *call, te_vector_operand operand) {
  te_avx512_registers *registers = call->registers;
  te_vector *stage = &registers->zmm[TE_AVX512_STAGE];
  if (operand.kind == TE_IN_VECTOR) return &registers->zmm[operand.number];
  if (operand.kind == TE_IN_GENERAL) stage->u64[0] = registers->general[operand.number];
  if (operand.kind == TE_IN_MASK) stage->u64[0] = registers->k[operand.number];
  if (operand.kind == TE_IN_MEMORY && !(call->op->row.traits & TE_INDEXED)) load_stage(call);
  return stage;
}

static void run_helper(te_vector_call *call) {
  const te_vector_op *op = call->op;
  const bool is_silent = op->row.traits & TE_SILENT;
  if (!op->suppress_exceptions && !is_silent) {
    op->row.helper(call);
    if (call->raised) _mm_setcsr(_mm_getcsr() | call->raised);
    return;
  }
  const uint32_t saved = _mm_getcsr();
  uint32_t mode = (is_silent ? 0 : saved) | TE_MXCSR_MASKS;
  if (op->rounding != TE_NO_ROUNDING)
    mode = (mode & ~(uint32_t)TE_MXCSR_ROUNDING) | (uint32_t)op->rounding << TE_MXCSR_ROUNDING_SHIFT;
  _mm_setcsr(mode);
  op->row.helper(call);
  _mm_setcsr(saved);
}

static void write_vector(te_vector_call *call) {
  const te_vector_op *op = call->op;
  const uint32_t element = op->row.element;
  te_vector *destination = &call->registers->zmm[op->destination.number];
  if (op->legacy) {
    memcpy(destination, &call->result, 16);
    return;
  }
  const te_vector *value = &call->result;
  te_vector merged = {0};
  if (call->active != te_ones(op->lanes)) {
    if (!op->zeroing) copy_bytes(merged.u8, destination->u8, op->lanes * element);
    copy_lanes(merged.u8, call->result.u8, element, call->active);
    value = &merged;
  }
  if ((op->row.traits & TE_SCALAR) && op->first.kind != TE_IN_NONE) {
    const uint64_t lane = te_get_lane(value, element, 0);
    memcpy(&merged, op->row.traits & TE_ACCUMULATE ? destination : call->first, 16);
    te_set_lane(&merged, element, 0, lane);
    value = &merged;
  }
  _mm256_store_si256((__m256i *)destination, _mm256_load_si256((const __m256i *)value));
  _mm256_store_si256((__m256i *)destination + 1, _mm256_load_si256((const __m256i *)value + 1));
}

static void write_destination(te_vector_call *call) {
  const te_vector_op *op = call->op;
  const te_vector_operand destination = op->destination;
  if (destination.kind == TE_IN_VECTOR) write_vector(call);
  if (destination.kind == TE_IN_MASK)
    call->registers->k[destination.number] = call->result.u64[0] & call->active;
  if (destination.kind == TE_IN_GENERAL)
    call->registers->general[destination.number] = call->result.u64[0] & te_ones(8 * destination.bytes);
  if (destination.kind == TE_IN_MEMORY)
    copy_lanes(operand_address(call), call->result.u8, op->row.element, call->active);
}

/* Without a helper, the op only fills the stage. */
void te_avx512_perform(te_avx512_state *state, const te_vector_op *past_op) {
  const te_vector_op *op = past_op - 1;
  te_avx512_registers *registers = &state->registers;
  te_vector_call call;
  _mm256_store_si256((__m256i *)&call.result, _mm256_setzero_si256());
  _mm256_store_si256((__m256i *)&call.result + 1, _mm256_setzero_si256());
  call.op = op;
  call.registers = registers;
  call.raised = 0;
  call.active = (op->mask ? registers->k[op->mask] : UINT64_MAX) & te_ones(op->lanes);
  call.old = &registers->zmm[op->destination.number];
  call.first = &registers->zmm[op->first.number];
  call.last = fetch(&call, op->last);
  if (!op->row.helper) return;
  run_helper(&call);
  if (!(op->row.traits & TE_INDEXED)) write_destination(&call);
}
