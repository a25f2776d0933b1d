/* RIP-relative operands that translated code cannot reach, because large mappings have left no room for an
 * arena near the program's code. A borrowed register holds the address instead. No flag changes. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_FAR_OPERAND_H
#define TE_EXEC_RUNTIME_TRANSLATE_FAR_OPERAND_H

#include "exec/runtime/translate/arena.h"

/* Both take an instruction with such an operand, and its entry in the pc map. The first emits the instruction
 * itself, and the second loads its operand into RCX. */
void te_emit_far_copy(te_emitter *emitter, const te_code_instruction *instruction,
                      const te_pc_map_entry *origin);
void te_emit_far_load(te_emitter *emitter, const te_code_instruction *instruction,
                      const te_pc_map_entry *origin);

#endif
