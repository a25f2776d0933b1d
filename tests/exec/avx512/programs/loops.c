/* Plain C loops that compilers vectorize. A build for Sapphire Rapids must print what a baseline build does.
 */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 1003, TABLE = 256 };

/* clang-format off */
#define TYPES(X) \
  X(int8_t, s8) X(uint8_t, u8) X(int16_t, s16) X(uint16_t, u16) X(int32_t, s32) X(uint32_t, u32) \
  X(int64_t, s64) X(uint64_t, u64) X(float, f32) X(double, f64)
/* clang-format on */

#define MEMBER(type, name) type name[4 * COUNT];
typedef struct arrays {
  TYPES(MEMBER)
} arrays;

static arrays inputs[2], outputs;

static uint64_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state ^ state >> 29;
}

static void fill(arrays *in) {
  uint8_t *bytes = (uint8_t *)in;
  for (size_t i = 0; i < sizeof *in; i++) bytes[i] = (uint8_t)(next_random() >> 40);
  for (size_t i = 0; i < (size_t)4 * COUNT; i++) {
    in->f32[i] = (float)(in->s32[i] | 1) / 65536;
    in->f64[i] = (double)(in->s64[i] | 1) / 0x1p40;
  }
}

static uint64_t hash(const uint8_t *bytes, size_t size) {
  uint64_t sum = 0;
  for (size_t i = 0; i < size; i++) sum = sum * 1099511628211U + bytes[i];
  return sum;
}

static inline int32_t clamp(int32_t value, int32_t low, int32_t high) {
  return value < low ? low : value > high ? high : value;
}

/* X(name, the array that it writes, the statement for each i) */
/* clang-format off */
#define LOOPS(X) \
  X(add_bytes, u8, o->u8[i] = a->u8[i] + b->u8[i]) \
  X(average, u8, o->u8[i] = (a->u8[i] + b->u8[i] + 1) / 2) \
  X(saturate, u8, o->u8[i] = a->u8[i] > b->u8[i] ? a->u8[i] - b->u8[i] : 0) \
  X(high_product, u16, o->u16[i] = (uint32_t)a->u16[i] * b->u16[i] >> 16) \
  X(word_shifts, u16, o->u16[i] = a->u16[i] >> (b->u16[i] & 15)) \
  X(divide_by_constant, s32, o->s32[i] = a->s32[i] / 7 + b->s32[i] % 11) \
  X(wide_product, s64, o->s64[i] = (int64_t)a->s32[i] * b->s32[i]) \
  X(long_product, u64, o->u64[i] = a->u64[i] * b->u64[i] + (uint64_t)(a->s64[i] >> 7)) \
  X(long_minimum, s64, o->s64[i] = a->s64[i] < b->s64[i] ? a->s64[i] : b->s64[i]) \
  X(rotate, u32, o->u32[i] = a->u32[i] << 5 | a->u32[i] >> 27) \
  X(select_bits, u32, o->u32[i] = (a->u32[i] & b->u32[i]) | (~a->u32[i] & b->u32[i + 1])) \
  X(count_bits, u32, o->u32[i] = __builtin_popcount(a->u32[i]) + __builtin_clz(b->u32[i] | 1)) \
  X(quantize, s8, o->s8[i] = (int8_t)clamp((int32_t)(a->f32[i] / 100), -128, 127)) \
  X(widen, f32, o->f32[i] = (float)a->s8[i] * (float)b->u16[i]) \
  X(to_bf16, u16, o->u16[i] = (a->u32[i] + 0x7FFF + (a->u32[i] >> 16 & 1)) >> 16) \
  X(unsigned_to_real, f64, o->f64[i] = (double)a->u64[i] + (float)b->u32[i]) \
  X(real_to_unsigned, u64, o->u64[i] = (uint64_t)fabs(a->f64[i]) + (uint32_t)fabsf(b->f32[i])) \
  X(narrow_reals, f32, o->f32[i] = (float)(a->f64[i] / b->f32[i])) \
  X(fused, f32, o->f32[i] = fmaf(a->f32[i], b->f32[i], -a->f32[i + 1])) \
  X(roots, f64, o->f64[i] = sqrt(fabs(a->f64[i])) + rint(b->f64[i])) \
  X(conditional_store, f32, if (a->f32[i] > b->f32[i]) o->f32[i] = a->f32[i] / b->f32[i]) \
  X(conditional_bytes, u8, if (a->s8[i] < 0 && b->u8[i] != 7) o->u8[i] = b->u8[i + 3]) \
  X(gather, f32, o->f32[i] = a->f32[b->u32[i] % TABLE]) \
  X(scatter, u32, o->u32[b->u32[i] % TABLE] = a->u32[i]) \
  X(interleave, u16, (o->u16[2 * i] = a->u16[i], o->u16[2 * i + 1] = b->u16[i])) \
  X(three_channels, u8, o->u8[i] = (a->u8[3 * i] + 2 * a->u8[3 * i + 1] + a->u8[3 * i + 2]) / 4) \
  X(reverse, f64, o->f64[i] = a->f64[count - i]) \
  X(dot_bytes, s32, o->s32[0] += a->u8[i] * b->s8[i]) \
  X(dot_words, s32, o->s32[0] += (a->s16[i] >> 6) * (b->s16[i] >> 6)) \
  X(largest, s32, o->s32[0] = a->s32[i] > o->s32[0] ? a->s32[i] : o->s32[0])
/* clang-format on */

#define DEFINE(name, array, statement)                                                                       \
  __attribute__((noinline)) static void name(arrays *restrict o, const arrays *restrict a,                   \
                                             const arrays *restrict b, int32_t count) {                      \
    (void)b;                                                                                                 \
    for (int32_t i = 0; i < count; i++) {                                                                    \
      statement;                                                                                             \
    }                                                                                                        \
  }
LOOPS(DEFINE)

#define RUN(name, array, statement)                                                                          \
  memset(&outputs, 0, sizeof outputs);                                                                       \
  name(&outputs, &inputs[0], &inputs[1], count);                                                             \
  printf("%s %d %llx\n", #name, count,                                                                       \
         (unsigned long long)hash((uint8_t *)outputs.array, sizeof outputs.array));

int main(void) {
  fill(&inputs[0]);
  fill(&inputs[1]);
  for (volatile int32_t count = COUNT; count > 0; count /= 7) {
    LOOPS(RUN)
  }
  return 0;
}
