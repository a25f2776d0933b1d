/* Replay: applies records to machines and memory, one at a time. */
#ifndef TE_TRACE_REPLAY_H
#define TE_TRACE_REPLAY_H

#include "results/results.h"
#include "trace/compare.h"
#include "trace/guest.h"
#include "trace/limits.h"
#include "trace/source.h"

/* What the user asks for, over what the trace says. */
typedef struct te_overrides {
  te_settings settings; /* the backend always counts, and the numerics unless they are the default */
  bool has_target, has_rules;
} te_overrides;

typedef struct te_thread {
  te_machine machine;
  te_monitor monitor;
  te_stats stats;
  te_pages pages;
  uint32_t id;
  bool expects_fault;
  te_fault_record expected;
} te_thread;

typedef enum te_outcome {
  TE_OUTCOME_OK,
  TE_OUTCOME_MISMATCH,      /* an expectation failed: see `comparison`. The run can go on */
  TE_OUTCOME_MISSING_FAULT, /* the op completed in spite of `thread->expected`. The run can go on */
  TE_OUTCOME_FAULT,         /* the op raised a fault that was not expected, or another than expected */
  TE_OUTCOME_ERROR          /* the record makes no sense, or a limit was reached: see the error */
} te_outcome;

typedef struct te_replay {
  te_overrides overrides;
  te_results results;                /* its statistics are those of the threads that have ended */
  struct te_replay_checker *checker; /* NULL unless it checks */
  te_profile *profile;               /* NULL unless it profiles */
  te_settings settings;              /* in force */
  bool open_memory;
  te_guest guest;
  uint8_t *local;      /* shared local memory, on Xe targets */
  te_thread **threads; /* the live ones; a thread starts with its first use */
  uint64_t thread_count, thread_capacity;
  uint32_t thread_id; /* the current one */
  te_thread *thread;  /* NULL until the current one has started */
  bool several_threads, started;
  te_event event; /* of the last op; it points into that op's record */
  bool fault_was_expected;
  te_comparison comparison; /* of the last expectation */
  uint64_t passed, failed;  /* expectations */
} te_replay;

/* `suppressions` may be NULL, or must outlive the replay, which must not move afterwards. */
void te_replay_init(te_replay *replay, const te_overrides *overrides, const te_limits *limits,
                    const te_suppressions *suppressions);

/* An error has no place yet: the source's `locate` adds it. */
te_outcome te_replay_apply(te_replay *replay, const te_record *record, te_error *error);

/* Applies at most `most` of a source's next records, as far as they are ops that need nothing but to be run
 * and counted. Returns how many. `event` does not follow them. */
static inline uint64_t te_replay_run_ops(te_replay *replay, te_source *source, uint64_t most) {
  te_thread *thread = replay->thread;
  const bool plain = source->run_ops && thread && te_takes_plans(&thread->machine) &&
                     !thread->expects_fault && !replay->comparison.open;
  return plain ? source->run_ops(source, &thread->machine, most) : 0;
}

/* Call after the last record: a `.fault` or half an expectation may not be left over. */
bool te_replay_check_end(const te_replay *replay, te_error *error);

/* The statistics of all threads together. */
void te_replay_stats(const te_replay *replay, te_stats *total);

void te_replay_free(te_replay *replay);

#endif
