/* The reference arithmetic and the decimal literals against MPFR. NaN payloads are not MPFR's to judge. */
#include "lib/harness.h"
#include "selftest/backends.h"
#include "text/literal.h"
#include <math.h>
#include <stdio.h>

#include <mpfr.h>

typedef struct format {
  int32_t exponent_bits, fraction_bits;
} format;

static const format formats[] = {[TILEEMU_F16] = {5, 10},
                                 [TILEEMU_BF16] = {8, 7},
                                 [TILEEMU_F32] = {8, 23},
                                 [TILEEMU_E5M2] = {5, 2},
                                 [TILEEMU_E4M3] = {4, 3}};
static te_machine machine;

static double value_of(tileemu_type type, uint32_t bits, bool flush) {
  const format f = formats[type];
  const uint32_t top = (1U << f.exponent_bits) - 1, field = bits >> f.fraction_bits & top;
  const uint32_t one = 1U << f.fraction_bits, fraction = bits & (one - 1);
  const int32_t unit = 1 - (int32_t)(top / 2) - f.fraction_bits;
  double magnitude = field   ? ldexp(one + fraction, unit + (int32_t)field - 1)
                     : flush ? 0
                             : ldexp(fraction, unit);
  if (field == top && type != TILEEMU_E4M3) magnitude = fraction ? NAN : INFINITY;
  if (field == top && type == TILEEMU_E4M3 && fraction == 7) magnitude = NAN;
  return bits >> (f.exponent_bits + f.fraction_bits) & 1 ? -magnitude : magnitude;
}

/* a * b + c, rounded to 24 bits with no bound on the exponent, and only then flushed or overflowed. */
static double flushing_fma(double a, double b, double c) {
  MPFR_DECL_INIT(x, 53);
  MPFR_DECL_INIT(y, 53);
  MPFR_DECL_INIT(z, 53);
  MPFR_DECL_INIT(result, 24);
  mpfr_set_d(x, a, MPFR_RNDN);
  mpfr_set_d(y, b, MPFR_RNDN);
  mpfr_set_d(z, c, MPFR_RNDN);
  mpfr_fma(result, x, y, z, MPFR_RNDN);
  const double value = mpfr_get_d(result, MPFR_RNDN);
  return fabs(value) < 0x1p-126   ? copysign(0, value)
         : fabs(value) >= 0x1p128 ? copysign(INFINITY, value)
                                  : value;
}

static double two_chains(tileemu_opcode opcode, const te_amx_case *operands, uint32_t m, uint32_t n) {
  const bool bf16 = opcode == TILEEMU_OP_TDPBF16PS;
  const tileemu_type type = bf16 ? TILEEMU_BF16 : TILEEMU_F16;
  double even = 0, odd = 0;
  for (uint32_t k = 0; k < operands->depth; k++) {
    const uint16_t *a = &operands->a.rows[m].words[2 * k], *b = &operands->b.rows[k].words[2 * n];
    const double low = value_of(type, a[0], bf16), high = value_of(type, a[1], bf16);
    const bool imaginary = opcode == TILEEMU_OP_TCMMIMFP16PS, real = opcode == TILEEMU_OP_TCMMRLFP16PS;
    even = flushing_fma(imaginary ? high : low, value_of(type, b[0], bf16), even);
    odd = flushing_fma(imaginary ? low : real ? -high : high, value_of(type, b[1], bf16), odd);
  }
  return flushing_fma(1, value_of(TILEEMU_F32, operands->c.rows[m].dwords[n], true),
                      flushing_fma(1, even, odd));
}

static double exact_sum(tileemu_opcode opcode, const te_amx_case *operands, uint32_t m, uint32_t n) {
  const bool a_bf8 = opcode == TILEEMU_OP_TDPBF8PS || opcode == TILEEMU_OP_TDPBHF8PS;
  const bool b_bf8 = opcode == TILEEMU_OP_TDPBF8PS || opcode == TILEEMU_OP_TDPHBF8PS;
  MPFR_DECL_INIT(sum, 128);
  mpfr_set_zero(sum, 1);
  for (uint32_t i = 0; i < 4 * operands->depth; i++)
    mpfr_add_d(sum, sum,
               value_of(a_bf8 ? TILEEMU_E5M2 : TILEEMU_E4M3, operands->a.rows[m].bytes[i], false) *
                   value_of(b_bf8 ? TILEEMU_E5M2 : TILEEMU_E4M3, operands->b.rows[i / 4].bytes[4 * n + i % 4],
                            false),
               MPFR_RNDN);
  return flushing_fma(1, mpfr_get_flt(sum, MPFR_RNDN),
                      value_of(TILEEMU_F32, operands->c.rows[m].dwords[n], false));
}

static bool same(double a, double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void run(const te_amx_case *operands, const te_op *op) {
  te_event event;
  te_machine_init(&machine, &(te_settings){.target = TILEEMU_DMR, .backend = TILEEMU_BACKEND_REFERENCE},
                  &te_host_memory);
  te_load_amx_case(&machine, operands);
  ck_assert(te_step(&machine, op, &event));
}

START_TEST(multiplies) {
  const tileemu_opcode opcode = (tileemu_opcode)_i;
  uint64_t seed = 7;
  for (uint32_t i = 0; i < 320; i++) {
    te_amx_case operands;
    te_make_amx_case(opcode, (te_aim)(i % TE_AIM_COUNT), &seed, &operands);
    run(&operands, &(te_op){.opcode = opcode, .amx = {.a = 1, .b = 2}});
    for (uint32_t m = 0; m < operands.rows; m++)
      for (uint32_t n = 0; n < operands.columns; n++) {
        const double got = value_of(TILEEMU_F32, machine.state.amx.tiles[0].rows[m].dwords[n], false);
        const double expected =
            (opcode < TILEEMU_OP_TDPBF8PS ? two_chains : exact_sum)(opcode, &operands, m, n);
        if (!same(got, expected)) ck_abort_msg("case %u, [%u,%u]: %a, not %a", i, m, n, got, expected);
      }
  }
}
END_TEST

/* The text's number in an IEEE format, denormals included. */
static double rounded_to(tileemu_type type, const char *text) {
  const int32_t bias = (1 << (formats[type].exponent_bits - 1)) - 1;
  const mpfr_exp_t lowest = mpfr_get_emin(), highest = mpfr_get_emax();
  mpfr_t x;
  mpfr_init2(x, formats[type].fraction_bits + 1);
  mpfr_set_emin(2 - bias - formats[type].fraction_bits);
  mpfr_set_emax(bias + 1);
  mpfr_subnormalize(x, mpfr_strtofr(x, text, NULL, 0, MPFR_RNDN), MPFR_RNDN);
  mpfr_set_emin(lowest);
  mpfr_set_emax(highest);
  const double value = mpfr_get_d(x, MPFR_RNDN);
  mpfr_clear(x);
  return value;
}

START_TEST(row_conversions) {
  const tileemu_opcode opcode = (tileemu_opcode)_i;
  const bool integer = opcode == TILEEMU_OP_TCVTROWD2PS;
  const bool low = opcode == TILEEMU_OP_TCVTROWPS2BF16L || opcode == TILEEMU_OP_TCVTROWPS2PHL;
  const tileemu_type type = integer                             ? TILEEMU_F32
                            : opcode < TILEEMU_OP_TCVTROWPS2PHH ? TILEEMU_BF16
                                                                : TILEEMU_F16;
  uint64_t seed = 11;
  for (uint32_t i = 0; i < 1000; i++) {
    te_amx_case operands = {.rows = 1, .columns = 16, .depth = 1};
    uint32_t *lanes = operands.c.rows[0].dwords;
    for (uint32_t n = 0; n < 16; n++)
      lanes[n] = (uint32_t)test_random(&seed) & ~0U << n; /* ties among them */
    run(&operands, &(te_op){.opcode = opcode});
    for (uint32_t n = 0; n < 16; n++) {
      char text[40];
      snprintf(text, sizeof text, "%a", integer ? (int32_t)lanes[n] : value_of(TILEEMU_F32, lanes[n], true));
      const uint32_t lane = machine.state.zmm[0].dwords[n], bits = integer || low ? lane : lane >> 16;
      if (!same(value_of(type, bits, false), rounded_to(type, text)) ||
          (!integer && (low ? lane >> 16 : lane & 0xFFFF)))
        ck_abort_msg("%s gives %08x", text, lane);
    }
  }
}
END_TEST

/* Half-way cases and their neighbours, which go wrong if a decimal is rounded to a double first. */
START_TEST(decimal_literals) {
  static const tileemu_type types[] = {TILEEMU_F16, TILEEMU_BF16, TILEEMU_F32, TILEEMU_E5M2};
  const tileemu_type type = types[_i];
  const format f = formats[type];
  uint64_t seed = 13;
  for (uint32_t i = 0; i < 3000; i++) {
    const uint32_t below = test_below(&seed, (((1U << f.exponent_bits) - 1) << f.fraction_bits) - 1);
    MPFR_DECL_INIT(x, 100);
    mpfr_set_d(x, (value_of(type, below, false) + value_of(type, below + 1, false)) / 2, MPFR_RNDN);
    if (i % 3 == 1) mpfr_nextabove(x);
    if (i % 3 == 2) mpfr_nextbelow(x);
    char text[200];
    mpfr_snprintf(text, sizeof text, "%.120Re", x);
    uint64_t bits;
    te_error error;
    if (!te_literal_parse(type, text, strlen(text), &bits, &error)) ck_abort_msg("%s", error.message);
    if (!same(value_of(type, (uint32_t)bits, false), rounded_to(type, text)))
      ck_abort_msg("%s reads as %lx", text, (unsigned long)bits);
    te_literal_number(type, below, text);
    if (!same(value_of(type, below, false), rounded_to(type, text)))
      ck_abort_msg("%x prints as %s", below, text);
  }
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_loop_test(tests, multiplies, TILEEMU_OP_TDPBF16PS, TILEEMU_OP_TDPHF8PS + 1);
  tcase_add_loop_test(tests, row_conversions, TILEEMU_OP_TCVTROWD2PS, TILEEMU_OP_TCVTROWPS2PHL + 1);
  tcase_add_loop_test(tests, decimal_literals, 0, 4);
}
