/* Which host code paths this build has and this CPU can run. */
#ifndef TE_NUM_BACKEND_H
#define TE_NUM_BACKEND_H

#include <stdbool.h>
#include <tileemu/types.h>

enum { TE_BACKEND_COUNT = TILEEMU_BACKEND_AVX512 + 1 };

#if defined(__x86_64__)
/* Marks a function of the AVX2 backend; the rest of the build assumes only baseline x86-64. */
#define TE_AVX2 __attribute__((target("avx2,fma,f16c")))
#define TE_AVX512 __attribute__((target("avx2,fma,f16c,avx512f,avx512bw,avx512vnni")))
#endif

/* The AVX-512 backend has code of its own only where that pays, and otherwise runs the AVX2 code. */
static inline bool te_backend_has_avx2(tileemu_backend backend) {
  return backend == TILEEMU_BACKEND_AVX2 || backend == TILEEMU_BACKEND_AVX512;
}

/* Both execute CPUID, which a hypervisor makes slow: ask once and keep the answer. */
bool te_backend_available(tileemu_backend backend);
tileemu_backend te_backend_best(void);

#if defined(__x86_64__)
/* Whether the CPU has a VDPBF16PS that is faster than two FMAs. AMD's have; Intel's is slower. */
bool te_backend_has_fast_bf16(void);

/* For a CPU with AVX2. */
bool te_backend_has_avx_vnni(void);
#endif

#endif
