/* Gives clang a host's strings as files, and gives messages a file to name. */
#include "base/folder.h"
#include "base/hash.h"
#include "kernel/source/opencl.h"
#include "opencl/program/program.h"
#include "opencl/report/report.h"
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool take_name(cl_program program, const char *path) {
  struct stat status;
  te_blob file = {0};
  te_error ignored;
  const bool same = strlen(path) < sizeof program->name && stat(path, &status) == 0 &&
                    S_ISREG(status.st_mode) && (size_t)status.st_size == program->given.size &&
                    te_blob_load(path, &file, &ignored) && file.size == program->given.size &&
                    memcmp(file.bytes, program->given.bytes, file.size) == 0;
  if (same) memcpy(program->name, path, strlen(path) + 1);
  free(file.bytes);
  return same;
}

static bool find_among_arguments(cl_program program) {
  te_blob line = {0};
  te_error ignored;
  bool found = false;
  if (!te_blob_load("/proc/self/cmdline", &line, &ignored)) return false;
  for (const char *word = line.bytes; !found && word < line.bytes + line.size; word += strlen(word) + 1)
    found = take_name(program, word);
  free(line.bytes);
  return found;
}

static bool find_in_folder(cl_program program, const char *folder, size_t length) {
  char pattern[PATH_MAX];
  glob_t files;
  bool found = false;
  snprintf(pattern, sizeof pattern, "%.*s*.cl", (int)length, folder);
  if (glob(pattern, 0, NULL, &files) != 0) return false;
  for (size_t i = 0; !found && i < files.gl_pathc; i++) found = take_name(program, files.gl_pathv[i]);
  globfree(&files);
  return found;
}

void te_cl_name_source(cl_program program) {
  char *self = realpath("/proc/self/exe", NULL);
  if (!find_among_arguments(program) && !find_in_folder(program, "", 0) &&
      !(self && find_in_folder(program, self, (size_t)(strrchr(self, '/') + 1 - self)))) {
    snprintf(program->name, sizeof program->name, TE_GPU_SOURCE_PREFIX "%08x.cl",
             (uint32_t)te_hash_bytes(0, program->given.bytes, program->given.size));
    te_cl_report_source(program->name, &program->given);
  }
  free(self);
}

/* Writes FOLDER/FILE, which calls itself `name`. A byte order mark counts only at the very start. */
static bool write_source(const char *folder, const char *file, const char *name, const te_blob *text,
                         char path[PATH_MAX], te_error *error) {
  const size_t mark = strncmp(text->bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  snprintf(path, PATH_MAX, "%s/%s", folder, file);
  for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, 0700);
  }
  FILE *out = fopen(path, "wxe");
  if (!out && errno == EEXIST) return true; /* the first header of a name counts */
  if (out) {
    fputs("#line 1 \"", out);
    for (; *name; name++) fprintf(out, "\\%03o", (uint8_t)*name);
    fputs("\"\n", out);
    fwrite(text->bytes + mark, 1, text->size - mark, out);
  }
  const bool written = out && !ferror(out);
  return (out && fclose(out) == 0 && written) ||
         TE_FAIL(error, "%s: cannot write a temporary file: %s", path, strerror(errno));
}

static bool leaves_folder(const char *name) {
  return strncmp(name, "../", 3) == 0 || strstr(name, "/../");
}

/* Headers lie beside the source, where they are found first. */
static bool compile_in(const char *folder, cl_program program, const te_words *options,
                       const te_cl_headers *headers, FILE *log, te_blob *bitcode, te_error *error) {
  char path[PATH_MAX];
  if (!write_source(folder, ".source.cl", program->name, &program->given, path, error)) return false;
  for (cl_uint i = 0; i < headers->count; i++) {
    const char *name = headers->names[i];
    if (leaves_folder(name))
      return TE_FAIL(error, "%s: the name of a header cannot hold '..': %s", program->name, name);
    if (!write_source(folder, name, name, &headers->programs[i]->given, (char[PATH_MAX]){0}, error))
      return false;
  }
  te_words words = {0};
  bool ready = te_words_add(&words, "-I", folder);
  for (uint64_t i = 0; i < options->count; i++) ready &= te_words_add(&words, "", options->items[i]);
  if (!ready) te_error_set(error, "%s: out of memory", program->name);
  const bool compiled = ready && te_compile_opencl(path, &words, log, bitcode, error);
  te_words_free(&words);
  if (!compiled && strncmp(error->message, path, strlen(path)) == 0) {
    const te_error cause = *error;
    te_error_set(error, "%s%s", program->name, cause.message + strlen(path));
  }
  return compiled;
}

bool te_cl_compile_source(cl_program program, const te_words *options, const te_cl_headers *headers,
                          FILE *log, te_blob *bitcode, te_error *error) {
  char *folder = te_make_folder(error);
  const bool compiled = folder && compile_in(folder, program, options, headers, log, bitcode, error);
  te_remove_folder(folder);
  return compiled;
}
