/* Decides which instructions a block takes in, and what becomes of each. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_PLAN_H
#define TE_EXEC_RUNTIME_TRANSLATE_PLAN_H

#include "exec/runtime/translate/arena.h"
#include "exec/runtime/translate/translate.h"

typedef enum te_treatment {
  TE_TREAT_COPY,
  TE_TREAT_TRANSFER,
  TE_TREAT_TILE,
  TE_TREAT_INTERCEPT,
  TE_TREAT_COMPANION,
  TE_TREAT_REWRITE,
  TE_TREAT_UNDEFINED
} te_treatment;

typedef struct te_item {
  te_code_instruction instruction;
  te_treatment treatment;
  bool follow, follow_after;
  bool in_doubt;          /* its page must not run natively (screen.h) */
  bool stays;             /* cache.h */
  uint32_t uses, changes; /* general registers (apx/loans.h) */
  bool is_label;          /* a transfer in this block leads here */
  const uint8_t *host;    /* where its code was put */
} te_item;

typedef struct te_plan {
  uint32_t count;
  te_item items[TE_MAX_BLOCK_INSTRUCTIONS];
  uint8_t source[TE_MAX_SOURCE];
} te_plan;

/* The count is 0 if there is nothing to translate. */
void te_make_plan(te_plan *plan, uint64_t pc, bool follow);

/* The item that a transfer in that mode can go straight to, or NULL. */
te_item *te_plan_item_at(te_plan *plan, uint64_t pc, bool follow);

static inline uint64_t te_item_end(const te_item *item) {
  return item->instruction.pc + item->instruction.length;
}

static inline bool te_falls_through(te_flow flow) {
  return flow == TE_FLOW_NEXT || flow == TE_FLOW_BRANCH || flow == TE_FLOW_LOOP || flow == TE_FLOW_TRAP;
}

#endif
