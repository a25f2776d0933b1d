/* The companion's part in translation: which instructions it takes, and when blocks must follow. */
#include "exec/runtime/cpu/undefined.h"
#include "exec/runtime/translate/arena.h"
#include <string.h>

enum { LOW_REGISTERS = 16 };

_Static_assert(TE_AVX512_MAX_CODE + 256 <= TE_MAX_EMITTED, "settling comes before an instruction");

te_avx512_host te_companion_host;

void te_companion_start(void) {
  te_companion_host = te_avx512_host_of(&te_runtime.host);
  if (te_runtime.options.avx2_host) te_companion_host = (te_avx512_host){.usable = te_companion_host.usable};
}

static bool emulates_registers(void) {
  return te_companion_host.usable && !te_companion_host.zmm;
}

static te_avx512_claim claim_of(const te_code_instruction *instruction) {
  return te_avx512_classify(&te_companion_host, &instruction->decoded, instruction->operands);
}

bool te_companion_claims(const te_code_instruction *instruction) {
  return claim_of(instruction) != TE_AVX512_NOT_OURS;
}

static bool is_row_move(const te_code_instruction *instruction) {
  return instruction->is_tile && te_ops[instruction->tile.opcode].form == TE_FORM_ROW;
}

bool te_companion_follows(const te_code_instruction *instruction, bool follow) {
  if (te_follows_everywhere()) return true;
  if (!emulates_registers()) return false;
  if (follow) return instruction->is_tile || !te_zeroes_uppers(&instruction->decoded);
  if (instruction->is_tile) return is_row_move(instruction) && instruction->tile.zmm < LOW_REGISTERS;
  return te_avx512_writes_upper(&instruction->decoded, instruction->operands);
}

bool te_companion_lacks(const te_code_instruction *instruction) {
  return claim_of(instruction) == TE_AVX512_UNSUPPORTED;
}

uint32_t te_companion_emit(te_emitter *emitter, const te_code_instruction *instruction) {
  return te_avx512_emit(emitter, &instruction->decoded, instruction->operands, instruction->pc);
}

void te_companion_after_copy(te_emitter *emitter, const te_code_instruction *instruction, bool follow) {
  if (follow && emulates_registers())
    te_avx512_after_native(emitter, &instruction->decoded, instruction->operands);
}

/* Returns whether any was set. */
static bool clear_uppers(te_avx512_registers *registers) {
  static const uint8_t zero[32];
  bool any = false;
  for (uint32_t i = 0; i < LOW_REGISTERS; i++) {
    any |= memcmp(registers->zmm[i].u8 + 32, zero, sizeof zero) != 0;
    memset(registers->zmm[i].u8 + 32, 0, sizeof zero);
  }
  return any;
}

void te_companion_untranslated(uint64_t pc) {
  const bool had_uppers = emulates_registers() && clear_uppers(&te_self()->companion.avx512.registers);
  uint8_t bytes[TE_X86_MAX_LENGTH];
  te_code_instruction instruction;
  if (had_uppers && !te_is_own_code(pc) && te_read_instruction(pc, bytes, &instruction))
    te_stop_at(&instruction, "cannot be followed while emulated AVX-512 registers are in use");
}
