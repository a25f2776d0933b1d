/* The checker: an observer that finds what is legal but almost certainly a mistake. */
#ifndef TE_OBSERVE_CHECK_CHECKER_H
#define TE_OBSERVE_CHECK_CHECKER_H

#include "observe/check/findings.h"
#include "observe/check/state.h"
#include "observe/record.h"

typedef enum te_allocation_kind {
  TE_ALLOCATION_BUFFER,
  TE_ALLOCATION_HEAP,
  TE_ALLOCATION_FREED
} te_allocation_kind;

typedef struct te_allocation {
  te_allocation_kind kind;
  uint64_t address, size;
  te_site site; /* where it was allocated or freed, or 0 */
} te_allocation;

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

/* What a front end knows beyond the machine. Only `findings` is required: a check that lacks its function is
 * left out. */
typedef struct te_check_host {
  te_findings *findings;
  uint32_t disabled;   /* a bit for each te_finding_code that is not wanted */
  bool sees_registers; /* Xe: every access to a register from outside comes to te_checker_wrote or _read */
  bool tracks_memory, tracks_local; /* where get_undefined and set_undefined apply */
  te_config_loads *config_loads;    /* shared by all threads */
  void *context;
  /* Called for each occurrence, after it has been counted. */
  void (*found)(void *context, const te_finding *finding, bool is_new);
  /* The allocation that an access starting at `address` is meant for. False if that is not known. */
  bool (*find_allocation)(void *context, uint64_t address, te_allocation *allocation);
  /* Bit i stands for the byte at address + i, and is set if that is undefined. `size` is at most 64. */
  uint64_t (*get_undefined)(void *context, bool local, uint64_t address, uint32_t size);
  void (*set_undefined)(void *context, bool local, uint64_t address, uint32_t size, uint64_t mask);
  /* A number that the sites of one executable or library share. */
  uint64_t (*module_of)(void *context, te_site site);
} te_check_host;

/* One for each machine. To start, zero it and set `host.findings`:
 *
 *   checker = (te_checker){.host.findings = &findings};
 *   te_machine_observe(machine, te_checker_observer(&checker)); */
typedef struct te_checker {
  te_check_host host;
  uint32_t thread;      /* for messages; from 1 where there are several */
  te_check_state state; /* holds no pointer, so a copy is a snapshot */
} te_checker;

te_observer te_checker_observer(te_checker *checker);

/* Tell it of tiles, the configuration or Xe registers that were set or read other than by an instruction: by
 * a trace, a signal's return or XRSTOR. `address` and `size` are as in a data record; writing TE_SPACE_CONFIG
 * makes it forget all that it knew of the tiles. */
void te_checker_wrote(te_checker *checker, te_space space, uint64_t address, uint64_t size);
void te_checker_read(te_checker *checker, te_space space, uint64_t address, uint64_t size);

/* Counts a finding, unless its code is disabled. */
void te_checker_report(te_checker *checker, const te_finding *finding);

/* Reports out-of-bounds if a row leaves the allocation that row 0 is meant for. */
void te_check_bounds(te_checker *checker, te_site site, const te_footprint *footprint, te_access access);

/* The low `count` bits, up to all 64. */
static inline uint64_t te_low_bits(uint32_t count) {
  return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

#endif
