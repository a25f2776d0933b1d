/* The instructions of scalar.h, by Intel's instruction set reference. */
#include "exec/runtime/cpu/scalar.h"
#include "exec/code/features.h"
#include "exec/runtime/access.h"
#include "exec/runtime/cpu/sha.h"
#include "exec/runtime/cpu/view.h"
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/translate/cache.h"
#include "exec/runtime/translate/lifetime.h"

enum { LINE_BYTES = 64, LONGEST_WAIT = 100000 /* TSC ticks: Linux's default for umwait_control/max_time */ };

typedef struct operand {
  bool in_memory;
  uint8_t number, bytes;
} operand;

typedef struct scalar_call {
  te_gate_call call;
  ZydisMnemonic mnemonic;
  operand first, second, third;
  operand result; /* the first, or APX's new destination */
  te_operand_address address;
  uint8_t immediate, opcode;
  uint64_t target;
} scalar_call;

static uint64_t cut(uint64_t value, uint32_t bytes) {
  return value & UINT64_MAX >> (64 - 8 * bytes);
}

static uint64_t register_value(const te_exec_thread *thread, operand from) {
  return cut(thread->frame.registers[from.number], from.bytes);
}

static void set_register(te_exec_thread *thread, operand to, uint64_t value) {
  uint64_t *whole = &thread->frame.registers[to.number];
  *whole = (to.bytes == 2 ? *whole & ~(uint64_t)UINT16_MAX : 0) | cut(value, to.bytes);
}

static uint64_t address_of(const te_exec_thread *thread, const scalar_call *call) {
  return te_linear_address(&call->address, thread->frame.registers);
}

/* These return false after raising a fault. */
static bool load(te_exec_thread *thread, const scalar_call *call, uint64_t address, void *into, size_t size) {
  const bool present = te_access_read(address, into, size);
  if (!present) te_raise_access_fault(thread, call->call.pc);
  return present;
}

static bool read_general(te_exec_thread *thread, const scalar_call *call, operand from, uint64_t *value) {
  *value = from.in_memory ? 0 : register_value(thread, from);
  return !from.in_memory || load(thread, call, address_of(thread, call), value, from.bytes);
}

static bool require(te_exec_thread *thread, const scalar_call *call, bool condition) {
  if (!condition) te_raise_protection_fault(thread, call->call.pc);
  return condition;
}

static void add_with_carry(te_exec_thread *thread, const scalar_call *call, uint64_t flag) {
  uint64_t addend;
  if (!read_general(thread, call, call->second, &addend)) return;
  const bool carry = thread->frame.flags & flag;
  const uint64_t old = register_value(thread, call->first),
                 sum = cut(old + addend + carry, call->first.bytes);
  set_register(thread, call->result, sum);
  thread->frame.flags = (thread->frame.flags & ~flag) | (sum < old || (carry && sum == old) ? flag : 0);
}

static uint32_t flags_of_comparison(uint64_t a, uint64_t b, uint32_t bytes) {
  const uint64_t difference = cut(a - b, bytes), sign = UINT64_C(1) << (8 * bytes - 1);
  return (a < b ? TE_CF : 0) | (__builtin_parity((uint8_t)difference) ? 0 : TE_PF) |
         ((a ^ b ^ difference) & TE_AF ? TE_AF : 0) | (difference ? 0 : TE_ZF) |
         (difference & sign ? TE_SF : 0) | ((a ^ b) & (a ^ difference) & sign ? TE_OF : 0);
}

/* Memory is written whether or not the condition holds. */
static void compare_and_add(te_exec_thread *thread, const scalar_call *call) {
  const uint64_t address = address_of(thread, call), limit = register_value(thread, call->second);
  const uint32_t bytes = call->first.bytes;
  uint64_t old, found = 0;
  uint32_t flags;
  if (!require(thread, call, address % bytes == 0)) return;
  do {
    old = found;
    flags = flags_of_comparison(old, limit, bytes);
    const uint64_t addend =
        te_condition_holds(call->opcode & 15, flags) ? register_value(thread, call->third) : 0;
    if (!te_try_exchange(address, &found, old + addend, bytes == sizeof old)) {
      te_raise_access_fault(thread, call->call.pc);
      return;
    }
  } while (found != old);
  set_register(thread, call->second, old);
  te_set_arithmetic_flags(&thread->frame.flags, flags);
}

static void flush_line(te_exec_thread *thread, const scalar_call *call) {
  const uint64_t address = address_of(thread, call);
  uint8_t byte;
  if (load(thread, call, address, &byte, 1)) __asm__ volatile("clflush (%0)" : : "r"(address) : "memory");
}

static void store_or_fault(te_exec_thread *thread) {
  const scalar_call *call = (const scalar_call *)thread->scratch.call;
  if (!te_access_write(address_of(thread, call), &thread->frame.registers[call->second.number],
                       call->first.bytes))
    te_raise_access_fault(thread, call->call.pc);
}

/* One store, so that it is as atomic as the program's. */
static void store_directly(te_exec_thread *thread, const scalar_call *call) {
  const uint64_t address = address_of(thread, call), value = register_value(thread, call->second);
  thread->rescue = store_or_fault;
  if (call->first.bytes == sizeof value)
    __asm__ volatile("mov %1, (%0)" : : "r"(address), "r"(value) : "memory");
  else
    __asm__ volatile("mov %k1, (%0)" : : "r"(address), "r"(value) : "memory");
}

static void copy_line(te_exec_thread *thread, const scalar_call *call) {
  const uint64_t to = register_value(thread, call->first);
  uint8_t line[LINE_BYTES];
  if (require(thread, call, to % LINE_BYTES == 0) &&
      load(thread, call, address_of(thread, call), line, sizeof line) &&
      !te_access_write(to, line, sizeof line))
    te_raise_access_fault(thread, call->call.pc);
}

static void watch_line(te_exec_thread *thread, const scalar_call *call) {
  const uint64_t address = register_value(thread, call->first);
  te_watched_line *line = &thread->watched;
  line->address = address - address % LINE_BYTES;
  line->is_armed = load(thread, call, address, line->bytes, 1) &&
                   load(thread, call, line->address, line->bytes, sizeof line->bytes);
}

static bool is_unchanged(const te_watched_line *line) {
  uint8_t now[sizeof line->bytes];
  return line->is_armed && te_access_read(line->address, now, sizeof now) &&
         memcmp(now, line->bytes, sizeof now) == 0;
}

/* CF says that the operating system's limit has ended the wait. A signal ends it as an interrupt would. */
static void wait_for(te_exec_thread *thread, const scalar_call *call, te_watched_line *line) {
  const uint64_t *registers = thread->frame.registers;
  if (!require(thread, call, register_value(thread, call->first) <= 1)) return;
  const uint64_t deadline = registers[TE_RDX] << 32 | (uint32_t)registers[TE_RAX];
  uint64_t now = __builtin_ia32_rdtsc();
  const uint64_t limit = now + LONGEST_WAIT;
  for (; now < deadline && now < limit && !thread->signals.pending && (!line || is_unchanged(line));
       now = __builtin_ia32_rdtsc())
    __builtin_ia32_pause();
  if (line) line->is_armed = false;
  te_set_arithmetic_flags(&thread->frame.flags, now >= limit && limit < deadline ? TE_CF : 0);
}

/* Linux keeps the node above the processor's number. */
static void read_processor(te_exec_thread *thread, const scalar_call *call) {
  uint32_t processor = 0, node = 0;
  TE_SYSTEM(getcpu, te_address(&processor), te_address(&node));
  set_register(thread, call->first, node << 12 | processor);
}

static void read_seed(te_exec_thread *thread, const scalar_call *call) {
  uint64_t seed = 0;
  const bool is_ready = TE_SYSTEM(getrandom, te_address(&seed), sizeof seed) == sizeof seed;
  set_register(thread, call->first, is_ready ? seed : 0);
  te_set_arithmetic_flags(&thread->frame.flags, is_ready ? TE_CF : 0);
}

/* IRET serializes too, and unlike CPUID it does not leave a virtual machine. */
static void serialize(void) {
  __asm__ volatile("mov %%rsp, %%rdx\n\tsub $128, %%rsp\n\t"
                   "mov %%ss, %%eax\n\tpush %%rax\n\tpush %%rdx\n\tpushfq\n\t"
                   "mov %%cs, %%eax\n\tpush %%rax\n\tlea 1f(%%rip), %%rax\n\tpush %%rax\n\t"
                   "iretq\n1:"
                   :
                   :
                   : "rax", "rdx", "cc", "memory");
}

static void hash(te_exec_thread *thread, const scalar_call *call) {
  te_row *vectors = thread->frame.vectors;
  te_sha_operands operands = {.immediate = call->immediate};
  memcpy(operands.first, &vectors[call->first.number], sizeof operands.first);
  memcpy(operands.xmm0, &vectors[0], sizeof operands.xmm0);
  if (!call->second.in_memory)
    memcpy(operands.second, &vectors[call->second.number], sizeof operands.second);
  else if (!require(thread, call, address_of(thread, call) % sizeof operands.second == 0) ||
           !load(thread, call, address_of(thread, call), operands.second, sizeof operands.second))
    return;
  te_sha_step(call->mnemonic, &operands);
  memcpy(&vectors[call->first.number], operands.first, sizeof operands.first);
}

static void perform(te_exec_thread *thread, const te_gate_call *gate_call) {
  const scalar_call *call = (const scalar_call *)gate_call;
  /* clang-format off */
  switch ((uint32_t)call->mnemonic) {
  case TE_MNEMONIC_CMPCCXADD: compare_and_add(thread, call); break;
  case ZYDIS_MNEMONIC_ADCX: add_with_carry(thread, call, TE_CF); break;
  case ZYDIS_MNEMONIC_ADOX: add_with_carry(thread, call, TE_OF); break;
  case ZYDIS_MNEMONIC_CLFLUSHOPT:
  case ZYDIS_MNEMONIC_CLWB: flush_line(thread, call); break;
  case ZYDIS_MNEMONIC_MOVDIRI: store_directly(thread, call); break;
  case ZYDIS_MNEMONIC_MOVDIR64B: copy_line(thread, call); break;
  case ZYDIS_MNEMONIC_UMONITOR: watch_line(thread, call); break;
  case ZYDIS_MNEMONIC_UMWAIT: wait_for(thread, call, &thread->watched); break;
  case ZYDIS_MNEMONIC_TPAUSE: wait_for(thread, call, NULL); break;
  case ZYDIS_MNEMONIC_RDPID: read_processor(thread, call); break;
  case ZYDIS_MNEMONIC_RDSEED: read_seed(thread, call); break;
  case ZYDIS_MNEMONIC_SERIALIZE: serialize(); break;
  /* Nothing is being traced. */
  case ZYDIS_MNEMONIC_PTWRITE: read_general(thread, call, call->first, &(uint64_t){0}); break;
  /* Every transaction aborts at once, with a status that advises against another try. */
  case ZYDIS_MNEMONIC_XBEGIN: thread->frame.registers[TE_RAX] = 0; te_resume_at(thread, call->target); break;
  case ZYDIS_MNEMONIC_XEND: te_raise_protection_fault(thread, gate_call->pc); break;
  case ZYDIS_MNEMONIC_XTEST: te_set_arithmetic_flags(&thread->frame.flags, TE_ZF); break;
  case ZYDIS_MNEMONIC_XABORT:
  case ZYDIS_MNEMONIC_XSUSLDTRK:
  case ZYDIS_MNEMONIC_XRESLDTRK: break;
  default: hash(thread, call); break;
  }
  /* clang-format on */
}

bool te_is_emulated_scalar(const te_code_instruction *instruction) {
  const te_cpu_flag flag = te_flag_of(instruction);
  return flag != TE_CPU_NONE && te_cpuid_bits[flag].supply == TE_SUPPLY_SCALAR && !te_host_runs(flag);
}

static operand describe(scalar_call *call, const te_code_instruction *instruction, uint32_t index) {
  const ZydisDecodedOperand *from = &instruction->operands[index];
  if (index >= instruction->decoded.operand_count_visible) return (operand){0};
  if (from->type == ZYDIS_OPERAND_TYPE_REGISTER) {
    const uint8_t general = te_general_of(instruction, from);
    return (operand){false,
                     general != TE_X86_NO_REGISTER ? general : (uint8_t)ZydisRegisterGetId(from->reg.value),
                     (uint8_t)(ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, from->reg.value) / 8)};
  }
  if (from->type != ZYDIS_OPERAND_TYPE_MEMORY) return (operand){0};
  call->address = te_address_of(instruction, from);
  return (operand){true, 0, (uint8_t)(from->size / 8)};
}

void te_emit_scalar(te_emitter *emitter, const te_code_instruction *instruction, bool follow) {
  scalar_call *call = te_block_allocate(sizeof *call);
  *call = (scalar_call){.call = {.function = perform, .pc = instruction->pc, .follow = follow},
                        .mnemonic = instruction->decoded.mnemonic,
                        .immediate = (uint8_t)instruction->decoded.raw.imm[0].value.u,
                        .opcode = instruction->decoded.opcode,
                        .target = instruction->target};
  call->first = describe(call, instruction, 0);
  call->second = describe(call, instruction, 1);
  call->third = describe(call, instruction, 2);
  call->result = call->first;
  if (instruction->rewrite.kind == TE_REWRITE_NEW_DESTINATION)
    call->result.number = instruction->rewrite.other;
  te_emit_call(emitter, &call->call);
}
