/* What every unit test program shares: main, skips and seeded random numbers. With names as arguments, a
 * program runs only those tests. It exits with 1 if a test fails, and with 2 if a name is unknown. */
#ifndef TESTS_LIB_HARNESS_H
#define TESTS_LIB_HARNESS_H

#include "num/random.h"
#include <check.h>
#include <stdbool.h>
#include <stdint.h>

/* Each program defines this, and adds its tests to the case. */
void test_suite(TCase *tests);

/* Reports a test that this host cannot run. Call it from test_suite in place of adding that test. */
void test_skip(const char *name, const char *reason);

/* Check's results do not give a test's name, so the harness notes it as the test is added. */
void test_add(TCase *tests, const TTest *test, int start, int end);
#undef tcase_add_test
#undef tcase_add_loop_test
#define tcase_add_test(tests, test) test_add(tests, test, 0, 1)
#define tcase_add_loop_test test_add

#define test_random te_random
#define test_below te_random_below

#endif
