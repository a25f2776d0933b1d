/* Which host code paths this build has and this CPU can run. */
#include "num/backend.h"
#include <stdint.h>

#if defined(__x86_64__)
#include <cpuid.h>

static bool has_all(uint32_t bits, uint32_t wanted) {
  return (bits & wanted) == wanted;
}

tileemu_backend te_backend_best(void) {
  const uint32_t ymm_state = 0x06, zmm_state = 0xE6;
  uint32_t eax, ebx, ecx, edx, xcr0;
  __cpuid(1, eax, ebx, ecx, edx);
  if (!has_all(ecx, bit_FMA | bit_OSXSAVE | bit_AVX | bit_F16C)) return TILEEMU_BACKEND_REFERENCE;
  __asm__ volatile("xgetbv" : "=a"(xcr0), "=d"(edx) : "c"(0));
  __cpuid_count(7, 0, eax, ebx, ecx, edx);
  if (!has_all(xcr0, ymm_state) || !has_all(ebx, bit_AVX2)) return TILEEMU_BACKEND_REFERENCE;
  return has_all(xcr0, zmm_state) && has_all(ebx, bit_AVX512F | bit_AVX512BW) && has_all(ecx, bit_AVX512VNNI)
             ? TILEEMU_BACKEND_AVX512
             : TILEEMU_BACKEND_AVX2;
}

bool te_backend_has_fast_bf16(void) {
  uint32_t eax, ebx, ecx, edx;
  __cpuid(0, eax, ebx, ecx, edx);
  if (ebx != signature_AMD_ebx) return false;
  __cpuid_count(7, 1, eax, ebx, ecx, edx);
  return has_all(eax, bit_AVX512BF16);
}

bool te_backend_has_avx_vnni(void) {
  uint32_t eax, ebx, ecx, edx;
  __cpuid_count(7, 1, eax, ebx, ecx, edx);
  return has_all(eax, bit_AVXVNNI);
}
#elif defined(__aarch64__)
tileemu_backend te_backend_best(void) {
  return TILEEMU_BACKEND_NEON;
}
#else
tileemu_backend te_backend_best(void) {
  return TILEEMU_BACKEND_REFERENCE;
}
#endif

bool te_backend_available(tileemu_backend backend) {
  if (backend == TILEEMU_BACKEND_AUTO || backend == TILEEMU_BACKEND_REFERENCE) return true;
  const tileemu_backend best = te_backend_best();
  return backend == best || (backend == TILEEMU_BACKEND_AVX2 && te_backend_has_avx2(best));
}
