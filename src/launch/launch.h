/* One launch: a device with its workers, and the steps that the files of this program take on it. */
#ifndef TE_LAUNCH_LAUNCH_H
#define TE_LAUNCH_LAUNCH_H

#include "base/clock.h"
#include "kernel/run/crew.h"
#include "launch/request.h"
#include "trace/recording.h"

typedef struct te_launch {
  te_request *request;
  te_device device;
  te_worker *worker; /* it leads the crew */
  te_crew *crew;
  te_recording *recording; /* or NULL */
  double compile_seconds;  /* of CPU time; the rest counts as running */
} te_launch;

/* Runs compiled code so that a crash in it stops the worker, at the last known line. Guards do not nest. */
void te_guard(te_worker *worker, void (*body)(void *context), void *context);

/* Leaves the guarded function at once, through frames of compiled code. Not for a work-item's own stack. */
_Noreturn void te_guard_leave(void);

/* Runs the host half of an MLIR program. False if it or one of its kernels cannot be compiled; if it faults
 * or crashes, the worker has been stopped. */
bool te_run_host(te_launch *launch, const te_blob *ir, te_error *error);

/* Gives the findings, the JSON report and the recording, and the statistics on `out`. */
te_exit te_report_outcome(te_launch *launch, FILE *out);

/* False if the worker has been stopped, which SIGINT and SIGTERM do too. */
bool te_launch_kernel(te_launch *launch, const te_dispatch *dispatch);

/* Dies of such a signal, if one came. */
void te_pass_on_interruption(void);

#endif
