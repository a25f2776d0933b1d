/* Elements as text, both ways, whatever the locale. */
#ifndef TE_TEXT_LITERAL_H
#define TE_TEXT_LITERAL_H

#include "base/error.h"
#include "num/real.h"
#include <stddef.h>

enum { TE_LITERAL_SIZE = 40 };

/* Hex is a bit pattern; decimal, inf and nan are numbers, rounded once to nearest-even. */
bool te_literal_parse(tileemu_type type, const char *text, size_t length, uint64_t *bits, te_error *error);

/* The shortest decimal that reads back as the same value. Both return `out`. */
const char *te_literal_number(tileemu_type type, uint64_t bits, char out[TE_LITERAL_SIZE]);
const char *te_literal_bits(tileemu_type type, uint64_t bits, char out[TE_LITERAL_SIZE]);

#endif
