/* Runs clang and the MLIR tools, from memory to memory. */
#ifndef TE_KERNEL_SOURCE_TOOL_H
#define TE_KERNEL_SOURCE_TOOL_H

#include "base/error.h"
#include "base/list.h"
#include <stdio.h>

/* The owner frees `bytes`, which a zero byte follows. */
typedef struct te_blob {
  char *bytes;
  size_t size;
} te_blob;

/* Words for a command line. The list owns them. */
typedef TE_LIST(char *) te_words;

/* False when out of memory. */
bool te_words_add(te_words *words, const char *prefix, const char *text);
void te_words_free(te_words *words);

/* False when out of memory. */
bool te_blob_copy(te_blob *blob, const void *bytes, size_t size);

bool te_blob_load(const char *path, te_blob *blob, te_error *error);

/* What the error says if the tool ran, and would not take its input. */
#define TE_TOOL_REJECTED "could not compile it"

/* clang finds its headers from argv[0], so that must be the whole path. */
#define TE_TOOL(name) (TE_LLVM_BINDIR "/" name)

/* `arguments` starts with a TE_TOOL and ends in NULL; `input` may be NULL. The tool's own messages go to
 * `log`, which may be any stream. `path` is the user's file, for the error. Any thread of any program may
 * call this. */
bool te_run_tool(const char *const *arguments, const te_blob *input, FILE *log, const char *path,
                 te_blob *output, te_error *error);

/* The same, but the tool crashes once it has used this much CPU time, unless that is 0. */
bool te_run_tool_within(uint32_t seconds, const char *const *arguments, const te_blob *input, FILE *log,
                        const char *path, te_blob *output, te_error *error);

#endif
