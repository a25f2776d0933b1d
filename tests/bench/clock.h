/* The benchmarks' clock. It needs nothing of tileemu, so programs that run under exec use it too. */
#ifndef TESTS_BENCH_CLOCK_H
#define TESTS_BENCH_CLOCK_H

#include <time.h>

/* CPU time of this thread, so that a busy machine disturbs little. */
static inline double bench_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

#endif
