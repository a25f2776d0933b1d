/* The grids that an instruction works on. */
#ifndef TE_DEBUG_TIMELINE_OPERANDS_H
#define TE_DEBUG_TIMELINE_OPERANDS_H

#include "debug/timeline/grid.h"

/* An operand that an op lacks, or that lies outside the machine, is empty. Data that is only moved has an
 * unsigned type. */
typedef struct te_operands {
  te_grid data;    /* what it writes; for a store, what it stores */
  te_grid c, a, b; /* a multiply's inputs, with B unpacked */
} te_operands;

te_operands te_operands_of(const te_machine *machine, const te_op *op);

#endif
