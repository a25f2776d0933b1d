/* The progress line of a long run. It shows only on a terminal, and only after the first second. */
#ifndef TE_COMMAND_PROGRESS_H
#define TE_COMMAND_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct te_progress {
  bool enabled, visible;
  double start, due; /* seconds */
} te_progress;

te_progress te_progress_start(bool wanted);

/* These two read the clock, so do not call them for every instruction. `fraction` is negative if not known.
 */
bool te_progress_is_due(const te_progress *progress);
void te_progress_update(te_progress *progress, uint64_t done, const char *unit, double fraction);

/* Call before printing anything else. */
void te_progress_clear(te_progress *progress);

#endif
