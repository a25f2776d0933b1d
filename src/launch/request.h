/* The command line of `tileemu launch`. */
#ifndef TE_LAUNCH_REQUEST_H
#define TE_LAUNCH_REQUEST_H

#include "command/options.h"
#include "launch/mlir/text.h"

typedef enum te_language {
  TE_LANGUAGE_OPENCL,
  TE_LANGUAGE_LLVM,
  TE_LANGUAGE_SPIRV,
  TE_LANGUAGE_MLIR
} te_language;

typedef struct te_sizes {
  uint32_t dimensions; /* 0 if it was not given */
  uint64_t extents[3];
} te_sizes;

/* All zero is the start. */
typedef struct te_request {
  te_options options;
  const char *path;
  te_language language;
  const char *kernel, *entry; /* or NULL */
  te_sizes global, local;
  te_level level;
  te_words arguments, compiler_options, libraries;
} te_request;

/* Prints the help or the complaint itself. The caller frees the request in any case. */
te_parsed te_request_parse(te_request *request, int argc, char **argv);
void te_request_free(te_request *request);

#endif
