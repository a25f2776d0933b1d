/* The limits that keep a mistaken or hostile trace from taking the machine. */
#ifndef TE_TRACE_LIMITS_H
#define TE_TRACE_LIMITS_H

#include <stdint.h>

typedef struct te_limits {
  uint64_t memory;     /* --max-memory: bytes of buffers, recorded pages, threads and names together */
  uint64_t nesting;    /* --max-nesting: loops within loops, and parentheses within parentheses */
  uint64_t statements; /* --max-statements: what the loops of a text trace expand to */
  uint64_t line;       /* --max-line: bytes in a line of text */
} te_limits;

#define TE_DEFAULT_LIMITS                                                                                    \
  ((te_limits){.memory = UINT64_C(8) << 30, .nesting = 64, .statements = 4000000000, .line = 16 << 20})

#endif
