/* An output file that appears whole or not at all. */
#include "base/output.h"
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(te_output *output, int code, te_error *error) {
  te_error_set(error, "%s: cannot write: %s", strcmp(output->path, "-") ? output->path : "standard output",
               strerror(code ? code : EIO));
  te_output_discard(output);
  return false;
}

static int directory_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash - path) + 1 : 0;
}

/* Finds a free name beside the destination, and creates a file there or links `unnamed` to it. Unlike
 * mkstemp, this gives the permissions that the umask asks for. */
static int take_temporary_name(te_output *output, int unnamed) {
  char link[40];
  snprintf(link, sizeof link, "/proc/self/fd/%d", unnamed);
  for (uint32_t attempt = 0;; attempt++) {
    char *name;
    if (asprintf(&name, "%.*s.tileemu-%ld-%u", directory_length(output->destination), output->destination,
                 (long)getpid(), attempt) < 0)
      return -1;
    const int result = unnamed < 0 ? open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                                   : linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
    if (result >= 0) {
      output->temporary = name;
      return result;
    }
    const int code = errno;
    free(name);
    errno = code;
    if (code != EEXIST) return -1;
  }
}

/* Where it can, the file has no name until it is whole, so that not even SIGKILL leaves anything behind. */
static int create_temporary(te_output *output) {
#ifdef O_TMPFILE
  char *directory;
  if (access("/proc/self/fd", X_OK) == 0 &&
      asprintf(&directory, "%.*s.", directory_length(output->destination), output->destination) >= 0) {
    const int fd = open(directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    free(directory);
    if (fd >= 0) return fd;
  }
#endif
  return take_temporary_name(output, -1);
}

static bool is_open_as(const struct stat *file, int fd) {
  struct stat open_file;
  return fstat(fd, &open_file) == 0 && open_file.st_dev == file->st_dev && open_file.st_ino == file->st_ino;
}

bool te_output_open(te_output *output, const char *path, te_error *error) {
  *output = (te_output){.path = path};
  struct stat existing;
  const bool exists = stat(path, &existing) == 0;
  if (strcmp(path, "-") == 0 ||
      (exists && strncmp(path, "/dev/", 5) == 0 && is_open_as(&existing, STDOUT_FILENO))) {
    output->stream = stdout;
    return true;
  }
  if (exists && (!S_ISREG(existing.st_mode) || is_open_as(&existing, STDERR_FILENO))) {
    output->stream = fopen(path, "abe");
    return output->stream || fail(output, errno, error);
  }
  if (exists && access(path, W_OK) != 0) return fail(output, errno, error);
  /* Replace what a symbolic link points to, not the link. */
  output->destination = exists ? realpath(path, NULL) : strdup(path);
  const int fd = output->destination ? create_temporary(output) : -1;
  if (fd < 0) return fail(output, errno, error);
  if (exists) (void)fchmod(fd, existing.st_mode & 0777);
  output->stream = fdopen(fd, "wb");
  if (output->stream) return true;
  close(fd);
  return fail(output, ENOMEM, error);
}

bool te_output_commit(te_output *output, te_error *error) {
  if (fflush(output->stream) != 0 || ferror(output->stream)) return fail(output, errno, error);
  FILE *stream = output->stream;
  if (output->destination && !output->temporary && take_temporary_name(output, fileno(stream)) < 0)
    return fail(output, errno, error);
  output->stream = NULL;
  if (stream != stdout && fclose(stream) != 0) return fail(output, errno, error);
  if (output->temporary && rename(output->temporary, output->destination) != 0)
    return fail(output, errno, error);
  free(output->temporary);
  output->temporary = NULL;
  te_output_discard(output);
  return true;
}

void te_output_discard(te_output *output) {
  if (output->stream && output->stream != stdout) fclose(output->stream);
  if (output->temporary) unlink(output->temporary);
  free(output->temporary);
  free(output->destination);
  *output = (te_output){0};
}
