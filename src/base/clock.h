/* The time, for measuring intervals. */
#ifndef TE_BASE_CLOCK_H
#define TE_BASE_CLOCK_H

#include <stdint.h>
#include <sys/resource.h>
#include <time.h>

static inline uint64_t te_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline double te_seconds(void) {
  return 1e-9 * (double)te_nanoseconds();
}

/* The CPU time so far of this process and of the tools that it has run. */
static inline double te_cpu_seconds(void) {
  struct timespec own;
  struct rusage tools;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
  getrusage(RUSAGE_CHILDREN, &tools);
  return (double)(own.tv_sec + tools.ru_utime.tv_sec + tools.ru_stime.tv_sec) + 1e-9 * (double)own.tv_nsec +
         1e-6 * (double)(tools.ru_utime.tv_usec + tools.ru_stime.tv_usec);
}

#endif
