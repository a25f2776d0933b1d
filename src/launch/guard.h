/* Runs compiled code so that a crash in it becomes a message. */
#ifndef TE_LAUNCH_GUARD_H
#define TE_LAUNCH_GUARD_H

#include "kernel/run/device.h"

/* A crash is reported with the work-item and the last known line, and stops the device. Guards do not nest.
 */
void te_guard(te_device *device, void (*body)(void *context), void *context);

/* Leaves the guarded function at once, through frames of compiled code. Not for a work-item's own stack. */
_Noreturn void te_guard_leave(void);

#endif
