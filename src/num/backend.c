/* Which host code paths this build has and this CPU can run. */
#include "num/backend.h"
#include <stdint.h>

#if defined(__x86_64__)
#include <cpuid.h>

static bool has_avx2(void) {
  const uint32_t needed = bit_FMA | bit_OSXSAVE | bit_AVX | bit_F16C, ymm_state = 6;
  uint32_t eax, ebx, ecx, edx;
  __cpuid(1, eax, ebx, ecx, edx);
  if ((ecx & needed) != needed) return false;
  __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
  if ((eax & ymm_state) != ymm_state) return false;
  __cpuid_count(7, 0, eax, ebx, ecx, edx);
  return (ebx & bit_AVX2) != 0;
}
#endif

tileemu_backend te_backend_best(void) {
#if defined(__x86_64__)
  return has_avx2() ? TILEEMU_BACKEND_AVX2 : TILEEMU_BACKEND_REFERENCE;
#elif defined(__aarch64__)
  return TILEEMU_BACKEND_NEON;
#else
  return TILEEMU_BACKEND_REFERENCE;
#endif
}

bool te_backend_available(tileemu_backend backend) {
  return backend == TILEEMU_BACKEND_AUTO || backend == TILEEMU_BACKEND_REFERENCE ||
         backend == te_backend_best();
}
