/* How a program asks the CPU about itself. */
#ifndef EXEC_PROBES_H
#define EXEC_PROBES_H

#include <cpuid.h>
#include <stdint.h>

typedef struct answer {
  uint32_t a, b, c, d;
} answer;

static inline answer cpuid(uint32_t leaf, uint32_t subleaf) {
  answer r;
  __cpuid_count(leaf, subleaf, r.a, r.b, r.c, r.d);
  return r;
}

static inline uint32_t xcr0(void) {
  uint32_t low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

#endif
