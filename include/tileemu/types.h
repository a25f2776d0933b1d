/* The types shared by every part of libtileemu. Enumerated values are stable: traces store them. */
#ifndef TILEEMU_TYPES_H
#define TILEEMU_TYPES_H

#if defined(__GNUC__)
#define TILEEMU_API __attribute__((visibility("default")))
#else
#define TILEEMU_API
#endif

typedef struct tileemu_machine tileemu_machine;

typedef enum tileemu_status {
  TILEEMU_OK = 0,
  TILEEMU_FAULT_UD = 1,      /* #UD: the instruction is undefined here */
  TILEEMU_FAULT_GP = 2,      /* #GP: an invalid tile configuration */
  TILEEMU_FAULT_PF = 3,      /* #PF: a byte that cannot be accessed */
  TILEEMU_FAULT_ILLEGAL = 4, /* a shape or type outside the rules */
  TILEEMU_FAULT_NM = 5,      /* #NM: tile data is disabled through XFD */
  TILEEMU_ERROR_ARGUMENT = 16,
  TILEEMU_ERROR_MEMORY = 17,
  TILEEMU_ERROR_UNSUPPORTED = 18, /* not on this host, or not a tile instruction */
  TILEEMU_ERROR_TRUNCATED = 19,   /* the bytes end inside an instruction */
  TILEEMU_ERROR_TRACE = 20,       /* a trace cannot be read, makes no sense, or reaches a limit */
  TILEEMU_ERROR_EXPECTATION = 21, /* a trace expected other values, or a fault */
  TILEEMU_ERROR_FINDING = 22,     /* the checker has found something */
  TILEEMU_END = 23                /* there are no more instructions, or findings */
} tileemu_status;

typedef enum tileemu_target {
  TILEEMU_SPR = 0,
  TILEEMU_EMR = 1,
  TILEEMU_GNR = 2,
  TILEEMU_DMR = 3,
  TILEEMU_PVC = 4,
  TILEEMU_BMG = 5,
  TILEEMU_GNRD = 6
} tileemu_target;

/* The host code path. Results never depend on it. */
typedef enum tileemu_backend {
  TILEEMU_BACKEND_AUTO = 0,
  TILEEMU_BACKEND_REFERENCE = 1,
  TILEEMU_BACKEND_AVX2 = 2,
  TILEEMU_BACKEND_NEON = 3,
  TILEEMU_BACKEND_AVX512 = 4
} tileemu_backend;

/* Which 2D block shapes are legal. */
typedef enum tileemu_rules {
  TILEEMU_RULES_UARCH = 0,
  TILEEMU_RULES_MLIR = 1,
  TILEEMU_RULES_HW = 2
} tileemu_rules;

/* How floating-point products are summed. */
typedef enum tileemu_numerics {
  TILEEMU_NUMERICS_DEFAULT = 0, /* silicon for AMX, exact for DPAS */
  TILEEMU_NUMERICS_SILICON = 1,
  TILEEMU_NUMERICS_LLVM = 2,
  TILEEMU_NUMERICS_EXACT = 3,
  TILEEMU_NUMERICS_CHAIN = 4,
  TILEEMU_NUMERICS_STAGE = 5,
  TILEEMU_NUMERICS_WIDE = 6
} tileemu_numerics;

typedef enum tileemu_type {
  TILEEMU_U8 = 0,
  TILEEMU_S8 = 1,
  TILEEMU_U16 = 2,
  TILEEMU_S16 = 3,
  TILEEMU_U32 = 4,
  TILEEMU_S32 = 5,
  TILEEMU_U64 = 6,
  TILEEMU_S64 = 7,
  TILEEMU_F16 = 8,
  TILEEMU_BF16 = 9,
  TILEEMU_TF32 = 10,
  TILEEMU_F32 = 11,
  TILEEMU_E5M2 = 12,
  TILEEMU_E4M3 = 13,
  TILEEMU_U4 = 14,
  TILEEMU_S4 = 15,
  TILEEMU_U2 = 16,
  TILEEMU_S2 = 17,
  TILEEMU_F64 = 18
} tileemu_type;

typedef enum tileemu_opcode {
  TILEEMU_OP_LDTILECFG = 0,
  TILEEMU_OP_STTILECFG = 1,
  TILEEMU_OP_TILERELEASE = 2,
  TILEEMU_OP_TILEZERO = 3,
  TILEEMU_OP_TILELOADD = 4,
  TILEEMU_OP_TILELOADDT1 = 5,
  TILEEMU_OP_TILELOADDRS = 6,
  TILEEMU_OP_TILELOADDRST1 = 7,
  TILEEMU_OP_TILESTORED = 8,
  TILEEMU_OP_TDPBSSD = 9,
  TILEEMU_OP_TDPBSUD = 10,
  TILEEMU_OP_TDPBUSD = 11,
  TILEEMU_OP_TDPBUUD = 12,
  TILEEMU_OP_TDPBF16PS = 13,
  TILEEMU_OP_TDPFP16PS = 14,
  TILEEMU_OP_TCMMIMFP16PS = 15,
  TILEEMU_OP_TCMMRLFP16PS = 16,
  TILEEMU_OP_TDPBF8PS = 17,
  TILEEMU_OP_TDPBHF8PS = 18,
  TILEEMU_OP_TDPHBF8PS = 19,
  TILEEMU_OP_TDPHF8PS = 20,
  TILEEMU_OP_TILEMOVROW = 21,
  TILEEMU_OP_TCVTROWD2PS = 22,
  TILEEMU_OP_TCVTROWPS2BF16H = 23,
  TILEEMU_OP_TCVTROWPS2BF16L = 24,
  TILEEMU_OP_TCVTROWPS2PHH = 25,
  TILEEMU_OP_TCVTROWPS2PHL = 26,
  /* Withdrawn by Intel: #UD on every target. */
  TILEEMU_OP_TMMULTF32PS = 27,
  TILEEMU_OP_TTRANSPOSED = 28,
  TILEEMU_OP_T2RPNTLVWZ0 = 29,
  TILEEMU_OP_T2RPNTLVWZ0T1 = 30,
  TILEEMU_OP_T2RPNTLVWZ1 = 31,
  TILEEMU_OP_T2RPNTLVWZ1T1 = 32,
  TILEEMU_OP_T2RPNTLVWZ0RS = 33,
  TILEEMU_OP_T2RPNTLVWZ0RST1 = 34,
  TILEEMU_OP_T2RPNTLVWZ1RS = 35,
  TILEEMU_OP_T2RPNTLVWZ1RST1 = 36,
  TILEEMU_OP_TTDPBF16PS = 37,
  TILEEMU_OP_TTDPFP16PS = 38,
  TILEEMU_OP_TTCMMIMFP16PS = 39,
  TILEEMU_OP_TTCMMRLFP16PS = 40,
  TILEEMU_OP_TCONJTCMMIMFP16PS = 41,
  TILEEMU_OP_TCONJTFP16 = 42,
  TILEEMU_OP_TTMMULTF32PS = 43,
  /* Xe */
  TILEEMU_OP_DPAS = 64,
  TILEEMU_OP_LOAD2D = 65,
  TILEEMU_OP_STORE2D = 66,
  TILEEMU_OP_PREFETCH2D = 67,
  TILEEMU_OP_GATHER = 68,
  TILEEMU_OP_SCATTER = 69,
  TILEEMU_OP_LOAD_MATRIX = 70,
  TILEEMU_OP_STORE_MATRIX = 71,
  TILEEMU_OP_SDOT = 72,
  TILEEMU_OP_UDOT = 73,
  TILEEMU_OP_SUDOT = 74,
  TILEEMU_OP_SDOTACCSAT = 75,
  TILEEMU_OP_UDOTACCSAT = 76,
  TILEEMU_OP_SUDOTACCSAT = 77
} tileemu_opcode;

#endif
