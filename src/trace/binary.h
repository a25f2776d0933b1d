/* The binary trace container. docs/trace-formats.md specifies it. */
#ifndef TE_TRACE_BINARY_H
#define TE_TRACE_BINARY_H

#include "trace/source.h"
#include <stdio.h>

enum { TE_BINARY_FIRST_BYTE = 0x89 }; /* no text starts with it */

/* Neither the reader nor the writer closes its stream. `name` is for messages and must outlive them. */
te_source *te_binary_open(FILE *stream, const char *name, te_error *error);

/* The size of the file behind a stream, for showing progress; 0 if it is not a file. */
uint64_t te_stream_size(FILE *stream);

typedef struct te_writer te_writer;

te_writer *te_writer_create(FILE *stream, const char *name, te_error *error);
bool te_writer_put(te_writer *writer, const te_record *record, te_error *error);

/* Hands all the records so far to the stream. */
bool te_writer_flush(te_writer *writer, te_error *error);

/* Writes the chunk that marks the trace as complete. */
bool te_writer_finish(te_writer *writer, te_error *error);
void te_writer_destroy(te_writer *writer);

#endif
