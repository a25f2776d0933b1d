/* Runs the host half of an MLIR program. */
#ifndef TE_LAUNCH_MLIR_HOST_H
#define TE_LAUNCH_MLIR_HOST_H

#include "kernel/run/device.h"
#include "kernel/source/tool.h"

/* `libraries` are searched before MLIR's runner libraries. False if the program or one of its kernels cannot
 * be compiled; if it faults or crashes, the device has been stopped. */
bool te_run_host(te_device *device, const char *path, const te_blob *ir, const char *entry,
                 const te_words *libraries, te_error *error);

#endif
