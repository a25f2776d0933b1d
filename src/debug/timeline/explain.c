/* The steps by which a multiply came to one element. Every sum comes from num/; doubles serve only to show
 * products and rounding errors, which they hold exactly. */
#include "debug/timeline/explain.h"
#include "core/amx/amx.h"
#include "core/xe/xe.h"
#include <math.h>
#include <string.h>

/* A sum of doubles with no rounding error, as parts that do not overlap (Shewchuk, 1997). */
typedef struct exact_sum {
  double parts[TE_MAX_TERMS + 4];
  uint32_t count;
} exact_sum;

static void add_exactly(exact_sum *sum, double value) {
  for (uint32_t i = 0; i < sum->count; i++) {
    const double total = value + sum->parts[i], taken = total - value;
    sum->parts[i] = (value - (total - taken)) + (sum->parts[i] - taken);
    value = total;
  }
  sum->parts[sum->count++] = value;
}

static exact_sum sum_of(double first, double second) {
  exact_sum sum = {.count = 0};
  add_exactly(&sum, first);
  add_exactly(&sum, second);
  return sum;
}

static te_rounded rounded(tileemu_type type, uint64_t bits, exact_sum exact) {
  add_exactly(&exact, -te_to_double(type, bits));
  double error = 0;
  for (uint32_t i = 0; i < exact.count; i++) error -= exact.parts[i];
  return (te_rounded){type, bits, isfinite(error) ? error : 0};
}

static double value_of(te_real real) {
  return te_to_double(TILEEMU_F64, te_pack(TILEEMU_F64, real, TE_KEEP_DENORMALS));
}

static double f32_value(uint64_t bits) {
  return te_to_double(TILEEMU_F32, bits);
}

static void close_with(te_explanation *explanation, const char *what, te_rounded value) {
  explanation->closings[explanation->closing_count++] = (te_closing){what, value};
  explanation->result = value.bits;
}

static void take_factors(te_term *term, const te_operands *operands, te_real a, te_real b) {
  term->product = value_of(a) * value_of(b);
  term->flushed = (a.kind == TE_ZERO && te_to_double(operands->a.type, term->a) != 0) ||
                  (b.kind == TE_ZERO && te_to_double(operands->b.type, term->b) != 0);
}

static void list_terms(te_explanation *explanation, const te_contents *contents, bool crossed) {
  const te_operands *operands = &explanation->operands;
  explanation->term_count = (uint32_t)operands->a.columns;
  for (uint32_t k = 0; k < explanation->term_count; k++) {
    te_term *term = &explanation->terms[k];
    *term = (te_term){.a_column = crossed ? k ^ 1 : k, .b_row = k, .chain = ""};
    te_contents_get(contents, &operands->a, explanation->row, term->a_column, &term->a);
    te_contents_get(contents, &operands->b, k, explanation->column, &term->b);
    term->product = te_to_double(operands->a.type, term->a) * te_to_double(operands->b.type, term->b);
  }
}

static void explain_chains(te_explanation *explanation, const te_amx_product *product) {
  uint32_t sums[2] = {0, 0};
  for (uint32_t k = 0; k < explanation->term_count; k++) {
    te_term *term = &explanation->terms[k];
    const te_amx_factors factors =
        te_amx_chain_factors(product, product->a->rows[explanation->row].dwords[k / 2],
                             product->b->rows[k / 2].dwords[explanation->column], k % 2);
    take_factors(term, &explanation->operands, factors.a, factors.b);
    const exact_sum exact = sum_of(f32_value(sums[k % 2]), term->product);
    sums[k % 2] = te_amx_fma(factors, sums[k % 2]);
    term->chain = k % 2 ? "odd" : "even";
    term->has_sum = true;
    term->sum = rounded(TILEEMU_F32, sums[k % 2], exact);
  }
  const uint32_t both = te_amx_add(sums[0], sums[1]), c = (uint32_t)explanation->c;
  close_with(explanation, "even + odd",
             rounded(TILEEMU_F32, both, sum_of(f32_value(sums[0]), f32_value(sums[1]))));
  close_with(explanation, "C + that",
             rounded(TILEEMU_F32, te_amx_add(c, both), sum_of(f32_value(c), f32_value(both))));
  explanation->method =
      "Even and odd k each have a chain of fused multiply-adds from +0. Each step rounds to "
      "f32 and flushes denormals.";
}

/* For sums that start from C, the reference cut short gives the value after each dword. */
static void explain_by_dwords(te_explanation *explanation, te_amx_product product) {
  const tileemu_type type = explanation->operands.c.type;
  const uint32_t per_dword = explanation->operands.b.pack;
  exact_sum exact = sum_of(te_to_double(type, explanation->c), 0);
  for (uint32_t k = 0; k < explanation->term_count; k++) {
    te_term *term = &explanation->terms[k];
    add_exactly(&exact, term->product);
    if ((k + 1) % per_dword) continue;
    product.depth = (k + 1) / per_dword;
    explanation->result = te_amx_element(&product, (uint32_t)explanation->row, (uint32_t)explanation->column);
    term->has_sum = true;
    term->sum = rounded(type, explanation->result, exact);
    exact = sum_of(te_to_double(type, explanation->result), 0);
  }
  explanation->method =
      product.math == TE_MATH_INT8
          ? "The products are added to C, modulo 2^32."
          : "One sum starts from C, as in LLVM's scalarizer. Each product and each addition "
            "rounds to f32.";
}

static void explain_fp8(te_explanation *explanation, te_amx_product product) {
  const uint32_t row = (uint32_t)explanation->row, column = (uint32_t)explanation->column;
  const uint32_t result = te_amx_element(&product, row, column);
  te_tile zeros;
  memset(&zeros, 0, sizeof zeros);
  product.c = &zeros;
  const uint32_t sum = te_amx_element(&product, row, column);
  exact_sum exact = {.count = 0};
  for (uint32_t k = 0; k < explanation->term_count; k++) add_exactly(&exact, explanation->terms[k].product);
  close_with(explanation, "all products", rounded(TILEEMU_F32, sum, exact));
  close_with(explanation, "C + that",
             rounded(TILEEMU_F32, result, sum_of(f32_value(explanation->c), f32_value(sum))));
  explanation->method = "The products are summed exactly, rounded once to f32, and added to C.";
}

static void explain_amx(te_explanation *explanation, const te_contents *contents, const te_op *op) {
  const te_amx_product product = te_amx_product_of(contents->machine, op);
  list_terms(explanation, contents, product.math == TE_MATH_COMPLEX_IMAGINARY);
  if (product.math == TE_MATH_INT8 || product.math == TE_MATH_LLVM)
    explain_by_dwords(explanation, product);
  else if (product.math == TE_MATH_FP8)
    explain_fp8(explanation, product);
  else
    explain_chains(explanation, &product);
}

static const char *dpas_method(const te_dpas_product *product) {
  if (te_types[product->d_type].type_class != TE_FLOAT) return "The products are added to C, modulo 2^32.";
  switch (product->numerics) {
  case TILEEMU_NUMERICS_CHAIN:
    return "The `chain` model: one sum starts from C and rounds to f32 after each product.";
  case TILEEMU_NUMERICS_STAGE:
    return "The `stage` model: one sum starts from C and rounds to f32 after each systolic stage.";
  case TILEEMU_NUMERICS_WIDE:
    return "The `wide` model: one sum starts from C, is cut to a fixed width at each stage, and rounds at "
           "the "
           "end.";
  default:
    return "The `exact` model: C and the products are summed exactly and rounded once.";
  }
}

static void explain_dpas(te_explanation *explanation, const te_contents *contents, const te_op *op) {
  const te_dpas_product product = te_dpas_product_of(contents->machine, op);
  const bool is_float = te_types[product.d_type].type_class == TE_FLOAT;
  te_dpas_terms steps;
  te_dpas_explain(&product, (uint32_t)explanation->row, (uint32_t)explanation->column, &steps);
  list_terms(explanation, contents, false);
  exact_sum exact = sum_of(product.c ? te_to_double(product.c_type, explanation->c) : 0, 0);
  for (uint32_t k = 0; k < explanation->term_count; k++) {
    te_term *term = &explanation->terms[k];
    if (is_float)
      take_factors(term, &explanation->operands, te_unpack(product.a_type, term->a, product.factor_denormals),
                   te_unpack(product.b_type, term->b, product.factor_denormals));
    add_exactly(&exact, term->product);
    if ((k + 1) % steps.group || steps.group == product.k) continue;
    term->has_sum = true;
    term->sum = rounded(steps.sum_type, steps.sum[k], exact);
    exact = sum_of(te_to_double(steps.sum_type, steps.sum[k]), 0);
  }
  close_with(explanation, "D", rounded(product.d_type, steps.d, exact));
  explanation->method = dpas_method(&product);
}

static void find_origins(te_timeline *timeline, uint32_t thread, te_explanation *explanation) {
  const te_operands *operands = &explanation->operands;
  const te_moment moment = te_before(explanation->number);
  if (operands->c.rows)
    explanation->c_origin = te_origin_of(timeline, thread, moment,
                                         te_grid_byte(&operands->c, explanation->row, explanation->column));
  for (uint32_t k = 0; k < explanation->term_count; k++) {
    te_term *term = &explanation->terms[k];
    term->a_origin =
        te_origin_of(timeline, thread, moment, te_grid_byte(&operands->a, explanation->row, term->a_column));
    term->b_origin =
        te_origin_of(timeline, thread, moment, te_grid_byte(&operands->b, term->b_row, explanation->column));
  }
}

static const char *trouble_with(double a, double b, double product) {
  if (isnan(a)) return b == 0 ? "a NaN in A times zero is NaN" : "A holds a NaN";
  if (isnan(b)) return a == 0 ? "zero times a NaN in B is NaN" : "B holds a NaN";
  if (isnan(product))
    return isinf(a) ? "an infinity in A times zero is NaN" : "zero times an infinity in B is NaN";
  return isinf(a) ? "A holds an infinity" : "B holds an infinity";
}

static void find_trouble(te_explanation *explanation) {
  for (uint32_t k = 0; k < explanation->term_count && !explanation->trouble; k++) {
    const te_term *term = &explanation->terms[k];
    if (isfinite(term->product)) continue;
    const double a = te_to_double(explanation->operands.a.type, term->a);
    explanation->trouble =
        trouble_with(a, te_to_double(explanation->operands.b.type, term->b), term->product);
    explanation->culprit = k;
    explanation->blames_b = isfinite(a);
  }
}

static bool explain_here(te_timeline *timeline, uint64_t byte, te_explanation *explanation) {
  const uint32_t thread = te_timeline_instruction(timeline, explanation->number)->thread;
  const te_contents contents = te_timeline_contents(timeline, thread);
  const te_op op = timeline->op.op;
  explanation->operands = te_operands_of(contents.machine, &op);
  if (!te_grid_find(&explanation->operands.data, byte, &explanation->row, &explanation->column)) return false;
  if (explanation->operands.c.rows)
    te_contents_get(&contents, &explanation->operands.c, explanation->row, explanation->column,
                    &explanation->c);
  (te_opcode_is_xe(op.opcode) ? explain_dpas : explain_amx)(explanation, &contents, &op);
  find_origins(timeline, thread, explanation);
  find_trouble(explanation);
  return true;
}

bool te_explain(te_timeline *timeline, uint64_t number, uint64_t byte, te_explanation *explanation) {
  const te_instruction *instruction = te_timeline_instruction(timeline, number);
  if (te_ops[instruction->opcode].action != TE_ACTION_MULTIPLY || instruction->marks & TE_MARK_FAULT)
    return false;
  const te_moment moment = timeline->moment;
  *explanation = (te_explanation){.number = number};
  const bool explained =
      te_timeline_seek(timeline, te_before(number)) && explain_here(timeline, byte, explanation);
  te_timeline_seek(timeline, moment);
  return explained;
}
