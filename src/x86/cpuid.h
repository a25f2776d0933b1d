/* Where each feature stands in CPUID and XCR0, and which of them the host and an emulated CPU have. */
#ifndef TE_X86_CPUID_H
#define TE_X86_CPUID_H

#include "core/target.h"

enum {
  TE_LEAF_VERSION = 1,
  TE_LEAF_CACHES = 4,
  TE_LEAF_FEATURES = 7,
  TE_LEAF_XSAVE = 0xD,
  TE_LEAF_TILES = 0x1D,
  TE_LEAF_MULTIPLIER = 0x1E,
  TE_LEAF_AVX10 = 0x24
};
#define TE_LEAF_HYPERVISOR UINT32_C(0x40000000)
#define TE_LEAF_EXTENDED UINT32_C(0x80000000)
#define TE_LEAF_BRAND UINT32_C(0x80000002)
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
enum { TE_XSTATE_PKRU = 9, TE_XSTATE_TILE_CONFIG = 17, TE_XSTATE_TILE_DATA, TE_XSTATE_APX };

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
  TE_CPU_FLAG_COUNT,
  TE_CPU_NONE = TE_CPU_FLAG_COUNT
} te_cpu_flag;

/* How exec provides a feature of the target. The last two are hidden. */
typedef enum te_cpuid_supply {
  TE_SUPPLY_HOST,    /* only if the host has it */
  TE_SUPPLY_ALWAYS,  /* it takes nothing: a hint, or a matter for the operating system alone */
  TE_SUPPLY_STATE,   /* XSAVE and its kin, which are emulated on every host that has XSAVE */
  TE_SUPPLY_TILE,    /* emulated on every host */
  TE_SUPPLY_VECTOR,  /* by the companion, if the host lacks it */
  TE_SUPPLY_SCALAR,  /* by a call of the runtime, if the host lacks it */
  TE_SUPPLY_REWRITE, /* as older instructions, in translated code */
  TE_SUPPLY_ECHO,    /* the bit repeats that of `needs` */
  TE_SUPPLY_SYSTEM,  /* not at all, as under a kernel that has not enabled it: its instructions are #UD */
  TE_SUPPLY_MISSING  /* not at all, so its instructions stop the program */
} te_cpuid_supply;

typedef struct te_cpuid_bit {
  const char *name;
  uint32_t leaf;
  uint8_t subleaf, word, bit;
  uint32_t chips;     /* a set of tileemu_target, unless the supply is TE_SUPPLY_TILE; */
  te_feature feature; /* then this decides */
  te_cpuid_supply supply;
  te_cpu_flag needs;
} te_cpuid_bit;

extern const te_cpuid_bit te_cpuid_bits[TE_CPU_FLAG_COUNT];

te_cpu_flag te_flag_of_tile_feature(te_feature feature);
bool te_chip_has(tileemu_target target, te_cpu_flag flag);

/* The user's changes to a target. All zero is none. */
typedef struct te_cpu_changes {
  bool added[TE_CPU_FLAG_COUNT], removed[TE_CPU_FLAG_COUNT];
} te_cpu_changes;

/* Adding a feature adds those that it needs. */
void te_cpu_change(te_cpu_changes *changes, te_cpu_flag flag, bool present);

/* The feature whose removal takes this one away, which may be itself; or TE_CPU_NONE. */
te_cpu_flag te_removed_with(const te_cpu_changes *changes, te_cpu_flag flag);

bool te_cpu_has(tileemu_target target, const te_cpu_changes *changes, te_cpu_flag flag);

/* The target whose machine runs the tile instructions: this one, or the least that also has those that are
 * added. */
tileemu_target te_tile_target(tileemu_target target, const te_cpu_changes *changes);

static inline void te_cpuid_set(uint32_t words[4], const te_cpuid_bit *bit, bool value) {
  words[bit->word] = (words[bit->word] & ~(1U << bit->bit)) | (uint32_t)value << bit->bit;
}

typedef struct te_host_cpu {
  uint32_t highest_leaf, highest_extended_leaf;
  uint64_t xcr0;
  bool has[TE_CPU_FLAG_COUNT];
} te_host_cpu;

/* All zero on a host that is not x86-64. CPUID is slow in a virtual machine, so keep the result. */
te_host_cpu te_read_host_cpu(void);

/* The host's own result; zero for a leaf beyond its highest. */
te_cpuid_result te_host_cpuid(const te_host_cpu *host, uint32_t leaf, uint32_t subleaf);

#endif
