/* The benchmarks' clock, and their yardstick: the time that this core takes for 1024 256-bit FMAs. */
#ifndef TESTS_BENCH_PEAK_H
#define TESTS_BENCH_PEAK_H

#include <stdint.h>
#include <time.h>

/* CPU time of this thread, so that a busy machine disturbs little. */
static inline double bench_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Twelve independent chains keep the FMA units full. On AArch64, two 128-bit FMAs count as one. */
static inline void bench_fma_chains(uint64_t rounds) {
#if defined(__x86_64__)
  __asm__ volatile("vzeroall\n1:\n"
                   ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\n vfmadd231ps %%ymm12, %%ymm13, %%ymm\\n\n.endr\n"
                   "dec %0\n jnz 1b\n vzeroupper"
                   : "+r"(rounds)
                   :
                   : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
                     "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
#elif defined(__aarch64__)
  __asm__ volatile("movi v8.4s, 0\n1:\n"
                   ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                   "fmla v\\n\\().4s, v8.4s, v8.4s\n.endr\n"
                   "subs %0, %0, 1\n b.ne 1b"
                   : "+r"(rounds)
                   :
                   : "cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v16", "v17", "v18", "v19",
                     "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31");
#else
#error "no FMA yardstick for this host"
#endif
}

/* Nanoseconds, the best of several tries. Needs AVX2 and FMA on x86-64. */
static inline double bench_peak(void) {
  const uint64_t rounds = 1 << 20;
  double best = 1e30;
  for (int32_t attempt = 0; attempt < 15; attempt++) {
    const double start = bench_nanoseconds();
    bench_fma_chains(rounds);
    const double spent = bench_nanoseconds() - start;
    if (spent < best) best = spent;
  }
  return best * 1024 / (12 * (double)rounds);
}

#endif
