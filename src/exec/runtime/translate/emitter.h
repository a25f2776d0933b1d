/* Writes host code into arenas that lie within reach of the program's code. All but te_look_up_pc needs the
 * lock. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_EMITTER_H
#define TE_EXEC_RUNTIME_TRANSLATE_EMITTER_H

#include "exec/runtime/gate.h"

enum { TE_MAX_EMITTED = 2048 }; /* for one instruction of the program */

struct te_emitter {
  struct te_arena *arena;
  uint8_t *at; /* code runs where it is written */
};

/* The `pc` of code that cannot fault, and lies between an indirect transfer and its destination. The stack
 * is already the destination's, so a handler is shown that address: the target at GS. */
enum { TE_PC_AT_TARGET = 0 };

/* Host code from `offset` up to the next entry stands for the instruction at `pc`. */
typedef struct te_pc_map_entry {
  uint64_t pc;
  uint32_t companion; /* for te_companion_recover */
  uint32_t offset : 28, follow : 1;
  uint32_t borrowed : 3; /* the register that holds a far operand's address, or 0 */
} te_pc_map_entry;

/* Finds room near `pc` for that many instructions. What is written counts only after te_emitter_close. */
te_emitter te_emitter_open(uint64_t pc, uint32_t instructions);
void te_emitter_close(const te_emitter *emitter);

/* Whether all that the emitter may write can reach `address` with 32 bits. */
bool te_emitter_reaches(const te_emitter *emitter, uint64_t address);

/* At most four for each instruction. The caller may fill in `companion` and `borrowed`. */
te_pc_map_entry *te_map_pc(te_emitter *emitter, uint64_t pc, bool follow);

/* NULL if `host_pc` is not in translated code. Safe in a signal handler. */
const te_pc_map_entry *te_look_up_pc(uint64_t host_pc);

void te_emit_bytes(te_emitter *emitter, const void *bytes, size_t size);
void te_emit_32(te_emitter *emitter, uint32_t value);
void te_emit_64(te_emitter *emitter, uint64_t value);

#define TE_EMIT(emitter, ...)                                                                                \
  te_emit_bytes(emitter, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* Pads with bytes that must never run. */
void te_emit_align(te_emitter *emitter, uint32_t alignment);

/* Those of the instruction's prefixes that bear on its operand's address. */
void te_emit_address_prefixes(te_emitter *emitter, const te_code_instruction *instruction);

/* Moves between one of the first eight registers and the thread's state. */
void te_emit_store_gs(te_emitter *emitter, uint32_t offset, te_register from);
void te_emit_load_gs(te_emitter *emitter, te_register to, uint32_t offset);
void te_emit_jump_gs(te_emitter *emitter, uint32_t offset);

/* A call through the gate. It sets call->here and call->next. The call must live as long as the code. */
void te_emit_call(te_emitter *emitter, te_gate_call *call);

/* Points the 32-bit displacement that ends an instruction at `target`, in one store. */
void te_set_displacement(uint8_t *displacement, uint64_t target);

#endif
