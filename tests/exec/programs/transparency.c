/* What a program can observe of its own process, which the emulator must leave as it is. */
#include "cases.h"
#include <cpuid.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { UNTOUCHED = 0xA5, SIGNAL_FRAME = 11952, RED_ZONE = 128, ROUNDS = 100 };

static uint64_t flags_round(uint64_t flag) {
  uint64_t after;
  __asm__ volatile("lea -128(%%rsp), %%rsp\npushf\npushf\nor %1, (%%rsp)\npopf\n"
                   "xor %%ecx, %%ecx\nxgetbv\ncpuid\nmov $39, %%eax\nsyscall\ntilezero %%tmm0\n"
                   "lea 1f(%%rip), %%rax\njmp *%%rax\n1: pushf\npop %0\npopf\nlea 128(%%rsp), %%rsp"
                   : "=r"(after)
                   : "r"(flag)
                   : "rax", "rbx", "rcx", "rdx", "r11", "cc", "memory");
  return after & flag;
}

static volatile int handled;

static void count(int number, siginfo_t *info, void *context) {
  handled += number == info->si_signo && context;
}

static void unusual_flags(void) {
  enum { TF = 1 << 8, DF = 1 << 10, AC = 1 << 18 };
  static const uint64_t flags[] = {TF, DF, AC};
  start_amx();
  handle(SIGTRAP, count, 0);
  for (size_t round = 0; round < ROUNDS; round++) CHECK(flags_round(flags[round % 3]) == flags[round % 3]);
}

void call_on_stack(void (*function)(void), void *top);
__asm__(".pushsection .text\ncall_on_stack: push %rbx\nmov %rsp, %rbx\nmov %rsi, %rsp\ncall *%rdi\n"
        "mov %rbx, %rsp\npop %rbx\nret\n.popsection");

/* Runs a function on a stack of its own, and returns how many bytes of that were written. */
static size_t stack_used_by(void (*function)(void)) {
  static uint8_t stack[64 << 10] __attribute__((aligned(64)));
  memset(stack, UNTOUCHED, sizeof stack);
  call_on_stack(function, stack + sizeof stack);
  size_t spared = 0;
  while (stack[spared] == UNTOUCHED) spared++;
  return sizeof stack - spared;
}

static void leaf(void) {
  __asm__ volatile("xor %%ecx, %%ecx\nxgetbv\ncpuid\nmov $39, %%eax\nsyscall\ntilezero %%tmm0"
                   :
                   :
                   : "rax", "rbx", "rcx", "rdx", "r11");
}

static void traps_take_no_stack(void) {
  start_amx();
  CHECK(stack_used_by(leaf) <= RED_ZONE);
}

static long own_process;

static void signal_self(void) {
  long result = SYS_kill;
  __asm__ volatile("syscall" : "+a"(result) : "D"(own_process), "S"(SIGUSR1) : "rcx", "r11", "memory");
}

static void a_signal_takes_only_its_frame(void) {
  own_process = getpid();
  handle(SIGUSR1, count, 0);
  const size_t without_tiles = stack_used_by(signal_self);
  start_amx();
  multiply_and_check(2, 3);
  const size_t with_tiles = stack_used_by(signal_self);
  CHECK(handled == 2 && without_tiles < 4096 && with_tiles > 8192 &&
        with_tiles <= SIGNAL_FRAME + 2 * RED_ZONE);
  CHECK(accumulator() == ROW_BYTES * 2 * 3);
}

static sigset_t mask_in_handler;

static void note_mask(int number, siginfo_t *info, void *context) {
  count(number, info, context);
  sigprocmask(SIG_BLOCK, NULL, &mask_in_handler);
}

static sigset_t set_of(int first, int second) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, first);
  sigaddset(&set, second);
  return set;
}

static void a_handler_has_the_mask_of_the_wait(void) {
  const sigset_t before = set_of(SIGUSR1, SIGTERM), during = set_of(SIGALRM, SIGSEGV);
  sigset_t after;
  handle(SIGUSR1, note_mask, 0);
  sigprocmask(SIG_SETMASK, &before, NULL);
  for (int way = 0; way < 2; way++) {
    raise(SIGUSR1);
    CHECK((way ? ppoll(NULL, 0, NULL, &during) : sigsuspend(&during)) == -1 && handled == way + 1);
    CHECK(sigismember(&mask_in_handler, SIGALRM) && sigismember(&mask_in_handler, SIGSEGV));
    CHECK(sigismember(&mask_in_handler, SIGUSR1) && !sigismember(&mask_in_handler, SIGTERM));
    sigprocmask(SIG_BLOCK, NULL, &after);
    CHECK(sigismember(&after, SIGTERM) && !sigismember(&after, SIGSEGV));
  }
}

void roundabout_restorer(void);
__asm__(".pushsection .text\nroundabout_restorer: xor %eax, %eax\nadd $15, %al\nsyscall\n.popsection");

static void a_restorer_of_its_own(void) {
  enum { HAS_RESTORER = 0x04000000 };
  const uint64_t action[] = {(uint64_t)count, SA_SIGINFO | HAS_RESTORER, (uint64_t)roundabout_restorer, 0};
  start_amx();
  multiply_and_check(2, 3);
  CHECK(syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, sizeof(uint64_t)) == 0);
  for (int round = 0; round < ROUNDS; round++) raise(SIGUSR1);
  CHECK(handled == ROUNDS && accumulator() == ROW_BYTES * 2 * 3);
}

static size_t read_file(const char *path, char *text, size_t size) {
  const int file = open(path, O_RDONLY);
  const ssize_t length = read(file, text, size - 1);
  CHECK(length >= 0 && close(file) == 0);
  text[length] = '\0';
  return (size_t)length;
}

static void check_exe_of(pid_t process, const char *program) {
  char link[64], text[PATH_MAX] = "";
  struct stat linked, opened, real;
  sprintf(link, "/proc/%d/exe", process);
  CHECK(readlink(link, text, sizeof text - 1) > 0 && strcmp(text, program) == 0);
  CHECK(stat(link, &linked) == 0 && fstat(open(link, O_RDONLY), &opened) == 0 && stat(program, &real) == 0);
  CHECK(linked.st_ino == real.st_ino && opened.st_ino == real.st_ino);
}

static void proc_shows_the_program(void) {
  static char text[1 << 16];
  char *program = realpath((const char *)getauxval(AT_EXECFN), NULL);
  CHECK(program && strstr(program, "transparency"));
  check_exe_of(getpid(), program);
  const pid_t child = fork();
  if (child == 0) {
    check_exe_of(getppid(), program);
    _exit(0);
  }
  wait_for_success(child);
  free(program);
  read_file("/proc/self/comm", text, sizeof text);
  CHECK(strcmp(text, "transparency\n") == 0);
  read_file("/proc/self/cmdline", text, sizeof text);
  CHECK(strcmp(text + strlen(text) + 1, __func__) == 0);
}

static long peak_kilobytes(void) {
  struct rusage usage;
  CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
  return usage.ru_maxrss;
}

/* Each kernel is 64 of `tilezero tmm0`, in a mapping of its own. */
static void make_run_and_free(int kernels) {
  for (int i = 0; i < kernels; i++) {
    uint8_t *page = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC), *at = page;
    for (int j = 0; j < 64; j++) at = mempcpy(at, "\xC4\xE2\x7B\x49\xC0", 5);
    *at = 0xC3;
    ((void (*)(void))page)();
    CHECK(munmap(page, PAGE) == 0);
  }
}

static void freed_kernels_take_no_memory(void) {
  start_amx();
  make_run_and_free(500);
  const long early = peak_kilobytes();
  make_run_and_free(2500);
  CHECK(peak_kilobytes() - early < 1024);
}

MAIN(CASE(unusual_flags), CASE(traps_take_no_stack), CASE(a_signal_takes_only_its_frame),
     CASE(a_handler_has_the_mask_of_the_wait), CASE(a_restorer_of_its_own), CASE(proc_shows_the_program),
     CASE(freed_kernels_take_no_memory))
