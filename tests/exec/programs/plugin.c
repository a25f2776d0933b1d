/* A library that detects AMX and uses it in its constructor. FACTOR tells two builds of it apart. */
#include "cases.h"
#include <cpuid.h>

#ifndef FACTOR
#define FACTOR 1
#endif

int32_t plugin_product(void);

__attribute__((constructor)) static void start(void) {
  unsigned a, b, c, d;
  __cpuid_count(7, 0, a, b, c, d);
  CHECK(d >> 24 & 1);
  start_amx();
  multiply_and_check(1, 1);
}

int32_t plugin_product(void) {
  load_operands(1, 1);
#if FACTOR == 1
  MULTIPLY(0, 1, 2);
  MULTIPLY(3, 1, 2);
#else
  MULTIPLY(0, 1, 2);
  MULTIPLY(0, 1, 2);
#endif
  return accumulator() / ROW_BYTES;
}
