/* What the kernel checks call in each other. */
#ifndef TE_KERNEL_CHECK_PARTS_H
#define TE_KERNEL_CHECK_PARTS_H

#include "base/map.h"
#include "kernel/check/checks.h"
#include "kernel/check/order.h"
#include "kernel/check/trail.h"
#include "observe/check/marker.h"
#include "trace/shadow.h"

/* A write that met an unordered one. It is a race only if it changes these bytes. */
typedef struct te_rewrite {
  const uint8_t *bytes;
  uint32_t size;
  uint8_t before[TE_COARSEST_GRAIN];
  te_finding finding;
} te_rewrite;

typedef struct te_races {
  te_order order;
  te_trail trail;
  te_map site_numbers; /* from a site to its index here */
  te_site sites[TE_TRAIL_SITES];
  bool site_copies[TE_TRAIL_SITES]; /* it has an asynchronous copy */
  uint32_t site_count;
  uint16_t guesses[256];        /* at a site's index */
  TE_LIST(te_rewrite) rewrites; /* of the last access */
  bool is_off;
  bool rests_on_atomics; /* nothing else has ordered two accesses of this work-group */
} te_races;

/* Bytes of global memory, and where their earlier value is kept. */
typedef struct te_change {
  uint8_t *bytes;
  uint64_t size, kept_at;
} te_change;

typedef struct te_changes {
  TE_LIST(te_change) list;
  TE_LIST(uint8_t) kept;
} te_changes;

/* A line at which a work-group has read unwritten memory, and where, if that was global. */
typedef struct te_suspect {
  te_finding finding;
  TE_LIST(uint32_t *) dwords;
  bool may_be_data; /* each of them stands alone */
} te_suspect;

typedef struct te_unwritten {
  te_changes changes; /* the work-group's */
  TE_LIST(te_suspect) suspects;
  te_map reported;            /* a set of sites */
  uint64_t ticks, multiplies; /* of the worker, when the work-group started */
  bool has_marker;
  bool keeps_changes, overflowed; /* in this work-group */
  bool is_sample, tries_private;  /* the first and the last work-group are tried for more */
  te_worker *understudy;          /* runs a work-group again, or NULL */
} te_unwritten;

/* As `trial_site`, it stands for all private variables. */
#define TE_ALL_PRIVATE UINT64_MAX

struct te_kernel_checks {
  te_worker *worker;
  bool is_understudy; /* it only notes changes */
  te_site trial_site; /* where the understudy finds `trial_fill` in unwritten local or private memory */
  uint8_t trial_fill;
  te_shadow unwritten_local;
  te_races races;
  te_unwritten unwritten;
};

/* races.c */
void te_races_start(te_kernel_checks *checks);
void te_races_free(te_races *races);
void te_check_race(te_kernel_checks *checks, const te_kernel_access *access);

/* unwritten.c */
void te_watch_for_marker(te_kernel_checks *checks, const te_kernel_access *access);
void te_forget_suspects(te_kernel_checks *checks);
void te_unwritten_free(te_unwritten *unwritten);

/* unwritten.c. The suspect with that kind and site, which may be a new one. NULL when out of memory. */
te_suspect *te_find_suspect(te_unwritten *unwritten, const te_finding *finding);

/* unwritten.c. False when out of memory, or past the limit. */
bool te_keep_bytes(te_changes *changes, uint8_t *bytes, uint64_t size);

/* trial.c. Finds out which suspects reach a stored result, and whether another order makes a race. */
void te_try_again(te_kernel_checks *checks);

/* checks.c */
te_noted_access te_note_access(const te_kernel_access *access);
void te_note_gap(te_kernel_checks *checks, te_kernel_gap gap, te_site site);

static inline uint32_t *te_dword_of(uint8_t *byte) {
  return (uint32_t *)(byte - (uintptr_t)byte % 4);
}

/* The first dword among those of these bytes that is the marker, or NULL. Only device buffers start as that,
 * and those lie in whole pages. */
static inline uint32_t *te_first_marker(const te_buffer *buffer, uint8_t *bytes, uint64_t size) {
  if (!buffer->declared.name) return NULL;
  for (uint32_t *dword = te_dword_of(bytes); (uint8_t *)dword < bytes + size; dword++)
    if (*dword == TE_MARKER) return dword;
  return NULL;
}

static inline void te_checks_need(te_kernel_checks *checks, bool had_memory) {
  if (!had_memory) te_worker_fail(checks->worker, TE_STOP_NO_MEMORY, "out of memory for --check");
}

#endif
