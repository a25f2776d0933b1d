/* Runs LLVM's AMX intrinsics, whose tiles are values, on the machine's eight registers. */
#ifndef TE_LAUNCH_MLIR_TILES_H
#define TE_LAUNCH_MLIR_TILES_H

#include "kernel/compile/ir.h"
#include "kernel/run/worker.h"

/* A tile value, wherever the program keeps it. Copies share the id, and 0 is no value. */
typedef struct te_tile_value {
  uint64_t id;
  uint8_t bytes[TE_TILE_ROWS][TE_ROW_BYTES];
} te_tile_value;

/* Which tile value of the program a tile register holds. */
typedef struct te_tile_use {
  uint64_t value, time;
  bool unstored; /* it is a product that has not been stored */
} te_tile_use;

typedef struct te_tile_registers {
  te_worker *worker;
  te_tile_use uses[TE_TILES];
  uint64_t clock;
} te_tile_registers;

/* One intrinsic of the program. */
typedef struct te_tile_call {
  te_tile_registers *tiles;
  te_site site;
  tileemu_opcode opcode;
} te_tile_call;

/* Replaces every tile by a te_tile_value, and every intrinsic by a call of one of the three below. */
bool te_lower_tiles(te_ir *ir, te_jit *jit, te_tile_registers *tiles);

/* Each is one op, that of the call. A fault leaves the guarded program. */
void te_program_makes_tile(const te_tile_call *call, te_tile_value *result, uint64_t rows, uint64_t colsb,
                           uint64_t address, int64_t stride);
void te_program_stores_tile(const te_tile_call *call, uint64_t rows, uint64_t colsb, uint64_t address,
                            int64_t stride, const te_tile_value *value);
void te_program_multiplies_tiles(const te_tile_call *call, te_tile_value *result, uint64_t rows,
                                 uint64_t colsb, uint64_t depth_bytes, const te_tile_value *c,
                                 const te_tile_value *a, const te_tile_value *b);

#endif
