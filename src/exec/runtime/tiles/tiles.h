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

#endif
