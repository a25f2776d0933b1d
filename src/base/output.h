/* An output file that appears whole or not at all. */
#ifndef TE_BASE_OUTPUT_H
#define TE_BASE_OUTPUT_H

#include "base/error.h"
#include <stdio.h>

typedef struct te_output {
  FILE *stream;
  const char *path; /* as given; the caller keeps it alive */
  char *destination, *temporary;
} te_output;

/* "-" is standard output. Devices and pipes are written directly; a file, beside itself under another name.
 */
bool te_output_open(te_output *output, const char *path, te_error *error);

/* Flushes, checks every earlier write and renames. Either this or te_output_discard ends an output; on one
 * that is all zero or has ended, te_output_discard does nothing. */
bool te_output_commit(te_output *output, te_error *error);
void te_output_discard(te_output *output);

#endif
