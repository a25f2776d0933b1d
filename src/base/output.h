/* Output files, which appear whole or not at all, and never in place of an input. */
#ifndef TE_BASE_OUTPUT_H
#define TE_BASE_OUTPUT_H

#include "base/error.h"
#include <stdio.h>

/* A command claims each file that it reads or writes. No output is opened or committed while one shares its
 * file with an input or with another output. Claims belong to the process, so they are ignored until a
 * command starts them: in another program's process there are none. */
void te_claims_start(void);

/* "-" is standard input or output. `owner` is NULL, or names the buffer that the file is loaded into or saved
 * from: a buffer may replace its own file. te_output_open claims its path, unless that very string was
 * claimed ahead so that a clash is found before any work is done. */
void te_claim_input(const char *path, const char *owner);
void te_claim_output(const char *path, const char *owner);
bool te_claims_agree(te_error *error);

/* Outputs may follow each other on standard output, but for one that is claimed with this. */
void te_claim_unshared_output(const char *path);

/* Whether any output's file exists. If none does, no input is at risk. */
bool te_outputs_exist(void);

/* Whether it is "-", or a name such as /dev/stdout. */
bool te_means_standard_output(const char *path);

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
