/* The host registers, opcodes and places in a thread's state that the companion's code uses. */
#ifndef TE_EXEC_AVX512_ENCODINGS_H
#define TE_EXEC_AVX512_ENCODINGS_H

#include "exec/avx512/op.h"

/* The scratch ymm registers: the two halves of a result, two temporaries, and the expanded mask. */
enum { TE_YMM_MASK = 11, TE_YMM_B, TE_YMM_A, TE_YMM_HIGH, TE_YMM_LOW, TE_FIRST_SCRATCH = TE_YMM_MASK };

/* What te_avx512_emit returns: a bit for the scratch registers, and the register that holds an address, or 0.
 */
enum { TE_BORROWED_SCRATCH = 1, TE_BORROWED_GENERAL_SHIFT = 1 };

/* The rows of te_avx512_state.constants. */
typedef enum te_constant_row {
  TE_CONSTANT_BYTE_BITS, /* lane i holds the bit of a mask byte or word that governs it */
  TE_CONSTANT_WORD_BITS,
  TE_CONSTANT_DWORD_BITS,
  TE_CONSTANT_QWORD_BITS,
  TE_CONSTANT_HIGH_QWORD_BITS,
  TE_CONSTANT_SPREAD, /* a byte shuffle that repeats each of four bytes eight times */
  TE_CONSTANT_ONES,
  TE_CONSTANT_ZERO,
  TE_CONSTANT_SIGNS,       /* four qwords: the sign bits of bytes, words, dwords and qwords */
  TE_CONSTANT_MXCSR,       /* dwords: the four rounding modes, all but their bits, and the exception masks */
  TE_CONSTANT_WORD_STARTS, /* for each byte, where its lane starts; the next row has how far in it is */
  TE_CONSTANT_WORD_OFFSETS,
  TE_CONSTANT_QWORD_STARTS,
  TE_CONSTANT_QWORD_OFFSETS,
  TE_CONSTANT_PATTERNS /* the first te_pattern */
} te_constant_row;

/* The rows that repeat one dword. */
typedef enum te_pattern {
  TE_PATTERN_WORD_ONES,
  TE_PATTERN_EVEN_BYTES,
  TE_PATTERN_LOW_BYTE,
  TE_PATTERN_LOW_WORD,
  TE_PATTERN_UNDER_HALF, /* of a bf16's last place */
  TE_PATTERN_MAGNITUDE,  /* these three are fields of a float */
  TE_PATTERN_EXPONENT,
  TE_PATTERN_QUIET,
  TE_PATTERN_16,      /* the rest are bytes */
  TE_PATTERN_PAST_16, /* added to 16 or more, it sets the top bit */
  TE_PATTERN_BELOW_16,
  TE_PATTERN_BELOW_32,
  TE_PATTERN_BELOW_64,
  TE_PATTERN_BELOW_128,
  TE_PATTERN_COUNT
} te_pattern;

_Static_assert(TE_CONSTANT_PATTERNS + TE_PATTERN_COUNT == TE_AVX512_CONSTANT_COUNT, "the state has each row");

#define TE_STATE(member, bytes_in)                                                                           \
  ((te_rm){TE_RM_STATE, (int32_t)(offsetof(te_avx512_state, member) + (bytes_in)), NULL})

static inline te_rm te_constant_rm(te_constant_row constant, uint32_t offset) {
  return TE_STATE(constants, (size_t)constant * 32 + offset);
}

static inline te_rm te_pattern_rm(te_pattern pattern) {
  return te_constant_rm(TE_CONSTANT_PATTERNS, 32 * pattern);
}

static inline te_rm te_mask_rm(uint32_t number, uint32_t offset) {
  return TE_STATE(registers.k, (size_t)number * 8 + offset);
}

static inline te_rm te_home_rm(uint32_t zmm, uint32_t offset) {
  return TE_STATE(registers.zmm, (size_t)zmm * 64 + offset);
}

typedef enum te_host_opcode {
  TE_VMOVDQU_LOAD = TE_VEX(2, 1, 0, 0x6F),
  TE_VMOVDQU_STORE = TE_VEX(2, 1, 0, 0x7F),
  TE_VMOVDQA_LOAD = TE_VEX(1, 1, 0, 0x6F),
  TE_VMOVDQA_STORE = TE_VEX(1, 1, 0, 0x7F),
  TE_VMOVD_LOAD = TE_VEX(1, 1, 0, 0x6E),
  TE_VMOVD_STORE = TE_VEX(1, 1, 0, 0x7E),
  TE_VMOVQ_LOAD = TE_VEX(1, 1, 1, 0x6E),
  TE_VMOVQ_STORE = TE_VEX(1, 1, 1, 0x7E),
  TE_VMOVMSKPS = TE_VEX(0, 1, 0, 0x50),
  TE_VMOVMSKPD = TE_VEX(1, 1, 0, 0x50),
  TE_VPMOVMSKB = TE_VEX(1, 1, 0, 0xD7),
  TE_VPAND = TE_VEX(1, 1, 0, 0xDB),
  TE_VPANDN = TE_VEX(1, 1, 0, 0xDF),
  TE_VPOR = TE_VEX(1, 1, 0, 0xEB),
  TE_VPXOR = TE_VEX(1, 1, 0, 0xEF),
  TE_VPADDD = TE_VEX(1, 1, 0, 0xFE),
  TE_VPADDQ = TE_VEX(1, 1, 0, 0xD4),
  TE_VPMADDWD = TE_VEX(1, 1, 0, 0xF5),
  TE_VPMADDUBSW = TE_VEX(1, 2, 0, 0x04),
  TE_VPACKSSWB = TE_VEX(1, 1, 0, 0x63),
  TE_VPACKUSWB = TE_VEX(1, 1, 0, 0x67),
  TE_VPACKSSDW = TE_VEX(1, 1, 0, 0x6B),
  TE_VPACKUSDW = TE_VEX(1, 2, 0, 0x2B),
  TE_VPMINUW = TE_VEX(1, 2, 0, 0x3A),
  TE_VPMINUD = TE_VEX(1, 2, 0, 0x3B),
  TE_VPADDUSB = TE_VEX(1, 1, 0, 0xDC),
  TE_VPSUBB = TE_VEX(1, 1, 0, 0xF8),
  TE_VPMASKMOVD_STORE = TE_VEX(1, 2, 0, 0x8E),
  TE_VCVTPS2PH = TE_VEX(1, 3, 0, 0x1D),
  TE_VPSHUFB = TE_VEX(1, 2, 0, 0x00),
  TE_VPTEST = TE_VEX(1, 2, 0, 0x17),
  TE_VPERMD = TE_VEX(1, 2, 0, 0x36),
  TE_VPERMQ = TE_VEX(1, 3, 1, 0x00),
  TE_VPALIGNR = TE_VEX(1, 3, 0, 0x0F),
  TE_VPBLENDD = TE_VEX(1, 3, 0, 0x02),
  TE_VPBLENDVB = TE_VEX(1, 3, 0, 0x4C),
  TE_VBLENDVPS = TE_VEX(1, 3, 0, 0x4A),
  TE_VINSERTI128 = TE_VEX(1, 3, 0, 0x38),
  TE_VBROADCASTI128 = TE_VEX(1, 2, 0, 0x5A),
  TE_VPEXTRB = TE_VEX(1, 3, 0, 0x14),
  TE_VPEXTRW = TE_VEX(1, 3, 0, 0x15),
  TE_WORD_SHIFTS = TE_VEX(1, 1, 0, 0x71), /* by an immediate, with one of the digits below */
  TE_DWORD_SHIFTS = TE_VEX(1, 1, 0, 0x72),
  TE_QWORD_SHIFTS = TE_VEX(1, 1, 0, 0x73),
  TE_MXCSR_MOVES = TE_VEX(0, 1, 0, 0xAE)
} te_host_opcode;

enum {
  TE_DIGIT_RIGHT = 2,
  TE_DIGIT_RIGHT_SIGNED = 4,
  TE_DIGIT_LEFT = 6,
  TE_DIGIT_LDMXCSR = 2,
  TE_DIGIT_STMXCSR = 3
};

/* The families with a member for each element size. */
static inline uint32_t te_vpbroadcast(uint32_t element) {
  static const uint8_t bytes[] = {[1] = 0x78, [2] = 0x79, [4] = 0x58, [8] = 0x59};
  return TE_VEX(1, 2, 0, bytes[element]);
}

static inline uint32_t te_vpcmpeq(uint32_t element) {
  return element == 8 ? TE_VEX(1, 2, 0, 0x29) : TE_VEX(1, 1, 0, 0x74 + element / 2);
}

static inline uint32_t te_vpcmpgt(uint32_t element) {
  return element == 8 ? TE_VEX(1, 2, 0, 0x37) : TE_VEX(1, 1, 0, 0x64 + element / 2);
}

#endif
