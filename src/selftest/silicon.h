/* Runs ops on the silicon and turns what it did into records. A replay of them is the comparison, and a file
 * of them lets anyone repeat it. */
#ifndef TE_SELFTEST_SILICON_H
#define TE_SELFTEST_SILICON_H

#include "selftest/cases.h"
#include "selftest/native.h"
#include "trace/binary.h"
#include "trace/replay.h"

/* Places in the arena. Tile t comes from and goes to TE_ARENA_TILES + 1024 * t. */
enum { TE_ARENA_CONFIG = 0, TE_ARENA_TILES = 1024, TE_ARENA_SPARE = TE_ARENA_TILES + TE_TILES * 1024 };

typedef struct te_silicon {
  te_native native;
  te_replay replay;
  te_writer *writer; /* or NULL */
  te_site site;
  uint64_t cases, differing;
  bool case_differs, failed;
  te_error error; /* if `failed` */
} te_silicon;

/* Declares the machine and the arena. */
void te_silicon_start(te_silicon *silicon);

/* A case is named in messages as if it were a file, and its number as the line. */
void te_silicon_begin_case(te_silicon *silicon, const char *name, uint32_t number);

/* Compares TILECFG and every tile. True if the whole case agreed. */
bool te_silicon_end_case(te_silicon *silicon);

void te_silicon_write(te_silicon *silicon, uint32_t offset, const void *bytes, uint32_t size);
void te_silicon_expect(te_silicon *silicon, uint32_t offset, uint32_t size);
tileemu_status te_silicon_step(te_silicon *silicon, te_op op);

/* A load or store at an offset into the arena. */
tileemu_status te_silicon_transfer(te_silicon *silicon, tileemu_opcode opcode, uint32_t tile, int64_t offset,
                                   int64_t stride);
void te_silicon_configure(te_silicon *silicon, const te_tile_config *config);

/* Configures and loads tmm0 to tmm2, and multiplies them. */
void te_silicon_multiply(te_silicon *silicon, tileemu_opcode opcode, const te_amx_case *operands);

/* silicon_cases.c: `count` seeded cases of each kind. */
void te_silicon_run_cases(te_silicon *silicon, uint64_t seed, uint64_t count);

/* probes.c: what no public source settles. Each prints a line. The first must run before permission is asked.
 */
void te_probe_without_permission(te_silicon *silicon, FILE *out);
void te_run_probes(te_silicon *silicon, FILE *out);

#endif
