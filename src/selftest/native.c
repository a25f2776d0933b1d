/* Runs single tile instructions on this CPU, and survives their faults. */
#include "selftest/native.h"

#include "base/clock.h"
#include "x86/encoding.h"
#include <cpuid.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, MAPPED_BYTES = TE_ARENA_BYTES + 3 * PAGE, RSI = 6, RDI = 7, RET = 0xC3, REPEATS = 128 };
enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18, XCR0_TILES = 3 << 17 };

typedef void stub_fn(uint64_t rdi, int64_t rsi);

static volatile uintptr_t stub_start, stub_return;
static volatile sig_atomic_t stub_fault;
static struct sigaction saved_ill, saved_segv;

/* Returning, unlike a jump out, brings back the tile state as the fault left it. */
static void skip_instruction(int number, siginfo_t *info, void *context) {
  greg_t *rip = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  if ((uintptr_t)*rip != stub_start) {
    signal(number, SIG_DFL);
    return;
  }
  if (number == SIGILL)
    stub_fault = info->si_code == ILL_ILLOPC ? TILEEMU_FAULT_NM : TILEEMU_FAULT_UD;
  else
    stub_fault = info->si_code == SI_KERNEL ? TILEEMU_FAULT_GP : TILEEMU_FAULT_PF;
  *rip = (greg_t)stub_return;
}

static uint32_t feature_if(uint32_t word, uint32_t bit, te_feature feature) {
  return (word >> bit & 1) << feature;
}

static uint32_t read_features(void) {
  uint32_t a, b, c, d;
  if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(d >> 24 & 1)) return 0;
  uint32_t features =
      1U << TE_FEATURE_TILE | feature_if(d, 25, TE_FEATURE_INT8) | feature_if(d, 22, TE_FEATURE_BF16);
  __cpuid_count(7, 1, a, b, c, d);
  features |= feature_if(a, 21, TE_FEATURE_FP16) | feature_if(d, 8, TE_FEATURE_COMPLEX);
  if (__get_cpuid_count(0x1E, 0, &a, &b, &c, &d) && a >= 1) {
    __cpuid_count(0x1E, 1, a, b, c, d);
    features |= feature_if(a, 4, TE_FEATURE_FP8) | feature_if(a, 5, TE_FEATURE_TRANSPOSE) |
                feature_if(a, 6, TE_FEATURE_TF32) | feature_if(a, 7, TE_FEATURE_AVX512) |
                feature_if(a, 8, TE_FEATURE_MOVRS);
  }
  __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  return (a & XCR0_TILES) == XCR0_TILES ? features : 0;
}

static void read_brand(char brand[49]) {
  uint32_t words[12] = {0};
  for (uint32_t i = 0; i < 3; i++)
    __get_cpuid(0x80000002 + i, &words[4 * i], &words[4 * i + 1], &words[4 * i + 2], &words[4 * i + 3]);
  memcpy(brand, words, sizeof words);
  for (size_t end = strlen(brand); end && brand[end - 1] == ' '; end--) brand[end - 1] = '\0';
}

bool te_native_open(te_native *native, te_error *reason) {
  *native = (te_native){.features = read_features()};
  /* The first of the targets that have the most of this CPU's features, and no others. */
  uint32_t matched = 0;
  for (const te_target *target = te_targets; target < te_targets + TE_TARGET_COUNT; target++) {
    if (target->features & ~native->features ||
        __builtin_popcount(target->features) <= __builtin_popcount(matched))
      continue;
    native->target = target->id;
    matched = target->features;
  }
  if (!matched) return TE_FAIL(reason, "this CPU has no AMX, or the system has not enabled it");
  read_brand(native->brand);
  native->code = mmap(NULL, MAPPED_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  if (native->code == MAP_FAILED) return TE_FAIL(reason, "cannot map memory: %s", strerror(errno));
  native->arena = native->code + 2 * PAGE;
  if (mprotect(native->arena, TE_ARENA_BYTES, PROT_READ | PROT_WRITE) != 0 ||
      mprotect(native->code, PAGE, PROT_READ | PROT_EXEC) != 0) {
    te_error_set(reason, "cannot map executable memory: %s", strerror(errno));
    munmap(native->code, MAPPED_BYTES);
    return false;
  }
  const struct sigaction action = {.sa_sigaction = skip_instruction, .sa_flags = SA_SIGINFO};
  sigaction(SIGILL, &action, &saved_ill);
  sigaction(SIGSEGV, &action, &saved_segv);
  return true;
}

bool te_native_request_permission(te_error *reason) {
  return syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0 ||
         TE_FAIL(reason, "the system refuses permission for tile data: %s", strerror(errno));
}

void te_native_close(te_native *native) {
  sigaction(SIGILL, &saved_ill, NULL);
  sigaction(SIGSEGV, &saved_segv, NULL);
  munmap(native->code, MAPPED_BYTES);
}

static stub_fn *build_stub(te_native *native, const uint8_t *bytes, size_t length, uint32_t repeats) {
  mprotect(native->code, PAGE, PROT_READ | PROT_WRITE);
  for (uint32_t i = 0; i < repeats; i++) memcpy(native->code + i * length, bytes, length);
  native->code[repeats * length] = RET;
  mprotect(native->code, PAGE, PROT_READ | PROT_EXEC);
  stub_start = (uintptr_t)native->code;
  stub_return = stub_start + repeats * length;
  stub_fault = TILEEMU_OK;
  return (stub_fn *)stub_start;
}

/* Clang's check of indirect calls reads the bytes before the function. */
__attribute__((no_sanitize("undefined"))) static void call(stub_fn *stub, uint64_t address, int64_t stride) {
  stub(address, stride);
}

tileemu_status te_native_run(te_native *native, const uint8_t *bytes, size_t length, uint64_t address,
                             int64_t stride) {
  call(build_stub(native, bytes, length, 1), address, stride);
  return (tileemu_status)stub_fault;
}

static size_t encode(const te_op *op, uint8_t *bytes) {
  const te_amx_operands *amx = &op->amx;
  const te_x86_instruction instruction = {
      .opcode = op->opcode,
      .tile = amx->tile,
      .a = amx->a,
      .b = amx->b,
      .row = amx->row,
      .row_register = amx->row & 1 ? RSI : TE_X86_NO_REGISTER,
      .base = RDI,
      .index = te_ops[op->opcode].form == TE_FORM_CONFIG ? TE_X86_NO_REGISTER : RSI,
      .address32 = amx->address32};
  return te_x86_encode(&instruction, bytes);
}

tileemu_status te_native_step(te_native *native, const te_op *op) {
  static const uint8_t save_zmm0[] = {0x62, 0xF1, 0x7C, 0x48, 0x11, 0x07, /* vmovups [rdi], zmm0 */
                                      0xC5, 0xF8, 0x77};                  /* vzeroupper */
  uint8_t bytes[TE_X86_MAX_LENGTH + sizeof save_zmm0];
  const size_t length = encode(op, bytes);
  if (te_ops[op->opcode].form != TE_FORM_ROW)
    return te_native_run(native, bytes, length, op->amx.address, op->amx.stride);
  memcpy(bytes + length, save_zmm0, sizeof save_zmm0);
  return te_native_run(native, bytes, length + sizeof save_zmm0, (uintptr_t)&native->zmm, op->amx.row);
}

double te_native_time(te_native *native, const te_op *op) {
  uint8_t bytes[TE_X86_MAX_LENGTH];
  stub_fn *stub = build_stub(native, bytes, encode(op, bytes), REPEATS);
  double best = 1e18;
  for (uint32_t attempt = 0; attempt < 200; attempt++) {
    const uint64_t start = te_nanoseconds();
    for (uint32_t i = 0; i < 4; i++) call(stub, op->amx.address, op->amx.stride);
    const double spent = (double)(te_nanoseconds() - start);
    if (spent < best) best = spent;
  }
  return best / (4 * REPEATS);
}
