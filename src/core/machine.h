/* A machine is one hardware thread; te_step runs an instruction on it, and amx/plan.h a run of them. */
#ifndef TE_CORE_MACHINE_H
#define TE_CORE_MACHINE_H

#include "core/event.h"
#include "num/dpas.h"

/* The Xe denormal modes. Each bit flushes one class to zero; the default keeps all that the target can. */
/* All zero is Sapphire Rapids with every default. */
typedef struct te_settings {
  tileemu_target target;
  tileemu_backend backend;
  tileemu_numerics numerics;
  tileemu_rules rules;
  uint32_t registers; /* Xe: 128 or 256; 0 means 128 */
  uint32_t flush;     /* Xe: te_flush bits */
} te_settings;

typedef struct te_tile_config {
  uint8_t palette, start_row;
  uint8_t rows[TE_TILES];
  uint16_t colsb[TE_TILES];
} te_tile_config;

typedef struct te_amx_state {
  te_tile tiles[TE_TILES]; /* zero outside their configured shapes */
  te_tile_config config;
  te_site config_site; /* the last LDTILECFG or TILERELEASE */
} te_amx_state;

/* All that instructions change. It holds no pointer, so a copy is a snapshot. */
typedef struct te_state {
  te_amx_state amx;
  te_row zmm[TE_ZMM_COUNT];
  alignas(64) uint8_t grf[TE_GRF_MAX * TE_GRF_BYTES];
} te_state;

enum {
  TE_TILES_OFFSET = offsetof(te_state, amx.tiles),
  TE_ZMM_OFFSET = offsetof(te_state, zmm),
  TE_GRF_OFFSET = offsetof(te_state, grf)
};

/* What the operating system allows. */
typedef enum te_amx_gate {
  TE_AMX_ENABLED,
  TE_AMX_XFD_ARMED, /* tile data instructions raise #NM */
  TE_AMX_XCR0_OFF   /* every tile instruction is #UD */
} te_amx_gate;

/* What the last legal DPAS worked out from its types and shape, which a kernel's next one usually shares. */
typedef struct te_dpas_plan {
  te_settings settings; /* all zero, which is no Xe target, when there is no plan */
  te_dpas_operands operands;
  te_register_use use;
  te_dpas_product product;
  te_dpas_fn *multiply;
} te_dpas_plan;

/* A 2D block instruction and shape that were legal lately, and the registers that they used from `reg` on. */
typedef struct te_block_plan {
  tileemu_opcode opcode;
  te_block_shape shape;
  uint32_t written, read; /* bytes */
} te_block_plan;

enum { TE_BLOCK_PLANS = 8, TE_BLOCK_WALKS = 32 };

/* Writes the image of a block load whose rows are `pitch` apart. False if it has no code for the shape. */
typedef bool te_block_arrange_fn(const te_block_shape *shape, const uint8_t *rows, int64_t pitch,
                                 uint8_t *image);

/* A backend's code for this CPU. The last three are NULL where it has none. */
typedef struct te_kernels {
  te_amx_multiply_fn *amx_multiply;
  te_dpas_fn *dpas;
  te_amx_load_fn *amx_load;
  te_amx_copy_fn *amx_copy;
  te_block_arrange_fn *arrange_block;
} te_kernels;

typedef struct te_machine te_machine;
struct te_planned_op;

/* An observer only reads. Its functions may be NULL; `before` sees the op before it has been validated. */
typedef struct te_observer {
  void *context;
  void (*before)(void *context, const te_machine *machine, const te_op *op);
  void (*after)(void *context, const te_machine *machine, const te_event *event);
  /* With these three, it lets plans run. It then hears of each load and store as it ends, and afterwards of
   * all the ops together, which may have run several times over. */
  void (*moved)(void *context, const te_machine *machine, const struct te_planned_op *op,
                const te_footprint *rows);
  void (*ran)(void *context, const struct te_planned_op *ops, uint32_t count, uint32_t turns);
  uint32_t most_turns;
} te_observer;

/* Needs 64-byte alignment. */
struct te_machine {
  te_state state;
  te_widened widened[TE_TILES]; /* a cache, not state */
  te_settings settings;         /* with the backend, numerics and register count resolved */
  const te_target *target;
  te_kernels kernels;
  te_amx_gate gate;
  bool is_unsettled; /* a widened tile may be sole */
  te_memory memory;
  te_observer observer;   /* see observe/monitor.h */
  te_dpas_plan dpas_plan; /* caches, not state */
  te_block_plan block_plans[TE_BLOCK_PLANS];
  uint32_t next_block_plan;
  te_walk block_walks[TE_BLOCK_WALKS]; /* by site */
};

/* The model that the settings mean, the default resolved. */
tileemu_numerics te_numerics_of(const te_settings *settings);

/* Puts a machine in the INIT state, with no observer. The backend must be available on this host. */
void te_machine_init(te_machine *machine, const te_settings *settings, const te_memory *memory);

/* Changes the settings and keeps the state. */
void te_machine_configure(te_machine *machine, const te_settings *settings);

/* Brings the tiles up to date after te_plan_move. */
void te_machine_settle(te_machine *machine);

/* Call after writing to machine->state.amx other than through te_step. */
void te_machine_state_changed(te_machine *machine);

/* Validates and executes one op, and tells the observer. False means that event->fault is set. */
bool te_step(te_machine *machine, const te_op *op, te_event *event);

/* The function of a row of ops.def. It executes event->op, and returns false after te_raise. */
typedef bool te_execute_fn(te_machine *machine, te_event *event);

#endif
