/* Starts a tool on unnamed temporary files, which cannot fill up as pipes do and leave nothing behind. */
#include "kernel/source/tool.h"
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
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

bool te_blob_load(const char *path, te_blob *blob, te_error *error) {
  FILE *stream = fopen(path, "rb");
  const bool loaded = stream && read_all(stream, blob);
  if (!loaded) te_error_set(error, "%s: %s", path, strerror(errno));
  if (stream) fclose(stream);
  return loaded;
}

static bool run_on_files(const char *const *arguments, FILE *input, FILE *output, FILE *log, const char *path,
                         te_error *error) {
  const char *program = arguments[0], *name = strrchr(program, '/') + 1;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(log), STDERR_FILENO);
  fflush(log);
  pid_t child = 0;
  const int failure = posix_spawn(&child, program, &actions, NULL, (char *const *)arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure)
    return TE_FAIL(error, "%s: cannot run %s: %s (Debian: %s)", path, program, strerror(failure),
                   strcmp(name, "clang") == 0 ? "clang-22" : "mlir-22-tools");
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status))
    return TE_FAIL(error, "%s: %s crashed: %s", path, name, strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 || TE_FAIL(error, "%s: %s could not compile it", path, name);
}

bool te_run_tool(const char *const *arguments, const te_blob *input, FILE *log, const char *path,
                 te_blob *output, te_error *error) {
  FILE *in = tmpfile(), *out = tmpfile();
  const bool ready = in && out && (!input || fwrite(input->bytes, 1, input->size, in) == input->size) &&
                     fseek(in, 0, SEEK_SET) == 0;
  if (!ready) te_error_set(error, "%s: cannot write a temporary file: %s", path, strerror(errno));
  bool succeeded = ready && run_on_files(arguments, in, out, log, path, error);
  if (succeeded && (fseek(out, 0, SEEK_SET) != 0 || !read_all(out, output)))
    succeeded = TE_FAIL(error, "%s: cannot read a temporary file: %s", path, strerror(errno));
  if (in) fclose(in);
  if (out) fclose(out);
  return succeeded;
}
