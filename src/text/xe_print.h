/* The Xe instructions as text. */
#ifndef TE_TEXT_XE_PRINT_H
#define TE_TEXT_XE_PRINT_H

#include "core/xe/shapes.h"
#include "text/print.h"

/* What follows the mnemonic: its modifiers and operands. */
void te_print_xe_operands(FILE *out, const te_op *op, const te_guest *guest);

/* "r8", or "r8+32" for a byte offset within it. */
void te_print_xe_register(FILE *out, uint32_t offset);

/* "load2d.b16.transform 16r16x1c" */
void te_print_block_form(FILE *out, const te_block_form *form);

/* "u8 s8", for a set of tileemu_type. Returns its length. */
int te_print_types(FILE *out, uint32_t set);

#endif
