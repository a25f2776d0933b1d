/* A translator in miniature: straight-line code, and a fault ends the run. */
#include "exec/avx512/machine.h"
#include "exec/avx512/op.h"
#include <asm/prctl.h>
#include <check.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(offsetof(machine, general) == 2112 && offsetof(machine, mxcsr) == 2248,
               "run.S has these offsets");

void machine_call(machine *registers, const void *code, bool has_zmm);

enum { PAGE = 4096, CODE_BYTES = 16 * PAGE, MAX_INSTRUCTIONS = 32, STATE_OFFSET = 192 };

te_avx512_host real_host;
static te_avx512_state state;
static uint8_t *code, *windows[2];

static struct {
  uint8_t *end;
  uint32_t borrowed;
} emitted[MAX_INSTRUCTIONS];
static uint8_t *return_instruction;
static volatile sig_atomic_t caught;

static void on_fault(int number, siginfo_t *info, void *raw_context) {
  ucontext_t *context = raw_context;
  const uint64_t pc =
      state.registers.caller ? state.registers.caller : (uint64_t)context->uc_mcontext.gregs[REG_RIP];
  (void)info;
  if (pc < (uintptr_t)code || pc >= (uintptr_t)return_instruction) {
    signal(number, SIG_DFL);
    return;
  }
  size_t index = 0;
  while (pc >= (uintptr_t)emitted[index].end) index++;
  te_avx512_recover(&state, emitted[index].borrowed, context);
  context->uc_mcontext.gregs[REG_RIP] = (greg_t)return_instruction;
  caught = number;
}

static uint8_t *map_before_guard(size_t bytes, int flags) {
  uint8_t *start =
      mmap(NULL, bytes + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  ck_assert(start != MAP_FAILED && mprotect(start + bytes, PAGE, PROT_NONE) == 0);
  return start;
}

void machine_setup(void) {
  code = map_before_guard(CODE_BYTES + PAGE, 0);
  ck_assert_int_eq(mprotect(code, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC), 0);
  windows[WINDOW_NEAR] = code + CODE_BYTES + PAGE - WINDOW_BYTES;
  windows[WINDOW_FAR] = map_before_guard(PAGE, MAP_32BIT) + PAGE - WINDOW_BYTES;
  ck_assert_int_eq(syscall(SYS_arch_prctl, ARCH_SET_GS, (uintptr_t)&state - STATE_OFFSET), 0);
  const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  ck_assert_int_eq(sigaction(SIGSEGV, &action, NULL), 0);
}

uint64_t window_address(window where) {
  return (uintptr_t)windows[where];
}

uint64_t code_address(void) {
  return (uintptr_t)code;
}

bool decode(decoded *instruction) {
  te_code_instruction found;
  if (!te_decode_instruction(instruction->bytes, sizeof instruction->bytes, 0, &found) || found.is_tile ||
      te_is_rewritten(&found))
    return false;
  instruction->instruction = found.decoded;
  memcpy(instruction->operands, found.operands, sizeof found.operands);
  return true;
}

te_avx512_host host_of(runner how) {
  const uint64_t skylake = TE_EXTENSION(AVX512F) | TE_EXTENSION(AVX512CD) | TE_EXTENSION(AVX512BW) |
                           TE_EXTENSION(AVX512DQ) | TE_EXTENSION(AVX512VL);
  const uint64_t extensions[] = {[RUN_EMULATED] = 0, [RUN_ON_REGISTERS] = skylake, [RUN_NATIVE] = UINT64_MAX};
  te_avx512_host host = real_host;
  host.zmm = how != RUN_EMULATED;
  host.extensions = extensions[how];
  return host;
}

static uint32_t translate_one(const te_avx512_host *host, te_emitter *emitter, const decoded *next,
                              uint64_t pc) {
  if (te_avx512_classify(host, &next->instruction, next->operands) == TE_AVX512_EMULATED)
    return te_avx512_emit(emitter, &next->instruction, next->operands, pc);
  const uint32_t borrowed = te_avx512_before_native(emitter, &next->instruction, next->operands);
  te_emit_bytes(emitter, next->bytes, next->instruction.length);
  te_avx512_after_native(emitter, &next->instruction, next->operands);
  return borrowed;
}

static void translate(const te_avx512_host *host, const decoded *instructions, size_t count, uint64_t pc) {
  te_emitter emitter = {.at = code, .host_has_zmm = host->zmm, .state_offset = STATE_OFFSET};
  for (size_t i = 0; i < count && i < MAX_INSTRUCTIONS; i++) {
    const uint8_t *start = emitter.at;
    emitted[i].borrowed = translate_one(host, &emitter, &instructions[i], pc);
    emitted[i].end = emitter.at;
    if (emitter.at - start > TE_AVX512_MAX_CODE) ck_abort_msg("%td bytes of code", emitter.at - start);
    pc += instructions[i].instruction.length;
  }
  te_avx512_settle(&emitter);
  return_instruction = emitter.at;
  *return_instruction = 0xC3;
}

/* The low halves in the state are made wrong on purpose: they must not be read unless borrowed. */
static void put_in_state(const machine *registers) {
  memcpy(state.registers.zmm, registers->zmm, sizeof registers->zmm);
  memcpy(state.registers.k, registers->k, sizeof registers->k);
  for (size_t i = 0; i < 16; i++) memset(&state.registers.zmm[i], 0xA5, 32);
  memset(&state.registers.zmm[TE_AVX512_STAGE], 0x7F, sizeof(te_vector));
}

static void take_from_state(machine *registers) {
  memcpy(registers->k, state.registers.k, sizeof registers->k);
  for (size_t i = 0; i < 16; i++) memcpy(registers->zmm[i].u8 + 32, state.registers.zmm[i].u8 + 32, 32);
  memcpy(&registers->zmm[16], &state.registers.zmm[16], 16 * sizeof(te_vector));
}

void machine_run(machine *registers, runner how, const decoded *instructions, size_t count, uint64_t pc,
                 window where) {
  const te_avx512_host host = host_of(how);
  translate(&host, instructions, count, pc);
  te_avx512_init(&state, &host);
  if (!host.zmm) put_in_state(registers);
  memcpy(windows[where], registers->memory, WINDOW_BYTES);
  caught = 0;
  machine_call(registers, code, host.zmm);
  registers->signal = caught;
  registers->flags &= ARITHMETIC_FLAGS | DIRECTION_FLAG;
  memcpy(registers->memory, windows[where], WINDOW_BYTES);
  if (!host.zmm) take_from_state(registers);
}
