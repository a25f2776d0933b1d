/* The CPU feature that an instruction belongs to, for those that the companion does not judge. */
#ifndef TE_EXEC_CODE_FEATURES_H
#define TE_EXEC_CODE_FEATURES_H

#include "exec/code/instruction.h"
#include "x86/cpuid.h"

/* TE_CPU_NONE for the companion's instructions, and for those that every host with AVX2 runs. Whether it
 * needs APX as well is in its rewrite. */
te_cpu_flag te_flag_of(const te_code_instruction *instruction);

#endif
