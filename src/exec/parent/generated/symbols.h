/* Reads the files in which a code generator names its code for Linux's perf: perf maps and jitdump files. */
#ifndef TE_EXEC_PARENT_GENERATED_SYMBOLS_H
#define TE_EXEC_PARENT_GENERATED_SYMBOLS_H

#include "observe/record.h"
#include <stdio.h>

enum { TE_JIT_NAME_BYTES = 1024 };

/* All zero is none. */
typedef struct te_jit_symbol {
  char name[TE_JIT_NAME_BYTES]; /* a longer one is cut */
  uint64_t start;
  uint8_t *lines; /* a jitdump's entries of debug information, or NULL; free it */
  uint32_t line_bytes;
} te_jit_symbol;

/* Each sets `symbol` to the last one in the file that covers the address, or else leaves it. A file may be
 * damaged or half written: what comes before the damage counts. */
void te_find_in_perf_map(FILE *in, uint64_t address, te_jit_symbol *symbol);
void te_find_in_jitdump(FILE *in, uint64_t address, te_jit_symbol *symbol);

/* The file and line of an address, as far as the symbol has them. It has no function. */
te_location te_jit_line(const te_jit_symbol *symbol, uint64_t address);

#endif
