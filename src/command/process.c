/* What every tileemu program does at its edges: complaints, standard output and finding its other parts. */
#include "command/process.h"
#include "text/print.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool complained;

te_exit te_complain(const te_error *error) {
  fflush(stdout);
  te_print_safe(stderr, error->message);
  putc('\n', stderr);
  complained = true;
  return TE_EXIT_USAGE;
}

void te_catch_write_errors(void) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

int te_finish(int status) {
  if (fflush(stdout) == 0 && !ferror(stdout)) return status;
  if (!complained) fprintf(stderr, "standard output: cannot write: %s\n", strerror(errno ? errno : EIO));
  return TE_EXIT_USAGE;
}

static char *existing(const char *directory, const char *relative, const char *name) {
  char *path;
  if (asprintf(&path, "%s/%s/%s", directory, relative, name) < 0) return NULL;
  char *resolved = realpath(path, NULL);
  free(path);
  return resolved;
}

/* The way from the configured bin directory to the configured parts directory, such as "../lib/tileemu". */
static void way_to_parts(char *way, size_t size) {
  const char *bin = TE_BINDIR "/", *parts = TE_PARTSDIR "/";
  size_t common = 0, used = 0;
  for (size_t i = 0; bin[i] && bin[i] == parts[i]; i++)
    if (bin[i] == '/') common = i + 1;
  for (const char *at = bin + common; *at && used + sizeof "../" < size; at++)
    if (*at == '/') used += (size_t)snprintf(way + used, size - used, "../");
  snprintf(way + used, size - used, "%s", parts + common);
}

char *te_find_part(const char *name) {
  char *directory = realpath("/proc/self/exe", NULL), *found = NULL, way[1024];
  if (directory) {
    *strrchr(directory, '/') = '\0';
    way_to_parts(way, sizeof way);
    /* In a build tree, libtool keeps the real libraries in .libs. */
    const char *const places[] = {".", ".libs", way};
    for (size_t i = 0; !found && i < sizeof places / sizeof *places; i++)
      found = existing(directory, places[i], name);
    free(directory);
  }
  return found ? found : existing(TE_PARTSDIR, ".", name);
}
