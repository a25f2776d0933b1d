/* Where each feature stands in CPUID and XCR0, and which of them the host has. */
#ifndef TE_X86_CPUID_H
#define TE_X86_CPUID_H

#include "core/target.h"

enum { TE_LEAF_FEATURES = 7, TE_LEAF_XSAVE = 0xD, TE_LEAF_TILES = 0x1D, TE_LEAF_MULTIPLIER = 0x1E };
enum { TE_EAX, TE_EBX, TE_ECX, TE_EDX };

/* The XSAVE components. Each is a bit of XCR0 and a subleaf of TE_LEAF_XSAVE. */
enum {
  TE_XSTATE_X87,
  TE_XSTATE_SSE,
  TE_XSTATE_YMM,
  TE_XSTATE_MASKS = 5,
  TE_XSTATE_UPPER_HALVES,
  TE_XSTATE_HIGH_ZMM
};
enum { TE_XSTATE_PKRU = 9, TE_XSTATE_TILE_CONFIG = 17, TE_XSTATE_TILE_DATA };

#define TE_XCR0(component) (UINT64_C(1) << TE_XSTATE_##component)
#define TE_XCR0_AVX (TE_XCR0(SSE) | TE_XCR0(YMM))
#define TE_XCR0_AVX512 (TE_XCR0(MASKS) | TE_XCR0(UPPER_HALVES) | TE_XCR0(HIGH_ZMM))
#define TE_XCR0_TILES (TE_XCR0(TILE_CONFIG) | TE_XCR0(TILE_DATA))

typedef struct te_cpuid_result {
  uint32_t word[4];
} te_cpuid_result;

typedef enum te_cpu_flag {
#define TE_CPUID_BIT(NAME, ...) TE_CPU_##NAME,
#include "x86/cpuid.def"
#undef TE_CPUID_BIT
  TE_CPU_FLAG_COUNT
} te_cpu_flag;

/* What an emulated CPU shows of a bit. */
typedef enum te_cpuid_group {
  TE_CPUID_HOST,     /* whatever the host has */
  TE_CPUID_AMX,      /* whether the target has `feature` */
  TE_CPUID_EMULATED, /* set: a vector extension that every target has, and that exec emulates */
  TE_CPUID_HIDDEN    /* clear: one that exec does not emulate */
} te_cpuid_group;

typedef struct te_cpuid_bit {
  uint8_t leaf, subleaf, word, bit;
  te_cpuid_group group;
  te_feature feature;
} te_cpuid_bit;

extern const te_cpuid_bit te_cpuid_bits[TE_CPU_FLAG_COUNT];

static inline void te_cpuid_set(uint32_t words[4], const te_cpuid_bit *bit, bool value) {
  words[bit->word] = (words[bit->word] & ~(1U << bit->bit)) | (uint32_t)value << bit->bit;
}

typedef struct te_host_cpu {
  uint32_t highest_leaf;
  uint64_t xcr0;
  bool has[TE_CPU_FLAG_COUNT];
} te_host_cpu;

/* All zero on a host that is not x86-64. CPUID is slow in a virtual machine, so keep the result. */
te_host_cpu te_read_host_cpu(void);

/* The host's own result; zero for a leaf beyond its highest. */
te_cpuid_result te_host_cpuid(const te_host_cpu *host, uint32_t leaf, uint32_t subleaf);

#endif
