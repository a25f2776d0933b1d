/* A thread's tile state where no instruction changes it: at its start, and across clones, XSAVE and XRSTOR.
 */
#ifndef TE_EXEC_RUNTIME_TILES_STATE_H
#define TE_EXEC_RUNTIME_TILES_STATE_H

#include "exec/runtime/thread.h"

/* Sets the machine and its monitor up, for the thread's first tile instruction. */
void te_tiles_start(te_exec_thread *thread);

/* The child gets the configuration, and tiles that are zero. */
void te_tiles_inherit(te_exec_thread *child, const te_exec_thread *parent);

bool te_tiles_configured(const te_exec_thread *thread);

/* Whether the thread has used tile data. */
bool te_tiles_have_data(const te_exec_thread *thread);
te_site te_tiles_config_site(const te_exec_thread *thread);

/* `tiles` may be NULL, and for te_tiles_set `config` too. */
void te_tiles_get(te_exec_thread *thread, uint8_t config[TE_CONFIG_BYTES], te_tile *tiles);
void te_tiles_set(te_exec_thread *thread, const uint8_t *config, const te_tile *tiles, te_site config_site);

#endif
