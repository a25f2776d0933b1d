/* Opens a trace of either form, told apart by content. */
#ifndef TE_TEXT_OPEN_H
#define TE_TEXT_OPEN_H

#include "trace/limits.h"
#include "trace/source.h"
#include <stdio.h>

typedef struct te_trace {
  te_source *source;
  FILE *stream;
  const char *name; /* the path, or "<stdin>" */
} te_trace;

/* "-" is standard input. The caller keeps `path` alive. */
bool te_trace_open(te_trace *trace, const char *path, const te_limits *limits, te_error *error);

/* The same for a stream, which the trace then owns, on failure too. */
bool te_trace_open_stream(te_trace *trace, FILE *stream, const char *name, const te_limits *limits,
                          te_error *error);
void te_trace_close(te_trace *trace);

#endif
