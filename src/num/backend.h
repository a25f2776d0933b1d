/* Which host code paths this build has and this CPU can run. */
#ifndef TE_NUM_BACKEND_H
#define TE_NUM_BACKEND_H

#include <stdbool.h>
#include <tileemu/types.h>

enum { TE_BACKEND_COUNT = TILEEMU_BACKEND_NEON + 1 };

#if defined(__x86_64__)
/* Marks a function of the AVX2 backend; the rest of the build assumes only baseline x86-64. */
#define TE_AVX2 __attribute__((target("avx2,fma,f16c")))
#endif

/* Both execute CPUID, which a hypervisor makes slow: ask once and keep the answer. */
bool te_backend_available(tileemu_backend backend);
tileemu_backend te_backend_best(void);

#endif
