/* Output files, which appear whole or not at all, and never in place of an input. */
#include "base/output.h"
#include "base/list.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct claim {
  const char *given; /* an output's path as it was passed, or NULL for an input */
  char *path, *owner;
  dev_t device;
  ino_t inode;      /* the file's, or its directory's while it does not exist */
  const char *leaf; /* then its name there, and otherwise empty */
  bool appends;     /* to standard output or error, which outputs may share */
} claim;

static TE_LIST(claim) claims;
static bool claims_started, claim_lost;
static const char *unshared, *sharer; /* the paths of two outputs to standard output, as given */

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

bool te_means_standard_output(const char *path) {
  struct stat file;
  return strcmp(path, "-") == 0 ||
         (strncmp(path, "/dev/", 5) == 0 && stat(path, &file) == 0 && is_open_as(&file, STDOUT_FILENO));
}

/* False where there is nothing to lose, as with a pipe or a device. */
static bool identify(claim *c) {
  struct stat file;
  const int standard = c->given ? STDOUT_FILENO : STDIN_FILENO, length = directory_length(c->path);
  const bool exists = (strcmp(c->path, "-") ? stat(c->path, &file) : fstat(standard, &file)) == 0;
  char directory[PATH_MAX];
  snprintf(directory, sizeof directory, "%.*s.", length, c->path);
  if (exists ? !S_ISREG(file.st_mode) : !c->given || stat(directory, &file) != 0) return false;
  c->device = file.st_dev;
  c->inode = file.st_ino;
  c->leaf = exists ? "" : c->path + length;
  c->appends = c->given && (te_means_standard_output(c->path) || is_open_as(&file, STDERR_FILENO));
  return true;
}

static void add_claim(const char *path, const char *owner, bool is_output) {
  if (!claims_started) return;
  for (uint64_t i = 0; is_output && i < claims.count; i++)
    if (claims.items[i].given == path) return;
  claim added = {.given = is_output ? path : NULL, .path = strdup(path), .owner = strdup(owner ? owner : "")};
  const bool copied = added.path && added.owner, matters = copied && identify(&added);
  if (matters && TE_LIST_ADD(claims, added)) return;
  claim_lost |= !copied || matters;
  free(added.path);
  free(added.owner);
}

void te_claims_start(void) {
  claims_started = true;
}

void te_claim_input(const char *path, const char *owner) {
  add_claim(path, owner, false);
}

void te_claim_output(const char *path, const char *owner) {
  if (claims_started && path != unshared && te_means_standard_output(path)) sharer = path;
  add_claim(path, owner, true);
}

void te_claim_unshared_output(const char *path) {
  if (claims_started && te_means_standard_output(path)) unshared = path;
  te_claim_output(path, NULL);
}

static bool output_agrees(const claim *output, te_error *error) {
  const char *name = strcmp(output->path, "-") ? output->path : "standard output", *input = NULL;
  bool own = false;
  for (const claim *other = claims.items; other < claims.items + claims.count; other++) {
    if (other == output || other->device != output->device || other->inode != output->inode ||
        strcmp(other->leaf, output->leaf) != 0 || (other->appends && output->appends))
      continue;
    if (other->given)
      return TE_FAIL(error, "%s: two outputs would go to one file; the other is %s", name, other->path);
    input = strcmp(other->path, "-") ? other->path : "on standard input";
    own |= *output->owner && strcmp(output->owner, other->owner) == 0;
  }
  return !input || own || TE_FAIL(error, "%s: the output would replace the input %s", name, input);
}

bool te_claims_agree(te_error *error) {
  if (unshared && sharer)
    return TE_FAIL(error, "standard output: two outputs would be mixed there; give one of them a file");
  for (uint64_t i = 0; i < claims.count; i++)
    if (claims.items[i].given && !output_agrees(&claims.items[i], error)) return false;
  return !claim_lost || TE_FAIL(error, "tileemu: out of memory");
}

bool te_outputs_exist(void) {
  for (uint64_t i = 0; i < claims.count; i++)
    if (claims.items[i].given && !*claims.items[i].leaf) return true;
  return false;
}

bool te_output_open(te_output *output, const char *path, te_error *error) {
  *output = (te_output){.path = path};
  te_claim_output(path, NULL);
  if (!te_claims_agree(error)) return false;
  if (te_means_standard_output(path)) {
    output->stream = stdout;
    return true;
  }
  struct stat existing;
  const bool exists = stat(path, &existing) == 0;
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
  if (!te_claims_agree(error)) {
    te_output_discard(output);
    return false;
  }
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
