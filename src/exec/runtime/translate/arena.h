/* The arenas that hold host code within reach of the program's, and the map from that code back to the
 * program's. All but te_look_up_pc needs the lock. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_ARENA_H
#define TE_EXEC_RUNTIME_TRANSLATE_ARENA_H

#include "exec/runtime/gate.h"

enum { TE_MAX_EMITTED = 2048 }; /* for one instruction of the program */

/* The `pc` of code that cannot fault, and lies between an indirect transfer and its destination. The stack
 * is already the destination's, so a handler is shown that address: the target at GS. */
enum { TE_PC_AT_TARGET = 0 };

/* Host code from `offset` up to the next entry stands for the instruction at `pc`. */
typedef struct te_pc_map_entry {
  uint64_t pc;
  uint32_t companion; /* for te_avx512_recover */
  uint32_t offset : 28, follow : 1;
  uint32_t borrowed : 3; /* the register that holds a far operand's address, or 0 */
} te_pc_map_entry;

/* Finds room near `pc` for that many instructions. One arena is open at a time, and what is written counts
 * only after te_arena_close. */
uint8_t *te_arena_open(uint64_t pc, uint32_t instructions);
void te_arena_close(const te_emitter *emitter);

/* Whether all of the open arena can reach `address` with 32 bits. */
bool te_arena_reaches(uint64_t address);

/* At most four for each instruction. The caller may fill in `companion` and `borrowed`. */
te_pc_map_entry *te_map_pc(te_emitter *emitter, uint64_t pc, bool follow);

/* NULL if `host_pc` is not in translated code. Safe in a signal handler. */
const te_pc_map_entry *te_look_up_pc(uint64_t host_pc);

#endif
