/* Runs a program's Check tests and reports them as TAP. */
#include "lib/harness.h"
#include "base/grow.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A test, or one pass of a loop test. */
typedef struct test_run {
  const char *name;
  bool looped;
  int pass;
} test_run;

static test_run *runs;
static uint64_t run_count, run_capacity;
static int reported, name_count;
static char **names; /* from the command line */
static bool *name_found;

static bool is_selected(const char *name) {
  bool selected = name_count == 0;
  for (int i = 0; i < name_count; i++)
    if (strcmp(names[i], name) == 0) selected = name_found[i] = true;
  return selected;
}

void test_skip(const char *name, const char *reason) {
  if (!is_selected(name)) return;
  printf("ok %d - %s # SKIP %s\n", ++reported, name, reason);
  fflush(stdout);
}

void test_add(TCase *tests, const TTest *test, int start, int end) {
  if (!is_selected(test->name)) return;
  _tcase_add_test(tests, test, 0, 0, start, end);
  for (int pass = start; pass < end; pass++) {
    if (!TE_GROW(runs, run_capacity, run_count + 1)) abort();
    runs[run_count++] = (test_run){test->name, end - start > 1, pass};
  }
}

static bool names_are_known(const char *program) {
  for (int i = 0; i < name_count; i++) {
    if (name_found[i]) continue;
    fprintf(stderr, "%s has no test named %s\n", program, names[i]);
    return false;
  }
  return true;
}

/* Returns whether all passed. */
static bool report(SRunner *runner) {
  TestResult **results = srunner_results(runner);
  const int count = srunner_ntests_run(runner);
  /* A fixture that fails gives one result in place of all the tests'. */
  const bool named = (uint64_t)count == run_count;
  for (int i = 0; i < count; i++) {
    const bool passed = tr_rtype(results[i]) == CK_PASS;
    printf("%sok %d - %s", passed ? "" : "not ", ++reported, named ? runs[i].name : "(unnamed)");
    if (named && runs[i].looped) printf("[%d]", runs[i].pass);
    if (!passed) printf(": %s:%d: %s", tr_lfile(results[i]), tr_lno(results[i]), tr_msg(results[i]));
    putchar('\n');
  }
  printf("1..%d\n", reported);
  free(results);
  return srunner_ntests_failed(runner) == 0;
}

int main(int argc, char **argv) {
  names = argv + 1;
  name_count = argc - 1;
  if (!(name_found = calloc((size_t)argc, sizeof *name_found))) abort();
  Suite *suite = suite_create("tileemu");
  TCase *tests = tcase_create("unit");
  tcase_set_timeout(tests, 300); /* only a hang gets there, even under qemu or a sanitizer */
  test_suite(tests);
  suite_add_tcase(suite, tests);
  SRunner *runner = srunner_create(suite);
  int status = 2;
  if (names_are_known(argv[0])) {
    srunner_run_all(runner, CK_SILENT);
    /* Automake's driver counts each "not ok", and would count a failing status as one more error. */
    status = report(runner) || getenv("UNDER_TAP_DRIVER") ? 0 : 1;
  }
  srunner_free(runner);
  return status;
}
