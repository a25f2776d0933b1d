/* Runs tile instructions on the thread's machine. */
#ifndef TE_EXEC_RUNTIME_TILES_TILES_H
#define TE_EXEC_RUNTIME_TILES_TILES_H

#include "exec/runtime/gate.h"
#include "exec/runtime/tiles/ordinary.h"

typedef enum te_step_kind {
  TE_STEP_FIXED,      /* its op depends on no register */
  TE_STEP_PLAIN_ROWS, /* a load or store whose operand is a base, an index and a displacement */
  TE_STEP_RESOLVED,   /* any other load or store */
  TE_STEP_CONFIG,
  TE_STEP_ROW_MOVE,
  TE_STEP_INVALID, /* an encoding that is #UD */
  /* These have an `ordinary`, and no `instruction` or `op`. */
  TE_STEP_ORDINARY,
  TE_STEP_WATCHED_PREFETCH /* it also has op.site and `hint` */
} te_step_kind;

typedef struct te_tile_step {
  te_step_kind kind;
  uint32_t counter;
  te_x86_instruction instruction;
  uint8_t hint;
  uint32_t explained; /* a bit for each te_rule that has been reported here */
  uint64_t pc;
  uint64_t serial; /* from 1; unlike the step's address, it is never used again */
  te_ordinary ordinary;
  te_op op;
} te_tile_step;

/* A batch may be the body of a loop. A conditional branch then follows it, and leads back to its first step
 * by way of `head_count` ordinary ones, which are kept after the others. The branch stays in the block, but a
 * plan may take it for the program. */
typedef struct te_tile_batch {
  te_gate_call call;
  uint32_t count, head_count;
  bool is_loop;
  uint8_t condition; /* the branch's */
  te_tile_step steps[];
} te_tile_batch;

/* Whether it is a prefetch that the monitor must hear of, and so is run as a tile instruction is. */
bool te_is_watched_prefetch(const te_code_instruction *instruction);

/* From a tile instruction or an ordinary one. Needs the lock. */
void te_make_tile_step(te_tile_step *step, const te_code_instruction *instruction);

te_gate_fn te_run_tile_batch;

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

/* Runs steps from a usual one on, as far as a plan goes, on a machine that takes plans. Returns the first
 * that has not run. */
te_tile_step *te_run_planned(te_exec_thread *thread, te_tile_batch *batch, te_tile_step *first);

/* Counts what has run of the plan in progress, if there is one, and gives the program its MXCSR back. */
void te_end_planned(te_exec_thread *thread);

#endif
