/* exec runs some ordinary instructions by itself: those between two tile instructions, and those that take a
 * loop of them round. Each must do what it does natively, where a NOP stands for the tile instruction. */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#define TILE "tilezero %%tmm0\n"

static const uint64_t values[] = {
    0, 1, 15, 16, 128, INT32_MAX, 1U << 31, UINT32_MAX, INT64_MAX, UINT64_C(1) << 63, UINT64_MAX};
enum { VALUES = sizeof values / sizeof *values };

static void configure(void) {
  static const uint8_t config[64] = {1, [16] = 64, [48] = 16};
  __asm__ volatile("ldtilecfg %0" : : "m"(config));
}

#define RESULT(round, instruction, x, y, flags)                                                              \
  __asm__ volatile("lea -128(%%rsp), %%rsp\n cmp %0, %2\n" round instruction "\n" round                      \
                   "pushfq\n pop %1\n lea 128(%%rsp), %%rsp"                                                 \
                   : "+&r"(x), "=r"(flags)                                                                   \
                   : "r"(y), "r"(&(y))                                                                       \
                   : "cc", "memory")

#define COMPARE(instruction)                                                                                 \
  do {                                                                                                       \
    uint64_t native = values[i], emulated = values[i], native_flags, emulated_flags;                         \
    RESULT("nop\n", instruction, native, values[j], native_flags);                                           \
    RESULT(TILE, instruction, emulated, values[j], emulated_flags);                                          \
    if (native != emulated || native_flags != emulated_flags)                                                \
      wrong += printf("%s, values %d and %d\n", instruction, i, j) != 0;                                     \
  } while (0)

#define BOTH_SIZES(mnemonic, source)                                                                         \
  COMPARE(mnemonic " " source ", %0");                                                                       \
  COMPARE(mnemonic " " source ", %k0")
#define ALL_FORMS(mnemonic)                                                                                  \
  COMPARE(mnemonic " %2, %0");                                                                               \
  COMPARE(mnemonic " %k2, %k0");                                                                             \
  BOTH_SIZES(mnemonic, "(%3)");                                                                              \
  BOTH_SIZES(mnemonic, "$-128")

static int arithmetic(void) {
  int wrong = 0;
  for (int i = 0; i < VALUES; i++)
    for (int j = 0; j < VALUES; j++) {
      ALL_FORMS("add");
      ALL_FORMS("sub");
      ALL_FORMS("cmp");
      ALL_FORMS("mov");
      BOTH_SIZES("lea", "-5(%0,%2,4)");
      COMPARE("add %0, %0");
      COMPARE("sub $-0x80000000, %0");
      COMPARE("cmp $0x7FFFFFFF, %0");
      COMPARE("inc %0");
      COMPARE("inc %k0");
      COMPARE("dec %0");
      COMPARE("dec %k0");
    }
  return wrong;
}

/* Compares one pair after another, until the branch falls through. Every branch does so for some pair. */
#define LOOP(round, branch, pair)                                                                            \
  __asm__ volatile("1: add $16, %0\n" round "mov -16(%0), %%rax\n cmp -8(%0), %%rax\n" branch " 1b"          \
                   : "+r"(pair)                                                                              \
                   :                                                                                         \
                   : "rax", "cc", "memory")

#define BRANCH(branch)                                                                                       \
  for (int first = 0; first < VALUES * VALUES; first++) {                                                    \
    uint64_t(*native)[2] = &pairs[first], (*emulated)[2] = native;                                           \
    LOOP("nop\n", branch, native);                                                                           \
    LOOP(TILE, branch, emulated);                                                                            \
    turns += native - &pairs[first];                                                                         \
    if (native != emulated) wrong += printf("%s, from pair %d\n", branch, first) != 0;                       \
  }
#define BRANCHES(condition) BRANCH("j" condition) BRANCH("jn" condition)

static int branches(void) {
  static uint64_t pairs[2 * VALUES * VALUES][2];
  int wrong = 0;
  long turns = 0;
  for (int i = 0; i < 2 * VALUES * VALUES; i++) {
    pairs[i][0] = values[i % VALUES];
    pairs[i][1] = values[i / VALUES % VALUES];
  }
  BRANCHES("o");
  BRANCHES("b");
  BRANCHES("e");
  BRANCHES("be");
  BRANCHES("s");
  BRANCHES("p");
  BRANCHES("l");
  BRANCHES("le");
  printf("%ld\n", turns);
  return wrong;
}

static sigjmp_buf after_signal;
static volatile uint64_t rung;
static mcontext_t interrupted;

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)info;
  rung = 1;
  interrupted = ((ucontext_t *)context)->uc_mcontext;
  if (number == SIGSEGV) siglongjmp(after_signal, 1);
}

/* Only the handler ends this loop. */
static int alarm_in_a_loop(void) {
  long turns = 0;
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
  __asm__ volatile("1: inc %0\n" TILE "mov %1, %%rax\n cmp $0, %%rax\n je 1b"
                   : "+r"(turns)
                   : "m"(rung)
                   : "rax", "cc");
  printf("%ld\n", turns);
  return 0;
}

/* A load before the tile instruction runs off a page in its 513th turn, and one after it in its 512th. */
static int faults_in_a_loop(void) {
  extern const char load_before[], load_after[];
  uint8_t *page = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(page + 4096, 4096, PROT_NONE);
  static volatile int offset;
  for (offset = 0; offset <= 8; offset += 8) {
    uint8_t *at = page;
    configure(); /* Linux starts a handler without a configuration */
    if (!sigsetjmp(after_signal, 1))
      __asm__ volatile("load_before: mov (%0), %%rax\n" TILE
                       "load_after: mov (%0,%1), %%rax\n add $8, %0\n jne load_before"
                       : "+&D"(at)
                       : "r"((long)offset)
                       : "rax", "cc");
    if (interrupted.gregs[REG_RIP] != (greg_t)(offset ? load_after : load_before) ||
        interrupted.gregs[REG_RDI] != (greg_t)page + 4096 - offset)
      return 1;
  }
  return 0;
}

int main(int argc, char **argv) {
  const struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
  if (argc != 2) return 2;
  sigaction(SIGVTALRM, &action, NULL);
  sigaction(SIGSEGV, &action, NULL);
  syscall(SYS_arch_prctl, 0x1023, 18);
  configure();
  if (strcmp(argv[1], "arithmetic") == 0) return arithmetic() != 0;
  if (strcmp(argv[1], "branches") == 0) return branches() != 0;
  return strcmp(argv[1], "alarm") == 0 ? alarm_in_a_loop() : faults_in_a_loop();
}
