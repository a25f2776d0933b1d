/* APX, as a change to an older instruction: each form is lowered to that instruction, and a note of what it
 * does besides. */
#ifndef TE_EXEC_CODE_APX_H
#define TE_EXEC_CODE_APX_H

#include "exec/code/fields.h"

typedef enum te_rewrite_kind {
  TE_REWRITE_NONE,            /* the instruction's own bytes can be run, by a host that has its feature */
  TE_REWRITE_PLAIN,           /* only the registers differ */
  TE_REWRITE_NEW_DESTINATION, /* the first operand is only read, and `other` gets the result, zero-extended */
  TE_REWRITE_ZERO_UPPER,      /* the first operand is a register that starts as zero */
  TE_REWRITE_COMPARE,         /* CCMP and CTEST */
  TE_REWRITE_SWAP,            /* MOVBE between registers */
  TE_REWRITE_PUSH2,           /* `other` is pushed first */
  TE_REWRITE_POP2,            /* and popped first */
  TE_REWRITE_JUMP             /* JMPABS, whose address is the immediate */
} te_rewrite_kind;

enum { TE_ALWAYS = 0x10, TE_NEVER }; /* after the conditions of Jcc */

/* In the default flags of CCMP and CTEST. */
enum { TE_DEFAULT_CF = 1, TE_DEFAULT_ZF = 2, TE_DEFAULT_SF = 4, TE_DEFAULT_OF = 8 };

typedef struct te_x86_rewrite {
  te_rewrite_kind kind;
  te_fields fields;       /* of the older instruction */
  ZydisMnemonic mnemonic; /* if it is not that instruction's */
  bool is_apx, keeps_flags;
  uint8_t other;     /* a register that the older instruction does not name */
  uint8_t condition; /* under which that instruction is done */
  uint8_t default_flags;
} te_x86_rewrite;

static inline bool te_names_other(const te_x86_rewrite *rewrite) {
  return rewrite->kind == TE_REWRITE_NEW_DESTINATION || rewrite->kind == TE_REWRITE_PUSH2 ||
         rewrite->kind == TE_REWRITE_POP2;
}

/* Fills in the rest from `fields`, and lowers those. False if they are #UD. */
bool te_lower_apx(te_x86_rewrite *rewrite);

#endif
