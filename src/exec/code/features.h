/* The CPU feature that an instruction belongs to, for those that the companion does not judge. */
#ifndef TE_EXEC_CODE_FEATURES_H
#define TE_EXEC_CODE_FEATURES_H

#include "exec/code/instruction.h"
#include "x86/cpuid.h"

/* TE_CPU_NONE for the companion's instructions, and for those that every host with AVX2 runs. */
te_cpu_flag te_flag_of(const te_code_instruction *instruction);

/* For bytes that te_decode_instruction refuses. True if they look like an instruction that is newer than the
 * decoder. It then has no mnemonic or operands, traps, and may be longer than its `length` says. */
bool te_read_newer_instruction(const uint8_t *bytes, size_t size, uint64_t pc,
                               te_code_instruction *instruction);

#endif
