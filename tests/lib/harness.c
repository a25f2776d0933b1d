/* Runs a program's Check tests and reports them as TAP. */
#include "lib/harness.h"
#include <stdio.h>
#include <stdlib.h>

static int reported;

void test_skip(const char *name, const char *reason) {
  printf("ok %d - %s # SKIP %s\n", ++reported, name, reason);
  fflush(stdout);
}

uint64_t test_random(uint64_t *state) {
  uint64_t z = *state += UINT64_C(0x9E3779B97F4A7C15);
  z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
  return z ^ z >> 31;
}

uint32_t test_below(uint64_t *state, uint32_t bound) {
  return (uint32_t)(test_random(state) % bound);
}

int main(void) {
  Suite *suite = suite_create("tileemu");
  TCase *tests = tcase_create("unit");
  tcase_set_timeout(tests, 300); /* only a hang gets there, even under qemu or a sanitizer */
  test_suite(tests);
  suite_add_tcase(suite, tests);
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_SILENT);
  TestResult **results = srunner_results(runner);
  for (int i = 0; i < srunner_ntests_run(runner); i++) {
    const bool passed = tr_rtype(results[i]) == CK_PASS;
    printf("%sok %d - %s:%d", passed ? "" : "not ", ++reported, tr_lfile(results[i]), tr_lno(results[i]));
    printf(passed ? "\n" : ": %s\n", tr_msg(results[i]));
  }
  printf("1..%d\n", reported);
  free(results);
  srunner_free(runner);
  return 0;
}
