/* The variants of the checker's findings, and what their values hold. Other producers number theirs from 16.
 */
#ifndef TE_OBSERVE_CHECK_CHECK_FINDINGS_H
#define TE_OBSERVE_CHECK_CHECK_FINDINGS_H

#include "observe/check/findings.h"

/* out-of-bounds: the variant is a te_allocation_kind, and `related` the allocation's site. */
enum {
  TE_BOUNDS_ROW,
  TE_BOUNDS_ROW_ADDRESS,
  TE_BOUNDS_ROW_BYTES,
  TE_BOUNDS_ACCESS,
  TE_BOUNDS_ADDRESS,
  TE_BOUNDS_SIZE
};

/* An element of a multiply's operand, as `uninitialized` and `nan-times-zero` name it. */
enum {
  TE_ELEMENT_OPERAND,  /* 'A', 'B' or 'C'; 0 for another instruction's operand */
  TE_ELEMENT_REGISTER, /* a tile's number, or TE_XE_REGISTER plus a register's */
  TE_ELEMENT_ROW,      /* in the logical matrix */
  TE_ELEMENT_COLUMN,
  TE_ELEMENT_ADDRESS, /* where it was loaded from, or TE_NO_ADDRESS */
  TE_ELEMENT_FLAGS
};

enum { TE_ELEMENT_LOCAL = 1, TE_ELEMENT_INFINITE = 2, TE_ELEMENT_MEETS_PADDING = 4 };
enum { TE_XE_REGISTER = 1 << 16 };
#define TE_NO_ADDRESS UINT64_MAX

typedef enum te_uninitialized {
  TE_UNINITIALIZED_MEMORY,  /* at the load, with the use as `related`; at the use if the load is not known */
  TE_UNINITIALIZED_TILE,    /* at the multiply; `related` is the configuration that zeroed the tile */
  TE_UNINITIALIZED_REGISTER /* at the use */
} te_uninitialized;

/* nan-times-zero is at the multiply, and `related` is the load. */

/* zero-stride (`related` is the store) and overlapping-store. */
enum { TE_STRIDE_TILE, TE_STRIDE_STRIDE, TE_STRIDE_ROW_BYTES, TE_STRIDE_ADDRESS };

/* int-overflow. C and the sum are signed 64-bit numbers. */
enum { TE_OVERFLOW_ROW, TE_OVERFLOW_COLUMN, TE_OVERFLOW_C, TE_OVERFLOW_SUM, TE_OVERFLOW_TYPE };

/* lost-result is at the op that destroys it, and `related` is the multiply. */
enum { TE_LOST_REGISTER, TE_LOST_OPCODE };

/* foreign-config is at the first use, and `related` is the other module's instruction. */
typedef enum te_foreign_config { TE_FOREIGN_CHANGED, TE_FOREIGN_RELEASED } te_foreign_config;
enum { TE_FOREIGN_OWN_SITE };

/* config-race is at the LDTILECFG. The fault has its rule and first three values in 16 bits each, from the
 * low end. Other threads that load from the address follow, up to a 0. */
enum { TE_RACE_ADDRESS, TE_RACE_FAULT, TE_RACE_THREAD, TE_RACE_OTHER_THREADS, TE_RACE_MAX_OTHERS = 3 };

/* small-altstack is at the call of sigaltstack. */
enum { TE_ALTSTACK_SIZE, TE_ALTSTACK_NEEDED };

#endif
