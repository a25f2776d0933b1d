/* Fuzzes the reader of clBuildProgram's options. Nothing may reach clang that it could take for a file or for
 * the value of another word. */
#include "fuzz/fuzz.h"
#include "kernel/source/opencl.h"
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup(size ? (const char *)data : "", size);
  te_words words = {0};
  te_error error;
  if (te_parse_build_options(text, &words, &error))
    for (size_t i = 0; i < words.count; i++)
      if (words.items[i][0] != '-' || (strlen(words.items[i]) <= 2 && strcmp(words.items[i], "-w") != 0))
        abort();
  te_words_free(&words);
  free(text);
  return 0;
}
