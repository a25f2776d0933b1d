/* What every unit test program shares: main, skips and seeded random numbers. */
#ifndef TESTS_UNIT_HARNESS_H
#define TESTS_UNIT_HARNESS_H

#include <check.h>
#include <stdbool.h>
#include <stdint.h>

/* Each program defines this, and adds its tests to the case. */
void test_suite(TCase *tests);

/* Reports a test that this host cannot run. Call it from test_suite in place of adding that test. */
void test_skip(const char *name, const char *reason);

/* SplitMix64: the same sequence on every host. */
uint64_t test_random(uint64_t *state);

/* From 0 to bound - 1. */
uint32_t test_below(uint64_t *state, uint32_t bound);

#endif
