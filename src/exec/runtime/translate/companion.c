/* The companion's part in translation: which instructions it takes, and when blocks must follow. */
#include "exec/code/heuristics.h"
#include "exec/runtime/load/modules.h"
#include "exec/runtime/translate/arena.h"
#include "exec/runtime/translate/lifetime.h"
#include "exec/runtime/translate/patch.h"
#include <string.h>

enum { LOW_REGISTERS = 16, LONGEST_REASON = 160 };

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
  if (te_runtime.options.avx2_host) return true;
  if (!emulates_registers()) return false;
  if (follow) return instruction->is_tile || !te_zeroes_uppers(&instruction->decoded);
  if (instruction->is_tile) return is_row_move(instruction) && instruction->tile.zmm < LOW_REGISTERS;
  return te_avx512_writes_upper(&instruction->decoded, instruction->operands);
}

static void *emit_call(te_emitter *emitter, te_gate_fn *function, uint64_t pc, size_t size) {
  te_gate_call *call = te_block_allocate(size);
  *call = (te_gate_call){.function = function, .pc = pc, .follow = true};
  te_avx512_settle(emitter);
  te_map_pc(emitter, pc);
  te_emit_call(emitter, call);
  return call;
}

/* The parent puts the source line or the function first, where it knows them. Needs the lock. */
static _Noreturn void stop_at(uint64_t pc, const char *name, const char *reason) {
  enum { LONGEST_NAME = 255 };
  char text[2 * LONGEST_REASON + LONGEST_NAME];
  const te_module *module = te_module_at(pc);
  const char *file = module ? module->name : "generated code";
  char *end = te_put_digits(stpcpy(stpcpy(text, name), " at 0x"), pc - (module ? module->bias : 0), 16);
  end = stpncpy(stpcpy(end, " in "), file, LONGEST_NAME);
  stpcpy(stpcpy(end, " "), reason);
  te_fatal(te_site_at(pc), text);
}

typedef struct refusal {
  te_gate_call call;
  ZydisMnemonic mnemonic;
} refusal;

static void refuse(te_exec_thread *thread, const te_gate_call *call) {
  (void)thread;
  te_lock();
  stop_at(call->pc, ZydisMnemonicGetString(((const refusal *)call)->mnemonic),
          te_companion_host.usable ? "is not emulated, and this host lacks it"
                                   : "cannot be emulated on this host: that takes AVX2, FMA and F16C");
}

uint32_t te_companion_emit(te_emitter *emitter, const te_code_instruction *instruction) {
  if (claim_of(instruction) == TE_AVX512_UNSUPPORTED) {
    refusal *call = emit_call(emitter, refuse, instruction->pc, sizeof *call);
    call->mnemonic = instruction->decoded.mnemonic;
    return 0;
  }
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
  if (te_is_own_code(pc)) return;
  uint8_t bytes[TE_X86_MAX_LENGTH];
  te_code_instruction instruction;
  const size_t size = te_read_code(pc, bytes, sizeof bytes);
  if (te_decode_instruction(bytes, size, pc, &instruction)) {
    if (had_uppers && instruction.flow == TE_FLOW_OTHER)
      stop_at(pc, ZydisMnemonicGetString(instruction.decoded.mnemonic),
              "cannot be followed while emulated AVX-512 registers are in use");
    return;
  }
  char name[LONGEST_REASON], *end = stpcpy(name, "the vector instruction");
  const uint32_t length = te_vector_encoding_length(bytes, size);
  for (uint32_t i = 0; i < length; i++)
    end = te_put_digits(stpcpy(end, bytes[i] < 16 ? " 0" : " "), bytes[i], 16);
  if (length) stop_at(pc, name, "is unknown to the decoder, and so is not emulated");
}
