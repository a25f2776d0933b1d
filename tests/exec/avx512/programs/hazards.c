/* Each way in which a process could lose AVX-512 state, as a case that the first argument names. It holds on
 * silicon too. */
#include "callee.h"
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096 };

#define CHECK(condition)                                                                                     \
  do {                                                                                                       \
    if (!(condition)) {                                                                                      \
      (void)!write(2, #condition "\n", sizeof #condition);                                                   \
      _exit(1);                                                                                              \
    }                                                                                                        \
  } while (0)

static __m512i counting_from(int64_t start) {
  __asm__("" : "+r"(start));
  return _mm512_set1_epi64(start) + _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7);
}

/* Scalar code, so that the check does not rest on what it checks. */
__attribute__((noinline)) static int holds(const volatile int64_t *lanes, int64_t start, int64_t step) {
  for (int64_t i = 0; i < 8; i++)
    if (lanes[i] != start + i * step) return 0;
  return 1;
}

#define CHECK_LANES(vector, start, step)                                                                     \
  do {                                                                                                       \
    int64_t lanes_[8];                                                                                       \
    _mm512_storeu_si512(lanes_, vector);                                                                     \
    CHECK(holds(lanes_, start, step));                                                                       \
  } while (0)

__attribute__((noinline)) static __m512i twice(__m512i value) {
  return value + value;
}

/* The first round goes through the dynamic linker's resolver. */
static void calls(void) {
  for (int64_t round = 0; round < 3; round++) {
    const __m512i x = counting_from(round);
    CHECK_LANES(callee_sum(x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7), 36 * round + 168, 36);
    CHECK_LANES(callee_apply(twice, x), 3 * round, 3);
    __asm__ volatile("vmovdqa64 %0, %%zmm0" : : "v"(x + 1) : "xmm0");
    CHECK_LANES(callee_zero(), 0, 0);
  }
}

/* A long way from the last AVX-512 instruction, VEX still clears the upper half and SSE still keeps it. */
static void distant_writes(void) {
  int64_t cleared[8], kept[8];
  __asm__ volatile("vmovdqa64 %2, %%zmm1\n vmovdqa64 %2, %%zmm2\n"
                   "mov $1000, %%ecx\n 1: .rept 300\n nop\n .endr\n dec %%ecx\n jnz 1b\n"
                   "mov $39, %%eax\n syscall\n xor %%eax, %%eax\n cpuid\n"
                   "vpxor %%xmm1, %%xmm1, %%xmm1\n movaps %%xmm2, %%xmm2\n"
                   "vmovdqu64 %%zmm1, %0\n vmovdqu64 %%zmm2, %1"
                   : "=m"(cleared), "=m"(kept)
                   : "v"(counting_from(5))
                   : "rax", "rbx", "rcx", "rdx", "r11", "xmm1", "xmm2", "cc");
  CHECK(holds(cleared, 0, 0) && holds(kept, 5, 1));
}

static void save_and_restore(void) {
  static _Alignas(64) uint8_t area[16384];
  int64_t low[8], high[8];
  uint64_t mask;
  __asm__ volatile("vmovdqa64 %3, %%zmm3\n vmovdqa64 %3, %%zmm20\n kmovq %4, %%k3\n xsave %5\n"
                   "vzeroall\n vpxord %%zmm20, %%zmm20, %%zmm20\n kxorq %%k3, %%k3, %%k3\n"
                   ".rept 300\n nop\n .endr\n xrstor %5\n"
                   "vmovdqu64 %%zmm3, %0\n vmovdqu64 %%zmm20, %1\n kmovq %%k3, %2"
                   : "=m"(low), "=m"(high), "=r"(mask)
                   : "v"(counting_from(9)), "r"(UINT64_C(0x123456789)), "m"(area), "a"(0xE7), "d"(0)
                   : "xmm3", "xmm20", "k3", "memory");
  CHECK(holds(low, 9, 1) && holds(high, 9, 1) && mask == 0x123456789);
}

static volatile sig_atomic_t ticks;

/* Emulated registers start a handler as zeros. Real ones may hold what the runtime's memcpy left, as the ABI
 * allows. */
static bool real_registers;

static void scribble(int number) {
  int64_t first[8];
  (void)number;
  __asm__ volatile("vmovdqu64 %%zmm17, %0" : "=m"(first));
  CHECK(real_registers || holds(first, 0, 0));
  __asm__ volatile(
      ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      "vpternlogd $0xFF, %%zmm\\n, %%zmm\\n, %%zmm\\n\n .endr\n vpsllvw %%zmm1, %%zmm2, %%zmm3\n"
      ".irp n,1,2,3,4,5,6,7\n kxorq %%k\\n, %%k\\n, %%k\\n\n .endr" ::
          : "memory");
  ticks++;
}

/* Masks, recipes, kernels and registers on both sides of 16, for a signal or another thread to disturb. */
static void churn(int64_t start, int64_t rounds) {
  register __m512i high __asm__("zmm17") = counting_from(start);
  register __m512i low __asm__("zmm13") = high;
  const __m512i reversed = _mm512_setr_epi64(7, 6, 5, 4, 3, 2, 1, 0), one = _mm512_set1_epi64(1);
  __mmask8 odd = 0xAA;
  for (int64_t i = 0; i < rounds; i++) {
    __asm__("" : "+v"(high), "+v"(low), "+Yk"(odd));
    high = _mm512_mask_add_epi64(high, odd, high, one);
    low = _mm512_abs_epi64(_mm512_permutexvar_epi64(reversed, low + one));
    odd = (__mmask8)~odd;
  }
  CHECK_LANES(high, start + rounds / 2, 1);
  CHECK_LANES(low, start + rounds, 1);
}

static void signals(void) {
  signal(SIGALRM, scribble);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
  while (ticks < 300) churn(3, 2000);
}

static void sample(int number) {
  void *frames[16];
  (void)number;
  CHECK(backtrace(frames, 16) > 1); // NOLINT(bugprone-signal-handler): as profilers do
  ticks++;
}

/* The stack must suit the address that the handler is given, wherever the signal lands. */
static void backtraces(void) {
  sample(0);
  signal(SIGALRM, sample);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
  while (ticks < 1000) churn(3, 2000);
}

static void *outer_return;

static void sample_to_the_caller(int number) {
  void *frames[16];
  int depth = backtrace(frames, 16); // NOLINT(bugprone-signal-handler): as profilers do
  (void)number;
  while (depth > 0 && frames[depth - 1] != outer_return) depth--;
  CHECK(depth > 0);
  ticks++;
}

__attribute__((noinline)) static void leaf(void) {
  __asm__ volatile("");
}

/* Most signals land in an indirect call or a return, and every backtrace must get past it. */
__attribute__((noinline)) static void backtraces_in_calls(void) {
  void (*volatile callee)(void) = leaf;
  outer_return = __builtin_return_address(0);
  sample_to_the_caller(0);
  signal(SIGALRM, sample_to_the_caller);
  __asm__ volatile("vpternlogd $0xFF, %%zmm9, %%zmm9, %%zmm9" : : : "xmm9");
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
  while (ticks < 200) callee();
  signal(SIGALRM, SIG_IGN);
}

static void check_hangup_blocked(int number) {
  sigset_t set;
  (void)number;
  sigprocmask(SIG_BLOCK, NULL, &set);
  ticks += sigismember(&set, SIGHUP);
}

static void waits(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  sigprocmask(SIG_BLOCK, &set, NULL);
  signal(SIGUSR1, check_hangup_blocked);
  raise(SIGUSR1);
  sigemptyset(&set);
  sigaddset(&set, SIGHUP);
  __asm__ volatile("vpternlogd $0xFF, %zmm9, %zmm9, %zmm9"); /* unseen by the compiler, so no VZEROUPPER */
  CHECK(sigsuspend(&set) == -1 && ticks == 1);
}

static void *churn_thread(void *argument) {
  churn(*(int64_t *)argument, 200000);
  return NULL;
}

static void threads(void) {
  pthread_t workers[4];
  int64_t starts[4] = {100, 200, 300, 400};
  for (size_t i = 0; i < 4; i++) CHECK(pthread_create(&workers[i], NULL, churn_thread, &starts[i]) == 0);
  churn(0, 200000);
  for (size_t i = 0; i < 4; i++) pthread_join(workers[i], NULL);
}

static void forks(void) {
  int64_t low[8], high[8], child = 57;
  __asm__ volatile("vmovdqa64 %3, %%zmm4\n vmovdqa64 %3, %%zmm21\n syscall\n"
                   "vmovdqu64 %%zmm4, %0\n vmovdqu64 %%zmm21, %1"
                   : "=m"(low), "=m"(high), "+a"(child)
                   : "v"(counting_from(11))
                   : "rcx", "r11", "xmm4", "xmm21");
  CHECK(holds(low, 11, 1) && holds(high, 11, 1));
  if (child == 0) _exit(0);
  int status;
  CHECK(waitpid((pid_t)child, &status, 0) == child && status == 0);
}

static uint8_t *guard;
static volatile uintptr_t expected_pc;
static sigjmp_buf escape;

static void open_guard(int number, siginfo_t *info, void *context) {
  scribble(number);
  CHECK((uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] == expected_pc);
  if (!info->si_addr) siglongjmp(escape, 1);
  CHECK((size_t)((uint8_t *)info->si_addr - guard) < PAGE);
  mprotect(guard, PAGE, PROT_READ | PROT_WRITE);
}

static void make_guard(void) {
  uint8_t *pages = mmap(NULL, (size_t)2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  guard = pages + PAGE;
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = open_guard, .sa_flags = SA_SIGINFO}, NULL);
}

/* The instruction reads the last 32 bytes before the guard page and the first 32 in it, and leaves zmm12. */
#define FAULTING(instruction, result)                                                                        \
  mprotect(guard, PAGE, PROT_NONE);                                                                          \
  __asm__ volatile("lea 1f(%%rip), %%rax\n mov %%rax, %1\n vmovdqa64 %3, %%zmm12\n vmovdqa64 %3, %%zmm22\n"  \
                   "mov $0x7F, %%eax\n kmovd %%eax, %%k2\n 1: " instruction "\n vmovdqu64 %%zmm12, %0"       \
                   : "=m"(result), "=m"(expected_pc)                                                         \
                   : "r"(guard - 32), "v"(counting_from(0))                                                  \
                   : "rax", "xmm12", "xmm22", "k2", "memory")

static void faults(void) {
  int64_t result[8];
  make_guard();
  _mm512_storeu_si512(guard - 32, counting_from(0));
  FAULTING("vpaddq (%2), %%zmm12, %%zmm12", result);
  CHECK(ticks == 1 && holds(result, 0, 2));
  FAULTING("vpermq (%2), %%zmm22, %%zmm12", result);
  CHECK(ticks == 2 && holds(result, 0, 1));
  FAULTING("vpmaxsq (%2), %%zmm22, %%zmm12", result);
  CHECK(ticks == 3 && holds(result, 0, 1));
  FAULTING("vpgatherqq (%2,%%zmm22,8), %%zmm12%{%%k2%}", result);
  CHECK(ticks == 4 && holds(result, 0, 1));
  FAULTING("vmovdqu8 (%2), %%zmm12%{%%k2%}", result);
  CHECK(ticks == 4 && holds(result, 0, 1));
  if (!sigsetjmp(escape, 1)) {
    FAULTING("vmovdqa64 -64(%2), %%zmm12", result);
    CHECK(!"a misaligned load must fault");
  }
  churn(1, 10);
}

/* Few hosts with AVX-512 have this extension, so there it is emulated on their own registers. 0x3C00 is 1. */
static void half_precision(void) {
  int64_t result[8];
  make_guard();
  _mm512_storeu_si512(guard - 32, _mm512_set1_epi16(0x3C00));
  FAULTING("vmulph (%2), %%zmm22, %%zmm12", result);
  CHECK(ticks == 1 && holds(result, 0, 1));
  signal(SIGALRM, scribble);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
  while (ticks < 100) {
    __m512i sum = _mm512_setzero_si512();
    for (int32_t i = 0; i < 1024; i++)
      __asm__("vaddph %1, %0, %0" : "+v"(sum) : "v"(_mm512_set1_epi16(0x3C00)));
    CHECK_LANES(sum, 0x6400640064006400, 0);
  }
}

/* The dynamic linker calls the emulator while an upper half is in use. */
static void loads_library(void) {
  __asm__ volatile("vpternlogd $0xFF, %zmm9, %zmm9, %zmm9"); /* unseen by the compiler, so no VZEROUPPER */
  CHECK(dlopen("libm.so.6", RTLD_NOW));
  churn(1, 10);
  distant_writes();
}

/* A mask instruction is shorter than a jump, and the instruction after it may be entered by itself. */
__asm__(".text\n mask_then_add: kmovw %edi, %k1\n only_add: vpbroadcastd %esi, %zmm16\n"
        "vpaddd %zmm16, %zmm16, %zmm16{%k1}\n vmovd %xmm16, %eax\n ret\n"
        "mask_then_plain: kmovw %edi, %k1\n only_plain: lea 1(%rsi), %eax\n ret");
int32_t mask_then_add(int32_t mask, int32_t value), only_add(int32_t unused, int32_t value);
int32_t mask_then_plain(int32_t mask, int32_t value), only_plain(int32_t unused, int32_t value);

static void short_instructions(void) {
  for (int32_t i = 0; i < 200; i++) {
    CHECK(mask_then_add(i, 21) == (i % 2 ? 42 : 21));
    if (i > 50) CHECK(only_add(0, 5) == (i % 2 ? 10 : 5));
    CHECK(mask_then_plain(~i, i) == i + 1 && only_plain(0, -i) == 1 - i);
    if (i > 100) CHECK(only_add(0, 5) == (i % 2 ? 5 : 10));
  }
}

static void missing(void) {
  puts("before");
  fflush(stdout);
  __asm__ volatile("vpaddd %zmm1, %zmm2, %zmm3\n vexp2ps %zmm1, %zmm2");
  puts("after");
}

static void missing_but_not_reached(void) {
  __asm__ volatile("vpaddd %%zmm1, %%zmm2, %%zmm3\n xor %%eax, %%eax\n jz 1f\n vexp2ps %%zmm1, %%zmm2\n 1:" ::
                       : "rax", "cc");
}

/* VADDBF16, of AVX10.2. */
static void later(void) {
  __asm__ volatile(".byte 0x62, 0xF5, 0x6D, 0x48, 0x58, 0xCB");
}

/* Three pages to be copied: code, its data, and a guard. Given two addresses, it stores a vector that has
 * lived through it at the first, and sums at the second. The .byte lines have a needless REX.B and VEX.B. */
extern const uint8_t far_code[], far_fault[];
__asm__(".pushsection .rodata\n .balign 4096\n"
        "far_code: push %rbx\n mov %rdi, %r8\n mov %rsi, %r9\n"
        "vmovdqu64 .Lcounting(%rip), %zmm1\n"
        "mov $100, %esi\n mov $200, %edi\n mov $300, %ebx\n mov $3, %edx\n"
        "add .Lcounting+8(%rip), %rsi\n"
        "stc\n adcq $5, .Lsum(%rip)\n"
        "call *.Lpointer(%rip)\n"
        "far_fault: add .Lguard(%rip), %rdi\n"
        "mov %rsi, (%r9)\n mov %rdi, 8(%r9)\n"
        "mulx .Lsum(%rip), %rsi, %rdi\n mov %rsi, 16(%r9)\n mov %rbx, 24(%r9)\n"
        ".byte 0x49, 0x8B, 0x05\n .long .Lsum - . - 4\n mov %rax, 32(%r9)\n"
        ".byte 0xC4, 0xC1, 0x7A, 0x7E, 0x15\n .long .Lsum - . - 4\n vmovq %xmm2, 40(%r9)\n"
        "vmovdqu64 %zmm1, (%r8)\n vzeroupper\n pop %rbx\n ret\n"
        ".org far_code + 2048\n inc %rbx\n ret\n"
        ".org far_code + 4096\n .Lpointer: .quad 0\n .Lsum: .quad 10\n"
        ".Lcounting: .quad 0, 1, 2, 3, 4, 5, 6, 7\n"
        ".org far_code + 8192\n .Lguard: .quad 7\n .balign 4096\n .popsection");

static void open_far_guard(int number, siginfo_t *info, void *context) {
  const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  CHECK(number == SIGSEGV && info->si_addr == guard);
  CHECK(registers[REG_RIP] == (greg_t)(guard - 2 * PAGE + (far_fault - far_code)));
  CHECK(registers[REG_RSI] == 101 && registers[REG_RDI] == 200 && registers[REG_RBX] == 301);
  CHECK(mprotect(guard, PAGE, PROT_READ) == 0);
  ticks++;
}

/* Large mappings leave no room for other code within reach of this code's data. */
static void hemmed_in(void) {
  const size_t half = (size_t)3 << 30;
  uint8_t *reserved = mmap(NULL, 2 * half, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(reserved != MAP_FAILED);
  uint8_t *code = reserved + half, *callee = code + 2048;
  guard = code + 2 * PAGE;
  CHECK(mprotect(code, 3 * PAGE, PROT_READ | PROT_WRITE) == 0);
  memcpy(code, far_code, 3 * PAGE);
  memcpy(code + PAGE, &callee, sizeof callee);
  CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0 && mprotect(guard, PAGE, PROT_NONE) == 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = open_far_guard, .sa_flags = SA_SIGINFO}, NULL);
  int64_t lanes[8], sums[6];
  ((void (*)(int64_t *, int64_t *))code)(lanes, sums);
  CHECK(ticks == 1 && holds(lanes, 0, 1));
  CHECK(memcmp(sums, (const int64_t[]){101, 207, 48, 301, 16, 16}, sizeof sums) == 0);
}

#define CASE(name)                                                                                           \
  { #name, name }

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {CASE(calls),
               CASE(distant_writes),
               CASE(save_and_restore),
               CASE(signals),
               CASE(threads),
               CASE(forks),
               CASE(faults),
               CASE(missing),
               CASE(missing_but_not_reached),
               CASE(later),
               CASE(backtraces),
               CASE(waits),
               CASE(half_precision),
               CASE(loads_library),
               CASE(short_instructions),
               CASE(hemmed_in),
               CASE(backtraces_in_calls)};
  real_registers = getenv("REAL_REGISTERS") != NULL;
  for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
    if (strcmp(argv[1], cases[i].name) != 0) continue;
    cases[i].run();
    return 0;
  }
  return 2;
}
