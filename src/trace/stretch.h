/* Runs a binary trace's tile instructions straight from its bytes. Addresses and sites are coded as
 * differences, so each turn of a loop is the same *stretch* of bytes, which is decoded and planned once. */
#ifndef TE_TRACE_STRETCH_H
#define TE_TRACE_STRETCH_H

#include "core/amx/plan.h"
#include "trace/codec.h"

enum { TE_STRETCH_BYTES = 256, TE_STRETCHES = 128 };

typedef struct te_stretch {
  te_site site_before;
  uint32_t size; /* 0 if it is empty */
  bool may_grow; /* another kind of record or the end of a chunk cut it short, as may not happen next time */
  uint8_t bytes[TE_STRETCH_BYTES];
  uint16_t ends[TE_PLAN_OPS]; /* of each op's bytes */
  struct {
    uint64_t step; /* from the last address of the same tile */
    int64_t stride;
  } moves[TE_PLAN_OPS];
  te_tile_plan plan;
} te_stretch;

/* All zero is empty. */
typedef struct te_stretches {
  te_stretch items[TE_STRETCHES];
} te_stretches;

/* Runs at most `most` ops from a reading codec on a machine that takes plans, and returns how many. It stops
 * before any record that needs more than a plan, be it only to be refused. */
uint64_t te_run_stretches(te_stretches *stretches, te_codec *codec, te_machine *machine, uint64_t most);

#endif
