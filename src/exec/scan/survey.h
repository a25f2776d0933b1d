/* Counts the tile and AVX-512 instructions in a file, and those that `exec` could not run. */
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
  te_tally emulated[ZYDIS_MNEMONIC_MAX_VALUE + 1], unsupported[ZYDIS_MNEMONIC_MAX_VALUE + 1];
  te_tally undecodable;              /* vector instructions that are newer than the decoder */
  te_tally apx_forms, apx_registers; /* tile instructions in APX's encoding, and any that name r16 to r31 */
  te_tally
      absent[TE_CPU_FLAG_COUNT]; /* the other instructions of each feature that exec provides on no target */
  TE_LIST(te_tally) functions;   /* the tile instructions of each function that has any */
  TE_LIST(te_tally) unread;      /* each function's bytes that are no instruction, or were misread */
  uint64_t code_bytes, cpuid;
  bool requests_permission;
} te_survey;

/* `survey` starts as all zero; free it whatever the result. The judgement is for a host with AVX2 alone. */
bool te_survey_image(const te_image *image, te_survey *survey, te_error *error);
void te_survey_free(te_survey *survey);

#endif
