/* The lines of the source files that a trace names. */
#include "debug/timeline/source_text.h"
#include "base/output.h"
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 64 << 20, TAB_WIDTH = 4 };

/* A trace can name any path, so only a regular file is opened: a pipe or a device could block. */
static char *read_file(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES) return NULL;
  FILE *stream = fopen(path, "rb");
  if (!stream) return NULL;
  te_claim_input(path, NULL);
  char *text = malloc((size_t)status.st_size + 1);
  if (text) text[fread(text, 1, (size_t)status.st_size, stream)] = 0;
  fclose(stream);
  return text;
}

/* Tries each tail of the path: "src/a/k.c", "a/k.c", "k.c". */
static char *read_under(const char *directory, size_t length, const char *file) {
  char *text = NULL;
  for (const char *tail = file; tail && !text; tail = strchr(tail + 1, '/')) {
    char *path;
    if (asprintf(&path, "%.*s/%s", (int)length, directory, tail) < 0) return NULL;
    text = read_file(path);
    free(path);
  }
  return text;
}

static char *find_file(const te_source_text *source, const char *file) {
  char *text = NULL;
  for (uint64_t i = source->directories.count; !text && i-- > 0;)
    text = read_under(source->directories.items[i], strlen(source->directories.items[i]), file);
  if (!text) text = read_file(file);
  const char *slash = strrchr(source->trace_path, '/');
  if (!text && slash) text = read_under(source->trace_path, (size_t)(slash - source->trace_path), file);
  return text ? text : read_under(".", 1, file);
}

static void forget_file(te_source_text *source) {
  free(source->file);
  free(source->text);
  source->file = source->text = NULL;
  source->line_starts.count = 0;
}

static void load_file(te_source_text *source, const char *file) {
  forget_file(source);
  source->file = strdup(file);
  source->text = find_file(source, file);
  for (const char *line = source->text; line && *line; line += *line == '\n') {
    if (!TE_LIST_ADD(source->line_starts, (uint32_t)(line - source->text))) return;
    line += strcspn(line, "\n");
  }
}

bool te_source_add_directory(te_source_text *source, const char *directory, size_t length) {
  forget_file(source);
  char *copy = strndup(directory, length);
  if (copy && TE_LIST_ADD(source->directories, copy)) return true;
  free(copy);
  return false;
}

bool te_source_line(te_source_text *source, const char *file, uint64_t line, char out[TE_SOURCE_LINE_SIZE]) {
  if (!*file || !line) return false;
  if (!source->file || strcmp(source->file, file) != 0) load_file(source, file);
  if (line > source->line_starts.count) return false;
  size_t length = 0;
  for (const char *at = source->text + source->line_starts.items[line - 1];
       *at && *at != '\n' && *at != '\r' && length + TAB_WIDTH < TE_SOURCE_LINE_SIZE; at++) {
    out[length++] = (char)(*at == '\t' ? ' ' : *at);
    while (*at == '\t' && length % TAB_WIDTH) out[length++] = ' ';
  }
  out[length] = 0;
  return true;
}

void te_source_text_free(te_source_text *source) {
  forget_file(source);
  for (uint64_t i = 0; i < source->directories.count; i++) free(source->directories.items[i]);
  free(source->directories.items);
  free(source->line_starts.items);
}
