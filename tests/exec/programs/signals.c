/* Programs that block signals or handle them, and the tile state that their handlers find. */
#include "cases.h"
#include <poll.h>
#include <setjmp.h>
#include <sys/time.h>
#include <ucontext.h>

static volatile sig_atomic_t handled;
static sigjmp_buf escape;

static bool is_blocked(int number) {
  sigset_t mask;
  CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
  return sigismember(&mask, number);
}

static void set_blocked(int number, bool blocked) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  CHECK(sigprocmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL) == 0);
}

static void *multiply_blocked(void *argument) {
  CHECK(is_blocked(SIGILL) && is_blocked(SIGSEGV));
  multiply_and_check(4, 5);
  return argument;
}

static void all_blocked(void) {
  sigset_t all;
  sigfillset(&all);
  CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
  start_amx();
  multiply_and_check(2, 3);
  join(start_thread(multiply_blocked, NULL));
  CHECK(is_blocked(SIGILL));
}

static void skip_ud2(int number, siginfo_t *info, void *context) {
  greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  CHECK(number == SIGILL && info->si_code == ILL_ILLOPN && info->si_addr == (void *)*pc);
  CHECK(memcmp(info->si_addr, "\x0F\x0B", 2) == 0);
  CHECK(is_blocked(SIGILL));
  configure();
  multiply_and_check(1, 1);
  *pc += 2;
  handled++;
}

static void own_sigill_handler(void) {
  struct sigaction old;
  CHECK(sigaction(SIGILL, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
  handle(SIGILL, skip_ud2, 0);
  start_amx();
  load_operands(2, 3);
  for (int i = 0; i < 3; i++) {
    MULTIPLY(0, 1, 2);
    __asm__ volatile("ud2");
    MULTIPLY(0, 1, 2);
  }
  CHECK(handled == 3 && accumulator() == 6 * ROW_BYTES * 2 * 3);
  CHECK(sigaction(SIGILL, NULL, &old) == 0 && old.sa_sigaction == skip_ud2);
}

static void use_other_tiles(int number, siginfo_t *info, void *context) {
  (void)number, (void)info, (void)context;
  CHECK(current_config().palette == 0);
  configure();
  multiply_and_check(9, 9);
  handled++;
}

static void sent_sigill_waits(void) {
  sigset_t pending;
  handle(SIGILL, use_other_tiles, 0);
  set_blocked(SIGILL, true);
  raise(SIGILL);
  start_amx();
  multiply_and_check(2, 3);
  CHECK(handled == 0 && sigpending(&pending) == 0 && sigismember(&pending, SIGILL));
  set_blocked(SIGILL, false);
  CHECK(handled == 1);
}

static void nest(int number, siginfo_t *info, void *context) {
  use_other_tiles(number, info, context);
  multiply_and_check(5, 5);
  raise(SIGUSR2);
  CHECK(accumulator() == ROW_BYTES * 5 * 5);
}

static void nested_with(int flags) {
  handle(SIGUSR1, nest, flags);
  handle(SIGUSR2, use_other_tiles, flags);
  CHECK(request_amx() == 0);
  raise(SIGUSR1);
  CHECK(current_config().palette == 0);
  configure();
  multiply_and_check(2, 3);
  raise(SIGUSR1);
  CHECK(handled == 4 && accumulator() == ROW_BYTES * 2 * 3);
}

static void nested(void) {
  nested_with(0);
}

static void alternate_stack(void) {
  CHECK(use_alternate_stack(64 << 10) == 0);
  nested_with(SA_ONSTACK);
}

/* The offsets are those that CPUID leaf 0xD gives. */
static void edit_frame(int number, siginfo_t *info, void *context) {
  enum { CONFIG_AT = 2752, DATA_AT = 2816 };
  (void)number, (void)info;
  uint8_t *area = (uint8_t *)((ucontext_t *)context)->uc_mcontext.fpregs;
  int32_t *saved = (int32_t *)(area + DATA_AT);
  CHECK(((const tile_config *)(area + CONFIG_AT))->colsb[0] == ROW_BYTES);
  for (int i = 0; i < ROWS * ROWS; i++) saved[i]++;
}

static void state_in_frame(void) {
  handle(SIGUSR1, edit_frame, 0);
  start_amx();
  multiply_and_check(2, 3);
  raise(SIGUSR1);
  CHECK(accumulator() == ROW_BYTES * 2 * 3 + 1);
}

static void jump_out(int number, siginfo_t *info, void *context) {
  use_other_tiles(number, info, context);
  siglongjmp(escape, 1);
}

static void long_jump(void) {
  handle(SIGILL, jump_out, 0);
  start_amx();
  while (handled < 3) {
    multiply_and_check(2, 3);
    if (!sigsetjmp(escape, 1)) __asm__ volatile("ud2");
    CHECK(!is_blocked(SIGILL) && accumulator() == ROW_BYTES * 9 * 9);
  }
}

static void interrupt_often(handler_fn *handler) {
  handle(SIGALRM, handler, SA_RESTART);
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL) == 0);
}

static void timer_storm(void) {
  start_amx();
  interrupt_often(use_other_tiles);
  while (handled < 500) {
    load_operands(1, 2);
    for (int i = 0; i < 100; i++) MULTIPLY(0, 1, 2);
    set_blocked(SIGSEGV, handled % 2);
    CHECK(accumulator() == 100 * ROW_BYTES * 2);
  }
}

#ifdef __GLIBC__
#include <execinfo.h>
#else
int backtrace(void **frames, int size) __attribute__((weak)); /* musl has none */
#endif

static void *return_address;

static void take_backtrace(int number, siginfo_t *info, void *context) {
  void *frames[32];
  (void)number, (void)info, (void)context;
  int count = backtrace(frames, 32);
  while (count > 0 && frames[count - 1] != return_address) count--;
  CHECK(count > 0);
  handled++;
}

__attribute__((noinline)) static void multiply_while_sampled(void) {
  return_address = __builtin_return_address(0);
  interrupt_often(take_backtrace);
  while (handled < 200) MULTIPLY(0, 1, 2);
  signal(SIGALRM, SIG_IGN);
}

static void profiler(void) {
  void *frame;
  backtrace(&frame, 1); /* the first call loads a library */
  start_amx();
  multiply_while_sampled();
  RELEASE();
}

static void check_waiting_mask(int number, siginfo_t *info, void *context) {
  const sigset_t *around = &((ucontext_t *)context)->uc_sigmask;
  use_other_tiles(number, info, context);
  CHECK(is_blocked(SIGUSR1) && is_blocked(SIGILL) && is_blocked(SIGHUP) && !is_blocked(SIGUSR2));
  CHECK(sigismember(around, SIGUSR2) && !sigismember(around, SIGILL));
}

static void waits_with_a_mask(void) {
  sigset_t during;
  sigfillset(&during);
  sigdelset(&during, SIGUSR1);
  sigdelset(&during, SIGUSR2);
  handle(SIGUSR1, check_waiting_mask, 0);
  set_blocked(SIGUSR1, true);
  set_blocked(SIGUSR2, true);
  start_amx();
  raise(SIGUSR1);
  CHECK(sigsuspend(&during) == -1 && errno == EINTR);
  raise(SIGUSR1);
  CHECK(ppoll(NULL, 0, NULL, &during) == -1 && errno == EINTR);
  CHECK(handled == 2 && is_blocked(SIGUSR2) && !is_blocked(SIGILL) && !is_blocked(SIGHUP));
  multiply_and_check(2, 3);
}

static void one_shot(void) {
  handle(SIGILL, skip_ud2, SA_RESETHAND);
  start_amx();
  __asm__ volatile("ud2");
  CHECK(signal(SIGILL, SIG_IGN) == SIG_DFL);
  multiply_and_check(2, 3);
}

static void fork_here(int number, siginfo_t *info, void *context) {
  (void)number, (void)info, (void)context;
  handled = fork();
}

static void fork_in_handler(void) {
  handle(SIGUSR1, fork_here, 0);
  start_amx();
  multiply_and_check(2, 3);
  raise(SIGUSR1);
  if (handled) {
    CHECK(accumulator() == ROW_BYTES * 2 * 3);
    wait_for_success(handled);
  } else { /* Linux refuses to restore a frame that is larger than the child's own state */
    CHECK(current_config().palette == 0);
  }
}

static void skip_tilezero(int number, siginfo_t *info, void *context) {
  enum { FRAME_COMPONENTS = 472 }; /* xfeatures, in Linux's _fpx_sw_bytes */
  mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;
  uint64_t components;
  memcpy(&components, (uint8_t *)saved->fpregs + FRAME_COMPONENTS, sizeof components);
  CHECK(number == SIGILL && info->si_code == ILL_ILLOPN && !(components >> TILE_DATA & 1));
  saved->gregs[REG_RIP] += 5;
  handled++;
}

/* Only #NM makes Linux look at the permission and enlarge the thread's state. */
static void unconfigured(void) {
  handle(SIGILL, skip_tilezero, 0);
  ZERO(0);
  CHECK(request_amx() == 0);
  ZERO(0);
  CHECK(handled == 2);
}

static volatile bool deeper = true;

static int recurse(volatile const int *above) {
  volatile int here[64] = {*above};
  ZERO(0);
  return deeper ? recurse(here) + here[1] : 0;
}

static void *overflow(void *argument) {
  CHECK(use_alternate_stack(64 << 10) == 0);
  if (!sigsetjmp(escape, 1)) recurse(&(int){0});
  return argument;
}

static void stack_overflow(void) {
  handle(SIGSEGV, jump_out, SA_ONSTACK);
  start_amx();
  join(start_thread(overflow, NULL));
  CHECK(handled == 1);
}

MAIN(CASE(all_blocked), CASE(own_sigill_handler), CASE(sent_sigill_waits), CASE(nested),
     CASE(alternate_stack), CASE(state_in_frame), CASE(long_jump), CASE(timer_storm), CASE(profiler),
     CASE(waits_with_a_mask), CASE(one_shot), CASE(fork_in_handler), CASE(unconfigured), CASE(stack_overflow))
