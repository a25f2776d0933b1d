/* The progress line of a long run. */
#include "command/progress.h"
#include "base/clock.h"
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

te_progress te_progress_start(bool wanted) {
  const double now = te_seconds();
  return (te_progress){.enabled = wanted && isatty(STDERR_FILENO), .start = now, .due = now + 1};
}

bool te_progress_is_due(const te_progress *progress) {
  return progress->enabled && te_seconds() >= progress->due;
}

void te_progress_update(te_progress *progress, uint64_t done, const char *unit, double fraction) {
  if (!te_progress_is_due(progress)) return;
  const double now = te_seconds();
  progress->due = now + 0.25;
  progress->visible = true;
  fprintf(stderr, "\r\033[K%" PRIu64 " %s in %.0f s", done, unit, now - progress->start);
  if (fraction >= 0) fprintf(stderr, ", %.0f%% done", 100 * fraction);
  fflush(stderr);
}

void te_progress_clear(te_progress *progress) {
  if (progress->visible && fputs("\r\033[K", stderr) != EOF) fflush(stderr);
  progress->visible = false;
}
