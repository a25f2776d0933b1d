/* Runs single tile instructions on this CPU, and survives their faults. */
#ifndef TE_SELFTEST_NATIVE_H
#define TE_SELFTEST_NATIVE_H

#include "base/error.h"
#include "core/op.h"
#include <stddef.h>

/* The arena lies below 4 GiB, between two pages that fault. */
enum { TE_ARENA_BYTES = 4 * 4096 };

typedef struct te_native {
  tileemu_target target; /* the latest one that this CPU has all the features of */
  uint32_t features;     /* a bit for each te_feature */
  char brand[49];
  uint8_t *arena, *code;
  te_row zmm; /* the result of the last row move */
} te_native;

/* False, with the reason, if this host has no AMX. It does not ask for permission. */
bool te_native_open(te_native *native, te_error *reason);
bool te_native_request_permission(te_error *reason);
void te_native_close(te_native *native);

/* TILEEMU_OK or the fault. A row move must name zmm0. */
tileemu_status te_native_step(te_native *native, const te_op *op);

/* The same for machine code that is one instruction, with `address` in rdi and `stride` in rsi. */
tileemu_status te_native_run(te_native *native, const uint8_t *bytes, size_t length, uint64_t address,
                             int64_t stride);

/* Nanoseconds for each of many repeats of an op that does not fault. */
double te_native_time(te_native *native, const te_op *op);

#endif
