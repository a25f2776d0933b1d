/* A text trace as a source of records. */
#ifndef TE_TEXT_ASSEMBLER_H
#define TE_TEXT_ASSEMBLER_H

#include "trace/limits.h"
#include "trace/source.h"
#include <stdio.h>

/* It does not close the stream. `name` must outlive it; paths in the trace are relative to its directory. */
te_source *te_assembler_open(FILE *stream, const char *name, const te_limits *limits, te_error *error);

#endif
