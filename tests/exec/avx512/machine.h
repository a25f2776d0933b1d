/* Runs a few instructions on a given set of registers, through the companion or on the host itself. */
#ifndef TESTS_AVX512_MACHINE_H
#define TESTS_AVX512_MACHINE_H

#include "exec/avx512/avx512.h"

enum { WINDOW_BYTES = 256, ARITHMETIC_FLAGS = 0x8D5, DIRECTION_FLAG = 0x400 };

/* run.S knows this layout. */
typedef struct machine {
  te_vector zmm[32];
  uint64_t k[8];
  uint64_t general[16]; /* RSP is left out */
  uint64_t flags;
  uint32_t mxcsr;
  int32_t signal;               /* that stopped it, or 0 */
  uint8_t memory[WINDOW_BYTES]; /* what lies just before a page that cannot be accessed */
} machine;

/* The near window is within reach of the code's RIP-relative addresses, and the far one below 4 GiB. */
typedef enum window { WINDOW_NEAR, WINDOW_FAR } window;

typedef struct decoded {
  uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} decoded;

typedef enum runner {
  RUN_EMULATED,     /* as on a host with AVX2 and no more */
  RUN_ON_REGISTERS, /* as on a host with the base of AVX-512 and no more, which this host must have */
  RUN_NATIVE
} runner;

void machine_setup(void);

uint64_t window_address(window where);

/* Where the first instruction stands for RUN_NATIVE. */
uint64_t code_address(void);

/* False too for tile instructions and APX. */
bool decode(decoded *instruction);

extern te_avx512_host real_host; /* which host_of changes for each runner */
te_avx512_host host_of(runner how);

/* Runs `instructions`, as if they stood at `pc`. */
void machine_run(machine *registers, runner how, const decoded *instructions, size_t count, uint64_t pc,
                 window where);

#endif
