/* Decodes any x86-64 instruction: tile instructions from ops.def, and all others with Zydis, which is given
 * an older one in place of any that it does not know (apx.h, newer.h). */
#ifndef TE_EXEC_CODE_INSTRUCTION_H
#define TE_EXEC_CODE_INSTRUCTION_H

#include "exec/code/newer.h"
#include "exec/code/sensitive.h"
#include <Zydis/Zydis.h>
#include <string.h>

enum { TE_JUMP_BYTES = 5 };

typedef enum te_flow {
  TE_FLOW_NEXT,
  TE_FLOW_BRANCH, /* Jcc */
  TE_FLOW_LOOP,   /* LOOP and JRCXZ, which reach only 128 bytes */
  TE_FLOW_JUMP,
  TE_FLOW_CALL,
  TE_FLOW_INDIRECT_JUMP,
  TE_FLOW_INDIRECT_CALL,
  TE_FLOW_RETURN,
  TE_FLOW_TRAP, /* it raises a signal or is privileged */
  TE_FLOW_OTHER /* far transfers and transactions, which cannot be moved */
} te_flow;

typedef struct te_code_instruction {
  uint64_t pc;
  const uint8_t *bytes;
  uint8_t length;
  te_flow flow;
  uint64_t target; /* of a direct transfer or a RIP-relative operand; otherwise 0 */
  te_sensitive_kind sensitive;
  uint8_t opcode_offset;                /* past the legacy and REX prefixes */
  uint8_t unplanted[TE_X86_MAX_LENGTH]; /* where `bytes` points if it was planted */
  bool is_tile;
  te_x86_instruction tile;         /* if is_tile; its `error` may be set */
  ZydisDecodedInstruction decoded; /* otherwise */
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  te_x86_rewrite
      rewrite; /* unless its kind is none, those two are of the older instruction, but for the length */
} te_code_instruction;

/* False if the bytes are no instruction, or end too early. A planted one (sensitive.h) is read as it was. */
bool te_decode_instruction(const uint8_t *bytes, size_t size, uint64_t pc, te_code_instruction *instruction);

/* Faster: Zydis alone, without operands. It fails on what is newer. */
bool te_decode_quickly(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *decoded);

/* As fast, for any instruction. 0 is failure. */
uint32_t te_instruction_length(const uint8_t *bytes, size_t size);

/* Of the legacy and REX prefixes; at most `size`. */
uint32_t te_prefix_length(const uint8_t *bytes, size_t size);

static inline bool te_instruction_is(const te_code_instruction *instruction, ZydisMnemonic mnemonic) {
  return !instruction->is_tile && instruction->decoded.mnemonic == mnemonic;
}

static inline const char *te_instruction_name(const te_code_instruction *instruction) {
  return instruction->is_tile ? te_ops[instruction->tile.opcode].mnemonic
                              : te_mnemonic_name(instruction->decoded.mnemonic);
}

static inline int32_t te_read_int32(const uint8_t *bytes) {
  int32_t value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

/* The hardware's number for a general register of any width, or TE_X86_NO_REGISTER. */
uint8_t te_register_number(ZydisRegister name);

/* The same for a register operand, which may be one of r16 to r31. */
uint8_t te_general_of(const te_code_instruction *instruction, const ZydisDecodedOperand *operand);

static inline bool te_is_extended(uint32_t number) {
  return number >= TE_REGISTER_COUNT && number < TE_X86_GPR_COUNT;
}

static inline bool te_is_rewritten(const te_code_instruction *instruction) {
  return instruction->rewrite.kind != TE_REWRITE_NONE;
}

/* REX2 on a far transfer, or on an instruction that the runtime intercepts. */
static inline bool te_cannot_be_rewritten(const te_code_instruction *instruction) {
  return te_is_rewritten(instruction) && instruction->flow == TE_FLOW_OTHER;
}

typedef struct te_operand_address {
  int64_t displacement; /* the whole address if `relative` */
  uint8_t base, index;  /* or TE_X86_NO_REGISTER; a gather's index is a vector register */
  uint8_t shift;
  bool relative, address32, thread_local;
} te_operand_address;

te_operand_address te_operand_address_of(const ZydisDecodedInstruction *instruction,
                                         const ZydisDecodedOperandMem *memory, uint64_t pc);

/* The same, where the base and the index may be of r16 to r31. */
te_operand_address te_address_of(const te_code_instruction *instruction, const ZydisDecodedOperand *operand);

/* For an operand that is no gather's, before any cut to 32 bits and without a segment's base. */
static inline uint64_t te_address_sum(const te_operand_address *address, const uint64_t *registers) {
  uint64_t sum = (uint64_t)address->displacement;
  if (address->base != TE_X86_NO_REGISTER) sum += registers[address->base];
  if (address->index != TE_X86_NO_REGISTER) sum += registers[address->index] << address->shift;
  return sum;
}

/* With the cut and the base. For the program, GS has base 0. */
static inline uint64_t te_linear_address(const te_operand_address *address, const uint64_t *registers) {
  const uint64_t sum = te_address_sum(address, registers);
  return (address->address32 ? (uint32_t)sum : sum) + (address->thread_local ? te_fs_base() : 0);
}

#endif
