/* The checker: an observer that finds what is legal but almost certainly a mistake. */
#ifndef TE_OBSERVE_CHECK_CHECKER_H
#define TE_OBSERVE_CHECK_CHECKER_H

#include "observe/check/state.h"
#include "observe/findings.h"
#include "observe/record.h"

typedef struct te_allocation {
  te_allocation_kind kind;
  uint64_t address, size;
  te_site site;     /* where it was allocated or freed, or 0 */
  const char *name; /* TE_NAME_BYTES that hold a variable's name, or NULL */
  bool has_members; /* it is known to be a struct of several */
} te_allocation;

te_noted_allocation te_note_allocation(const te_allocation *allocation);

typedef enum te_bounds { TE_BOUNDS_UNKNOWN, TE_BOUNDS_KEPT, TE_BOUNDS_BROKEN } te_bounds;

/* Which thread last loaded which configuration from where. Threads share it without a lock. All zero is
 * empty. */
typedef struct te_config_load {
  _Atomic uint64_t address, digest;
  _Atomic uint32_t thread;
} te_config_load;

enum { TE_CONFIG_LOAD_SETS = 64, TE_CONFIG_LOAD_WAYS = 8 };

typedef struct te_config_loads {
  te_config_load items[TE_CONFIG_LOAD_SETS][TE_CONFIG_LOAD_WAYS]; /* by address, then by thread */
} te_config_loads;

/* What a front end knows beyond the machine. A check that lacks its function is left out. */
typedef struct te_check_host {
  /* While this is set the checker sees nothing and keeps its state. A debugger sets it while it goes over ops
   * that have been checked already, and so needs no snapshot of the checker. */
  bool paused;
  /* Every access from outside to the Xe registers comes to the monitor, and every write to memory to the
   * shadow behind get_undefined and set_undefined. */
  bool sees_all;
  bool any_undefined; /* global memory has had an undefined byte */
  bool in_extension;  /* the op stands for a function of one of OpenCL's extensions, whose rules then hold */
  bool has_marker;    /* new memory is filled with the marker of marker.h, and no shadow is kept */
  te_config_loads *config_loads; /* shared by all threads */
  void *context;
  /* The allocation that an access starting at `address` is meant for. False if that is not known. */
  bool (*find_allocation)(void *context, uint64_t address, te_allocation *allocation);
  /* Bit i stands for the byte at address + i, and is set if that is undefined. `size` is at most 64. */
  uint64_t (*get_undefined)(void *context, bool local, uint64_t address, uint32_t size);
  void (*set_undefined)(void *context, bool local, uint64_t address, uint32_t size, uint64_t mask);
  /* Tells of each tile load, tile store and STTILECFG that has completed in one step. */
  void (*accessed)(void *context, const te_op *op, const te_footprint *rows, te_bounds bounds);
  /* Tells of a result that has garbage from this load, in rows or columns that are taken to be unused. */
  void (*excused)(void *context, te_site load);
  /* Tells of a few bytes from this load that go into a result, and may be either the marker or data. */
  void (*doubted)(void *context, te_site load);
  /* A number that the sites of one executable or library share. */
  uint64_t (*module_of)(void *context, te_site site);
} te_check_host;

/* One for each machine, as part of its monitor. */
typedef struct te_checker {
  const te_check_host *host;
  te_finding_log log;
  uint32_t thread;
  te_check_state state; /* holds no pointer, so a copy is a snapshot */
} te_checker;

void te_checker_before(te_checker *checker, const te_machine *machine, const te_op *op);
void te_checker_step(te_checker *checker, const te_machine *machine, const te_event *event);

/* Writing TE_SPACE_CONFIG makes it forget all that it knew of the tiles. */
void te_checker_wrote(te_checker *checker, te_space space, uint64_t address, uint64_t size);
void te_checker_read(te_checker *checker, te_space space, uint64_t address, uint64_t size);

/* Turns an event's notes of undefined Xe behaviour into findings. It needs no checker. */
void te_warn_of_notes(const te_finding_log *log, const te_machine *machine, const te_event *event);

/* Reports out-of-bounds if a row leaves the allocation that row 0 is meant for. */
te_bounds te_check_bounds(te_checker *checker, te_site site, const te_footprint *footprint, te_access access);

/* The low `count` bits, up to all 64. */
static inline uint64_t te_low_bits(uint32_t count) {
  return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

#endif
