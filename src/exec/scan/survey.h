/* Counts the tile, AVX-512 and APX instructions in a file, and those that `exec` could not run. */
#ifndef TE_EXEC_SCAN_SURVEY_H
#define TE_EXEC_SCAN_SURVEY_H

#include "core/op.h"
#include "exec/avx512/avx512.h"
#include "exec/scan/image.h"
#include "x86/cpuid.h"

typedef struct te_tally {
  uint64_t count;
  uint64_t address;     /* of the first */
  const char *function; /* that holds the first, or NULL; it lives as long as the image */
} te_tally;

typedef struct te_survey {
  te_tally tile[TE_OPCODE_LIMIT];
  te_tally emulated[TE_MNEMONIC_COUNT], unsupported[TE_MNEMONIC_COUNT], apx[TE_MNEMONIC_COUNT];
  te_tally undecodable;                /* vector instructions that are newer than the decoder */
  te_tally lacking[TE_CPU_FLAG_COUNT]; /* the instructions of each feature that only a later target has */
  te_tally absent[TE_CPU_FLAG_COUNT];  /* and those of each that exec provides on no target */
  TE_LIST(te_tally) functions;         /* the tile instructions of each function that has any */
  TE_LIST(te_tally) unread;            /* each function's bytes that are no instruction, or were misread */
  uint64_t code_bytes, cpuid;
  bool requests_permission;
} te_survey;

/* `survey` starts as all zero; free it whatever the result. The judgement is for a host with AVX2 alone. */
bool te_survey_image(const te_image *image, tileemu_target target, te_survey *survey, te_error *error);
void te_survey_free(te_survey *survey);

#endif
