/* What the runtime needs of the kernel, and cannot do without. */
#ifndef TE_EXEC_RUNTIME_LOAD_HOST_H
#define TE_EXEC_RUNTIME_LOAD_HOST_H

/* Exits with 125, and says why, on a host that lacks any of it. */
void te_require_host(void);

#endif
