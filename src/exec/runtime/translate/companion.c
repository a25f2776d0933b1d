/* The companion's part in translation: which instructions it takes, and when blocks must follow. */
#include "exec/code/heuristics.h"
#include "exec/runtime/load/modules.h"
#include "exec/runtime/translate/arena.h"
#include "exec/runtime/translate/pages.h"
#include <string.h>

enum { LOW_REGISTERS = 16, LONGEST_REASON = 160 };

_Static_assert(TE_AVX512_MAX_CODE + 256 <= TE_MAX_EMITTED, "settling comes before an instruction");

te_avx512_host te_companion_host;
_Atomic bool te_companion_used;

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

static bool is_one_of(const te_code_instruction *instruction, const ZydisMnemonic *mnemonics) {
  while (*mnemonics && !te_instruction_is(instruction, *mnemonics)) mnemonics++;
  return *mnemonics;
}

static bool saves_registers(const te_code_instruction *instruction) {
  static const ZydisMnemonic saves[] = {ZYDIS_MNEMONIC_XSAVE,
                                        ZYDIS_MNEMONIC_XSAVE64,
                                        ZYDIS_MNEMONIC_XSAVEC,
                                        ZYDIS_MNEMONIC_XSAVEC64,
                                        ZYDIS_MNEMONIC_XSAVEOPT,
                                        ZYDIS_MNEMONIC_XSAVEOPT64,
                                        0};
  return emulates_registers() && is_one_of(instruction, saves);
}

static bool restores_registers(const te_code_instruction *instruction) {
  return is_one_of(instruction, (const ZydisMnemonic[]){ZYDIS_MNEMONIC_XRSTOR, ZYDIS_MNEMONIC_XRSTOR64, 0});
}

static bool is_row_move(const te_code_instruction *instruction) {
  return instruction->is_tile && te_ops[instruction->tile.opcode].form == TE_FORM_ROW;
}

bool te_companion_follows(const te_code_instruction *instruction, bool follow) {
  if (te_runtime.options.avx2_host) return true;
  if (!emulates_registers()) return false;
  if (follow) return instruction->is_tile || !te_zeroes_uppers(&instruction->decoded);
  if (instruction->is_tile) return is_row_move(instruction) && instruction->tile.zmm < LOW_REGISTERS;
  if (saves_registers(instruction)) return te_companion_used;
  return te_avx512_writes_upper(&instruction->decoded, instruction->operands);
}

static void *emit_call(te_emitter *emitter, te_gate_fn *function, uint64_t pc, size_t size) {
  te_gate_call *call = te_allocate(size);
  *call = (te_gate_call){.function = function, .pc = pc, .follow = true};
  te_avx512_settle(emitter);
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
  te_companion_used = true;
  return te_avx512_emit(emitter, &instruction->decoded, instruction->operands, instruction->pc);
}

typedef struct area_call {
  te_gate_call call;
  te_operand_address address;
} area_call;

/* The address is only a key into the thread's records, so a segment's base can be left out. */
static uint64_t area_of(const te_exec_thread *thread, const te_gate_call *call) {
  return te_address_sum(&((const area_call *)call)->address, thread->frame.registers);
}

static void save_area(te_exec_thread *thread, const te_gate_call *call) {
  te_companion_xsave(thread, area_of(thread, call));
}

static void restore_area(te_exec_thread *thread, const te_gate_call *call) {
  te_companion_xrstor(thread, area_of(thread, call), (uint32_t)thread->frame.registers[TE_RAX]);
}

static void emit_area_call(te_emitter *emitter, const te_code_instruction *instruction,
                           te_gate_fn *function) {
  area_call *call = emit_call(emitter, function, instruction->pc + instruction->length, sizeof *call);
  call->address =
      te_operand_address_of(&instruction->decoded, &instruction->operands[0].mem, instruction->pc);
}

/* Between XSAVE and XRSTOR the thread goes on following, or it would miss the XRSTOR. */
static void emit_stay_if_unrestored(te_emitter *emitter, uint64_t next) {
  te_avx512_settle(emitter);
  te_general(emitter, TE_MOV_STORE, TE_RCX, te_gs_rm(TE_GS_SPARE_RCX));
  te_general(emitter, TE_MOV_LOAD, TE_RCX, te_gs_rm(offsetof(te_exec_thread, companion.unrestored)));
  TE_EMIT(emitter, 0xE3, 0); /* jrcxz leave */
  uint8_t *stay = emitter->at;
  te_load_immediate(emitter, TE_RCX, next);
  te_general(emitter, TE_MOV_STORE, TE_RCX, te_gs_rm(TE_GS_TARGET));
  te_general(emitter, TE_JUMP, TE_DIGIT_JUMP, te_gs_rm(TE_GS_MISS));
  stay[-1] = (uint8_t)(emitter->at - stay);
  te_general(emitter, TE_MOV_LOAD, TE_RCX, te_gs_rm(TE_GS_SPARE_RCX));
}

void te_companion_after_copy(te_emitter *emitter, const te_code_instruction *instruction, bool follow) {
  if (!emulates_registers()) return;
  const bool follow_after = te_companion_follows(instruction, follow);
  if (follow_after && saves_registers(instruction)) emit_area_call(emitter, instruction, save_area);
  if (!follow) return;
  te_avx512_after_native(emitter, &instruction->decoded, instruction->operands);
  if (restores_registers(instruction)) emit_area_call(emitter, instruction, restore_area);
  if (!follow_after) emit_stay_if_unrestored(emitter, instruction->pc + instruction->length);
}

bool te_companion_can_follow(uint64_t pc) {
  /* The linker defines these round the runtime's code. */
  extern const uint8_t runtime_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
  extern const uint8_t runtime_end[] __asm__("_DYNAMIC") __attribute__((visibility("hidden")));
  return pc < te_address(runtime_start) || pc >= te_address(runtime_end);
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

/* Upper halves may be dropped on the way into the runtime's own code: that is a call or a handler's return,
 * and neither preserves vectors. */
void te_companion_untranslated(uint64_t pc) {
  const bool had_uppers = emulates_registers() && clear_uppers(&te_self()->companion.avx512.registers);
  if (!te_companion_can_follow(pc)) return;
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
