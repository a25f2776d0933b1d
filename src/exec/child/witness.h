/* What tileemu and the witness say to each other, over the socket that is the witness's standard input. */
#ifndef TE_EXEC_CHILD_WITNESS_H
#define TE_EXEC_CHILD_WITNESS_H

#include "exec/shared/signal_set.h"

/* Without "tileemu" in it, so that pkill and pidof pass it over. */
#define TE_WITNESS_NAME "signal-witness"

typedef enum te_question_kind {
  TE_QUESTION_PENDING, /* the answer is the set of signals that it holds */
  TE_QUESTION_TAKE,    /* it drops one of signal `subject`; the answer is that signal's set, or empty */
  TE_QUESTION_WATCH    /* until the next question, it continues tileemu whenever process `subject` runs */
} te_question_kind;

typedef struct te_question {
  te_question_kind kind;
  int32_t subject;
} te_question;

#endif
