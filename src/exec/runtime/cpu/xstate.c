/* Gathers the program's extended state from where it lies behind the gate, and puts it back. The x87
 * registers, MXCSR and PKRU are in the CPU; vectors are in the frame as far as the host has them, and
 * otherwise with the companion. */
#include "exec/runtime/cpu/xstate.h"
#include "exec/runtime/cpu/view.h"
#include "exec/runtime/tiles/state.h"

enum { LOW_REGISTERS = 16, INITIAL_CONTROL = 0x37F, USUAL_MXCSR_MASK = 0xFFFF };

_Static_assert(offsetof(te_xstate, extended) == 960 && offsetof(te_xstate, masks) == 1088 &&
                   offsetof(te_xstate, pkru) == 2688 && offsetof(te_xstate, tile_config) == 2752 &&
                   sizeof(te_xstate) == 11008,
               "the offsets that the chip's CPUID gives");

#define PART(member, is_aligned)                                                                             \
  { offsetof(te_xstate, member), sizeof(((te_xstate *)0)->member), is_aligned }
const te_xstate_part te_xstate_parts[TE_XSTATE_LIMIT] = {
    [TE_XSTATE_YMM] = PART(ymm, false),
    [TE_XSTATE_MASKS] = PART(masks, false),
    [TE_XSTATE_UPPER_HALVES] = PART(uppers, false),
    [TE_XSTATE_HIGH_ZMM] = PART(high_zmm, false),
    [TE_XSTATE_PKRU] = {offsetof(te_xstate, pkru), 8, false},
    [TE_XSTATE_TILE_CONFIG] = PART(tile_config, true),
    [TE_XSTATE_TILE_DATA] = PART(tiles, true),
    [TE_XSTATE_APX] = PART(extended, false)};

uint64_t te_xstate_components(void) {
  const bool has_avx512 = te_runtime.vectors == TE_VECTORS_ZMM || te_companion_host.usable;
  return TE_XCR0(X87) | TE_XCR0(SSE) | (te_runtime.host.xcr0 & (TE_XCR0(YMM) | TE_XCR0(PKRU))) |
         (has_avx512 ? TE_XCR0_AVX512 : 0) | (te_runtime.options.xcr0_off ? 0 : TE_XCR0_TILES) |
         (te_has_flag(TE_CPU_APX) ? TE_XCR0(APX) : 0);
}

uint32_t te_xstate_size(uint64_t components, bool compacted) {
  uint32_t size = offsetof(te_xstate, ymm);
  for (uint32_t i = 0; i < TE_XSTATE_LIMIT; i++) {
    const te_xstate_part *part = &te_xstate_parts[i];
    if (!(components >> i & 1) || !part->size) continue;
    const uint32_t end = (!compacted         ? part->offset
                          : part->is_aligned ? (size + 63) & ~63U
                                             : size) +
                         part->size;
    if (end > size) size = end;
  }
  return size;
}

bool te_mxcsr_is_valid(uint32_t mxcsr) {
  return !(mxcsr & ~(uint32_t)USUAL_MXCSR_MASK);
}

static void move(void *saved, void *live, size_t size, bool loads) {
  memcpy(loads ? live : saved, loads ? saved : live, size);
}

static void move_registers(te_exec_thread *thread, te_xstate *state, uint64_t components, bool loads) {
  te_avx512_registers *emulated = &thread->companion.avx512.registers;
  const bool native = te_runtime.vectors == TE_VECTORS_ZMM;
  for (uint32_t i = 0; i < LOW_REGISTERS; i++) {
    uint8_t *low = thread->frame.vectors[i].bytes, *whole = native ? low : emulated->zmm[i].u8;
    uint8_t *high =
        native ? thread->frame.vectors[LOW_REGISTERS + i].bytes : emulated->zmm[LOW_REGISTERS + i].u8;
    if (components & TE_XCR0(SSE)) move(state->legacy.xmm[i], low, 16, loads);
    if (components & TE_XCR0(YMM)) move(state->ymm[i], low + 16, 16, loads);
    if (components & TE_XCR0(UPPER_HALVES)) move(state->uppers[i], whole + 32, 32, loads);
    if (components & TE_XCR0(HIGH_ZMM)) move(state->high_zmm[i], high, 64, loads);
  }
  if (components & TE_XCR0(MASKS))
    move(state->masks, native ? thread->frame.masks : emulated->k, sizeof state->masks, loads);
  if (components & TE_XCR0(APX))
    move(state->extended, thread->frame.registers + TE_REGISTER_COUNT, sizeof state->extended, loads);
}

static uint8_t *bytes_of(te_xstate *state, uint32_t component) {
  return (uint8_t *)state + te_xstate_parts[component].offset;
}

static bool is_zero(const uint8_t *bytes, size_t size) {
  return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

void te_xstate_save(te_exec_thread *thread, te_xstate *state, uint64_t components) {
  memset(state, 0, offsetof(te_xstate, tiles));
  __asm__ volatile("fxsave64 %0" : "+m"(state->legacy));
  state->legacy.mxcsr_mask &= USUAL_MXCSR_MASK;
  move_registers(thread, state, components, false);
  if (components & TE_XCR0(PKRU)) __asm__ volatile("rdpkru" : "=a"(state->pkru) : "c"(0) : "rdx");
  if (components & TE_XCR0_TILES)
    te_tiles_get(thread, state->tile_config, components & TE_XCR0(TILE_DATA) ? state->tiles : NULL);
  state->header.in_use = components & (TE_XCR0(X87) | TE_XCR0(SSE));
  for (uint32_t i = TE_XSTATE_YMM; i < TE_XSTATE_LIMIT; i++)
    if (components >> i & 1 && !is_zero(bytes_of(state, i), te_xstate_parts[i].size))
      state->header.in_use |= UINT64_C(1) << i;
  /* Configured tiles count as in use even when they are zero, so that a handler can edit them. */
  if (state->tile_config[0]) state->header.in_use |= components & TE_XCR0(TILE_DATA);
}

static void load_legacy(te_legacy_state *legacy, uint64_t components, uint64_t in_use) {
  uint32_t mxcsr = legacy->mxcsr;
  if (!(components & TE_XCR0_AVX)) __asm__ volatile("stmxcsr %0" : "=m"(mxcsr));
  if (!(in_use & TE_XCR0(X87))) {
    memset(legacy, 0, offsetof(te_legacy_state, xmm));
    legacy->control = INITIAL_CONTROL;
  }
  if (!(in_use & TE_XCR0(SSE))) memset(legacy->xmm, 0, sizeof legacy->xmm);
  legacy->mxcsr = mxcsr;
  if (components & TE_XCR0(X87))
    __asm__ volatile("fxrstor64 %0"
                     :
                     : "m"(*legacy)
                     : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
                       "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
  else
    __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr));
}

void te_xstate_load(te_exec_thread *thread, te_xstate *state, uint64_t components, te_site config_site) {
  for (uint32_t i = TE_XSTATE_YMM; i < TE_XSTATE_LIMIT; i++)
    if ((components & ~state->header.in_use) >> i & 1) memset(bytes_of(state, i), 0, te_xstate_parts[i].size);
  load_legacy(&state->legacy, components, state->header.in_use);
  move_registers(thread, state, components, true);
  if (components & TE_XCR0_TILES)
    te_tiles_set(thread, components & TE_XCR0(TILE_CONFIG) ? state->tile_config : NULL,
                 components & TE_XCR0(TILE_DATA) ? state->tiles : NULL, config_site);
  /* Key 0 stays open, since the runtime's memory has it. */
  if (components & TE_XCR0(PKRU))
    __asm__ volatile("wrpkru" : : "a"(state->pkru & ~3U), "c"(0), "d"(0) : "memory");
}
