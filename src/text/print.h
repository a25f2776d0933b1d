/* Ops, addresses and names as text. */
#ifndef TE_TEXT_PRINT_H
#define TE_TEXT_PRINT_H

#include "trace/guest.h"
#include <stdio.h>

/* An op in the syntax of a text trace. With a guest, addresses are given relative to its buffers. */
void te_print_op(FILE *out, const te_op *op, const te_guest *guest);

/* "[a + 64]", or "[0x7f00]". */
void te_print_address(FILE *out, uint64_t address, const te_guest *guest);

/* Text from a file, made safe for a terminal: control characters and invalid UTF-8 become \xNN. */
void te_print_safe(FILE *out, const char *text);

/* The same for several lines, of which it ends each and cuts the very long. */
void te_print_safe_lines(FILE *out, const char *text);

/* The same, as a string of a text trace. */
void te_print_quoted(FILE *out, const char *text);

/* An integer that an expression reads back. */
void te_print_integer(FILE *out, int64_t value);

/* The buffer that an address is in or close to, or NULL. `guest` may be NULL. */
const te_buffer *te_buffer_near(const te_guest *guest, uint64_t address);

#endif
