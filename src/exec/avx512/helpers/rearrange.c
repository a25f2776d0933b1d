/* The helpers that move lanes and bits around. */
#include "exec/avx512/helpers/helpers.h"
#include <immintrin.h>
#include <string.h>

void te_helper_move(te_vector_call *call) {
  const te_vector_op *op = call->op;
  if (op->row.traits & TE_SCALAR)
    te_set_result(call, 0, te_get_lane(call->last, op->row.element, 0));
  else
    for (uint32_t i = 0; i < op->length / 16U; i++)
      _mm_store_si128((__m128i *)&call->result + i, _mm_load_si128((const __m128i *)call->last + i));
}

void te_helper_extract(te_vector_call *call) {
  const uint32_t bytes = call->op->destination.bytes;
  memcpy(&call->result, call->last->u8 + call->op->immediate * bytes % call->op->length, bytes);
}

/* Turns lane indices into byte indices below `table_bytes`. */
static __m256i byte_indices(__m256i indices, uint32_t element, uint32_t table_bytes) {
  const __m256i positions =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
  const __m256i within = _mm256_and_si256(positions, _mm256_set1_epi8((char)(element - 1)));
  __m256i lanes = _mm256_shuffle_epi8(indices, _mm256_sub_epi8(positions, within));
  lanes = _mm256_and_si256(lanes, _mm256_set1_epi8((char)((table_bytes >> __builtin_ctz(element)) - 1)));
  return _mm256_or_si256(_mm256_sll_epi16(lanes, _mm_cvtsi32_si128(__builtin_ctz(element))), within);
}

/* The bytes whose index falls in this table, which starts at index `start`; zero for the others. The
 * saturating add sets the top bit, for which VPSHUFB gives zero, in each index outside the 16 bytes at hand.
 */
static __m256i look_up(const te_vector *table, uint32_t bytes, uint32_t start, __m256i indices) {
  __m256i found = _mm256_setzero_si256();
  indices = _mm256_sub_epi8(indices, _mm256_set1_epi8((char)start));
  for (uint32_t i = 0; i < bytes / 16; i++) {
    const __m256i part = _mm256_broadcastsi128_si256(_mm_load_si128((const __m128i *)table + i));
    found =
        _mm256_or_si256(found, _mm256_shuffle_epi8(part, _mm256_adds_epu8(indices, _mm256_set1_epi8(0x70))));
    indices = _mm256_sub_epi8(indices, _mm256_set1_epi8(16));
  }
  return found;
}

void te_helper_permute(te_vector_call *call) {
  const te_vector_op *op = call->op;
  const uint32_t length = op->length;
  const bool two = op->row.variant != TE_PERMUTE_ONE, over_index = op->row.variant == TE_PERMUTE_OVER_INDEX;
  for (uint32_t half = 0; half * 32 < length; half++) {
    const __m256i lanes = _mm256_load_si256((const __m256i *)(over_index ? call->old : call->first) + half);
    const __m256i indices = byte_indices(lanes, op->row.element, two ? 2 * length : length);
    __m256i found = look_up(call->last, length, two ? length : 0, indices);
    if (two)
      found = _mm256_or_si256(found, look_up(over_index ? call->first : call->old, length, 0, indices));
    if (length == 16) found = _mm256_zextsi128_si256(_mm256_castsi256_si128(found));
    _mm256_store_si256((__m256i *)&call->result + half, found);
  }
}

void te_helper_compress(te_vector_call *call) {
  uint32_t count = 0;
  TE_EACH_BIT(i, call->active)
  te_set_result(call, count++, te_get_lane(call->last, call->op->row.element, i));
  call->active = te_ones(count);
}

void te_helper_expand(te_vector_call *call) {
  uint32_t count = 0;
  TE_EACH_BIT(i, call->active)
  te_set_result(call, i, te_get_lane(call->last, call->op->row.element, count++));
}

/* The source element is the size of an index. */
static void *indexed_address(const te_vector_call *call, uint32_t lane) {
  const te_vector_op *op = call->op;
  const int64_t index =
      te_signed_lane(&call->registers->zmm[op->address.index], op->row.source_element, lane);
  return (void *)(uintptr_t)te_effective_address(call->registers, op, index);
}

/* A fault leaves the finished lanes done and out of the mask, so that the instruction can go on. */
static void finish_lane(te_vector_call *call, uint32_t lane) {
  call->registers->k[call->op->mask] &= ~(UINT64_C(1) << lane);
  __asm__ volatile("" ::: "memory");
}

static void copy_element(void *to, const void *from, uint32_t element) {
  if (element == 4)
    memcpy(to, from, 4);
  else
    memcpy(to, from, 8);
}

void te_helper_gather(te_vector_call *call) {
  const te_vector_op *op = call->op;
  const uint32_t element = op->row.element, bytes = te_result_bytes(op);
  uint8_t *destination = call->registers->zmm[op->destination.number].u8;
  TE_EACH_BIT(i, call->active) {
    copy_element(destination + i * element, indexed_address(call, i), element);
    finish_lane(call, i);
  }
  memset(destination + bytes, 0, sizeof(te_vector) - bytes);
  call->registers->k[op->mask] = 0;
}

void te_helper_scatter(te_vector_call *call) {
  const uint32_t element = call->op->row.element;
  TE_EACH_BIT(i, call->active) {
    copy_element(indexed_address(call, i), call->last->u8 + i * element, element);
    finish_lane(call, i);
  }
  call->registers->k[call->op->mask] = 0;
}

void te_helper_broadcast_mask(te_vector_call *call) {
  TE_EACH_BIT(i, call->active)
  te_set_result(call, i, te_get_lane(call->last, call->op->row.source_element, 0));
}

void te_helper_conflict(te_vector_call *call) {
  const uint32_t element = call->op->row.element;
  TE_EACH_BIT(i, call->active) {
    uint64_t equal = 0;
    for (uint32_t j = 0; j < i; j++)
      equal |= (uint64_t)(te_get_lane(call->last, element, j) == te_get_lane(call->last, element, i)) << j;
    te_set_result(call, i, equal);
  }
}

void te_helper_multishift(te_vector_call *call) {
  TE_EACH_BIT(i, call->active) {
    const uint64_t data = call->last->u64[i / 8];
    const uint32_t start = call->first->u8[i] % 64;
    call->result.u8[i] = (uint8_t)(data >> start | data << (-start % 64));
  }
}

void te_helper_shuffle_bits(te_vector_call *call) {
  TE_EACH_BIT(i, call->active)
  call->result.u64[0] |= (call->first->u64[i / 8] >> call->last->u8[i] % 64 & 1) << i;
}

void te_helper_block_differences(te_vector_call *call) {
  te_vector shuffled = {0};
  for (uint32_t i = 0; i < call->op->length / 4U; i++)
    shuffled.u32[i] = call->last->u32[i / 4 * 4 + (call->op->immediate >> i % 4 * 2 & 3)];
  TE_EACH_BIT(i, call->active) {
    const uint8_t *fixed = call->first->u8 + i / 2 * 4, *sliding = shuffled.u8 + i / 4 * 8 + i % 4;
    for (uint32_t j = 0; j < 4; j++) call->result.u16[i] += (uint16_t)__builtin_abs(fixed[j] - sliding[j]);
  }
}

/* The even quarters take the immediate's low three bits, and the odd ones the next three. */
void te_helper_sliding_differences(te_vector_call *call) {
  TE_EACH_BIT(i, call->active) {
    const uint32_t start = i / 8 * 16, control = call->op->immediate >> i / 8 % 2 * 3;
    const uint8_t *sliding = call->first->u8 + start + (control & 4) + i % 8,
                  *fixed = call->last->u8 + start + control % 4 * 4;
    for (uint32_t j = 0; j < 4; j++) call->result.u16[i] += (uint16_t)__builtin_abs(fixed[j] - sliding[j]);
  }
}
