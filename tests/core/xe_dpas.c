/* DPAS: the reference against plain integers and MPFR, and the fast backend against the reference. */
#include "config.h"
#include "core/kernels.h"
#include "core/xe_fixture.h"
#include <math.h>
#if defined(HAVE_MPFR)
#include <mpfr.h>
#endif

enum { A_AT = 0, B_AT = 512, C_AT = 1024, D_AT = 1536, OPERAND_BYTES = 2048 };

static fixture tested, reference;
static te_kernels kernels[MAX_KERNEL_SETS];
static uint32_t kernel_count;

static te_op dpas_of(tileemu_type d, tileemu_type c, tileemu_type b, tileemu_type a, uint32_t rows) {
  return (te_op){.opcode = TILEEMU_OP_DPAS,
                 .dpas = {{D_AT, d}, {C_AT, c}, {B_AT, b}, {A_AT, a}, 8, rows, false}};
}

static uint32_t bits_at(const uint8_t *bytes, uint32_t bit, uint32_t width) {
  uint32_t word;
  memcpy(&word, bytes + bit / 32 * 4, sizeof word);
  return word >> bit % 32 & UINT32_MAX >> (32 - width);
}

static uint32_t a_bits(const uint8_t *grf, const te_dpas_operands *dpas, uint32_t depth, uint32_t m,
                       uint32_t k) {
  const uint32_t width = te_types[dpas->a.type].bits;
  return bits_at(grf, dpas->a.offset * 8 + (m * depth + k) * width, width);
}

static uint32_t b_bits(const uint8_t *grf, const te_dpas_operands *dpas, uint32_t k, uint32_t n) {
  const uint32_t width = te_types[dpas->b.type].bits, t = k * width;
  return bits_at(grf, (dpas->b.offset + t / 32 * 64 + n * 4) * 8 + t % 32, width);
}

static uint32_t sum_bits(const uint8_t *grf, te_xe_operand operand, uint32_t index) {
  return bits_at(grf, operand.offset * 8 + index * te_types[operand.type].bits, te_types[operand.type].bits);
}

static int32_t integer_of(tileemu_type type, uint32_t bits) {
  const int32_t range = 1 << te_types[type].bits;
  return te_types[type].name[0] == 's' && (int32_t)bits >= range / 2 ? (int32_t)bits - range : (int32_t)bits;
}

/* D lands anywhere, over its own sources too. */
START_TEST(integers_of_every_width_and_sign) {
  const tileemu_type types[] = {TILEEMU_S8, TILEEMU_U8, TILEEMU_S4, TILEEMU_U4, TILEEMU_S2, TILEEMU_U2};
  uint64_t seed = 1;
  fixture_init(&tested, (te_settings){.target = TILEEMU_PVC, .backend = TILEEMU_BACKEND_REFERENCE}, seed);
  if (_i > 0) tested.machine.kernels = kernels[_i - 1];
  uint8_t *const grf = tested.machine.state.grf, before[OPERAND_BYTES], expected[OPERAND_BYTES];
  for (uint32_t i = 0; i < 36 * 8 * 3; i++) {
    te_op op = dpas_of(i & 1 ? TILEEMU_S32 : TILEEMU_U32, TILEEMU_S32, types[i % 6], types[i / 6 % 6],
                       i / 36 % 8 + 1);
    op.dpas.null_c = test_below(&seed, 4) == 0;
    op.dpas.d.offset = i < 36 * 8 ? C_AT : 64 * test_below(&seed, 25);
    fill_randomly(grf, OPERAND_BYTES, &seed);
    if (i % 7 == 0) memset(grf, i % 2 ? 0x80 : 0xFF, C_AT);
    memcpy(before, grf, sizeof before);
    memcpy(expected, grf, sizeof expected);
    const uint32_t depth = i % 6 < 2 || i / 6 % 6 < 2 ? 32 : 64;
    for (uint32_t at = 0; at < op.dpas.rows * 16; at++) {
      uint32_t sum = op.dpas.null_c ? 0 : sum_bits(before, op.dpas.c, at);
      for (uint32_t k = 0; k < depth; k++)
        sum += (uint32_t)(integer_of(op.dpas.a.type, a_bits(before, &op.dpas, depth, at / 16, k)) *
                          integer_of(op.dpas.b.type, b_bits(before, &op.dpas, k, at % 16)));
      memcpy(expected + op.dpas.d.offset + 4 * at, &sum, sizeof sum);
    }
    REQUIRE(fixture_step(&tested, &op) == TILEEMU_OK && memcmp(grf, expected, sizeof expected) == 0,
            "case %u", i);
    REQUIRE(tested.event.macs == op.dpas.rows * 16 * depth, "case %u", i);
  }
}
END_TEST

/* Exponent fields from `centre` - `spread` to `centre` + `spread`. Few fraction bits make ties and
 * cancellation likely. */
typedef struct data_style {
  int32_t centre, spread;
  uint32_t fraction_bits, zeros_in_16;
  bool specials;
} data_style;

static void fill_floats(uint8_t *into, tileemu_type type, uint32_t count, data_style style, uint64_t *seed) {
  const te_type_info *info = &te_types[type];
  const uint32_t shift = info->bits - 1U - info->exponent_bits,
                 kept = style.fraction_bits < shift ? style.fraction_bits : shift;
  const int32_t top = (1 << info->exponent_bits) - 1;
  for (uint32_t i = 0; i < count; i++) {
    int32_t field =
        top / 2 + style.centre - style.spread + (int32_t)test_below(seed, 2 * (uint32_t)style.spread + 1);
    field = field < 0 ? 0 : field >= top ? top - 1 : field;
    uint32_t bits = (uint32_t)field << shift | test_below(seed, 1U << kept) << (shift - kept);
    if (test_below(seed, 16) < style.zeros_in_16) bits = 0;
    if (style.specials && test_below(seed, 64) == 0)
      bits = (uint32_t)top << shift | (test_below(seed, 2) ? 0 : test_below(seed, 1U << shift));
    te_element_set(type, into, i, bits | test_below(seed, 2) << (info->bits - 1));
  }
}

/* Sets the settings and the operands of `reference`. */
static te_op random_float_case(uint64_t *seed, tileemu_numerics numerics) {
  const tileemu_type factors[] = {TILEEMU_F16, TILEEMU_BF16, TILEEMU_TF32},
                     type = factors[test_below(seed, 3)];
  const tileemu_type narrow = type == TILEEMU_TF32 ? TILEEMU_F32 : type;
  te_op op = dpas_of(TILEEMU_F32, TILEEMU_F32, type, type, 1 + test_below(seed, 8));
  if (test_below(seed, 3) == 0) op.dpas.d.type = narrow;
  if (test_below(seed, 3) == 0) op.dpas.c.type = narrow;
  op.dpas.null_c = test_below(seed, 5) == 0;
  te_settings settings = {.backend = TILEEMU_BACKEND_REFERENCE, .numerics = numerics};
  settings.target = test_below(seed, 4) ? TILEEMU_BMG : TILEEMU_PVC;
  settings.flush = test_below(seed, 2) ? 0 : test_below(seed, 8);
  te_machine_configure(&reference.machine, &settings);

  const int32_t spreads[] = {0, 1, 3, 5, 6, 7, 8, 9, 12, 30, 130}, edge = type == TILEEMU_F16 ? 8 : 64;
  const int32_t centres[] = {0, 0, 0, -edge, -edge - 6, edge - 2, -2 * edge};
  data_style style = {0};
  style.centre = centres[test_below(seed, 7)];
  style.spread = spreads[test_below(seed, 11)];
  style.fraction_bits = test_below(seed, 2) ? 23 : test_below(seed, 3);
  style.zeros_in_16 = test_below(seed, 2) ? 0 : test_below(seed, 17);
  style.specials = test_below(seed, 8) == 0;
  uint8_t *const grf = reference.machine.state.grf;
  const uint32_t k = type == TILEEMU_TF32 ? 8 : 16;
  fill_floats(grf + A_AT, type, 8 * k, style, seed);
  if (style.centre == -2 * edge) style.centre = 0;
  fill_floats(grf + B_AT, type, 16 * k, style, seed);
  style.centre = 2 * style.centre + (test_below(seed, 2) ? 0 : (int32_t)test_below(seed, 80) - 40);
  fill_floats(grf + C_AT, op.dpas.c.type, 128, style, seed);
  return op;
}

/* The host's floating-point controls and flags. */
static uint64_t swap_controls(uint64_t value) {
  uint64_t old = 0;
#if defined(__x86_64__)
  old = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr((uint32_t)value);
#elif defined(__aarch64__)
  __asm__ volatile("mrs %0, fpcr\n msr fpcr, %1" : "=&r"(old) : "r"(value) : "memory");
#endif
  return old;
}

START_TEST(the_fast_backend_has_the_reference_bits) {
#if defined(__x86_64__)
  const uint64_t controls[] = {0x1F80, 0x9FC0, 0x3F80, 0x5FA0, 0x6000};
#else
  const uint64_t controls[] = {0, 1 << 24 | 1 << 19, 1 << 22, 2 << 22, 3 << 22 | 3 << 25};
#endif
  uint64_t seed = (uint64_t)_i;
  fixture_init(&reference, (te_settings){.target = TILEEMU_BMG}, 1);
  fixture_init(&tested, (te_settings){.target = TILEEMU_BMG}, 1);
  for (uint32_t i = 0; i < (_i == TILEEMU_NUMERICS_EXACT ? 6000U : 1200U); i++) {
    te_op op = random_float_case(&seed, (tileemu_numerics)_i);
    if (i % 4 < 2) op.dpas.d.offset = i % 4 ? C_AT : 64 * test_below(&seed, 25);
    uint8_t before[OPERAND_BYTES];
    memcpy(before, reference.machine.state.grf, OPERAND_BYTES);
    REQUIRE(fixture_step(&reference, &op) == TILEEMU_OK, "case %u faulted", i);
    te_machine_configure(&tested.machine, &reference.machine.settings);
    for (uint32_t set = 0; set < kernel_count; set++) {
      tested.machine.kernels = kernels[set];
      tested.machine.dpas_plan = (te_dpas_plan){0};
      memcpy(tested.machine.state.grf, before, OPERAND_BYTES);
      const uint64_t saved = swap_controls(controls[i % 5]);
      const tileemu_status status = fixture_step(&tested, &op);
      REQUIRE(swap_controls(saved) == controls[i % 5], "case %u changed the host's controls", i);
      REQUIRE(status == TILEEMU_OK &&
                  memcmp(tested.machine.state.grf, reference.machine.state.grf, OPERAND_BYTES) == 0,
              "case %u differs with kernels %u", i, set);
    }
  }
}
END_TEST

/* Sets product k of every element to plus or minus 2^exponent, times the square of up to `most` / 128. */
static void set_product(uint8_t *grf, uint32_t k, int32_t exponent, uint32_t most, uint64_t *seed) {
  const uint32_t of_a = (uint32_t)(127 + exponent / 2), of_b = (uint32_t)(254 + exponent) - of_a;
  for (uint32_t i = 0; i < 16; i++) {
    te_element_set(TILEEMU_U16, grf + A_AT, i / 2 * 16 + k, of_a << 7 | test_below(seed, most - 127));
    te_element_set(TILEEMU_U16, grf + B_AT, k / 2 * 32 + 2 * i + k % 2,
                   test_below(seed, 2) << 15 | of_b << 7 | test_below(seed, most - 127));
  }
}

static void cancel_product(uint8_t *grf, uint32_t k, uint32_t by) {
  for (uint32_t i = 0; i < 16; i++) {
    te_element_set(TILEEMU_U16, grf + A_AT, i / 2 * 16 + by, bits_at(grf + A_AT, (i / 2 * 16 + k) * 16, 16));
    te_element_set(TILEEMU_U16, grf + B_AT, by / 2 * 32 + 2 * i + by % 2,
                   bits_at(grf + B_AT, (k / 2 * 32 + 2 * i + k % 2) * 16, 16) ^ 0x8000);
  }
}

/* Random data seldom tries the bounds on the error of a sum in doubles. Here C lies between 1 and 2, one
 * product may put it on a tie, a few are small, and the rest cancel in pairs. */
static void fill_near_ties(uint8_t *grf, uint64_t *seed) {
  uint32_t places[16] = {0}, used = 0;
  for (uint32_t k = 1; k < 16; k++) {
    const uint32_t other = test_below(seed, k + 1);
    places[k] = places[other];
    places[other] = k;
  }
  memset(grf, 0, C_AT);
  for (uint32_t i = 0; i < 128; i++)
    te_element_set(TILEEMU_U32, grf + C_AT, i, 0x3F800000 + test_below(seed, 1 << 23));
  if (test_below(seed, 2)) set_product(grf, places[used++], -24, 128, seed);
  const uint32_t depth = test_below(seed, 2) ? 8 : 140;
  for (uint32_t small = 1 + test_below(seed, 3); small > 0; small--)
    set_product(grf, places[used++], -22 - (int32_t)test_below(seed, depth), 255, seed);
  const int32_t tops[] = {-54, -20, 28, 50}, top = tops[test_below(seed, 4)];
  for (uint32_t pairs = test_below(seed, 7); pairs > 0; pairs--, used += 2) {
    set_product(grf, places[used], top - (int32_t)test_below(seed, 4), 255, seed);
    cancel_product(grf, places[used], places[used + 1]);
  }
}

START_TEST(ties_and_cancellation_have_the_reference_bits) {
  const te_settings settings = {
      .target = TILEEMU_BMG, .backend = TILEEMU_BACKEND_REFERENCE, .numerics = (tileemu_numerics)_i};
  uint64_t seed = (uint64_t)_i;
  fixture_init(&reference, settings, 1);
  fixture_init(&tested, settings, 1);
  uint8_t *const expected = reference.machine.state.grf, *const found = tested.machine.state.grf;
  for (uint32_t i = 0; i < 400; i++) {
    const te_op op = dpas_of(TILEEMU_F32, TILEEMU_F32, TILEEMU_BF16, TILEEMU_BF16, 1 + i % 8);
    fill_near_ties(expected, &seed);
    REQUIRE(fixture_step(&reference, &op) == TILEEMU_OK, "case %u faulted", i);
    for (uint32_t set = 0; set < kernel_count; set++) {
      tested.machine.kernels = kernels[set];
      tested.machine.dpas_plan = (te_dpas_plan){0};
      memcpy(found, expected, D_AT);
      memset(found + D_AT, 0, OPERAND_BYTES - D_AT);
      REQUIRE(fixture_step(&tested, &op) == TILEEMU_OK &&
                  memcmp(found + D_AT, expected + D_AT, op.dpas.rows * TE_GRF_BYTES) == 0,
              "case %u differs with kernels %u", i, set);
    }
  }
}
END_TEST

/* C and thirteen of the largest products, then one that makes a tie, then two that cancel but for their
 * lowest bit. That bit breaks the tie, however far down it lies. */
START_TEST(the_spread_test_holds_at_its_limit) {
  fixture_init(&tested, (te_settings){.target = TILEEMU_BMG}, 1);
  const te_op op = dpas_of(TILEEMU_F32, TILEEMU_F32, TILEEMU_BF16, TILEEMU_BF16, (uint32_t)_i);
  const float below_tie = 48 + 13 * 0x1.FEp0F * 0x1.FEp0F;
  uint8_t *const grf = tested.machine.state.grf;
  for (uint32_t down = 18; down < 60; down++) {
    const uint32_t x = 0x3F80 - (down / 2 << 7), y = 0x3F80 - ((down + 1) / 2 << 7);
    const uint32_t a_tail[] = {0x3B00, x + 1, 0x8000 + x + 2},
                   b_tail[] = {0x3B00, y + 1, y}; /* 0x3B00 is 2^-9 */
    for (uint32_t i = 0; i < 256; i++) {
      const uint32_t a_k = i % 16, b_k = i / 32 * 2 + i % 2;
      te_element_set(TILEEMU_U16, grf + A_AT, i, a_k < 13 ? 0x3FFF : a_tail[a_k - 13]);
      te_element_set(TILEEMU_U16, grf + B_AT, i, b_k < 13 ? 0x3FFF : b_tail[b_k - 13]);
      te_element_set(TILEEMU_U32, grf + C_AT, i / 2, 0x42400000); /* 48 */
    }
    ck_assert_int_eq(fixture_step(&tested, &op), TILEEMU_OK);
    ck_assert_msg(te_to_double(TILEEMU_F32, sum_bits(grf, op.dpas.d, 0)) == below_tie + 0x1p-17, "2^-%u",
                  down + 14);
  }
}
END_TEST

START_TEST(explain_gives_each_stage) {
  fixture_init(&tested, (te_settings){.target = TILEEMU_BMG, .numerics = TILEEMU_NUMERICS_STAGE}, 1);
  uint8_t *const grf = tested.machine.state.grf;
  for (uint32_t i = 0; i < 256; i++) te_element_set(TILEEMU_U16, grf + A_AT, i, 0x4000); /* 2 */
  for (uint32_t i = 0; i < 256; i++) te_element_set(TILEEMU_U16, grf + B_AT, i, 0x4040); /* 3 */
  te_element_set(TILEEMU_U32, grf + C_AT, 3 * 16 + 5, 0x3F800000);
  const te_op op = dpas_of(TILEEMU_F32, TILEEMU_F32, TILEEMU_BF16, TILEEMU_BF16, 8);
  const te_dpas_product product = te_dpas_product_of(&tested.machine, &op);
  te_dpas_terms terms;
  te_dpas_explain(&product, 3, 5, &terms);
  ck_assert(terms.group == 2 && terms.a[15] == 0x4000 && terms.b[15] == 0x4040 && terms.c == 0x3F800000);
  for (uint32_t k = 1; k < 16; k += 2)
    ck_assert(te_to_double(terms.sum_type, terms.sum[k]) == 1 + 6 * (k + 1));
  ck_assert_uint_eq(terms.d, 0x42C20000); /* 97 */
}
END_TEST

#if defined(HAVE_MPFR)
static bool flushes(const te_settings *settings, tileemu_type type) {
  if (type == TILEEMU_F16 || type == TILEEMU_F32)
    return settings->flush & (type == TILEEMU_F16 ? TE_FLUSH_F16 : TE_FLUSH_F32);
  return settings->target == TILEEMU_PVC || settings->flush & TE_FLUSH_BF16_TF32;
}

static int32_t lowest_exponent(tileemu_type type) {
  return type == TILEEMU_F16 ? -14 : -126;
}

static double decode(tileemu_type type, uint32_t bits, bool flush) {
  double value;
  if (type == TILEEMU_F16) {
    const int32_t field = (int32_t)(bits >> 10 & 31), fraction = (int32_t)(bits & 1023);
    value = field == 31 ? (fraction ? NAN : INFINITY)
            : field     ? ldexp(1024 + fraction, field - 25)
                        : ldexp(fraction, -24);
    if (bits >> 15) value = -value;
  } else {
    float single;
    bits = type == TILEEMU_BF16 ? bits << 16 : type == TILEEMU_TF32 ? bits & 0xFFFFE000 : bits;
    memcpy(&single, &bits, sizeof single);
    value = single;
  }
  return flush && fabs(value) < ldexp(1, lowest_exponent(type)) ? copysign(0, value) : value;
}

static void round_to_unit(mpfr_t value, mpfr_exp_t unit, mpfr_rnd_t direction) {
  mpfr_mul_2si(value, value, -unit, MPFR_RNDN);
  mpfr_rint(value, value, direction);
  mpfr_mul_2si(value, value, unit, MPFR_RNDN);
}

static double round_to_type(mpfr_t value, tileemu_type type, bool flush) {
  if (mpfr_regular_p(value)) {
    const mpfr_exp_t exponent = mpfr_get_exp(value) - 1, lowest = lowest_exponent(type);
    round_to_unit(value, (exponent < lowest && !flush ? lowest : exponent) - te_types[type].fraction_bits,
                  MPFR_RNDN);
  }
  const double rounded = mpfr_get_d(value, MPFR_RNDN);
  if (fabs(rounded) >= ldexp(1, 2 - lowest_exponent(type))) return copysign(INFINITY, rounded);
  return flush && fabs(rounded) < ldexp(1, lowest_exponent(type)) ? copysign(0, rounded) : rounded;
}

/* A running sum of the wide model has at most 31 bits, so a double holds it. */
static void add_wide_stage(mpfr_t sum, const double *products, uint32_t count) {
  const double terms[] = {mpfr_get_d(sum, MPFR_RNDN), products[0], count > 1 ? products[1] : 0};
  const double largest = fmax(fabs(terms[0]), fmax(fabs(terms[1]), fabs(terms[2])));
  MPFR_DECL_INIT(term, 64);
  mpfr_set_zero(sum, 1);
  for (uint32_t i = 0; i < 3; i++) {
    mpfr_set_d(term, terms[i], MPFR_RNDN);
    if (isfinite(largest) && largest != 0) round_to_unit(term, ilogb(largest) - 28, MPFR_RNDD);
    mpfr_add(sum, sum, term, MPFR_RNDN);
  }
}

static double expected_element(const te_machine *machine, const te_dpas_operands *dpas, uint32_t index) {
  const te_settings *settings = &machine->settings;
  const uint8_t *const grf = machine->state.grf;
  const tileemu_type type = dpas->a.type;
  const uint32_t depth = type == TILEEMU_TF32 ? 8 : 16,
                 step = settings->numerics == TILEEMU_NUMERICS_CHAIN ? 1 : depth / 8;
  double products[16] = {0};
  for (uint32_t k = 0; k < depth; k++)
    products[k] = decode(type, a_bits(grf, dpas, depth, index / 16, k), flushes(settings, type)) *
                  decode(type, b_bits(grf, dpas, k, index % 16), flushes(settings, type));
  MPFR_DECL_INIT(sum, 640);
  mpfr_set_d(
      sum,
      dpas->null_c ? 0 : decode(dpas->c.type, sum_bits(grf, dpas->c, index), flushes(settings, dpas->c.type)),
      MPFR_RNDN);
  for (uint32_t k = 0; k < depth; k += step) {
    if (settings->numerics == TILEEMU_NUMERICS_WIDE) {
      add_wide_stage(sum, products + k, step);
      continue;
    }
    for (uint32_t i = 0; i < step; i++) mpfr_add_d(sum, sum, products[k + i], MPFR_RNDN);
    if (settings->numerics != TILEEMU_NUMERICS_EXACT)
      mpfr_set_d(sum, round_to_type(sum, TILEEMU_F32, false), MPFR_RNDN);
  }
  return round_to_type(sum, dpas->d.type, flushes(settings, dpas->d.type));
}

START_TEST(the_reference_agrees_with_mpfr) {
  uint64_t seed = 100 + (uint64_t)_i;
  fixture_init(&reference, (te_settings){.target = TILEEMU_BMG}, 1);
  for (uint32_t i = 0; i < 600; i++) {
    const te_op op = random_float_case(&seed, (tileemu_numerics)_i);
    REQUIRE(fixture_step(&reference, &op) == TILEEMU_OK, "case %u faulted", i);
    for (uint32_t at = 0; at < op.dpas.rows * 16; at++) {
      const double expected = expected_element(&reference.machine, &op.dpas, at);
      const double actual =
          decode(op.dpas.d.type, sum_bits(reference.machine.state.grf, op.dpas.d, at), false);
      REQUIRE(isnan(expected) ? isnan(actual) : actual == expected && !signbit(actual) == !signbit(expected),
              "case %u, element %u: %a, not %a", i, at, actual, expected);
    }
  }
  mpfr_free_cache();
}
END_TEST
#endif

void test_suite(TCase *tests) {
  kernel_count = list_kernels(kernels);
  tcase_add_loop_test(tests, integers_of_every_width_and_sign, 0, (int)kernel_count + 1);
  tcase_add_test(tests, explain_gives_each_stage);
  if (kernel_count) {
    tcase_add_loop_test(tests, the_fast_backend_has_the_reference_bits, TILEEMU_NUMERICS_EXACT,
                        TILEEMU_NUMERICS_WIDE + 1);
    tcase_add_loop_test(tests, ties_and_cancellation_have_the_reference_bits, TILEEMU_NUMERICS_EXACT,
                        TILEEMU_NUMERICS_WIDE + 1);
    tcase_add_loop_test(tests, the_spread_test_holds_at_its_limit, 7, 9);
  } else {
    test_skip("the fast backend", "this host has none");
  }
#if defined(HAVE_MPFR)
  tcase_add_loop_test(tests, the_reference_agrees_with_mpfr, TILEEMU_NUMERICS_EXACT,
                      TILEEMU_NUMERICS_WIDE + 1);
#else
  test_skip("the reference against MPFR", "built without MPFR");
#endif
}
