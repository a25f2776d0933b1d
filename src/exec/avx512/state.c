/* Finds what the host has, sets a thread's state up, and takes it apart again after a fault. */
#include "exec/avx512/encodings.h"
#include "exec/avx512/helpers/helpers.h"
#include <string.h>

te_avx512_host te_avx512_host_of(const te_host_cpu *cpu) {
  const bool *has = cpu->has;
  te_avx512_host host = {0};
  if (!has[TE_CPU_AVX2] || !has[TE_CPU_FMA] || !has[TE_CPU_F16C] || (cpu->xcr0 & TE_XCR0_AVX) != TE_XCR0_AVX)
    return host;
  host.zmm = has[TE_CPU_AVX512F] && (cpu->xcr0 & TE_XCR0_AVX512) == TE_XCR0_AVX512;
  host.usable = !host.zmm || (has[TE_CPU_AVX512CD] && has[TE_CPU_AVX512BW] && has[TE_CPU_AVX512DQ] &&
                              has[TE_CPU_AVX512VL]);
  for (uint32_t flag = TE_CPU_AVX512F; flag < TE_CPU_FLAG_COUNT; flag++)
    host.extensions |= (uint64_t)has[flag] << (flag - TE_CPU_AVX512F);
  for (uint32_t i = TE_XSTATE_MASKS; host.zmm && i <= TE_XSTATE_HIGH_ZMM; i++)
    host.offsets[i] = te_host_cpuid(cpu, TE_LEAF_XSAVE, i).word[TE_EBX];
  if (!host.zmm)
    host.extensions &= TE_EXTENSION(GFNI) | TE_EXTENSION(VAES) | TE_EXTENSION(VPCLMULQDQ) |
                       TE_EXTENSION(AVX_VNNI) | TE_EXTENSION(SHA512) | TE_EXTENSION(SM3) | TE_EXTENSION(SM4) |
                       TE_EXTENSION(AVX_IFMA) | TE_EXTENSION(AVX_VNNI_INT8) | TE_EXTENSION(AVX_NE_CONVERT) |
                       TE_EXTENSION(AVX_VNNI_INT16);
  return host;
}

static void set_constants(te_avx512_state *state) {
  static const uint64_t signs[4] = {0x8080808080808080, 0x8000800080008000, 0x8000000080000000,
                                    0x8000000000000000};
  static const uint32_t mxcsr[8] = {0 << TE_MXCSR_ROUNDING_SHIFT, 1 << TE_MXCSR_ROUNDING_SHIFT,
                                    2 << TE_MXCSR_ROUNDING_SHIFT, 3 << TE_MXCSR_ROUNDING_SHIFT,
                                    ~(uint32_t)TE_MXCSR_ROUNDING, TE_MXCSR_MASKS};
  static const uint32_t patterns[TE_PATTERN_COUNT] = {
      [TE_PATTERN_WORD_ONES] = 0x00010001, [TE_PATTERN_EVEN_BYTES] = 0x00FF00FF,
      [TE_PATTERN_LOW_BYTE] = 0xFF,        [TE_PATTERN_LOW_WORD] = 0xFFFF,
      [TE_PATTERN_UNDER_HALF] = 0x7FFF,    [TE_PATTERN_MAGNITUDE] = 0x7FFFFFFF,
      [TE_PATTERN_EXPONENT] = 0x7F800000,  [TE_PATTERN_QUIET] = 0x00400000,
      [TE_PATTERN_16] = 0x10101010,        [TE_PATTERN_PAST_16] = 0x70707070,
      [TE_PATTERN_BELOW_16] = 0x0F0F0F0F,  [TE_PATTERN_BELOW_32] = 0x1F1F1F1F,
      [TE_PATTERN_BELOW_64] = 0x3F3F3F3F,  [TE_PATTERN_BELOW_128] = 0x7F7F7F7F};
  for (uint32_t i = 0; i < 32; i++) {
    state->constants[TE_CONSTANT_BYTE_BITS][i] = (uint8_t)(1 << i % 8);
    state->constants[TE_CONSTANT_WORD_BITS][i] = (uint8_t)(1 << i / 2 >> i % 2 * 8);
    state->constants[TE_CONSTANT_DWORD_BITS][i] = i % 4 ? 0 : (uint8_t)(1 << i / 4);
    state->constants[TE_CONSTANT_QWORD_BITS][i] = i % 8 ? 0 : (uint8_t)(1 << i / 8);
    state->constants[TE_CONSTANT_HIGH_QWORD_BITS][i] = i % 8 ? 0 : (uint8_t)(16 << i / 8);
    state->constants[TE_CONSTANT_SPREAD][i] = (uint8_t)(i / 8);
    state->constants[TE_CONSTANT_ONES][i] = 0xFF;
    state->constants[TE_CONSTANT_WORD_STARTS][i] = (uint8_t)(i & 14);
    state->constants[TE_CONSTANT_WORD_OFFSETS][i] = (uint8_t)(i & 1);
    state->constants[TE_CONSTANT_QWORD_STARTS][i] = (uint8_t)(i & 8);
    state->constants[TE_CONSTANT_QWORD_OFFSETS][i] = (uint8_t)(i & 7);
    for (uint32_t pattern = 0; pattern < TE_PATTERN_COUNT; pattern++)
      state->constants[TE_CONSTANT_PATTERNS + pattern][i] = (uint8_t)(patterns[pattern] >> i % 4 * 8);
  }
  memcpy(state->constants[TE_CONSTANT_SIGNS], signs, sizeof signs);
  memcpy(state->constants[TE_CONSTANT_MXCSR], mxcsr, sizeof mxcsr);
}

void te_avx512_init(te_avx512_state *state, const te_avx512_host *host) {
  memset(state, 0, sizeof *state);
  set_constants(state);
  state->self = state;
  state->host = host;
  state->enter = host->zmm ? te_avx512_enter_zmm : te_avx512_enter_ymm;
}

/* The standard XSAVE layout, which Linux uses for signal frames. */
enum { XSAVE_HEADER = 512, XSAVE_YMM_HIGH = 576 };

static void restore_ymm(const te_avx512_registers *registers, uint32_t first, ucontext_t *context) {
  uint8_t *area = (uint8_t *)context->uc_mcontext.fpregs;
  if (!(area[XSAVE_HEADER] & TE_XCR0(YMM))) memset(area + XSAVE_YMM_HIGH, 0, (size_t)16 * 16);
  area[XSAVE_HEADER] |= TE_XCR0_AVX;
  for (uint32_t ymm = first; ymm < 16; ymm++) {
    memcpy(&context->uc_mcontext.fpregs->_xmm[ymm], registers->zmm[ymm].u8, 16);
    memcpy(area + XSAVE_YMM_HIGH + ymm * 16, registers->zmm[ymm].u8 + 16, 16);
  }
}

/* On a host with the registers, C code has cleared the upper halves with VZEROUPPER, and libc may have used
 * the others. */
static void restore_zmm(const te_avx512_registers *registers, const uint32_t *offsets, ucontext_t *context) {
  uint8_t *area = (uint8_t *)context->uc_mcontext.fpregs;
  area[XSAVE_HEADER] |= TE_XCR0_AVX512;
  memcpy(area + offsets[TE_XSTATE_MASKS], registers->k, sizeof registers->k);
  for (uint32_t zmm = 0; zmm < 16; zmm++)
    memcpy(area + offsets[TE_XSTATE_UPPER_HALVES] + zmm * 32, registers->zmm[zmm].u8 + 32, 32);
  memcpy(area + offsets[TE_XSTATE_HIGH_ZMM], &registers->zmm[16], 16 * sizeof(te_vector));
}

void te_avx512_recover(te_avx512_state *state, uint32_t borrowed, ucontext_t *context) {
  te_avx512_registers *registers = &state->registers;
  if (registers->caller) {
    for (uint32_t i = 0; i < 16; i++) *te_context_register(context, i) = (greg_t)registers->general[i];
    context->uc_mcontext.gregs[REG_EFL] = (greg_t)registers->flags;
    restore_ymm(registers, 0, context);
    if (state->enter == te_avx512_enter_zmm) restore_zmm(registers, state->host->offsets, context);
    registers->caller = 0;
  } else if (borrowed & TE_BORROWED_SCRATCH) {
    restore_ymm(registers, TE_FIRST_SCRATCH, context);
  }
  const uint32_t address_register = borrowed >> TE_BORROWED_GENERAL_SHIFT;
  if (address_register) *te_context_register(context, address_register) = (greg_t)registers->address_register;
}
