/* Plain C models of the integer, mask and data-movement instructions that SIMDe lacks in some form. */
#include "exec/avx512/model.h"
#include <string.h>
#include <wmmintrin.h>

typedef __int128 wide;
typedef unsigned __int128 unsigned_wide;

static wide clamp(wide value, wide low, wide high) {
  return value < low ? low : value > high ? high : value;
}

static wide clamp_signed(wide value, uint32_t bits) {
  return clamp(value, -(wide)ones(bits - 1) - 1, ones(bits - 1));
}

/* The operands of one lane, unsigned and signed. */
typedef struct lane {
  uint64_t a, b, old;
  int64_t signed_a, signed_b;
  uint32_t bits, i;
} lane;

static lane lane_at(const model *m, uint32_t i) {
  const uint32_t size = m->source_element;
  return (lane){lane_of(&m->a, size, i),
                lane_of(&m->b, size, i),
                lane_of(&m->old, size, i),
                signed_lane_of(&m->a, size, i),
                signed_lane_of(&m->b, size, i),
                8 * m->element,
                i};
}

#define LANEWISE(name, value)                                                                                \
  static void name(model *m) {                                                                               \
    EACH_ACTIVE(i) {                                                                                         \
      const lane x = lane_at(m, i);                                                                          \
      (void)x;                                                                                               \
      set_lane(&m->out, m->element, i, (uint64_t)(value));                                                   \
    }                                                                                                        \
  }

#define TO_MASK(name, value)                                                                                 \
  static void name(model *m) {                                                                               \
    EACH_ACTIVE(i) {                                                                                         \
      const lane x = lane_at(m, i);                                                                          \
      m->out.u64[0] |= (uint64_t)(value) << i;                                                               \
    }                                                                                                        \
  }

static uint64_t shift_lane(const model *m, lane x) {
  const uint64_t count = m->has_immediate ? m->immediate : m->name[5] == 'v' ? x.b : m->b.u64[0];
  const uint64_t value = m->has_immediate ? x.b : x.a;
  const wide signed_value = m->has_immediate ? x.signed_b : x.signed_a;
  const uint32_t steps = count < 64 ? (uint32_t)count : 64;
  if (name_has(m, "sra")) return (uint64_t)(signed_value >> steps);
  return (uint64_t)(name_has(m, "sll") ? (unsigned_wide)value << steps : (unsigned_wide)value >> steps);
}

static uint64_t shift_pair(uint64_t high, uint64_t low, uint64_t count, uint32_t bits, bool left) {
  const unsigned_wide pair = (unsigned_wide)high << bits | low;
  return (uint64_t)(left ? pair << count % bits >> bits : pair >> count % bits);
}

static uint64_t rotate_lane(const model *m, lane x) {
  const uint64_t value = m->has_immediate ? x.b : x.a;
  return shift_pair(value, value, m->has_immediate ? m->immediate : x.b, x.bits, name_has(m, "rol"));
}

static uint64_t funnel_lane(const model *m, lane x) {
  const uint64_t main = m->has_immediate ? x.a : x.old, other = m->has_immediate ? x.b : x.a;
  const uint64_t count = m->has_immediate ? m->immediate : x.b;
  return name_has(m, "shl") ? shift_pair(main, other, count, x.bits, true)
                            : shift_pair(other, main, count, x.bits, false);
}

static uint64_t ternary_lane(const model *m, lane x) {
  uint64_t result = 0;
  for (uint32_t bit = 0; bit < x.bits; bit++)
    result |=
        (uint64_t)(m->immediate >> ((x.old >> bit & 1) * 4 + (x.a >> bit & 1) * 2 + (x.b >> bit & 1)) & 1)
        << bit;
  return result;
}

static uint32_t leading_zeros_lane(lane x) {
  uint32_t count = x.bits;
  for (uint64_t rest = x.b; rest; rest >>= 1) count--;
  return count;
}

static uint32_t population_lane(lane x) {
  uint32_t count = 0;
  for (uint64_t rest = x.b; rest; rest >>= 1) count += rest & 1;
  return count;
}

static uint64_t conflict_lane(const model *m, lane x) {
  uint64_t found = 0;
  for (uint32_t j = x.i; j-- > 0;) found = found * 2 + (lane_at(m, j).b == x.b);
  return found;
}

/* The name gives the size of the factors and the sign of each. */
static wide dot_lane(const model *m, uint32_t i) {
  const char *kinds = m->name + strlen("vpdp");
  const uint32_t size = kinds[0] == 'b' ? 1 : 2;
  wide sum = name_has(m, "uu") ? (wide)m->old.u32[i] : m->old.s32[i];
  for (uint32_t j = 4 * i / size; j < 4 * (i + 1) / size; j++)
    sum += (kinds[1] == 'u' ? (wide)lane_of(&m->a, size, j) : signed_lane_of(&m->a, size, j)) *
           (kinds[2] == 'u' ? (wide)lane_of(&m->b, size, j) : signed_lane_of(&m->b, size, j));
  if (!name_has(m, "ds")) return sum;
  return name_has(m, "uu") ? clamp(sum, 0, UINT32_MAX) : clamp_signed(sum, 32);
}

static bool compare_lane(const model *m, wide a, wide b) {
  const bool answers[] = {a == b, (a < b), a <= b, false, a != b, a >= b, (a > b), true};
  return answers[m->immediate % 8];
}

static uint64_t from_pair(const model *m, const te_vector *low, const te_vector *high, uint64_t index) {
  return lane_of(index / m->lanes % 2 ? high : low, m->element, index % m->lanes);
}

static uint64_t quarters_lane(const model *m, uint32_t i) {
  const uint32_t each = 16 / m->element, quarters = m->length / 16, quarter = i / each;
  const uint32_t chosen = (m->immediate >> quarter * (quarters / 2)) % quarters;
  return lane_of(quarter < quarters / 2 ? &m->a : &m->b, m->element, chosen * each + i % each);
}

/* The bytes in a part such as f32x4. */
static uint32_t part_bytes(const model *m) {
  return m->element * (uint32_t)(strrchr(m->name, 'x')[1] - '0');
}

LANEWISE(move, x.b)
LANEWISE(shift, shift_lane(m, x))
LANEWISE(rotate, rotate_lane(m, x))
LANEWISE(funnel, funnel_lane(m, x))
LANEWISE(ternary, ternary_lane(m, x))
LANEWISE(leading_zeros, leading_zeros_lane(x))
LANEWISE(population, population_lane(x))
LANEWISE(conflict, conflict_lane(m, x))
LANEWISE(dot, dot_lane(m, i))
LANEWISE(absolute, x.signed_b < 0 ? -(wide)x.signed_b : x.signed_b)
LANEWISE(signed_minimum, x.signed_a < x.signed_b ? x.a : x.b)
LANEWISE(signed_maximum, x.signed_a > x.signed_b ? x.a : x.b)
LANEWISE(minimum, x.a < x.b ? x.a : x.b)
LANEWISE(maximum, x.a > x.b ? x.a : x.b)
LANEWISE(multiply, (x.a) * (x.b))
LANEWISE(low52, x.old + ((x.a & ones(52)) * (x.b & ones(52)) & ones(52)))
LANEWISE(high52, x.old + ((wide)(x.a & ones(52)) * (x.b & ones(52)) >> 52))
LANEWISE(sign_extend, x.signed_b)
LANEWISE(saturate_signed, clamp_signed(x.signed_b, x.bits))
LANEWISE(saturate_unsigned, clamp(x.b, 0, ones(x.bits)))
LANEWISE(broadcast, lane_at(m, 0).b)
LANEWISE(broadcast_part, lane_at(m, i % (part_bytes(m) / m->element)).b)
LANEWISE(broadcast_mask, m->b.u64[0] & (m->element == 8 ? 0xFF : 0xFFFF))
LANEWISE(from_mask, m->b.u64[0] >> i & 1 ? UINT64_MAX : 0)
LANEWISE(permute,
         lane_at(m, m->has_immediate ? (i & ~3U) + (m->immediate >> 2 * (i % 4)) % 4 : x.a % m->lanes).b)
LANEWISE(permute_over_index, from_pair(m, &m->a, &m->b, x.old))
LANEWISE(permute_over_table, from_pair(m, &m->old, &m->b, x.a))
LANEWISE(align, from_pair(m, &m->b, &m->a, m->immediate % m->lanes + i))
LANEWISE(shuffle_quarters, quarters_lane(m, i))
TO_MASK(equal, x.a == x.b)
TO_MASK(greater, x.signed_a > x.signed_b)
TO_MASK(compare_signed, compare_lane(m, x.signed_a, x.signed_b))
TO_MASK(compare_unsigned, compare_lane(m, x.a, x.b))
TO_MASK(test_any, (x.a & x.b) != 0)
TO_MASK(test_none, (x.a & x.b) == 0)
TO_MASK(signs, x.signed_b < 0)
TO_MASK(shuffle_bits, m->a.u8[i / 8 * 8 + x.b % 64 / 8] >> x.b % 8 & 1)

static void blend(model *m) {
  move(m);
  m->from_a = true;
}

static void insert_part(model *m) {
  const uint32_t bytes = part_bytes(m);
  m->out = m->a;
  memcpy(m->out.u8 + m->immediate % (m->length / bytes) * bytes, &m->b, bytes);
}

static void extract_part(model *m) {
  const uint32_t bytes = part_bytes(m);
  memcpy(&m->out, m->b.u8 + m->immediate % (m->length / bytes) * bytes, bytes);
  m->lanes = bytes / m->element;
}

static void compress(model *m) {
  uint32_t count = 0;
  EACH_ACTIVE(i) set_lane(&m->out, m->element, count++, lane_at(m, i).b);
  m->mask = ones(count);
}

static void expand(model *m) {
  uint32_t count = 0;
  EACH_ACTIVE(i) set_lane(&m->out, m->element, i, lane_at(m, count++).b);
}

static void move_low(model *m) {
  m->out.u64[0] = lane_at(m, 0).b;
}

static void insert_lane(model *m) {
  m->out = m->a;
  set_lane(&m->out, m->element, m->immediate % m->lanes, m->b.u64[0]);
}

static void extract_lane(model *m) {
  m->out.u64[0] = lane_at(m, m->immediate % m->lanes).b;
}

static void move_qword(model *m) {
  m->immediate = name_has(m, "movh");
  (m->to_memory ? extract_lane : insert_lane)(m);
}

/* The host's own 128-bit instruction; SIMDe has no AES. */
__attribute__((target("aes"))) static void aes(model *m) {
  for (uint32_t i = 0; i < m->length / 16; i++) {
    const __m128i a = ((__m128i *)&m->a)[i], b = ((__m128i *)&m->b)[i];
    const __m128i rounds[] = {_mm_aesenc_si128(a, b), _mm_aesenclast_si128(a, b), _mm_aesdec_si128(a, b),
                              _mm_aesdeclast_si128(a, b)};
    ((__m128i *)&m->out)[i] = rounds[2 * name_has(m, "dec") + name_has(m, "last")];
  }
}

#define ON_MASKS(name, value)                                                                                \
  static void name(model *m) {                                                                               \
    const lane x = lane_at(m, 0);                                                                            \
    m->out.u64[0] = (uint64_t)(value)&ones(x.bits);                                                          \
    m->sets_flags = name_has(m, "test");                                                                     \
  }

ON_MASKS(mask_move, x.b)
ON_MASKS(mask_not, ~x.b)
ON_MASKS(mask_add, x.a + x.b)
ON_MASKS(mask_and, (x.a) & (x.b))
ON_MASKS(mask_and_not, (~x.a) & (x.b))
ON_MASKS(mask_or, x.a | x.b)
ON_MASKS(mask_xor, x.a ^ x.b)
ON_MASKS(mask_xnor, ~(x.a ^ x.b))
ON_MASKS(mask_left, m->immediate < 64 ? x.b << m->immediate : 0)
ON_MASKS(mask_right, m->immediate < 64 ? x.b >> m->immediate : 0)
ON_MASKS(mask_unpack, x.a << x.bits / 2 | x.b)
ON_MASKS(mask_test, ((x.a & x.b) == 0) * 0x40 + ((~x.a & x.b) == 0))
ON_MASKS(mask_or_test, ((x.a | x.b) == 0) * 0x40 + ((x.a | x.b) == ones(x.bits)))

/* clang-format off */
const model_row integer_models[] = {
    {"vmovdqu8", move, 1, 0}, {"vmovdqu16", move, 2, 0}, {"vmovdq?32", move, 4, 0}, {"vmovdq?64", move, 8, 0},
    {"vmovu%", move, 0, 0}, {"vmova%", move, 0, 0}, {"vmovnt*", move, 4, 0}, {"vmov%", move, 0, 0},
    {"vmov#", move_low, 0, MODEL_UNMASKED}, {"vmovlp?", move_qword, 8, MODEL_UNMASKED},
    {"vmovhp?", move_qword, 8, MODEL_UNMASKED}, {"vpinsr#", insert_lane, 0, MODEL_UNMASKED},
    {"vpextr#", extract_lane, 0, MODEL_UNMASKED}, {"vextractps", extract_lane, 4, MODEL_UNMASKED},
    {"vpblendm#", blend, 0, 0}, {"vblendm%", blend, 0, 0},
    {"vpbroadcast#", broadcast, 0, 0}, {"vbroadcastss", broadcast, 4, 0}, {"vbroadcastsd", broadcast, 8, 0},
    {"vbroadcast?32x?", broadcast_part, 4, 0}, {"vbroadcast?64x?", broadcast_part, 8, 0},
    {"vpbroadcastm?2#", broadcast_mask, 0, 0}, {"vpmovm2#", from_mask, 0, 0}, {"vpmov#2m", signs, 0, 0},
    {"vinsert?32x?", insert_part, 4, 0}, {"vinsert?64x?", insert_part, 8, 0},
    {"vextract?32x?", extract_part, 4, 0}, {"vextract?64x?", extract_part, 8, 0},
    {"vshuf?32x4", shuffle_quarters, 4, 0}, {"vshuf?64x2", shuffle_quarters, 8, 0}, {"valign#", align, 0, 0},
    {"vperm#", permute, 0, 0}, {"vperm%", permute, 0, 0},
    {"vpermi2#", permute_over_index, 0, 0}, {"vpermi2%", permute_over_index, 0, 0},
    {"vpermt2#", permute_over_table, 0, 0}, {"vpermt2%", permute_over_table, 0, 0},
    {"vpcompress#", compress, 0, 0}, {"vcompress%", compress, 0, 0}, {"vpexpand#", expand, 0, 0}, {"vexpand%", expand, 0, 0},
    {"vpgather##", NULL, 0, 0}, {"vgather#%", NULL, 0, 0}, {"vpscatter##", NULL, 0, 0}, {"vscatter#%", NULL, 0, 0},
    {"vpconflict#", conflict, 0, 0}, {"vpshufbitqmb", shuffle_bits, 1, 0},
    {"vpabsq", absolute, 8, 0}, {"vpminsq", signed_minimum, 8, 0}, {"vpmaxsq", signed_maximum, 8, 0},
    {"vpminuq", minimum, 8, 0}, {"vpmaxuq", maximum, 8, 0}, {"vpmullq", multiply, 8, 0},
    {"vpmadd52luq", low52, 8, 0}, {"vpmadd52huq", high52, 8, 0}, {"vpdp*", dot, 4, 0},
    {"vpternlog#", ternary, 0, 0}, {"vplzcnt#", leading_zeros, 0, 0}, {"vpopcnt#", population, 0, 0},
    {"vpsll#", shift, 0, 0}, {"vpsr?#", shift, 0, 0}, {"vpsllv#", shift, 0, 0}, {"vpsr?v#", shift, 0, 0},
    {"vpro?#", rotate, 0, 0}, {"vpro?v#", rotate, 0, 0}, {"vpsh?d#", funnel, 0, 0}, {"vpsh?dv#", funnel, 0, 0},
    {"vaes*", aes, 8, 0},
    {"vmovrs#", move, 0, 0}, {"vpmovsx##", sign_extend, 0, 0}, {"vpmovzx##", move, 0, 0},
    {"vpmov##", move, 0, 0}, {"vpmovs##", saturate_signed, 0, 0}, {"vpmovus##", saturate_unsigned, 0, 0},
    {"vpcmpeq#", equal, 0, 0}, {"vpcmpgt#", greater, 0, 0}, {"vpcmp#", compare_signed, 0, 0},
    {"vpcmpu#", compare_unsigned, 0, 0}, {"vptestm#", test_any, 0, 0}, {"vptestnm#", test_none, 0, 0},
    {"kmov#", mask_move, 0, MODEL_UNMASKED}, {"knot#", mask_not, 0, MODEL_UNMASKED}, {"kadd#", mask_add, 0, MODEL_UNMASKED},
    {"kand#", mask_and, 0, MODEL_UNMASKED}, {"kandn#", mask_and_not, 0, MODEL_UNMASKED}, {"kor#", mask_or, 0, MODEL_UNMASKED},
    {"kxor#", mask_xor, 0, MODEL_UNMASKED}, {"kxnor#", mask_xnor, 0, MODEL_UNMASKED},
    {"kshiftl#", mask_left, 0, MODEL_UNMASKED}, {"kshiftr#", mask_right, 0, MODEL_UNMASKED},
    {"kunpck##", mask_unpack, 0, MODEL_UNMASKED},
    {"ktest#", mask_test, 0, MODEL_UNMASKED}, {"kortest#", mask_or_test, 0, MODEL_UNMASKED},
    {NULL, NULL, 0, 0}};
/* clang-format on */
