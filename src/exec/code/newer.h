/* The instructions of newer.def. They are decoded into Zydis's own structures, with mnemonics and instruction
 * sets that are numbered after its own. */
#ifndef TE_EXEC_CODE_NEWER_H
#define TE_EXEC_CODE_NEWER_H

#include "exec/code/apx.h"
#include "x86/cpuid.h"

enum {
  TE_LAST_KNOWN_MNEMONIC = ZYDIS_MNEMONIC_MAX_VALUE,
#define TE_NEWER_NAME(NAME, name) TE_MNEMONIC_##NAME,
#define TE_NEWER_FORM(...)
#include "exec/code/newer.def"
  TE_MNEMONIC_COUNT
};

#define TE_NEWER(NAME) ((ZydisMnemonic)TE_MNEMONIC_##NAME)

const char *te_mnemonic_name(ZydisMnemonic mnemonic);

typedef struct te_newer_form te_newer_form;

/* NULL if the fields are none of the table's. */
const te_newer_form *te_find_newer(const te_fields *fields);

/* The fields of an instruction that Zydis knows, with the same layout. False if these are #UD. A MOVRS is a
 * MOV but for a hint, so it becomes a rewrite. */
bool te_newer_stand_in(const te_newer_form *form, te_x86_rewrite *rewrite, te_fields *stand_in);

/* Turns what Zydis has made of the stand-in into the instruction itself. */
void te_describe_newer(const te_newer_form *form, const te_fields *fields, ZydisDecodedInstruction *decoded,
                       ZydisDecodedOperand *operands);

/* The feature of such an instruction, and TE_CPU_NONE for any other. An EVEX form needs AVX10.2 as well. */
static inline te_cpu_flag te_newer_flag(const ZydisDecodedInstruction *decoded) {
  const uint32_t set = decoded->meta.isa_set;
  return set > ZYDIS_ISA_SET_MAX_VALUE ? (te_cpu_flag)(set - ZYDIS_ISA_SET_MAX_VALUE - 1) : TE_CPU_NONE;
}

static inline bool te_is_newer_vector(const ZydisDecodedInstruction *decoded) {
  const te_cpu_flag flag = te_newer_flag(decoded);
  return flag != TE_CPU_NONE && (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ||
                                 te_cpuid_bits[flag].supply == TE_SUPPLY_VECTOR);
}

#endif
