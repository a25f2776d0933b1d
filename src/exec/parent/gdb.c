/* The command that starts gdb in the program's place. */
#include "exec/parent/gdb.h"
#include "command/process.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SCRIPT "tileemu_gdb.py"

/* gdb hands its wrapper to a shell. */
static void print_wrapper(FILE *out, const te_loader *loader) {
  fputs("set exec-wrapper '", out);
  for (const char *at = loader->path; *at; at++) *at == '\'' ? fputs("'\\''", out) : putc(*at, out);
  fprintf(out, "' %s", loader->session);
}

/* Each word ends with a zero byte. gdb's own arguments go before the program's. */
static void print_words(FILE *out, const te_exec_request *request, const char *script, const char *path,
                        const te_loader *loader) {
  fprintf(out, "sh%c-c%cexec %s \"$@\"%ctileemu%c", 0, 0, request->gdb, 0, 0);
  fprintf(out, "-iex%cset $tileemu_process = %d%c", 0, getpid(), 0);
  fprintf(out, "-iex%csource %s%c-iex%c", 0, script, 0, 0);
  print_wrapper(out, loader);
  fprintf(out, "%c--args%c%s%c", 0, 0, path, 0);
  for (char **argument = request->options.operands + 1; *argument; argument++)
    fprintf(out, "%s%c", *argument, 0);
}

static char **split(const char *text, size_t size) {
  size_t count = 0;
  for (size_t i = 0; i < size; i++) count += text[i] == '\0';
  char **words = malloc((count + 1) * sizeof *words + size);
  if (!words) return NULL;
  char *word = memcpy(words + count + 1, text, size);
  for (size_t i = 0; i < count; i++, word += strlen(word) + 1) words[i] = word;
  words[count] = NULL;
  return words;
}

char **te_gdb_command(const te_exec_request *request, const char *path, const te_loader *loader,
                      te_error *error) {
  char *script = te_find_part(SCRIPT), *text = NULL, **words = NULL;
  size_t size = 0;
  FILE *out = script ? open_memstream(&text, &size) : NULL;
  if (out) print_words(out, request, script, path, loader);
  if (out && fclose(out) == 0) words = split(text, size);
  if (words && request->session.avx2_host)
    fputs(
        "tileemu: with --host avx2 all code runs from a copy, so gdb stops at faults but at no breakpoint\n",
        stderr);
  if (!script)
    te_error_set(error, "tileemu: cannot find %s, which is part of its installation", SCRIPT);
  else if (!words)
    te_error_set(error, "tileemu: out of memory");
  free(text);
  free(script);
  return words;
}
