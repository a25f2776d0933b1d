/* Starts a tool on unnamed temporary files, which cannot fill up as pipes do and leave nothing behind. */
#include "kernel/source/tool.h"
#include "kernel/run/device.h"
#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void te_words_add(te_words *words, const char *prefix, const char *text) {
  const size_t size = strlen(prefix) + strlen(text) + 1;
  char *word = te_require(malloc(size));
  snprintf(word, size, "%s%s", prefix, text);
  words->items = te_require(realloc(words->items, (words->count + 2) * sizeof *words->items));
  words->items[words->count++] = word;
  words->items[words->count] = NULL;
}

void te_words_free(te_words *words) {
  for (size_t i = 0; i < words->count; i++) free(words->items[i]);
  free(words->items);
  *words = (te_words){0};
}

static bool read_all(FILE *stream, te_blob *blob) {
  FILE *copy = te_require(open_memstream(&blob->bytes, &blob->size));
  char piece[1 << 14];
  for (size_t size = 0; (size = fread(piece, 1, sizeof piece, stream)) > 0;)
    if (fwrite(piece, 1, size, copy) != size) te_require(NULL);
  fclose(copy);
  if (!ferror(stream)) return true;
  free(blob->bytes);
  *blob = (te_blob){0};
  return false;
}

bool te_blob_load(const char *path, te_blob *blob, te_error *error) {
  FILE *stream = fopen(path, "rb");
  const bool loaded = stream && read_all(stream, blob);
  if (!loaded) te_error_set(error, "%s: %s", path, strerror(errno));
  if (stream) fclose(stream);
  return loaded;
}

static bool run_on_files(const char *const *arguments, FILE *input, FILE *output, const char *path,
                         te_error *error) {
  char program[PATH_MAX];
  snprintf(program, sizeof program, "%s/%s", TE_LLVM_BINDIR, arguments[0]);
  size_t count = 1;
  while (arguments[count]) count++;
  /* clang finds its headers from argv[0]. */
  char **argv = memcpy(te_require(malloc((count + 1) * sizeof *argv)), arguments, (count + 1) * sizeof *argv);
  argv[0] = program;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
  pid_t child = 0;
  const int failure = posix_spawn(&child, program, &actions, NULL, argv, environ);
  posix_spawn_file_actions_destroy(&actions);
  free(argv);
  if (failure)
    return TE_FAIL(error, "%s: cannot run %s: %s (Debian: %s)", path, program, strerror(failure),
                   strcmp(arguments[0], "clang") == 0 ? "clang-22" : "mlir-22-tools");
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status))
    return TE_FAIL(error, "%s: %s crashed: %s", path, arguments[0], strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 || TE_FAIL(error, "%s: %s could not compile it", path, arguments[0]);
}

bool te_run_tool(const char *const *arguments, const te_blob *input, const char *path, te_blob *output,
                 te_error *error) {
  FILE *in = tmpfile(), *out = tmpfile();
  const bool ready = in && out && (!input || fwrite(input->bytes, 1, input->size, in) == input->size) &&
                     fseek(in, 0, SEEK_SET) == 0;
  if (!ready) te_error_set(error, "%s: cannot write a temporary file: %s", path, strerror(errno));
  bool succeeded = ready && run_on_files(arguments, in, out, path, error);
  if (succeeded && (fseek(out, 0, SEEK_SET) != 0 || !read_all(out, output)))
    succeeded = TE_FAIL(error, "%s: cannot read a temporary file: %s", path, strerror(errno));
  if (in) fclose(in);
  if (out) fclose(out);
  return succeeded;
}

double te_cpu_seconds(void) {
  struct timespec own;
  struct rusage tools;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
  getrusage(RUSAGE_CHILDREN, &tools);
  return (double)(own.tv_sec + tools.ru_utime.tv_sec + tools.ru_stime.tv_sec) + 1e-9 * (double)own.tv_nsec +
         1e-6 * (double)(tools.ru_utime.tv_usec + tools.ru_stime.tv_usec);
}
