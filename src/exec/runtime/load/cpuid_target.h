/* The parts of CPUID that have nothing to do with tiles, as the target has them. */
#ifndef TE_EXEC_RUNTIME_LOAD_CPUID_TARGET_H
#define TE_EXEC_RUNTIME_LOAD_CPUID_TARGET_H

#include <stdint.h>
#include <tileemu/types.h>

enum { TE_EAX, TE_EBX, TE_ECX, TE_EDX };

typedef struct te_cpuid_result {
  uint32_t word[4];
} te_cpuid_result;

/* Changes the host's answer to have the target's vendor, model, name and caches, and its AVX-512. */
void te_show_target(te_cpuid_result *answer, uint32_t leaf, uint32_t subleaf, tileemu_target target);

/* Takes out the vector extensions that came after AVX2. */
void te_hide_past_avx2(te_cpuid_result *answer, uint32_t leaf, uint32_t subleaf);

#endif
