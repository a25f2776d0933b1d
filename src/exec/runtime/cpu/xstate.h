/* The program's extended state, in the layout that XSAVE gives it on Sapphire Rapids, whatever the host's is.
 * XSAVE, XRSTOR and signal frames all go through it. Everything here runs behind the gate. */
#ifndef TE_EXEC_RUNTIME_CPU_XSTATE_H
#define TE_EXEC_RUNTIME_CPU_XSTATE_H

#include "exec/runtime/gate.h"

enum { TE_XSTATE_LIMIT = TE_XSTATE_APX + 1, TE_INITIAL_MXCSR = 0x1F80 };

/* What FXSAVE stores. */
typedef struct te_legacy_state {
  alignas(64) uint16_t control;
  uint8_t x87_status[22];
  uint32_t mxcsr, mxcsr_mask;
  uint8_t x87[128];
  uint8_t xmm[16][16];
  uint8_t reserved[48];
  struct { /* Linux's description of a signal frame's area */
    uint32_t magic, extended_size;
    uint64_t components;
    uint32_t size, padding[7];
  } software;
} te_legacy_state;

typedef struct te_xstate_header {
  uint64_t in_use, compacted, reserved[6];
} te_xstate_header;

typedef struct te_xstate {
  te_legacy_state legacy;
  te_xstate_header header;
  uint8_t ymm[16][16]; /* bits 255:128 */
  uint8_t no_mpx[128];
  uint64_t extended[16]; /* r16 to r31, where MPX had its bounds */
  uint64_t masks[8];
  uint8_t uppers[16][32];
  uint8_t high_zmm[16][64];
  uint32_t pkru, after_pkru[15];
  uint8_t tile_config[TE_CONFIG_BYTES];
  te_tile tiles[TE_TILES];
} te_xstate;

/* The components after the header, by number. The others have size 0. */
typedef struct te_xstate_part {
  uint16_t offset, size;
  bool is_aligned; /* to 64 bytes, in the compacted form */
} te_xstate_part;

extern const te_xstate_part te_xstate_parts[TE_XSTATE_LIMIT];

/* The emulated CPU's XCR0. */
uint64_t te_xstate_components(void);

/* Of an area that holds those components. */
uint32_t te_xstate_size(uint64_t components, bool compacted);

/* Fills in the legacy state, those components, and the header's `in_use` for them. */
void te_xstate_save(te_exec_thread *thread, te_xstate *state, uint64_t components);

/* Sets those components; each that is not `in_use` to its initial value. MXCSR comes with SSE or YMM, and
 * must be valid. `config_site` is where the tile configuration is to be known from. */
void te_xstate_load(te_exec_thread *thread, te_xstate *state, uint64_t components, te_site config_site);

bool te_mxcsr_is_valid(uint32_t mxcsr);

/* xsave.c. Emits the emulation of an instruction that is TE_SENSITIVE_XSTATE. */
void te_emit_xsave(te_emitter *emitter, const te_code_instruction *instruction, bool follow);

#endif
