/* A thread's tile state where no instruction changes it: at its start, and across signals and clones. */
#ifndef TE_EXEC_RUNTIME_TILES_STATE_H
#define TE_EXEC_RUNTIME_TILES_STATE_H

#include "exec/runtime/thread.h"

enum { TE_XSAVE_TILE_CONFIG = 2752, TE_XSAVE_BYTES = 11008 };

/* What a handler finds at uc_mcontext.fpregs: the XSAVE area as Linux writes it on a CPU with AMX. */
typedef struct te_saved_tiles {
  alignas(64) uint8_t host[TE_XSAVE_TILE_CONFIG];
  uint8_t config[TE_CONFIG_BYTES];
  te_tile tiles[TE_TILES];
  uint32_t end_magic;
  /* The rest is not the handler's to see. */
  te_site config_site;
  void *kernel_area;
} te_saved_tiles;

/* Sets the machine and its monitor up, for the thread's first tile instruction. */
void te_tiles_start(te_exec_thread *thread);

/* The child gets the configuration, and tiles that are zero. */
void te_tiles_inherit(te_exec_thread *child, const te_exec_thread *parent);

bool te_tiles_configured(const te_exec_thread *thread);

/* Puts the state in `saved` and `saved` in the context, and leaves the tiles unconfigured. */
void te_tiles_save(te_exec_thread *thread, te_saved_tiles *saved, ucontext_t *context);

/* Takes the state back, with any changes that the handler made to it. NULL stands for unconfigured tiles. */
void te_tiles_restore(te_exec_thread *thread, const te_saved_tiles *saved, ucontext_t *context);

#endif
