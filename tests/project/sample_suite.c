/* A unit test program with every kind of result, for harness.sh. */
#include "lib/harness.h"
#include <stdlib.h>

START_TEST(passes) {
  ck_assert_int_eq(1 + 1, 2);
}
END_TEST

START_TEST(fails_once) {
  ck_assert_int_ne(_i, 4);
}
END_TEST

START_TEST(dies) {
  _Exit(3);
}
END_TEST

void test_suite(TCase *tests) {
  test_skip("skipped", "on purpose");
  tcase_add_test(tests, passes);
  tcase_add_loop_test(tests, fails_once, 3, 6);
  tcase_add_test(tests, dies);
}
