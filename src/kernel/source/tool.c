/* Starts a tool on files in memory, which cannot fill up as pipes do and leave nothing behind. */
#include "kernel/source/tool.h"
#include <errno.h>
#include <fcntl.h>
#include <llvm/Config/llvm-config.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

bool te_words_add(te_words *words, const char *prefix, const char *text) {
  if (!TE_GROW(words->items, words->capacity, words->count + 1) ||
      asprintf(&words->items[words->count], "%s%s", prefix, text) < 0)
    return false;
  words->count++;
  return true;
}

void te_words_free(te_words *words) {
  for (size_t i = 0; i < words->count; i++) free(words->items[i]);
  free(words->items);
  *words = (te_words){0};
}

static bool read_all(FILE *stream, te_blob *blob) {
  *blob = (te_blob){0};
  for (uint64_t room = 0; !ferror(stream) && TE_GROW(blob->bytes, room, blob->size + BUFSIZ);) {
    blob->size += fread(blob->bytes + blob->size, 1, room - blob->size - 1, stream);
    blob->bytes[blob->size] = 0;
    if (feof(stream)) return true;
  }
  free(blob->bytes);
  *blob = (te_blob){0};
  return false;
}

bool te_blob_copy(te_blob *blob, const void *bytes, size_t size) {
  *blob = (te_blob){calloc(1, size + 1), size};
  return blob->bytes && memcpy(blob->bytes, bytes, size);
}

bool te_blob_load(const char *path, te_blob *blob, te_error *error) {
  FILE *stream = fopen(path, "rb");
  const bool loaded = stream && read_all(stream, blob);
  if (!loaded) te_error_set(error, "%s: %s", path, strerror(errno));
  if (stream) fclose(stream);
  return loaded;
}

/* The tool's descriptors, by their numbers. */
enum { INPUT, OUTPUT, MESSAGES, FILE_COUNT };

/* Its descriptor is above the tool's, even in a program that has closed its own standard ones. */
static FILE *open_scratch_file(void) {
  const int first = memfd_create("tileemu-tool", MFD_CLOEXEC);
  if (first < 0) return NULL;
  const int moved = fcntl(first, F_DUPFD_CLOEXEC, FILE_COUNT);
  close(first);
  FILE *file = moved < 0 ? NULL : fdopen(moved, "w+");
  if (!file && moved >= 0) close(moved);
  return file;
}

/* What is preloaded into the program, or set for its own compiler, is not meant for the tool. */
static bool is_withheld(const char *variable) {
  static const char *const prefixes[] = {
      "LD_PRELOAD=", "LD_AUDIT=", "CPATH=", "C_INCLUDE_PATH=", "CCC_OVERRIDE_OPTIONS="};
  for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
    if (strncmp(variable, prefixes[i], strlen(prefixes[i])) == 0) return true;
  return false;
}

/* Returns an errno value. */
static int spawn_and_wait(char *const *arguments, char *const *environment, FILE *const *files) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t signals;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  int failure = 0;
  for (int i = 0; i < FILE_COUNT && !failure; i++)
    failure = posix_spawn_file_actions_adddup2(&actions, fileno(files[i]), i);
  pid_t child = 0;
  if (!failure) failure = posix_spawn(&child, arguments[0], &actions, &attributes, arguments, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  while (!failure && waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
  return failure;
}

/* If the program ignores SIGCHLD or reaps children itself, waitpid still waits, but the exit status is lost.
 * So a shell runs the tool, and puts a zero byte and the status after its messages. */
static int run_in_shell(const char *const *arguments, uint32_t seconds, FILE *const *files) {
  static const char script[] = "[ $0 = 0 ] || { ulimit -c 0; ulimit -S -t $0; } 2>/dev/null; "
                               "\"$@\"; printf '\\000%d' $? >&2";
  char limit[16];
  snprintf(limit, sizeof limit, "%u", seconds);
  const char *const shell[] = {"/bin/sh", "-c", script, limit};
  te_words words = {0}, environment = {0};
  bool ready = true;
  for (size_t i = 0; i < sizeof shell / sizeof *shell; i++) ready &= te_words_add(&words, "", shell[i]);
  for (; *arguments; arguments++) ready &= te_words_add(&words, "", *arguments);
  for (char **variable = environ; variable && *variable; variable++)
    ready &= is_withheld(*variable) || te_words_add(&environment, "", *variable);
  ready = ready && TE_LIST_ADD(words, NULL) && TE_LIST_ADD(environment, NULL);
  const int failure = ready ? spawn_and_wait(words.items, environment.items, files) : ENOMEM;
  te_words_free(&words);
  te_words_free(&environment);
  return failure;
}

static bool read_back(FILE *file, te_blob *blob) {
  return fseek(file, 0, SEEK_SET) == 0 && read_all(file, blob);
}

#define TEXT(number) #number
#define TEXT_OF(macro) TEXT(macro)

static const char *package_of(const char *tool) {
  if (strcmp(tool, "clang") == 0) return "clang-" TEXT_OF(LLVM_VERSION_MAJOR);
  return strncmp(tool, "mlir", strlen("mlir")) == 0 ? "mlir-22-tools" : tool;
}

static bool run_on_files(const char *const *arguments, uint32_t seconds, FILE *const *files, FILE *log,
                         const char *path, te_error *error) {
  enum { SIGNALLED = 128 }; /* what a shell adds to the number of a signal */
  const char *program = arguments[0], *name = strrchr(program, '/') + 1;
  const int failure = access(program, X_OK) == 0 ? run_in_shell(arguments, seconds, files) : errno;
  if (failure)
    return TE_FAIL(error, "%s: cannot run %s: %s (Debian: %s)", path, program, strerror(failure),
                   package_of(name));
  te_blob messages = {0};
  const char *end = read_back(files[MESSAGES], &messages) ? memrchr(messages.bytes, 0, messages.size) : NULL;
  const long status = end && end[1] ? strtol(end + 1, NULL, 10) : -1;
  if (end) fwrite(messages.bytes, 1, (size_t)(end - messages.bytes), log);
  fflush(log);
  free(messages.bytes);
  if (status < 0) return TE_FAIL(error, "%s: %s was interrupted", path, name);
  if (status > SIGNALLED && status < SIGNALLED + NSIG)
    return TE_FAIL(error, "%s: %s crashed: %s", path, name, strsignal((int)status - SIGNALLED));
  return status == 0 || TE_FAIL(error, "%s: %s " TE_TOOL_REJECTED, path, name);
}

bool te_run_tool_within(uint32_t seconds, const char *const *arguments, const te_blob *input, FILE *log,
                        const char *path, te_blob *output, te_error *error) {
  FILE *files[FILE_COUNT] = {0};
  bool ready = true;
  for (int i = 0; i < FILE_COUNT && ready; i++) ready = (files[i] = open_scratch_file()) != NULL;
  ready = ready && (!input || fwrite(input->bytes, 1, input->size, files[INPUT]) == input->size) &&
          fseek(files[INPUT], 0, SEEK_SET) == 0;
  if (!ready) te_error_set(error, "%s: cannot write a temporary file: %s", path, strerror(errno));
  bool succeeded = ready && run_on_files(arguments, seconds, files, log, path, error);
  if (succeeded && !read_back(files[OUTPUT], output))
    succeeded = TE_FAIL(error, "%s: cannot read a temporary file: %s", path, strerror(errno));
  for (int i = 0; i < FILE_COUNT && files[i]; i++) fclose(files[i]);
  return succeeded;
}

bool te_run_tool(const char *const *arguments, const te_blob *input, FILE *log, const char *path,
                 te_blob *output, te_error *error) {
  return te_run_tool_within(0, arguments, input, log, path, output, error);
}
