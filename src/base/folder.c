/* Temporary folders. */
#include "base/folder.h"
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *te_make_folder(te_error *error) {
  const char *top = getenv("TMPDIR");
  char pattern[PATH_MAX];
  if (!top || !*top) top = "/tmp";
  snprintf(pattern, sizeof pattern, "%s/tileemu-XXXXXX", top);
  char *path = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
  if (!path)
    te_error_set(error, "%s: cannot make a temporary folder there: %s; TMPDIR names another place", top,
                 strerror(errno));
  return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

void te_remove_folder(char *path) {
  enum { DESCRIPTORS = 8 };
  if (path) nftw(path, remove_entry, DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
  free(path);
}
