/* Runs clang and the MLIR tools, from memory to memory. */
#ifndef TE_KERNEL_SOURCE_TOOL_H
#define TE_KERNEL_SOURCE_TOOL_H

#include "base/error.h"
#include <stddef.h>

/* The owner frees `bytes`, which a zero byte follows. */
typedef struct te_blob {
  char *bytes;
  size_t size;
} te_blob;

/* Words for a command line. The list owns them. */
typedef struct te_words {
  char **items;
  size_t count;
} te_words;

void te_words_add(te_words *words, const char *prefix, const char *text);
void te_words_free(te_words *words);

bool te_blob_load(const char *path, te_blob *blob, te_error *error);

/* Runs one of LLVM's programs. `arguments` starts with its name and ends in NULL; `input` may be NULL. The
 * program prints its own messages. `path` is the user's file, for the error. */
bool te_run_tool(const char *const *arguments, const te_blob *input, const char *path, te_blob *output,
                 te_error *error);

/* The CPU time so far of this process and of the tools that it has run. */
double te_cpu_seconds(void);

#endif
