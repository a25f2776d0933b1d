/* The steps by which a multiply came to one element, taken from the reference's own arithmetic. */
#ifndef TE_DEBUG_TIMELINE_EXPLAIN_H
#define TE_DEBUG_TIMELINE_EXPLAIN_H

#include "debug/timeline/origin.h"

enum { TE_MAX_TERMS = 64, TE_MAX_CLOSINGS = 2 };

/* A value, and how far its rounding moved it from the exact one. */
typedef struct te_rounded {
  tileemu_type type;
  uint64_t bits;
  double error;
} te_rounded;

typedef struct te_term {
  uint32_t a_column, b_row; /* in the logical matrices */
  uint64_t a, b;
  te_origin a_origin, b_origin;
  double product;    /* exact, of the factors as the hardware takes them */
  bool flushed;      /* a denormal factor counted as zero */
  const char *chain; /* "even", "odd", or "" if there is one sum */
  bool has_sum;      /* the running sum is rounded, or at least known, after this term */
  te_rounded sum;
} te_term;

typedef struct te_closing {
  const char *what; /* "even + odd" */
  te_rounded value;
} te_closing;

typedef struct te_explanation {
  uint64_t number, row, column;
  te_operands operands;
  const char *method; /* a sentence on the order of summation */
  uint64_t c;
  te_origin c_origin;
  uint32_t term_count, closing_count;
  te_term terms[TE_MAX_TERMS];
  te_closing closings[TE_MAX_CLOSINGS];
  uint64_t result;
  const char *trouble; /* a few words on why a term is a NaN or an infinity; NULL if none is */
  uint32_t culprit;    /* the first such term, or else 0 */
  bool blames_b;       /* its factor from A is finite */
} te_explanation;

/* Explains the element that multiply `number` wrote at `byte` of te_state. False if it wrote none there. The
 * timeline ends up where it was. */
bool te_explain(te_timeline *timeline, uint64_t number, uint64_t byte, te_explanation *explanation);

#endif
