/* libtileemu: Intel AMX and the Xe2 matrix unit as a library. Link with `pkg-config --libs tileemu`.
 *
 * No function prints, exits or reads the environment. A machine belongs to one thread at a time; different
 * machines share nothing. Each struct starts with its own size, so that later releases can add members:
 * zero it, and set `size` with sizeof. */
#ifndef TILEEMU_TILEEMU_H
#define TILEEMU_TILEEMU_H

#include <stddef.h>
#include <stdint.h>
#include <tileemu/types.h>
#include <tileemu/xe.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Names. Each is NULL for a value that has none. */

TILEEMU_API const char *tileemu_version(void);
TILEEMU_API const char *tileemu_status_name(tileemu_status status);
TILEEMU_API const char *tileemu_target_name(tileemu_target target);
TILEEMU_API const char *tileemu_mnemonic(tileemu_opcode opcode);

/* Machines */

typedef struct tileemu_options {
  size_t size;
  tileemu_target target;
  tileemu_backend backend;
  tileemu_numerics numerics;
  tileemu_rules rules;
  uint32_t check;     /* non-zero turns the checker on */
  uint32_t registers; /* Xe: 128 or 256; 0 means 128 */
  uint32_t flush;     /* Xe: 1 flushes f16 denormals, 2 bf16 and tf32 ones, 4 f32 ones */
  uint32_t reserved;  /* 0 */
} tileemu_options;

/* Sets "target", "backend", "numerics" or "rules" from a name as the command line takes it. */
TILEEMU_API tileemu_status tileemu_set_option(tileemu_options *options, const char *option, const char *name);

/* One hardware thread, in the INIT state. NULL options give Sapphire Rapids with every default. */
TILEEMU_API tileemu_status tileemu_create(const tileemu_options *options, tileemu_machine **machine);
TILEEMU_API void tileemu_destroy(tileemu_machine *machine);

/* A guest's memory. Each function returns 0, or else non-zero for a page fault with nothing written. */
typedef struct tileemu_memory {
  size_t size;
  void *context;
  int (*read)(void *context, uint64_t address, void *into, size_t size);
  int (*write)(void *context, uint64_t address, const void *from, size_t size);
} tileemu_memory;

/* Until this is called, or after it is called with NULL, addresses are the caller's own pointers. */
TILEEMU_API tileemu_status tileemu_set_memory(tileemu_machine *machine, const tileemu_memory *memory);

/* The source line of the instructions that follow, for messages. The name is copied. */
TILEEMU_API tileemu_status tileemu_set_location(tileemu_machine *machine, const char *file, uint32_t line);

/* Explains the latest fault: the place, the rule and the values. It lasts until the next call on the machine,
 * and is empty if there has been no fault. */
TILEEMU_API const char *tileemu_fault_message(tileemu_machine *machine);

/* AMX instructions. Each returns TILEEMU_OK, or the fault that the hardware would raise. */

TILEEMU_API tileemu_status tileemu_ldtilecfg(tileemu_machine *machine, const void *config);
TILEEMU_API tileemu_status tileemu_sttilecfg(tileemu_machine *machine, void *config);
TILEEMU_API tileemu_status tileemu_tilerelease(tileemu_machine *machine);
TILEEMU_API tileemu_status tileemu_tilezero(tileemu_machine *machine, uint32_t tile);
TILEEMU_API tileemu_status tileemu_tileloadd(tileemu_machine *machine, uint32_t tile, const void *base,
                                             int64_t stride);
TILEEMU_API tileemu_status tileemu_tilestored(tileemu_machine *machine, uint32_t tile, void *base,
                                              int64_t stride);

/* C += A * B, for any of the TDP and TCMM opcodes. */
TILEEMU_API tileemu_status tileemu_multiply(tileemu_machine *machine, tileemu_opcode opcode, uint32_t c,
                                            uint32_t a, uint32_t b);

/* TILEMOVROW and the TCVTROW opcodes. */
TILEEMU_API tileemu_status tileemu_move_row(tileemu_machine *machine, tileemu_opcode opcode, uint32_t tile,
                                            uint32_t row, uint8_t zmm[64]);

/* Any of the loads and stores, the configuration's too, at a guest's address. */
TILEEMU_API tileemu_status tileemu_transfer(tileemu_machine *machine, tileemu_opcode opcode, uint32_t tile,
                                            uint64_t address, int64_t stride);

/* AMX state, reached without running an instruction. A tile is 16 rows of 64 bytes, zero outside its shape.
 */

TILEEMU_API tileemu_status tileemu_get_config(const tileemu_machine *machine, uint8_t config[64]);
TILEEMU_API tileemu_status tileemu_get_tile(tileemu_machine *machine, uint32_t tile, uint8_t data[1024]);

/* As XRSTOR sets it: an invalid one gives INIT, and tile data inside the new shapes stays. */
TILEEMU_API tileemu_status tileemu_set_config(tileemu_machine *machine, const uint8_t config[64]);

/* Takes the part of `data` that lies in the tile's configured shape. */
TILEEMU_API tileemu_status tileemu_set_tile(tileemu_machine *machine, uint32_t tile,
                                            const uint8_t data[1024]);

/* Legality, with nothing run */

/* TILEEMU_OK or TILEEMU_FAULT_UD. */
TILEEMU_API tileemu_status tileemu_check_opcode(tileemu_target target, tileemu_opcode opcode);

/* Whether a tile can hold rows x columns elements: at most 16 rows of at most 64 bytes, in whole dwords.
 * If not, the result is TILEEMU_FAULT_ILLEGAL, and `*reason` says why unless `reason` is NULL. */
TILEEMU_API tileemu_status tileemu_check_tile(uint32_t rows, uint32_t columns, tileemu_type type,
                                              const char **reason);

/* The same for a multiply. Each shape is {rows, columns} in elements of that operand's type, with B packed as
 * in its tile: for bf16, C is M x N, A is M x 2K and B is K x 2N. */
TILEEMU_API tileemu_status tileemu_check_multiply(tileemu_opcode opcode, const uint32_t c[2],
                                                  const uint32_t a[2], const uint32_t b[2],
                                                  const char **reason);

/* x86 machine code */

/* General registers have their hardware numbers: rax is 0, rcx 1, and so on to r31. */
enum { TILEEMU_NO_REGISTER = 0xFF, TILEEMU_RIP = 0xFE };

typedef enum tileemu_segment { TILEEMU_SEGMENT_NONE, TILEEMU_SEGMENT_FS, TILEEMU_SEGMENT_GS } tileemu_segment;

typedef struct tileemu_instruction {
  size_t size;
  tileemu_opcode opcode;
  tileemu_segment segment;
  int32_t displacement;
  uint8_t length;       /* in bytes; set by decoding */
  uint8_t tile, a, b;   /* the only tile or C; then A and B */
  uint8_t zmm, row;     /* of a row move */
  uint8_t row_register; /* TILEEMU_NO_REGISTER for the immediate `row` */
  uint8_t base, index;  /* either may be TILEEMU_NO_REGISTER */
  uint8_t scale;        /* 1, 2, 4 or 8 */
  uint8_t address32;    /* non-zero for the 67h prefix */
  uint8_t reserved;     /* 0 */
} tileemu_instruction;

/* TILEEMU_FAULT_UD for an invalid encoding of a tile instruction, and TILEEMU_ERROR_UNSUPPORTED for any other
 * instruction. */
TILEEMU_API tileemu_status tileemu_decode(const uint8_t *bytes, size_t size,
                                          tileemu_instruction *instruction);

/* Writes the shortest encoding, and its length. */
TILEEMU_API tileemu_status tileemu_encode(const tileemu_instruction *instruction, uint8_t bytes[15],
                                          size_t *length);

typedef struct tileemu_cpu {
  size_t size;
  uint64_t registers[32];
  uint64_t rip, fs_base, gs_base;
  uint8_t zmm[32][64]; /* written by the row moves */
} tileemu_cpu;

/* Decodes and runs the instruction at `bytes`, and advances `rip` if it completes. */
TILEEMU_API tileemu_status tileemu_execute(tileemu_machine *machine, const uint8_t *bytes, size_t size,
                                           tileemu_cpu *cpu);

/* Statistics and findings */

typedef struct tileemu_stats {
  size_t size;
  uint64_t instructions, faults;
  uint64_t macs, bytes_loaded, bytes_stored;
  uint64_t findings; /* distinct ones */
} tileemu_stats;

TILEEMU_API tileemu_status tileemu_get_stats(const tileemu_machine *machine, tileemu_stats *stats);
TILEEMU_API uint64_t tileemu_count(const tileemu_machine *machine, tileemu_opcode opcode);

typedef struct tileemu_finding {
  size_t size;
  const char *code;                      /* "out-of-bounds" */
  const char *message, *file, *function; /* empty if not known; they last until the next call */
  uint64_t count;                        /* how often it happened there */
  uint32_t line;                         /* 0 if not known */
  uint32_t reserved;
} tileemu_finding;

/* Findings are numbered from 0, in the order of their first occurrence. TILEEMU_END past the last. */
TILEEMU_API tileemu_status tileemu_get_finding(tileemu_machine *machine, uint64_t index,
                                               tileemu_finding *finding);

/* Adds the statistics and findings of another thread's machine. */
TILEEMU_API tileemu_status tileemu_merge(tileemu_machine *into, const tileemu_machine *from);

typedef enum tileemu_report_kind {
  TILEEMU_REPORT_SUMMARY,
  TILEEMU_REPORT_FINDINGS,
  TILEEMU_REPORT_JSON,
  TILEEMU_REPORT_MODELS,  /* how far the models of DPAS part; empty unless a run compares them */
  TILEEMU_REPORT_PROFILE, /* this and the next are empty but for a run with the option "profile" */
  TILEEMU_REPORT_CALLGRIND
} tileemu_report_kind;

/* The text that the commands print. It lasts until the next call on the machine. NULL when out of memory. */
TILEEMU_API const char *tileemu_report(tileemu_machine *machine, tileemu_report_kind kind);

#ifdef __cplusplus
}
#endif

#endif
