/* Runs tile instructions on the thread's machine. */
#ifndef TE_EXEC_RUNTIME_TILES_TILES_H
#define TE_EXEC_RUNTIME_TILES_TILES_H

#include "exec/runtime/gate.h"

typedef enum te_step_kind {
  TE_STEP_FIXED,      /* its op depends on no register */
  TE_STEP_PLAIN_ROWS, /* a load or store whose operand is a base, an index and a displacement */
  TE_STEP_RESOLVED,   /* any other load or store */
  TE_STEP_CONFIG,
  TE_STEP_ROW_MOVE,
  TE_STEP_INVALID, /* an encoding that is #UD */
  /* These have an `address`, and no `instruction` or `op`. */
  TE_STEP_ADDRESS, /* LEA or MOV: a register gets it */
  TE_STEP_POINTER, /* MOV: a register gets the 8 bytes there */
  TE_STEP_ADD,     /* it is added to a register, which sets the flags */
  TE_STEP_SUB,
  TE_STEP_CMP,
  TE_STEP_PREFETCH,
  TE_STEP_WATCHED_PREFETCH /* it also has op.site and `hint` */
} te_step_kind;

typedef struct te_tile_step {
  te_step_kind kind;
  uint32_t counter;
  te_x86_instruction instruction;
  uint8_t destination, hint;
  uint32_t explained; /* a bit for each te_rule that has been reported here */
  uint64_t pc;
  uint64_t serial; /* from 1; unlike the step's address, it is never used again */
  te_operand_address address;
  te_op op;
} te_tile_step;

typedef struct te_tile_batch {
  te_gate_call call;
  uint32_t count;
  te_tile_step steps[];
} te_tile_batch;

bool te_is_address_step(const te_code_instruction *instruction);

/* Whether it is a prefetch that the monitor must hear of, and so is run as a tile instruction is. */
bool te_is_watched_prefetch(const te_code_instruction *instruction);

/* From a tile instruction or an address step. Needs the lock. */
void te_make_tile_step(te_tile_step *step, const te_code_instruction *instruction);

te_gate_fn te_run_tile_batch;

/* Whether it is an address step. */
static inline bool te_step_is_ordinary(const te_tile_step *step) {
  return step->kind >= TE_STEP_ADDRESS && step->kind <= TE_STEP_PREFETCH;
}

/* Whether a plan may take it. */
static inline bool te_step_is_usual(const te_tile_step *step) {
  return step->kind == TE_STEP_FIXED || step->kind == TE_STEP_PLAIN_ROWS;
}

/* The operands of a TE_STEP_PLAIN_ROWS, whose op was resolved with every register zero. */
static inline uint64_t te_rows_address(const te_tile_step *step, const uint64_t *registers) {
  return step->op.amx.address + registers[step->instruction.base];
}

static inline int64_t te_rows_stride(const te_tile_step *step, const uint64_t *registers) {
  return (int64_t)(registers[step->instruction.index] << step->instruction.scale);
}

/* x + y or x - y, with the arithmetic flags that the host gives it. */
static inline uint64_t te_add_with_flags(uint64_t x, uint64_t y, bool adding, uint64_t *flags) {
  uint16_t taken; /* the low byte of the flags, over OF */
  if (adding)
    __asm__("add %2, %0\n lahf\n seto %%al" : "+r"(x), "=a"(taken) : "r"(y) : "cc");
  else
    __asm__("sub %2, %0\n lahf\n seto %%al" : "+r"(x), "=a"(taken) : "r"(y) : "cc");
  te_set_arithmetic_flags(flags, (uint64_t)taken >> 8 | (uint64_t)taken << 11);
  return x;
}

/* A pointer is read by a single 8-byte load, so that it is as atomic as the program's. If that faults, the
 * instruction is left to the host. */
static inline void te_run_ordinary_step(const te_tile_step *step, te_frame *frame) {
  uint64_t value = te_address_sum(&step->address, frame->registers);
  if (step->kind == TE_STEP_PREFETCH) {
    __builtin_prefetch(te_pointer(value), 0, 2);
    return;
  }
  uint64_t *destination = &frame->registers[step->destination];
  if (step->kind == TE_STEP_POINTER)
    __asm__ volatile("mov (%0), %0" : "+r"(value) : : "memory");
  else if (step->kind != TE_STEP_ADDRESS)
    value = te_add_with_flags(*destination, value, step->kind == TE_STEP_ADD, &frame->flags);
  if (step->kind != TE_STEP_CMP) *destination = value;
}

/* Runs steps from a usual one on, as far as a plan goes, on a machine that takes plans. Returns the first
 * that has not run. */
te_tile_step *te_run_planned(te_exec_thread *thread, te_tile_step *step, const te_tile_step *end);

/* Counts what has run of the plan in progress, if there is one, and gives the program its MXCSR back. */
void te_end_planned(te_exec_thread *thread);

#endif
