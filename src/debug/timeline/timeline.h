/* The timeline: a trace that can be moved through in both directions, by snapshots and replay. */
#ifndef TE_DEBUG_TIMELINE_TIMELINE_H
#define TE_DEBUG_TIMELINE_TIMELINE_H

#include "debug/timeline/operands.h"
#include "debug/timeline/undo.h"
#include "report/message.h"
#include "text/open.h"
#include "trace/replay_checker.h"

/* Instructions are numbered from 1, over all threads, in the order of the trace. Between two of them lie the
 * records that set and compare data, so each has two moments. The first moment is te_before(1). */
typedef uint64_t te_moment;

static inline te_moment te_before(uint64_t number) {
  return 2 * number - 1;
}

static inline te_moment te_after(uint64_t number) {
  return 2 * number;
}

static inline bool te_is_after(te_moment moment) {
  return moment % 2 == 0;
}

typedef enum te_mark {
  TE_MARK_FAULT = 1 << 0,   /* expected or not */
  TE_MARK_FAILURE = 1 << 1, /* what would make `run` fail, or a recorded program's fault */
  TE_MARK_FINDING = 1 << 2, /* the first of its code at its site */
  TE_MARK_NAN = 1 << 3      /* a multiply gave a NaN where C had none */
} te_mark;

/* The index entry of an instruction. What it wrote, and its marks, are known once it has run. */
typedef struct te_instruction {
  uint64_t journal_offset;
  uint32_t site, thread;
  uint16_t written_start, written_size; /* in te_state */
  uint8_t opcode, marks;
} te_instruction;

/* Tile or register bytes that a record set, with no instruction. */
typedef struct te_setting {
  uint64_t done; /* instructions before it */
  uint32_t thread;
  uint16_t start, size;
  tileemu_type type;
} te_setting;

/* Something to tell the user on arriving at a moment. */
typedef struct te_remark {
  te_moment moment;
  uint64_t text_offset;
  uint32_t text_size, marks;
} te_remark;

typedef struct te_thread_span {
  uint32_t id;
  uint64_t first, last, count; /* its instructions */
} te_thread_span;

typedef struct te_timeline {
  te_machine idle; /* stands in for a thread that is not running */
  te_replay replay;
  te_trace trace;
  te_moment moment;
  te_record op; /* the instruction about to run, or at a moment after one, that one */

  /* What has been learnt so far: the trace is read only as far as the user goes. */
  TE_LIST(te_instruction) instructions;
  TE_LIST(te_setting) settings;
  TE_LIST(te_remark) remarks;
  TE_LIST(te_thread_span) threads;
  te_moment frontier; /* the latest moment that has been reached */
  bool complete;      /* the frontier is the end */
  bool cut_short;     /* it ended in `error` */
  bool broken;        /* memory or disk gave out, as `error` says: it cannot move any more */
  te_error error;

  /* If set, it is called before guest bytes change on the way forward. */
  void (*before_write)(void *context, const te_footprint *footprint);
  void *before_write_context;

  /* The rest is private. */
  te_spool journal, texts;
  uint64_t journal_offset;
  te_undo undo;
  bool logging, rewinding;
  uint64_t buffer_count;
  te_map thread_indices, lingering;
  uint64_t lingering_bytes;
  uint32_t findings_seen;
  uint16_t old_nans[TE_TILE_ROWS];
  uint8_t bytes[TE_MAX_RECORD_BYTES];
} te_timeline;

/* It takes over the open trace, on failure too, and stands at the first moment. `suppressions` may be NULL,
 * or must outlive it. */
te_timeline *te_timeline_create(te_trace *trace, const te_overrides *overrides, const te_limits *limits,
                                const te_suppressions *suppressions, te_error *error);

/* The same for a path, which the caller keeps alive. */
te_timeline *te_timeline_open(const char *path, const te_overrides *overrides, const te_limits *limits,
                              const te_suppressions *suppressions, te_error *error);
void te_timeline_destroy(te_timeline *timeline);

/* Goes to the next moment. False at the end. */
bool te_timeline_advance(te_timeline *timeline);

/* Goes to a moment, or as near as there is one. True if it got there. */
bool te_timeline_seek(te_timeline *timeline, te_moment moment);

/* The earliest moment that can be reached with no more work than `moment` itself. */
te_moment te_timeline_snapshot_before(te_moment moment);

/* Reads on until instruction `number` is in the index, and comes back. False if the trace is shorter. */
bool te_timeline_reach(te_timeline *timeline, uint64_t number);

static inline uint64_t te_timeline_done(const te_timeline *timeline) {
  return timeline->moment / 2;
}

/* These three take the number of an instruction that is in the index. */
static inline const te_instruction *te_timeline_instruction(const te_timeline *timeline, uint64_t number) {
  return &timeline->instructions.items[number - 1];
}

static inline const te_op_info *te_timeline_info(const te_timeline *timeline, uint64_t number) {
  return &te_ops[te_timeline_instruction(timeline, number)->opcode];
}

te_op te_timeline_op(te_timeline *timeline, uint64_t number);

/* A thread's first instruction after `number`, or its last before it. 0 if there is none. */
uint64_t te_timeline_next_on(te_timeline *timeline, uint32_t thread, uint64_t number);
uint64_t te_timeline_previous_on(const te_timeline *timeline, uint32_t thread, uint64_t number);

te_contents te_timeline_contents(const te_timeline *timeline, uint32_t thread);

/* The index of the first remark at or after a moment. */
uint64_t te_timeline_first_remark(const te_timeline *timeline, te_moment moment);
void te_timeline_print_remark(te_timeline *timeline, FILE *out, const te_remark *remark);

#endif
