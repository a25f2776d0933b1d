/* The arenas that hold host code within reach of the program's, and the map from that code back to the
 * program's. All but te_look_up_pc needs the lock. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_ARENA_H
#define TE_EXEC_RUNTIME_TRANSLATE_ARENA_H

#include "exec/runtime/gate.h"

enum { TE_MAX_BLOCK_INSTRUCTIONS = 160, TE_MAX_EMITTED = 2048 /* for one instruction of the program */ };

/* The `pc` of code that cannot fault, and lies between an indirect transfer and its destination. The stack
 * is already the destination's, so a handler is shown that address: the target at GS. */
enum { TE_PC_AT_TARGET = 0 };

/* Host code from `offset` up to the next entry stands for the instruction at `pc`. gdb's scripts read both.
 */
typedef struct te_pc_map_entry {
  uint64_t pc;
  uint32_t companion; /* for te_avx512_recover */
  uint32_t offset : 27;
  uint32_t is_midway : 1;   /* the instruction cannot be started again from everywhere in it */
  uint32_t borrows_rcx : 1; /* the program's value is in the thread's scratch; */
  uint32_t borrowed : 3;    /* and so is that of this register, unless it is 0 */
  te_loans loans;
} te_pc_map_entry;

/* The room of one block. It keeps its place and size when it is used again. */
typedef struct te_code_slot te_code_slot;

/* Finds room near `pc` for that many instructions. One is open at a time, and what is written counts only
 * after te_arena_close. */
uint8_t *te_arena_open(uint64_t pc, uint32_t instructions);
te_code_slot *te_arena_close(const te_emitter *emitter);

/* A freed slot near `pc` that the open code would fit, or NULL. te_arena_reopen opens it in place of the open
 * room, for the same code to be written again. */
uint8_t *te_arena_find_free(const te_emitter *emitter, uint64_t pc);
void te_arena_reopen(void);

void te_arena_free(te_code_slot *slot);

/* Whether all of a block that starts at `code` can reach `address` with 32 bits. */
bool te_block_reaches(const uint8_t *code, uint64_t address);
bool te_arena_reaches(uint64_t address); /* the open one */

/* The caller may fill in what is borrowed. It replaces an entry that has no code yet. */
te_pc_map_entry *te_map_pc(te_emitter *emitter, uint64_t pc);

/* NULL if `host_pc` is not in translated code. Safe in a signal handler. */
const te_pc_map_entry *te_look_up_pc(uint64_t host_pc);

/* By this, gdb's scripts do what te_look_up_pc does: the address of the list, then sizes and offsets. */
typedef struct te_arena_layout {
  uint64_t arenas, arena_size, next, start, slots, slot_count;
  uint64_t slot_size, slot_start, entries, entry_count;
} te_arena_layout;

te_arena_layout te_describe_arenas(void);

#endif
