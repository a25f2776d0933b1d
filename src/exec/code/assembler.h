/* Writes the few kinds of host instruction that the translator and the AVX-512 companion emit. */
#ifndef TE_EXEC_CODE_ASSEMBLER_H
#define TE_EXEC_CODE_ASSEMBLER_H

#include "exec/code/instruction.h"

/* How the host's general registers and flags differ from the program's at some point of the code for APX. */
typedef struct te_loans {
  uint16_t lent;    /* the registers whose values are kept at GS for now */
  bool flags_aside; /* likewise */
  uint8_t result_count;
  struct te_loan_result {
    uint8_t from, to;
  } results[2]; /* host registers that have yet to be copied to the program's */
} te_loans;

/* All after `loans` is the companion's (avx512.h). */
typedef struct te_emitter {
  uint8_t *at; /* code runs where it is written */
  te_loans loans;
  int32_t state_offset; /* from GS to each thread's te_avx512_state */
  bool host_has_zmm;
  bool borrowing;       /* the scratch registers are in use, and the program's values are in the state */
  uint32_t zero_uppers; /* the registers whose bits 511:256 earlier code has cleared */
} te_emitter;

typedef enum te_rm_kind { TE_RM_REGISTER, TE_RM_GS, TE_RM_STATE, TE_RM_PROGRAM } te_rm_kind;

/* What the ModRM.rm field can name. */
typedef struct te_rm {
  te_rm_kind kind;
  int32_t offset; /* a register's number, or bytes from GS, from the companion's state or from `address` */
  const te_operand_address *address;
} te_rm;

static inline te_rm te_register_rm(uint32_t number) {
  return (te_rm){TE_RM_REGISTER, (int32_t)number, NULL};
}

static inline te_rm te_gs_rm(size_t offset) {
  return (te_rm){TE_RM_GS, (int32_t)offset, NULL};
}

void te_emit_bytes(te_emitter *emitter, const void *bytes, size_t count);
void te_emit_32(te_emitter *emitter, uint32_t value);
void te_emit_64(te_emitter *emitter, uint64_t value);
#define TE_EMIT(emitter, ...)                                                                                \
  te_emit_bytes(emitter, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* Pads with bytes that must never run. */
void te_emit_align(te_emitter *emitter, uint32_t alignment);

/* Those of the instruction's prefixes that bear on its operand's address. */
void te_emit_address_prefixes(te_emitter *emitter, const te_code_instruction *instruction);

/* An opcode of the VEX space. `prefix` is the pp field: none, 66, F3, F2. */
#define TE_VEX(prefix, map, w, byte) ((w) << 13 | (map) << 10 | (prefix) << 8 | (byte))

/* A VEX instruction on `width` bytes, 16 or 32. An unused `vvvv` is 0. */
void te_vex(te_emitter *emitter, uint32_t opcode, uint32_t width, uint32_t reg, uint32_t vvvv, te_rm rm);
void te_vex_immediate(te_emitter *emitter, uint32_t opcode, uint32_t width, uint32_t reg, uint32_t vvvv,
                      te_rm rm, uint32_t immediate);

/* A one-byte opcode on 64-bit general registers. TE_JUMP takes TE_DIGIT_JUMP in place of a register. */
typedef enum te_general_opcode {
  TE_MOV_STORE = 0x89,
  TE_MOV_LOAD = 0x8B,
  TE_LEA = 0x8D,
  TE_JUMP = 0xFF
} te_general_opcode;
enum { TE_DIGIT_JUMP = 4 };
void te_general(te_emitter *emitter, te_general_opcode opcode, uint32_t reg, te_rm rm);

/* Stores 4 or 8 bytes at a place relative to GS. */
void te_store_immediate(te_emitter *emitter, te_rm place, uint32_t bytes, uint32_t value);
void te_load_immediate(te_emitter *emitter, uint32_t reg, uint64_t value);

/* A forward jump, and its landing at the current position. */
uint8_t *te_jump_forward(te_emitter *emitter);
void te_land(te_emitter *emitter, uint8_t *after_jump);

/* The same for a jump of two bytes that the caller has written. */
static inline void te_land_short(const te_emitter *emitter, uint8_t *after_jump) {
  after_jump[-1] = (uint8_t)(emitter->at - after_jump);
}

/* Points the 32-bit displacement that ends an instruction at `target`, in one store. */
void te_set_displacement(uint8_t *displacement, uint64_t target);

static inline uint64_t te_run_address(const te_emitter *emitter) {
  return (uint64_t)(uintptr_t)emitter->at;
}

#endif
