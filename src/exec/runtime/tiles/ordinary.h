/* The ordinary instructions that a batch runs by itself, to save leaving the gate for them: moves, address
 * arithmetic, the counting of a loop, and prefetches. */
#ifndef TE_EXEC_RUNTIME_TILES_ORDINARY_H
#define TE_EXEC_RUNTIME_TILES_ORDINARY_H

#include "exec/runtime/thread.h"

typedef enum te_ordinary_action {
  TE_ORDINARY_MOVE, /* or LEA */
  TE_ORDINARY_ADD,  /* or INC */
  TE_ORDINARY_SUB,  /* or DEC */
  TE_ORDINARY_CMP,
  TE_ORDINARY_PREFETCH,
  TE_ORDINARY_NONE
} te_ordinary_action;

/* Its operand is the sum of `address`, which may be a lone register or an immediate, or what lies there. */
typedef struct te_ordinary {
  te_operand_address address;
  te_ordinary_action action;
  uint8_t destination;
  bool reads, has_32_bits;
  uint16_t flags; /* those that it sets */
} te_ordinary;

/* Any other instruction gives TE_ORDINARY_NONE. */
te_ordinary te_ordinary_of(const te_code_instruction *instruction);

/* The host's own instruction, with the low byte of its flags over OF in `taken`. */
#define TE_WITH_FLAGS(instruction, x, y, taken)                                                              \
  __asm__(instruction "\n lahf\n seto %%al" : "+r"(x), "=a"(taken) : "r"(y) : "cc")

/* Memory is read by a single load, so that it is as atomic as the program's. If that faults, nothing has
 * changed, and the instruction is left to the host. */
static inline void te_run_ordinary(const te_ordinary *ordinary, te_frame *frame) {
  uint64_t operand = te_address_sum(&ordinary->address, frame->registers);
  uint64_t *destination = &frame->registers[ordinary->destination];
  if (ordinary->reads && ordinary->has_32_bits)
    __asm__ volatile("mov (%0), %k0" : "+r"(operand) : : "memory");
  else if (ordinary->reads)
    __asm__ volatile("mov (%0), %0" : "+r"(operand) : : "memory");
  if (ordinary->action == TE_ORDINARY_MOVE) {
    *destination = ordinary->has_32_bits ? (uint32_t)operand : operand;
    return;
  }
  if (ordinary->action == TE_ORDINARY_PREFETCH) {
    __builtin_prefetch(te_pointer(operand), 0, 2);
    return;
  }
  uint64_t value = *destination, taken;
  if (ordinary->action == TE_ORDINARY_ADD && ordinary->has_32_bits)
    TE_WITH_FLAGS("add %k2, %k0", value, operand, taken);
  else if (ordinary->action == TE_ORDINARY_ADD)
    TE_WITH_FLAGS("add %2, %0", value, operand, taken);
  else if (ordinary->has_32_bits)
    TE_WITH_FLAGS("sub %k2, %k0", value, operand, taken);
  else
    TE_WITH_FLAGS("sub %2, %0", value, operand, taken);
  frame->flags ^= (frame->flags ^ ((uint8_t)(taken >> 8) | (taken & 1) * TE_OF)) & ordinary->flags;
  if (ordinary->action != TE_ORDINARY_CMP) *destination = value;
}

#endif
