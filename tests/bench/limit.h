/* The benchmarks' yardstick: the *limit*, which is the time that this core needs at best for the arithmetic
 * of one full tile multiply, with the instructions that a backend may use. */
#ifndef TESTS_BENCH_LIMIT_H
#define TESTS_BENCH_LIMIT_H

#include "bench/clock.h"
#include "num/backend.h"
#include <math.h>
#include <stdint.h>

enum { BENCH_ROUNDS = 1 << 15 };

/* Nanoseconds for `count` instructions, of which `rounds` runs `each` in a round. The best of several tries.
 */
static inline double bench_time(void (*rounds)(uint64_t), double each, double count) {
  double best = INFINITY;
  for (int32_t attempt = 0; attempt < 100; attempt++) {
    const double start = bench_nanoseconds();
    rounds(BENCH_ROUNDS);
    const double spent = bench_nanoseconds() - start;
    if (spent < best) best = spent;
  }
  return best * count / (each * BENCH_ROUNDS);
}

#if defined(__x86_64__)
/* Fourteen independent chains keep the units full. */
#define BENCH_CHAINS(name, instruction, v)                                                                   \
  static inline void name(uint64_t rounds) {                                                                 \
    __asm__ volatile("vzeroall\n1:\n.irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13\n" instruction " %%" v "14, %%" v \
                     "15, %%" v "\\n\n.endr\ndec %0\n jnz 1b\n vzeroupper"                                   \
                     : "+r"(rounds)                                                                          \
                     :                                                                                       \
                     : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
                       "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");                                \
  }
BENCH_CHAINS(bench_fma_256, "vfmadd231ps", "ymm")
BENCH_CHAINS(bench_words_256, "vpmaddwd", "ymm")
BENCH_CHAINS(bench_bytes_256, "%{vex%} vpdpbusd", "ymm")
BENCH_CHAINS(bench_fma_512, "vfmadd231ps", "zmm")
BENCH_CHAINS(bench_pairs_512, "vdpbf16ps", "zmm")
BENCH_CHAINS(bench_bytes_512, "vpdpbusd", "zmm")

/* For a fast backend that this host has. fp8 has the limit of f16, by the byte. */
static inline double bench_limit(tileemu_backend backend, tileemu_type type) {
  const bool bytes = type == TILEEMU_S8 || type == TILEEMU_U8;
  if (backend == TILEEMU_BACKEND_AVX2) {
    if (!bytes) return bench_time(bench_fma_256, 14, 1024);
    return te_backend_has_avx_vnni() ? bench_time(bench_bytes_256, 14, 512)
                                     : bench_time(bench_words_256, 14, 1024);
  }
  if (bytes) return bench_time(bench_bytes_512, 14, 256);
  const double fmas = bench_time(bench_fma_512, 14, 512);
  const double dots = type == TILEEMU_BF16 && __builtin_cpu_supports("avx512bf16")
                          ? bench_time(bench_pairs_512, 14, 256)
                          : fmas;
  return dots < fmas ? dots : fmas;
}
#elif defined(__aarch64__)
static inline void bench_fma_128(uint64_t rounds) {
  __asm__ volatile("movi v8.4s, 0\n1:\n"
                   ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                   "fmla v\\n\\().4s, v8.4s, v8.4s\n.endr\n"
                   "subs %0, %0, 1\n b.ne 1b"
                   : "+r"(rounds)
                   :
                   : "cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v16", "v17", "v18", "v19",
                     "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31");
}

/* Every type is held to the FMAs of bf16. */
static inline double bench_limit(tileemu_backend backend, tileemu_type type) {
  (void)backend;
  (void)type;
  return bench_time(bench_fma_128, 24, 2048);
}
#else
#error "no yardstick for this host"
#endif

#endif
