/* Finds the sensitive instructions in code that has not run yet. */
#ifndef TE_EXEC_CODE_SEARCH_H
#define TE_EXEC_CODE_SEARCH_H

#include "exec/code/frames.h"
#include "exec/code/sensitive.h"

typedef struct te_code_search {
  const uint8_t *start, *end;
  te_frames frames;
  te_sensitive_set kinds;
  void *context;
  /* Gets each match that cannot be ruled out, by rising address. One that is not `certain` may be data, or
   * part of another instruction. */
  void (*found)(void *context, const uint8_t *opcode, te_sensitive_kind kind, bool certain);
} te_code_search;

void te_search_code(const te_code_search *search);

/* Whether the code has a tile instruction or asks Linux for tile data. It needs no kinds and no `found`. */
bool te_uses_amx(const te_code_search *search);

/* Whether disassemblies from each of the first bytes of `code` all step over `opcode`, or break off. They
 * fall into step within a few instructions, so this is wrong only just after data. */
bool te_seems_no_opcode(const uint8_t *code, const uint8_t *opcode, const uint8_t *end);

/* Whether they all come to an instruction that starts at `address`. */
bool te_surely_starts_instruction(const uint8_t *code, const uint8_t *address, const uint8_t *end);

#endif
