/* The AVX-512 companion as the translator sees it: per-thread state, and host code for what the host lacks.
 *
 * The low 256 bits of zmm0-15 stay in the host's ymm0-15, so ordinary code needs no rewriting. All else is in
 * a te_avx512_state, which emitted code reaches at a fixed offset from GS. Emitted code keeps the
 * flags, the red zone and every register that the instruction does not write. Nothing here allocates or
 * locks. */
#ifndef TE_EXEC_AVX512_AVX512_H
#define TE_EXEC_AVX512_AVX512_H

#include "exec/code/assembler.h"
#include "x86/cpuid.h"
#include <stdalign.h>
#include <stddef.h>

enum {
  TE_AVX512_MAX_CODE = 1536, /* no call below emits more bytes */
  TE_AVX512_STAGE = 32,      /* the vector after zmm31, which holds an operand on its way */
  TE_AVX512_CONSTANT_COUNT = 28
};

typedef union te_vector {
  alignas(64) uint8_t u8[64];
  int8_t s8[64];
  uint16_t u16[32];
  int16_t s16[32];
  uint32_t u32[16];
  int32_t s32[16];
  uint64_t u64[8];
  int64_t s64[8];
  float f32[16];
  double f64[8];
} te_vector;

/* What emitted code changes. A signal may land at any host instruction, so all of it is kept round a handler.
 */
typedef struct te_avx512_registers {
  te_vector zmm[TE_AVX512_STAGE + 1]; /* the low half of 0 to 15 counts only while its ymm is borrowed */
  uint64_t k[8];
  uint64_t general[16], flags; /* the program's values during a call to C */
  uint64_t caller;             /* within the emitted code that is calling C, or 0 */
  uint64_t resume;             /* where that call returns to; its te_vector_op lies just before */
  uint64_t address_register;   /* the program's value of a register that holds an operand's address */
  uint32_t mxcsr[2];           /* the program's, and the one for an embedded rounding mode */
} te_avx512_registers;

typedef struct te_avx512_state {
  te_avx512_registers registers;
  uint8_t *stack; /* the top of the one that helpers run on; NULL for the program's */
  alignas(32) uint8_t constants[TE_AVX512_CONSTANT_COUNT][32];
  struct te_avx512_state *self;
  void (*enter)(void);
  const struct te_avx512_host *host;
} te_avx512_state;

#define TE_EXTENSION(name) (UINT64_C(1) << (TE_CPU_##name - TE_CPU_AVX512F))
_Static_assert(TE_CPU_FLAG_COUNT - TE_CPU_AVX512F <= 64, "each of the companion's CPUID flags has a bit");

/* The extensions that an instruction needs; 0 for all that are not the companion's. */
uint64_t te_extension_of(const ZydisDecodedInstruction *instruction);

/* The instruction sets that the host runs by itself. */
typedef struct te_avx512_host {
  bool usable;         /* AVX2, FMA and F16C, which emitted code needs */
  bool zmm;            /* it has the registers, so only single instructions are missing */
  uint64_t extensions; /* a TE_EXTENSION bit for each */
  uint32_t offsets[TE_XSTATE_HIGH_ZMM + 1]; /* of the components in its signal frames */
} te_avx512_host;

te_avx512_host te_avx512_host_of(const te_host_cpu *cpu);

/* Call once for each thread, before it runs emitted code. `host` must outlive the state. */
void te_avx512_init(te_avx512_state *state, const te_avx512_host *host);

typedef enum te_avx512_claim {
  TE_AVX512_NOT_OURS, /* the host runs it, or it is no vector instruction: copy it */
  TE_AVX512_EMULATED,
  TE_AVX512_UNSUPPORTED /* name it and exit 125, if it is ever reached */
} te_avx512_claim;

/* `operands` is all that ZydisDecoderDecodeFull gave. */
te_avx512_claim te_avx512_classify(const te_avx512_host *host, const ZydisDecodedInstruction *instruction,
                                   const ZydisDecodedOperand *operands);

/* Whether it may set bits 511:256 of one of zmm0-15. Native code must then not run until VZEROUPPER. */
bool te_avx512_writes_upper(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands);

static inline bool te_zeroes_uppers(const ZydisDecodedInstruction *instruction) {
  return instruction->mnemonic == ZYDIS_MNEMONIC_VZEROUPPER ||
         instruction->mnemonic == ZYDIS_MNEMONIC_VZEROALL;
}

/* Emits an instruction that was classified TE_AVX512_EMULATED and stands at `pc`. None of them branches.
 * Returns what is borrowed while it runs, for te_avx512_recover. */
uint32_t te_avx512_emit(te_emitter *emitter, const ZydisDecodedInstruction *instruction,
                        const ZydisDecodedOperand *operands, uint64_t pc);

/* Gives back what is borrowed and forgets what is known. Call it before any jump or call, and wherever a jump
 * can land. */
void te_avx512_settle(te_emitter *emitter);

/* These two go around the copy of any other instruction. The first returns what te_avx512_emit does. The
 * second clears bits 511:256 after a VEX write, VZEROUPPER and VZEROALL. */
uint32_t te_avx512_before_native(te_emitter *emitter, const ZydisDecodedInstruction *instruction,
                                 const ZydisDecodedOperand *operands);
void te_avx512_after_native(te_emitter *emitter, const ZydisDecodedInstruction *instruction,
                            const ZydisDecodedOperand *operands);

/* After a fault in emitted code, or while `caller` is set, gives `context` the program's registers as they
 * were before the instruction, all but RIP. */
void te_avx512_recover(te_avx512_state *state, uint32_t borrowed, ucontext_t *context);

#endif
