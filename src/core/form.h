/* The table of operand forms, which parsing, printing, encoding and the observers all read. */
#ifndef TE_CORE_FORM_H
#define TE_CORE_FORM_H

#include "num/amx.h"
#include <stddef.h>

enum { TE_MAX_OPERANDS = 3, TE_ZMM_COUNT = 32 };

typedef enum te_form {
#define TE_FORM(NAME, ...) TE_FORM_##NAME,
#include "core/forms.def"
} te_form;

typedef enum te_amx_operand_kind {
  TE_AMX_OPERAND_NONE,
  TE_AMX_OPERAND_TILE,
  TE_AMX_OPERAND_ZMM,
  TE_AMX_OPERAND_ROW,     /* the number of a tile's row */
  TE_AMX_OPERAND_ADDRESS, /* of a configuration */
  TE_AMX_OPERAND_STRIDED  /* the address and stride of a tile's rows */
} te_amx_operand_kind;

/* DATA is the register that is filled or stored. The others are those of C += A * B. */
typedef enum te_role { TE_ROLE_NONE, TE_ROLE_DATA, TE_ROLE_C, TE_ROLE_A, TE_ROLE_B } te_role;

typedef enum te_use {
  TE_USE_NONE = 0,
  TE_USE_READ = 1,
  TE_USE_WRITE = 2,
  TE_USE_UPDATE = TE_USE_READ | TE_USE_WRITE
} te_use;

/* The fields that hold an AMX instruction's register and row numbers. A binary trace stores them from 0 up.
 */
typedef enum te_number_field {
  TE_NUMBER_TILE = 0,
  TE_NUMBER_A = 1,
  TE_NUMBER_B = 2,
  TE_NUMBER_ZMM = 3,
  TE_NUMBER_ROW = 4,
  TE_NUMBER_FIELDS,
  TE_NUMBER_NONE = TE_NUMBER_FIELDS
} te_number_field;

/* Declares those fields in a struct, both by name and by te_number_field. */
#define TE_AMX_NUMBERS                                                                                       \
  union {                                                                                                    \
    struct {                                                                                                 \
      uint8_t tile, a, b, zmm, row;                                                                          \
    };                                                                                                       \
    uint8_t numbers[TE_NUMBER_FIELDS];                                                                       \
  }

/* Where machine code holds a register's number. For a row, that is the general register which names it. */
typedef enum te_x86_slot {
  TE_SLOT_NONE,
  TE_SLOT_REG, /* of ModRM */
  TE_SLOT_RM,
  TE_SLOT_VVVV,
  TE_SLOT_COUNT
} te_x86_slot;

typedef struct te_form_operand {
  te_amx_operand_kind kind;
  te_role role;
  te_use use;            /* of a register */
  te_number_field field; /* NONE for memory */
  te_x86_slot slot;
} te_form_operand;

typedef struct te_form_info {
  const char *usage;
  te_form_operand operands[TE_MAX_OPERANDS]; /* those left over have kind NONE */
} te_form_info;

/* It is static so that the compiler can reduce a loop over a constant form to that form's own code. */
static const te_form_info te_forms[] = {
#define TE_FORM(NAME, usage, ...) [TE_FORM_##NAME] = {usage, {__VA_ARGS__}},
#include "core/forms.def"
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `operand` names a variable. */
#define TE_EACH_OPERAND(operand, form)                                                                       \
  _Pragma("GCC unroll 3") for (const te_form_operand *operand = te_forms[form].operands;                     \
                               operand < te_forms[form].operands + TE_MAX_OPERANDS; operand++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The largest number that an operand of this kind can have. */
static inline uint32_t te_largest_number(te_amx_operand_kind kind) {
  return kind == TE_AMX_OPERAND_TILE  ? TE_TILES - 1
         : kind == TE_AMX_OPERAND_ZMM ? TE_ZMM_COUNT - 1
                                      : UINT8_MAX;
}

static inline bool te_form_has(te_form form, te_amx_operand_kind kind) {
  bool found = false;
  TE_EACH_OPERAND(operand, form) found |= operand->kind == kind;
  return found;
}

static inline bool te_form_has_memory(te_form form) {
  return te_form_has(form, TE_AMX_OPERAND_ADDRESS) || te_form_has(form, TE_AMX_OPERAND_STRIDED);
}

#endif
