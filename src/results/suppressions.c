/* Matches findings against the rules that suppress them. */
#include "results/suppressions.h"
#include <fnmatch.h>
#include <string.h>

static bool matches_end_of_path(const char *pattern, const char *path) {
  while (fnmatch(pattern, path, 0) != 0) {
    path = strchr(path, '/');
    if (!path) return false;
    path++;
  }
  return true;
}

bool te_is_suppressed(const te_suppressions *suppressions, te_finding_code code, te_location location) {
  for (uint32_t i = 0; i < suppressions->count; i++) {
    const te_suppression *item = &suppressions->items[i];
    const char *pattern = suppressions->text + item->pattern;
    if (!(item->codes >> code & 1) || (item->line && item->line != location.line)) continue;
    if (matches_end_of_path(pattern, location.file) || fnmatch(pattern, location.function, 0) == 0)
      return true;
  }
  return suppressions->disabled >> code & 1;
}
