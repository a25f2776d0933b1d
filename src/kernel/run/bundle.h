/* A bundle: DPAS and 2D block instructions that follow each other, and for which the lanes meet only once. A
 * value that one of them makes for another stays in the registers. */
#ifndef TE_KERNEL_RUN_BUNDLE_H
#define TE_KERNEL_RUN_BUNDLE_H

#include "kernel/run/call_site.h"

enum { TE_MAX_MEMBERS = 32, TE_MAX_MEMBER_OPERANDS = 6 };

/* Where an operand lies in the register image of an earlier member's result. */
typedef struct te_passed_on {
  uint16_t member; /* counts from 1; 0 if the lanes give the operand */
  uint16_t offset;
} te_passed_on;

typedef struct te_member {
  bool delivers;           /* the lanes use its result */
  uint16_t kept_c, kept_d; /* where a DPAS's sums end among the sub-group's kept ones, or 0 */
  te_passed_on operands[TE_MAX_MEMBER_OPERANDS];
  te_call_site call_site; /* its slots lie in the bundle's frame, after those of the member before */
} te_member;

/* Compiled code has only the members in use. */
typedef struct te_bundle {
  te_call_site call_site; /* first, since the lanes stop at it */
  uint32_t count;
  te_member members[TE_MAX_MEMBERS];
} te_bundle;

/* A bundle while it runs. */
typedef struct te_bundle_run {
  const te_member *member;
  const uint8_t *results[TE_MAX_MEMBERS],
      **result; /* in the register file; and the place for this member's */
} te_bundle_run;

te_collective_fn te_run_bundle;

#endif
