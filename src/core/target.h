/* The machines that can be emulated, as data: the rows of targets.def. */
#ifndef TE_CORE_TARGET_H
#define TE_CORE_TARGET_H

#include "num/dpas.h"

typedef enum te_feature {
#define TE_FEATURE(NAME, name) TE_FEATURE_##NAME,
#include "core/targets.def"
  TE_FEATURE_COUNT
} te_feature;

/* The rows are numbered only to be counted, and to index tables. A target's id is its tileemu_target. */
enum {
#define TE_AMX_TARGET(ID, ...) TE_AMX_ROW_##ID,
#include "core/targets.def"
  TE_AMX_TARGET_COUNT
};

enum {
#define TE_XE_TARGET(ID, ...) TE_XE_ROW_##ID,
#include "core/targets.def"
  TE_XE_TARGET_COUNT
};

/* A union is as large as its largest member. */
union te_local_memories {
#define TE_XE_TARGET(ID, name, title, local_kib, ...) char of_##ID[1024 * (local_kib)];
#include "core/targets.def"
};

enum {
  TE_TARGET_COUNT = TE_AMX_TARGET_COUNT + TE_XE_TARGET_COUNT,
  TE_NUMERICS_COUNT = TILEEMU_NUMERICS_WIDE + 1,
  TE_RULE_SET_COUNT = TILEEMU_RULES_HW + 1,
  TE_MAX_LOCAL_BYTES = sizeof(union te_local_memories) /* of any target */
};

/* What a front end emulates when its user names no target. */
#define TE_DEFAULT_AMX_TARGET TILEEMU_SPR
#define TE_DEFAULT_XE_TARGET TILEEMU_BMG

typedef enum te_family { TE_FAMILY_AMX, TE_FAMILY_XE } te_family;

typedef enum te_memory_level { TE_AT_L1, TE_AT_L2, TE_AT_L3, TE_AT_MEMORY, TE_MEMORY_LEVELS } te_memory_level;

/* The figures of the cache-aware model. Times are in core cycles, and for 16 rows. */
typedef struct te_amx_target {
  uint32_t sets[TE_AT_L3], ways[TE_AT_L3]; /* the number of sets is a power of two, from 64 */
  uint32_t l3_mib;
  uint16_t load_tenths[TE_MEMORY_LEVELS],
      store_tenths[TE_MEMORY_LEVELS]; /* of a cycle, by where the lines are */
  uint32_t transfer_delay;            /* what a load's latency adds to that time */
  uint32_t pending_fills;             /* lines that can be on their way to L2 at once */
  uint32_t multiply_cycles, multiply_latency;
  uint32_t zero_latency, config_latency, store_config_latency, release_latency;
  bool is_borrowed; /* none of them is known for this chip */
} te_amx_target;

/* The card that the OpenCL driver shows, and that the profile's roofline is for. */
typedef struct te_xe_product {
  uint32_t pci_id, ip_version, slices, cores_per_slice, megahertz;
  const char *title;
  uint32_t peak_megahertz, megabytes_per_second;
} te_xe_product;

/* Times are in cycles of one vector engine. */
typedef struct te_xe_target {
  tileemu_target id;
  uint32_t vector_engines, matrix_engines; /* in an Xe-core */
  uint32_t engine_registers;               /* shared by the threads of a vector engine */
  uint32_t local_bytes, local_banks;       /* a bank is one dword wide */
  uint32_t dpas_types, dpas_rows;          /* the set of tileemu_type that A and B come from; the largest M */
  uint32_t pitch_multiple, transpose_pitch_multiple; /* what the hardware needs; Khronos asks for 16 */
  uint32_t transform_bytes[2]; /* the widest row of a transformed block of 8- and 16-bit elements */
  bool keeps_bf16_denormals;   /* and tf32 ones */
  bool zeroes_block_tail;      /* the rest of the register, after a block smaller than one */
  bool barriers_skip_ended;    /* Intel's compiler can have a barrier count only the threads that are alive */
  bool full_dpas_aligns_a;     /* A of an 8-row DPAS starts on a register */
  uint32_t dpas_cycles_per_row, dpas_latency[TE_DPAS_MAX_ROWS];
  uint32_t load_latency, local_latency[2], alu_latency; /* local: up to 16 lanes, and more */
  te_xe_product product;
} te_xe_target;

typedef struct te_target {
  tileemu_target id;
  te_family family;
  const char *name;  /* "spr" */
  const char *title; /* "Sapphire Rapids" */
  uint32_t features; /* a set of te_feature */
  uint32_t numerics; /* a set of tileemu_numerics: the models that it can run under */
  tileemu_numerics default_numerics;
  const te_xe_target *xe;   /* NULL for an AMX target */
  const te_amx_target *amx; /* NULL for an Xe target */
} te_target;

extern const te_target te_targets[TE_TARGET_COUNT]; /* by id */
extern const te_xe_target te_xe_targets[TE_XE_TARGET_COUNT];
extern const char te_target_list[]; /* their names, for help */
extern const char *const te_feature_names[TE_FEATURE_COUNT];

static inline bool te_target_has(const te_target *target, te_feature feature) {
  return te_set_has(target->features, feature);
}

/* Whether a numerics model is one of that target's. The default always is. */
static inline bool te_numerics_suit(tileemu_numerics numerics, tileemu_target target) {
  return numerics == TILEEMU_NUMERICS_DEFAULT || te_set_has(te_targets[target].numerics, numerics);
}

/* Whether any number, trusted or not, is the id of a target of this family. */
static inline bool te_is_target_of(te_family family, uint64_t id) {
  return id < TE_TARGET_COUNT && te_targets[id].family == family;
}

static inline const te_xe_target *te_xe_target_of(tileemu_target target) {
  return te_targets[target].xe;
}

/* The size of its shared local memory: 0 for an AMX target. */
static inline uint32_t te_local_bytes(tileemu_target target) {
  return te_targets[target].xe ? te_targets[target].xe->local_bytes : 0;
}

/* The set of types that B can have with this A: empty if the target does not multiply it. */
static inline uint32_t te_dpas_partners(const te_xe_target *target, tileemu_type a) {
  return te_set_has(target->dpas_types, a) ? te_types[a].dpas.partners & target->dpas_types : 0;
}

/* The set of types that C and D can have with these factors: empty if the target does not multiply them. */
static inline uint32_t te_dpas_sums(const te_xe_target *target, tileemu_type b, tileemu_type a) {
  return te_set_has(te_dpas_partners(target, a), b) ? te_types[a].dpas.sums : 0;
}

#endif
