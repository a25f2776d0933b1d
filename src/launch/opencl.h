/* OpenCL C to spir64 bitcode. */
#ifndef TE_LAUNCH_OPENCL_H
#define TE_LAUNCH_OPENCL_H

#include "launch/tool.h"

/* Words for a command line. The list owns them. */
typedef struct te_words {
  char **items;
  size_t count;
} te_words;

void te_words_add(te_words *words, const char *prefix, const char *text);
void te_words_free(te_words *words);

/* `options` go to clang after its usual ones. */
bool te_compile_opencl(const char *path, const te_words *options, te_blob *bitcode, te_error *error);

#endif
