/* Instructions that the emulated CPU does not run, and the explanation of every SIGILL that is not a tile
 * fault. */
#include "exec/runtime/cpu/undefined.h"
#include "exec/code/features.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/cpu/scalar.h"
#include "exec/runtime/cpu/view.h"
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/translate/lifetime.h"
#include "exec/runtime/translate/patch.h"

enum { BYTES_OF_NO_INSTRUCTION = 4 };

/* The machine raises its own faults for what its target lacks, and a recording has them. */
static te_cpu_flag missing_tile_flag(te_cpu_flag flag) {
  const te_session_options *options = &te_runtime.options;
  const tileemu_target target = options->settings.target;
  const bool is_changed = te_removed_with(&options->changes, flag) != TE_CPU_NONE ||
                          te_tile_target(target, &options->changes) != target;
  return is_changed && !te_has_flag(flag) ? flag : TE_CPU_NONE;
}

static te_cpu_flag missing_vector_flag(uint64_t extensions) {
  if (!(extensions & ~te_companion_host.extensions)) return TE_CPU_NONE;
  for (; extensions; extensions &= extensions - 1) {
    const te_cpu_flag flag = (te_cpu_flag)(TE_CPU_AVX512F + __builtin_ctzll(extensions));
    if (!te_has_flag(flag)) return flag;
  }
  return TE_CPU_NONE;
}

static te_cpu_flag missing_flag(const te_code_instruction *instruction) {
  const te_cpu_flag flag = te_flag_of(instruction);
  if (instruction->rewrite.is_apx && !te_has_flag(TE_CPU_APX)) return TE_CPU_APX;
  if (instruction->is_tile) return flag == TE_CPU_NONE ? flag : missing_tile_flag(flag);
  if (flag == TE_CPU_NONE) return missing_vector_flag(te_extension_of(&instruction->decoded));
  const te_cpuid_supply supply = te_cpuid_bits[flag].supply;
  const bool is_emulated =
      (supply == TE_SUPPLY_SCALAR || supply == TE_SUPPLY_STATE || supply == TE_SUPPLY_REWRITE) &&
      te_has_flag(flag);
  return is_emulated || te_host_runs(flag) ? TE_CPU_NONE : flag;
}

bool te_is_undefined(const te_code_instruction *instruction) {
  return missing_flag(instruction) != TE_CPU_NONE ||
         (!instruction->is_tile && te_companion_lacks(instruction)) ||
         (te_cannot_be_rewritten(instruction) && !te_is_emulated_scalar(instruction));
}

bool te_read_instruction(uint64_t pc, uint8_t bytes[TE_X86_MAX_LENGTH], te_code_instruction *instruction) {
  const size_t size = te_read_code(pc, bytes, TE_X86_MAX_LENGTH);
  return te_decode_instruction(bytes, size, pc, instruction);
}

static char *put_bytes(char *text, const uint8_t *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (i) *text++ = ' ';
    text = te_put_digits(te_put_digits(text, bytes[i] / 16, 16), bytes[i] % 16, 16);
  }
  return text;
}

static char *put_name(char *text, const te_code_instruction *instruction) {
  return stpcpy(text, te_instruction_name(instruction));
}

/* The parent puts the source line or the function first, where it knows them. */
void te_stop_at(const te_code_instruction *instruction, const char *reason) {
  enum { LONGEST_NAME = 255 };
  char text[TE_SESSION_PATH];
  const te_module *module = te_module_at(instruction->pc);
  const char *file = module ? module->name : "generated code";
  char *end = stpcpy(put_name(text, instruction), " at 0x");
  end = te_put_digits(end, instruction->pc - (module ? module->bias : 0), 16);
  end = stpncpy(stpcpy(end, " in "), file, LONGEST_NAME);
  stpcpy(stpcpy(end, " "), reason);
  te_fatal(te_site_at(instruction->pc), text);
}

void te_explain_sigill(const te_exec_thread *thread, uint64_t pc, te_sigill_report report) {
  te_message message = {.kind = TE_MESSAGE_SIGILL, .site = te_find_site(pc), .sigill = report};
  message.sigill.thread = thread->number;
  te_channel_send(&message);
}

/* What the emulated CPU would run is never taken for a SIGILL. */
static void stop_if_not_emulated(const te_code_instruction *instruction, te_cpu_flag flag) {
  static const char not_emulated[] = "is not emulated, and this host lacks it";
  char reason[sizeof not_emulated + 32];
  if (flag != TE_CPU_NONE && te_cpuid_bits[flag].supply == TE_SUPPLY_MISSING && te_has_flag(flag)) {
    stpcpy(stpcpy(stpcpy(reason, not_emulated), ": it takes "), te_cpuid_bits[flag].name);
    te_stop_at(instruction, reason);
  }
  if (flag != TE_CPU_NONE || !te_is_undefined(instruction)) return;
  if (te_cannot_be_rewritten(instruction)) te_stop_at(instruction, "is not emulated with APX's REX2 prefix");
  te_stop_at(instruction, te_companion_host.usable
                              ? not_emulated
                              : "cannot be emulated on this host: that takes AVX2, FMA and F16C");
}

static te_sigill_report judge(uint64_t pc) {
  uint8_t bytes[TE_X86_MAX_LENGTH] = {0};
  te_code_instruction instruction;
  te_sigill_report report = {.cause = TE_SIGILL_NO_INSTRUCTION};
  if (!te_read_instruction(pc, bytes, &instruction)) {
    put_bytes(report.instruction, bytes, BYTES_OF_NO_INSTRUCTION);
    return report;
  }
  put_name(report.instruction, &instruction);
  report.flag = missing_flag(&instruction);
  stop_if_not_emulated(&instruction, report.flag);
  if (report.flag != TE_CPU_NONE)
    report.cause = TE_SIGILL_FEATURE;
  else
    report.cause = instruction.flow == TE_FLOW_TRAP ? TE_SIGILL_ON_PURPOSE : TE_SIGILL_HOST;
  return report;
}

/* A missing feature is explained even to a program with a handler, which may well go on to skip a test. */
void te_refuse_instruction(te_exec_thread *thread, uint64_t pc) {
  te_lock();
  const te_sigill_report report = judge(pc);
  te_unlock();
  if (report.cause == TE_SIGILL_FEATURE || !te_handles_fault(thread, SIGILL))
    te_explain_sigill(thread, pc, report);
  te_raise_undefined(thread, pc, ILL_ILLOPN);
}

static void refuse(te_exec_thread *thread, const te_gate_call *call) {
  te_refuse_instruction(thread, call == &te_refusal_call ? thread->resume : call->pc);
}

const te_gate_call te_refusal_call = {.function = refuse};

void te_emit_refusal(te_emitter *emitter, uint64_t pc, bool follow) {
  te_gate_call *call = te_block_allocate(sizeof *call);
  *call = (te_gate_call){.function = refuse, .pc = pc, .follow = follow};
  te_emit_call(emitter, call);
}
