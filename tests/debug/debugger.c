/* Explanations and origins against what the machine did, and the interpreter against nonsense. */
#include "debug/commands/debugger.h"
#include "debug/fixture.h"
#include "debug/timeline/explain.h"
#include <math.h>

static const struct {
  const char *name;
  tileemu_numerics numerics;
} SAMPLES[] = {{"amx_k_tail", TILEEMU_NUMERICS_DEFAULT},
               {"amx_k_tail", TILEEMU_NUMERICS_LLVM},
               {"conformance/amx_bf16", TILEEMU_NUMERICS_DEFAULT},
               {"conformance/amx_complex", TILEEMU_NUMERICS_DEFAULT},
               {"conformance/amx_faults", TILEEMU_NUMERICS_DEFAULT},
               {"conformance/amx_fp16", TILEEMU_NUMERICS_DEFAULT},
               {"conformance/amx_fp8", TILEEMU_NUMERICS_DEFAULT},
               {"conformance/amx_int8", TILEEMU_NUMERICS_DEFAULT},
               {"conformance/xe2_block2d", TILEEMU_NUMERICS_DEFAULT},
               {"conformance/xe2_dpas", TILEEMU_NUMERICS_DEFAULT},
               {"conformance/xe2_dpas", TILEEMU_NUMERICS_CHAIN},
               {"conformance/xe2_dpas", TILEEMU_NUMERICS_STAGE},
               {"conformance/xe2_dpas", TILEEMU_NUMERICS_WIDE},
               {"xe2_gemm_int8", TILEEMU_NUMERICS_DEFAULT},
               {"xe2_gemm_tf32", TILEEMU_NUMERICS_DEFAULT},
               {"xe2_local", TILEEMU_NUMERICS_DEFAULT}};

enum { SAMPLE_COUNT = sizeof SAMPLES / sizeof *SAMPLES };

/* C, the products and the rounding errors that are shown must add up to the result. */
static void check_the_books(const te_explanation *explanation) {
  const te_operands *operands = &explanation->operands;
  const double c = operands->c.rows ? te_to_double(operands->c.type, explanation->c) : 0;
  double sum = c, bulk = fabs(c);
  for (uint32_t k = 0; k < explanation->term_count; k++) {
    sum += explanation->terms[k].product + explanation->terms[k].sum.error;
    bulk += fabs(explanation->terms[k].product);
  }
  for (uint32_t i = 0; i < explanation->closing_count; i++) sum += explanation->closings[i].value.error;
  const double result = te_to_double(operands->data.type, explanation->result);
  if (isfinite(result)) ck_assert_double_le(fabs(sum - result), (bulk + fabs(result)) * 1e-13);
}

static void check_element(te_timeline *timeline, uint64_t number, uint64_t *seed) {
  te_contents contents = te_timeline_contents(timeline, 1);
  const te_grid grid = te_operands_of(contents.machine, &timeline->op.op).data;
  const uint64_t row = test_below(seed, (uint32_t)grid.rows),
                 column = test_below(seed, (uint32_t)grid.columns);
  const uint64_t byte = te_grid_byte(&grid, row, column);
  uint64_t bits, found_row, found_column;
  ck_assert(te_contents_get(&contents, &grid, row, column, &bits));
  ck_assert(te_grid_find(&grid, byte, &found_row, &found_column) && found_row == row &&
            found_column == column);
  if (te_ops[timeline->op.op.opcode].action == TE_ACTION_MULTIPLY) {
    te_explanation explanation;
    ck_assert(te_explain(timeline, number, byte, &explanation));
    ck_assert_uint_eq(explanation.result, bits);
    check_the_books(&explanation);
    return;
  }
  const te_origin origin = te_origin_of(timeline, 1, timeline->moment, byte);
  if (origin.number != number || (origin.kind != TE_ORIGIN_MEMORY && origin.kind != TE_ORIGIN_LOCAL)) return;
  uint8_t stored;
  contents = te_timeline_contents(timeline, 1);
  ck_assert(te_contents_copy(&contents, origin.kind == TE_ORIGIN_LOCAL ? TE_SPACE_LOCAL : TE_SPACE_MEMORY,
                             origin.address, &stored, 1));
  ck_assert_uint_eq(stored, bits & 0xFF);
}

START_TEST(results_are_explained_and_loads_traced) {
  te_timeline *timeline = test_sample(SAMPLES[_i].name, SAMPLES[_i].numerics);
  uint64_t seed = 1, checked = 0;
  for (uint64_t number = 1; te_timeline_seek(timeline, te_after(number)); number++) {
    const te_op_action action = te_ops[timeline->op.op.opcode].action;
    if ((action != TE_ACTION_MULTIPLY && action != TE_ACTION_LOAD) ||
        te_timeline_instruction(timeline, number)->marks & TE_MARK_FAULT)
      continue;
    for (uint32_t i = 0; i < 6; i++, checked++) check_element(timeline, number, &seed);
  }
  ck_assert(checked > 0 && !timeline->cut_short);
  te_timeline_destroy(timeline);
}
END_TEST

static const char *pick(const char *const *words, uint32_t count, uint64_t *seed) {
  return words[test_below(seed, count)];
}

#define PICK(words, seed) pick(words, sizeof(words) / sizeof *(words), seed)

static void ignore_word(void *context, const char *word) {
  (void)context, (void)word;
}

START_TEST(any_line_is_run_or_refused_with_a_reason) {
  static const char *const VERBS[] = {"s", "s 7", "rs",    "rs 3",  "c",     "rc",    "goto",   "run",
                                      "b", "tb",  "watch", "watch", "d",     "dis",   "enable", "ignore 1",
                                      "p", "p",   "p/x",   "x",     "x/9fg", "x/3db", "e",      "e",
                                      "e", "i",   "t",     "f",     "l",     "disas", "h",      "q\x1b"};
  static const char *const NOUNS[] = {"",           "",
                                      "tmm0",       "tmm4",
                                      "tmm8",       "zmm31",
                                      "r0",         "r8",
                                      "r16",        "r127+63",
                                      "r8-r15",     "a",
                                      "c",          "m",
                                      "[a+3]",      "slm+256",
                                      "slm+131071", "0xffffffffffffffff",
                                      "0",          "1",
                                      "30",         "18446744073709551615",
                                      "nan",        "fault",
                                      "dpas",       "end",
                                      "registers",  "threads",
                                      "problems",   "#2",
                                      "x:",         "["};
  static const char *const TAILS[] = {"",          "",
                                      "",          "",
                                      "[1,1]",     "[0,0]",
                                      "[2]",       "[15,63]",
                                      "[:,1:]",    "[3:2]",
                                      " u2",       " f64",
                                      " bf16",     " vnni",
                                      " 3x5",      " 268435456x268435456",
                                      " pitch=1",  " pitch=268435456",
                                      " thread 2", ",99999999999999999999"};
  te_timeline *timeline = test_sample(SAMPLES[_i].name, SAMPLES[_i].numerics);
  char *complaints;
  size_t size = 0;
  FILE *out = fopen("/dev/null", "w"), *errors = open_memstream(&complaints, &size);
  te_debugger *debugger = te_debugger_create(timeline, out, errors, NULL);
  uint64_t seed = (uint64_t)_i, obeyed = 0;
  for (uint32_t i = 0; i < 1500; i++) {
    char line[200];
    const char *verb = PICK(VERBS, &seed), *noun = PICK(NOUNS, &seed), *tail = PICK(TAILS, &seed);
    snprintf(line, sizeof line, "%s %s%s%s", verb, noun, tail, PICK(TAILS, &seed));
    if (i % 4 == 0) line[strlen(verb)] = 0;
    const size_t before = size;
    const te_executed result = te_debugger_execute(debugger, line);
    fflush(errors);
    ck_assert_msg((result == TE_REFUSED) == (size > before + 1), "%s", line);
    obeyed += result != TE_REFUSED;
    te_debugger_complete(debugger, line, ignore_word, NULL);
  }
  ck_assert(obeyed > 100 && !timeline->broken && !strchr(complaints, '\x1b'));
  te_debugger_destroy(debugger);
  fclose(out);
  fclose(errors);
  free(complaints);
  te_timeline_destroy(timeline);
}
END_TEST

void test_suite(TCase *tests) {
  tcase_add_loop_test(tests, results_are_explained_and_loads_traced, 0, SAMPLE_COUNT);
  tcase_add_loop_test(tests, any_line_is_run_or_refused_with_a_reason, 0, SAMPLE_COUNT);
}
