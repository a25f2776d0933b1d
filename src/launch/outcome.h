/* What a launch says at its end: findings, statistics, the JSON report and the recording. */
#ifndef TE_LAUNCH_OUTCOME_H
#define TE_LAUNCH_OUTCOME_H

#include "kernel/run/device.h"

/* The statistics go to `out`. Returns the exit status. */
te_exit te_report_outcome(te_device *device, const te_options *options, FILE *out);

#endif
