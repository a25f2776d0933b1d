/* The AVX-512 companion as the translator sees it: per-thread state, and host code for what the host lacks.
 *
 * The low 256 bits of zmm0-15 stay in the host's ymm0-15, so ordinary code needs no rewriting. All else is in
 * a te_avx512_state, which emitted code reaches at a fixed offset from FS or GS. Emitted code keeps the flags,
 * the red zone and every register that the instruction does not write. Nothing here allocates or locks. */
#ifndef TE_EXEC_AVX512_AVX512_H
#define TE_EXEC_AVX512_AVX512_H

#include <Zydis/Zydis.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum {
  TE_AVX512_MAX_CODE = 1024, /* no call below emits more bytes */
  TE_AVX512_SCRATCH_COUNT = 6,
  TE_AVX512_CONSTANT_COUNT = 20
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

/* What emitted code changes. A signal handler's wrapper copies it aside, zeroes it, and copies it back; the
 * signal may land at any host instruction. */
typedef struct te_avx512_registers {
  te_vector zmm[32]; /* the low halves of 0 to 15 are valid only inside a call to C */
  uint64_t k[8];
  alignas(32) uint8_t borrowed[TE_AVX512_SCRATCH_COUNT][32]; /* the program's values of scratch registers */
  uint64_t general[16], flags;                               /* the same, and all of them in a call to C */
  uint32_t mxcsr;
  uint8_t in_call;
  uint8_t live; /* bits 511:256 of one of zmm0-15 may be set: native code must not run */
} te_avx512_registers;

typedef struct te_avx512_state {
  te_avx512_registers registers;
  alignas(32) uint8_t constants[TE_AVX512_CONSTANT_COUNT][32];
  struct te_avx512_state *self;
  void (*enter)(void);
} te_avx512_state;

/* The instruction sets that the host runs by itself. */
typedef struct te_avx512_host {
  bool usable; /* AVX2, FMA and F16C, which emitted code needs */
  bool zmm;    /* it has the registers, so only single instructions are missing and nothing is ever `live` */
  uint32_t extensions;
} te_avx512_host;

te_avx512_host te_avx512_detect_host(void);

/* Call once for each thread, before it runs emitted code. */
void te_avx512_init(te_avx512_state *state, const te_avx512_host *host);

typedef enum te_avx512_claim {
  TE_AVX512_NOT_OURS, /* the host runs it, or it is no vector instruction: copy it */
  TE_AVX512_EMULATED,
  TE_AVX512_UNSUPPORTED /* name it and exit 125, if it is ever reached */
} te_avx512_claim;

/* `operands` is all that ZydisDecoderDecodeFull gave. */
te_avx512_claim te_avx512_classify(const te_avx512_host *host, const ZydisDecodedInstruction *instruction,
                                   const ZydisDecodedOperand *operands);

typedef enum te_avx512_segment { TE_AVX512_FS = 0x64, TE_AVX512_GS = 0x65 } te_avx512_segment;

typedef struct te_avx512_emitter {
  uint8_t *at;      /* where the next byte goes, with room for TE_AVX512_MAX_CODE; each call advances it */
  int64_t run_bias; /* the address that it will run at, less `at` */
  te_avx512_host host;
  te_avx512_segment segment; /* with `offset`, where each thread has its te_avx512_state */
  int32_t offset;
  uint32_t known; /* what earlier code has settled; set it to 0 wherever a jump can land */
} te_avx512_emitter;

/* Emits an instruction that was classified TE_AVX512_EMULATED and stands at `pc`. None of them branches.
 * Returns the registers that it borrows, for te_avx512_recover. */
uint32_t te_avx512_emit(te_avx512_emitter *emitter, const ZydisDecodedInstruction *instruction,
                        const ZydisDecodedOperand *operands, uint64_t pc);

/* Call after copying any other instruction. It clears bits 511:256 after a VEX write, and `live` after
 * VZEROUPPER and VZEROALL; for most instructions it emits nothing. */
void te_avx512_emit_after_native(te_avx512_emitter *emitter, const ZydisDecodedInstruction *instruction,
                                 const ZydisDecodedOperand *operands);

/* A fault with `in_call` set belongs to an emulated instruction too. This is an address within its code. */
uint64_t te_avx512_caller(const te_avx512_state *state);

/* After a fault in an emulated instruction, gives `context` the registers from before it, all but RIP. */
void te_avx512_recover(te_avx512_state *state, uint32_t borrowed, ucontext_t *context);

#endif
