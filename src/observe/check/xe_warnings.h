/* The warnings that every Xe run gives, checked or not: what the specifications leave undefined. */
#ifndef TE_OBSERVE_CHECK_XE_WARNINGS_H
#define TE_OBSERVE_CHECK_XE_WARNINGS_H

#include "core/machine.h"
#include "observe/check/findings.h"

/* The values of TE_FINDING_SURFACE_RULE. Its variant is 0, so that a site is reported once. */
enum {
  TE_SURFACE_VALUE_RULES, /* a bit for each te_surface_rule broken */
  TE_SURFACE_VALUE_BASE,
  TE_SURFACE_VALUE_WIDTH_HEIGHT, /* two 32-bit values, the first in the low half */
  TE_SURFACE_VALUE_PITCH_X,
  TE_SURFACE_VALUE_MULTIPLES, /* of the width, and of the pitch */
  TE_SURFACE_VALUE_X_MULTIPLE
};

/* The variants of TE_FINDING_UNDEFINED_RESULT, and their values. */
typedef enum te_undefined_result {
  TE_UNDEFINED_DOT,     /* opcode, first lane, bits of the result */
  TE_UNDEFINED_SCATTER, /* two lanes that collide */
  TE_UNDEFINED_MATRIX   /* row, column, height and width of the tile; rows and columns of the matrix */
} te_undefined_result;

/* Turns the Xe notes of each event into findings, which must outlive the observer. */
te_observer te_xe_warning_observer(te_findings *findings);

#endif
