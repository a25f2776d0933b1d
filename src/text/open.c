/* Opens a trace of either form, told apart by content. */
#include "text/open.h"
#include "text/assembler.h"
#include "trace/binary.h"
#include <errno.h>
#include <string.h>

bool te_trace_open_stream(te_trace *trace, FILE *stream, const char *name, const te_limits *limits,
                          te_error *error) {
  *trace = (te_trace){.stream = stream, .name = name};
  const int first = getc(stream);
  if (ferror(stream)) {
    te_error_set(error, "%s: cannot read: %s", name, strerror(errno));
  } else {
    if (first != EOF) ungetc(first, stream);
    trace->source = first == TE_BINARY_FIRST_BYTE ? te_binary_open(stream, name, error)
                                                  : te_assembler_open(stream, name, limits, error);
  }
  if (trace->source) return true;
  te_trace_close(trace);
  return false;
}

bool te_trace_open(te_trace *trace, const char *path, const te_limits *limits, te_error *error) {
  if (strcmp(path, "-") == 0) return te_trace_open_stream(trace, stdin, "<stdin>", limits, error);
  *trace = (te_trace){0};
  FILE *stream = fopen(path, "rbe");
  if (!stream) return TE_FAIL(error, "%s: cannot read: %s", path, strerror(errno));
  return te_trace_open_stream(trace, stream, path, limits, error);
}

void te_trace_close(te_trace *trace) {
  if (trace->source) trace->source->close(trace->source);
  if (trace->stream && trace->stream != stdin) fclose(trace->stream);
  *trace = (te_trace){0};
}
