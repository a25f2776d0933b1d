/* Every set of fast kernels that this CPU can run, whether or not a backend would choose it here. */
#ifndef TESTS_CORE_KERNELS_H
#define TESTS_CORE_KERNELS_H

#include "core/xe/step.h"
#include "lib/harness.h"
#include "num/backend.h"

enum { MAX_KERNEL_SETS = 4 };

/* Call it from test_suite: it reports those that are left out. */
static inline uint32_t list_kernels(te_kernels sets[MAX_KERNEL_SETS]) {
  uint32_t count = 0;
#if defined(__x86_64__)
  if (!te_backend_available(TILEEMU_BACKEND_AVX2)) return 0;
  sets[count++] = (te_kernels){te_amx_multiply_avx2, te_dpas_avx2, te_amx_load_avx2, te_amx_copy_avx2,
                               te_block_arrange_avx2};
  if (te_backend_has_avx_vnni())
    sets[count++] = (te_kernels){te_amx_multiply_avx_vnni, te_dpas_avx_vnni, te_amx_load_avx2,
                                 te_amx_copy_avx2, te_block_arrange_avx2};
  else
    test_skip("the AVX-VNNI kernels", "this CPU lacks it");
  const bool has_avx512 = te_backend_available(TILEEMU_BACKEND_AVX512);
  if (has_avx512)
    sets[count++] = (te_kernels){te_amx_multiply_avx512, te_dpas_avx512, te_amx_load_avx512,
                                 te_amx_copy_avx512, te_block_arrange_avx512};
  else
    test_skip("the AVX-512 kernels", "this CPU has no AVX-512 VNNI");
  if (has_avx512 && __builtin_cpu_supports("avx512bf16")) {
    sets[count] = sets[count - 1];
    sets[count++].amx_multiply = te_amx_multiply_avx512_bf16;
  } else {
    test_skip("the VDPBF16PS kernel", "this CPU lacks it");
  }
#elif defined(__aarch64__)
  sets[count++] = (te_kernels){.amx_multiply = te_amx_multiply_neon, .dpas = te_dpas_neon};
#endif
  (void)sets;
  return count;
}

#endif
