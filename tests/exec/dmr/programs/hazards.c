/* What r16 to r31 must survive, and how the new instructions fault. It is built for Diamond Rapids. */
#include "../../programs/cases.h"
#include "../../programs/probes.h"
#include <immintrin.h>

enum { EXTENDED = 16, APX_COMPONENT = 19, APX_OFFSET = 960, HEADER = 512, AREA_BYTES = 11008 + 128 };

#define EACH_EXTENDED(text)                                                                                  \
  ".irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n" text "\n.endr\n"
#define LOAD_ALL EACH_EXTENDED("mov 8 * \\n - 128(%[in]), %%r\\n")
#define STORE_ALL EACH_EXTENDED("mov %%r\\n, 8 * \\n - 128(%[out])")
#define ALL                                                                                                  \
  "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27", "r28", "r29", "r30",   \
      "r31", "cc", "memory"

static void fill(uint64_t values[EXTENDED], uint64_t seed) {
  for (uint64_t i = 0; i < EXTENDED; i++) values[i] = (seed + i) * 0x9E3779B97F4A7C15;
}

/* Returns the call's result. */
static long around_system_call(const uint64_t *in, uint64_t *out, long number, long first, long second) {
  __asm__ volatile(LOAD_ALL "syscall\n" STORE_ALL
                   : "+a"(number)
                   : [in] "b"(in), [out] "d"(out), "D"(first), "S"(second)
                   : "rcx", "r11", ALL);
  return number;
}

static void *keep_own_registers(void *seed) {
  uint64_t in[EXTENDED], out[EXTENDED];
  fill(in, (uintptr_t)seed);
  for (int i = 0; i < 2000; i++) {
    around_system_call(in, out, SYS_sched_yield, 0, 0);
    CHECK(memcmp(in, out, sizeof in) == 0);
  }
  return NULL;
}

static void threads(void) {
  pthread_t started[4];
  for (uintptr_t i = 0; i < 4; i++) started[i] = start_thread(keep_own_registers, (void *)(100 * i));
  for (int i = 0; i < 4; i++) join(started[i]);
}

static void forks(void) {
  uint64_t in[EXTENDED], out[EXTENDED];
  int status;
  fill(in, 3);
  const long child = around_system_call(in, out, SYS_fork, 0, 0);
  CHECK(memcmp(in, out, sizeof in) == 0);
  if (!child) _exit(7);
  CHECK(waitpid((pid_t)child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 7);
}

uint64_t in_frame[EXTENDED], in_handler[EXTENDED];

void edit_frame(int number, siginfo_t *info, ucontext_t *context) {
  uint64_t *saved = (uint64_t *)((uint8_t *)context->uc_mcontext.fpregs + APX_OFFSET);
  (void)number, (void)info;
  memcpy(in_frame, saved, sizeof in_frame);
  saved[5] = 55;
}

__attribute__((naked)) static void look_then_edit(int number, siginfo_t *info, void *context) {
  __asm__(EACH_EXTENDED("mov %r\\n, in_handler + 8 * \\n - 128(%rip)") "jmp edit_frame");
}

/* A handler starts with zeros, and finds the registers in its frame. */
static void signals(void) {
  uint64_t in[EXTENDED], out[EXTENDED];
  fill(in, 5);
  fill(in_handler, 9);
  handle(SIGUSR1, look_then_edit, 0);
  around_system_call(in, out, SYS_kill, getpid(), SIGUSR1);
  CHECK(memcmp(in, in_frame, sizeof in) == 0 && memcmp(in_handler, (uint64_t[EXTENDED]){0}, sizeof in) == 0);
  in[5] = 55;
  CHECK(memcmp(in, out, sizeof in) == 0);
}

#define SAVE_AND_RESTORE(save)                                                                               \
  __asm__ volatile(LOAD_ALL save " (%[area])\n" EACH_EXTENDED("not %%r\\n") "xrstor (%[area])\n" STORE_ALL   \
                   :                                                                                         \
                   : [in] "S"(in), [out] "D"(out), [area] "b"(area), "a"(1 << APX_COMPONENT), "d"(0)         \
                   : ALL)

static void save_and_restore(void) {
  static _Alignas(64) uint8_t area[AREA_BYTES];
  uint64_t in[EXTENDED], out[EXTENDED];
  const answer part = cpuid(0xD, APX_COMPONENT);
  CHECK(part.a == sizeof in && part.b == APX_OFFSET && cpuid(0xD, 0).a >> APX_COMPONENT & 1 &&
        cpuid(0xD, 0).b == 11008);
  fill(in, 7);
  SAVE_AND_RESTORE("xsave");
  CHECK(memcmp(in, out, sizeof in) == 0 && memcmp(area + APX_OFFSET, in, sizeof in) == 0 &&
        area[HEADER + 2] == 8);
  fill(in, 8);
  SAVE_AND_RESTORE("xsavec");
  CHECK(memcmp(in, out, sizeof in) == 0 && memcmp(area + HEADER + 64, in, sizeof in) == 0);
}

static uint8_t *guard;
static greg_t at_fault[NGREG];
static int fault_code, fault_count;

static void mend_guard(int number, siginfo_t *info, void *context) {
  (void)number;
  memcpy(at_fault, ((ucontext_t *)context)->uc_mcontext.gregs, sizeof at_fault);
  fault_code = info->si_code;
  fault_count++;
  if (info->si_code == SEGV_ACCERR)
    mprotect(guard, PAGE, PROT_READ | PROT_WRITE);
  else
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] = at_fault[REG_RSI];
}

/* RDI points at a page that the handler then opens, and RSI past the instruction. Every other register that
 * exec might borrow has a known value, which the handler must see. Returns RAX. */
#define FAULTS(before, instruction, after)                                                                   \
  ({                                                                                                         \
    uint64_t rax = 10, start;                                                                                \
    mprotect(guard, PAGE, PROT_NONE);                                                                        \
    fault_count = 0;                                                                                         \
    __asm__ volatile("lea 1f(%%rip), %%rdx; lea 2f(%%rip), %%rsi; mov %%rdi, %%r16; mov $5, %%r17; mov $3, " \
                     "%%rbx; mov $4, %%rcx\n"                                                                \
                     ".irp n, 8, 9, 10, 11, 14, 15\n mov $\\n, %%r\\n\n .endr\n" before "\n1:" instruction   \
                     "\n2:" after                                                                            \
                     : "+a"(rax), "=&d"(start)                                                               \
                     : "D"(guard)                                                                            \
                     : "rbx", "rcx", "rsi", "r8", "r9", "r10", "r11", "r14", "r15", "xmm1", ALL);            \
    CHECK(!fault_count || (at_fault[REG_RIP] == (greg_t)start && at_fault[REG_RAX] == 10 &&                  \
                           at_fault[REG_RBX] == 3 && at_fault[REG_RCX] == 4 && at_fault[REG_R8] == 8 &&      \
                           at_fault[REG_R9] == 9 && at_fault[REG_R10] == 10 && at_fault[REG_R11] == 11 &&    \
                           at_fault[REG_R14] == 14 && at_fault[REG_R15] == 15));                             \
    rax;                                                                                                     \
  })

static void faults(void) {
  guard = map_pages(1, PROT_READ | PROT_WRITE);
  *(uint64_t *)guard = 100;
  handle(SIGSEGV, mend_guard, 0);
  CHECK(FAULTS("", "add (%%r16), %%r17, %%rax", "") == 105 && fault_count == 1);
  CHECK(FAULTS("stc", "%{nf%} add %%r17, (%%r16)", "adc (%%r16), %%rax") == 116 && fault_count == 1 &&
        (at_fault[REG_EFL] & 1));
  CHECK(FAULTS("", "vpbroadcastq (%%r16), %%zmm1", "vmovq %%xmm1, %%rax; vzeroupper") == 105 &&
        fault_count == 1);
  CHECK(FAULTS("", "cmpbexadd %%r17, %%rax, (%%r16)", "") == 105 && fault_count == 1);
  /* Only CFCMOV spares the operand of a condition that fails. */
  CHECK(FAULTS("clc", "cfcmovb (%%r16), %%r17, %%rax", "") == 5 && fault_count == 0);
  CHECK(FAULTS("clc", "cfcmovb %%r17, (%%r16)", "") == 10 && fault_count == 0);
  CHECK(FAULTS("clc", "cmovb (%%r16), %%r17, %%rax", "") == 5 && fault_count == 1);
  CHECK(FAULTS("clc", "ccmpb %{dfv=cf%} (%%r16), %%r17", "adc $0, %%rax") == 11 && fault_count == 1 &&
        !(at_fault[REG_EFL] & 1));
  /* These are #GP. */
  CHECK(FAULTS("inc %%r16", "cmpbexadd %%r17, %%rax, (%%r16)", "") == 10 && fault_code == SI_KERNEL);
#define MISALIGN "mov %%rsp, %%r18; sub $256, %%rsp; or $8, %%rsp"
  CHECK(FAULTS(MISALIGN, "push2 %%r17, %%rax", "mov %%r18, %%rsp") == 10 && fault_count == 1 &&
        fault_code == SI_KERNEL);
  CHECK(FAULTS(MISALIGN, "pop2 %%r17, %%rax", "mov %%r18, %%rsp") == 10 && fault_count == 1 &&
        fault_code == SI_KERNEL);
}

static void *count_up(void *counter) {
  for (int i = 0; i < 20000; i++) _cmpccxadd_epi32(counter, 50000, 1, _CMPCCX_L);
  return NULL;
}

/* The older CMP and SETcc say what each condition is. */
#define COMPARES_AND_ADDS(condition)                                                                         \
  do {                                                                                                       \
    uint64_t sum = a, old = b, flags, wanted;                                                                \
    uint8_t holds;                                                                                           \
    __asm__("cmp %3, %2; set" condition " %0; lahf; seto %%al; mov %%rax, %1"                                \
            : "=&q"(holds), "=&r"(wanted)                                                                    \
            : "r"(a), "r"(b)                                                                                 \
            : "rax", "cc");                                                                                  \
    __asm__("cmp" condition "xadd %3, %1, %0; lahf; seto %%al"                                               \
            : "+m"(sum), "+r"(old), "=&a"(flags)                                                             \
            : "r"(UINT64_C(9))                                                                               \
            : "cc");                                                                                         \
    CHECK(old == a && sum == a + 9 * holds && (uint16_t)flags == (uint16_t)wanted);                          \
  } while (0)

static void compare_and_add(void) {
  static const uint64_t values[] = {0, 1, 0x13, INT64_MAX, UINT64_C(1) << 63, UINT64_MAX};
  for (int i = 0; i < 36; i++) {
    const uint64_t a = values[i / 6], b = values[i % 6];
    COMPARES_AND_ADDS("o");
    COMPARES_AND_ADDS("nb");
    COMPARES_AND_ADDS("z");
    COMPARES_AND_ADDS("nbe");
    COMPARES_AND_ADDS("s");
    COMPARES_AND_ADDS("np");
    COMPARES_AND_ADDS("l");
    COMPARES_AND_ADDS("nle");
  }
  int counter = 0;
  const pthread_t other = start_thread(count_up, &counter);
  count_up(&counter);
  join(other);
  CHECK(counter == 40000);
  count_up(&counter);
  CHECK(counter == 50000);
}

static void tiles_and_vectors(void) {
  static const uint8_t shapes[64] = {1, [16] = 64, [48] = 2};
  int32_t from[2][32], to[2][16], row[16], gathered[16], indices[16];
  for (int i = 0; i < 64; i++) from[i / 32][i % 32] = i;
  for (int i = 0; i < 16; i++) indices[i] = 31 - i;
  CHECK(request_amx() == 0);
  __asm__ volatile(
      "mov %0, %%r31; ldtilecfg (%%r31); mov %1, %%r20; mov $128, %%r28d; tileloadd (%%r20, %%r28), %%tmm0\n"
      "mov %2, %%r21; mov $32, %%r20d; tilestored %%tmm0, (%%r21, %%r20, 2)\n"
      "mov $1, %%r17d; tilemovrow %%r17d, %%tmm0, %%zmm20; mov %3, %%r18; vmovdqu32 %%zmm20, -1(%%r18, "
      "%%r17)\n"
      "vmovdqu32 %5, %%zmm20; mov %1, %%r25; mov $-1, %%r26d; kmovw %%r26d, %%k1\n"
      "vpgatherdd (%%r25, %%zmm20, 4), %%zmm21%{%%k1%}; vmovdqu32 %%zmm21, (%4); tilerelease"
      :
      : "b"(shapes), "c"(from), "d"(to), "S"(row), "D"(gathered), "m"(indices)
      : "xmm20", "xmm21", "k1", ALL);
  CHECK(!memcmp(to[0], from[0], 64) && !memcmp(to[1], from[1], 64) && !memcmp(row, from[1], 64) &&
        !memcmp(gathered, indices, 64));
}

/* JMPABS, in code that is rewritten once it is hot. */
static void generated(void) {
  uint8_t *code = map_pages(2, PROT_READ | PROT_WRITE | PROT_EXEC), *far = code + PAGE;
  memcpy(code, (uint8_t[]){0xD5, 0x18, 0x89, 0xF8, 0xD5, 0x00, 0xA1}, 7); /* mov r16, rdi; jmpabs */
  memcpy(code + 7, &(uint64_t){(uintptr_t)far}, sizeof(uint64_t));
  for (uint8_t step = 1; step < 4; step++) {
    memcpy(far, (uint8_t[]){0xD5, 0x18, 0x8D, 0x40, step, 0xC3}, 6); /* lea rax, [r16 + step]; ret */
    for (long i = 0; i < 300; i++) CHECK(((long (*)(long))code)(i) == i + step);
  }
}

/* Each turn of the loop stores its count in the immediate of an addition that the next turn makes. */
static void patches_itself(void) {
  static const uint8_t body[] = {0x31, 0xC0,                                     /* xor eax, eax */
                                 0xD5, 0x18, 0x89, 0xF8,                         /* mov r16, rdi */
                                 0x83, 0xC0, 0,                                  /* add eax, 0 */
                                 0xD5, 0x40, 0x88, 0x05, 0xF7, 0xFF, 0xFF, 0xFF, /* mov [rip - 9], r16b */
                                 0xD5, 0x18, 0xFF, 0xC8,                         /* dec r16 */
                                 0x75, 0xEF, 0xC3};
  uint8_t *code = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (int n = 1; n < 50; n++) {
    memcpy(code, body, sizeof body);
    CHECK(((int (*)(long))code)(n) == n * (n + 1) / 2 - 1);
  }
}

/* What compilers emit for -fcf-protection relies on RDSSP doing nothing without a shadow stack. */
static void keeps_old_values(void) {
  uint64_t in[EXTENDED], out[EXTENDED];
  fill(in, 11);
  __asm__ volatile(
      LOAD_ALL "jmp 1f; 1: rdsspq %%r16; rdsspd %%r17d; bsf %[zero], %%r18; bsr %[zero], %%r19\n" STORE_ALL
      :
      : [in] "S"(in), [out] "D"(out), [zero] "a"(UINT64_C(0))
      : ALL);
  CHECK(memcmp(in, out, sizeof in) == 0);
}

/* No translation can lie within reach of this code's data. */
static void hemmed_in(void) {
  static const uint8_t body[] = {0xD5, 0x48, 0x8B, 0x05, 0xF8, 0x0F, 0,    0, /* mov r16, [rip + data] */
                                 0x62, 0xE4, 0xFC, 0x1C, 0x01, 0x05, 0xF6, 0x0F,
                                 0,    0, /* {nf} add rax, [rip + data + 8], r16 */
                                 0xD5, 0x00, 0xFF, 0x25, 0xF6, 0x0F, 0,    0, /* jmp [rip + data + 16] */
                                 0x0F, 0x0B, 0xC3};
  uint8_t *code = map_pages(6 << 18, PROT_NONE) + (UINT64_C(3) << 30);
  CHECK(mprotect(code, 2 * PAGE, PROT_READ | PROT_WRITE) == 0);
  memcpy(code, body, sizeof body);
  memcpy(code + PAGE, (uint64_t[]){40, 2, (uintptr_t)code + sizeof body - 1}, 3 * sizeof(uint64_t));
  CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
  for (int i = 0; i < 50; i++) CHECK(((long (*)(void))code)() == 42);
}

/* The C library enters these at an instruction of three bytes, and returns to another. */
__attribute__((naked, aligned(64))) static int by_text(const void *left, const void *right) {
  __asm__("pushp %rbx; call strcmp@PLT; popp %rbx; ret; .balign 16");
}

static void callbacks(void) {
  static char words[3000][8];
  for (unsigned i = 0; i < 3000; i++) snprintf(words[i], 8, "%04u", i * 1237 % 3000);
  qsort(words, 3000, sizeof *words, by_text);
  for (int i = 0; i < 3000; i++) CHECK(strtol(words[i], NULL, 10) == i);
}

MAIN(CASE(threads), CASE(forks), CASE(signals), CASE(save_and_restore), CASE(faults), CASE(compare_and_add),
     CASE(tiles_and_vectors), CASE(generated), CASE(patches_itself), CASE(keeps_old_values), CASE(hemmed_in),
     CASE(callbacks))
