/* Catches the signals of a crash, on a stack of their own since the crash may be a stack overflow. */
#include "launch/launch.h"
#include <setjmp.h>
#include <signal.h>
#include <string.h>

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
enum { CRASH_SIGNAL_COUNT = sizeof crash_signals / sizeof *crash_signals };

static sigjmp_buf way_out;
static volatile sig_atomic_t caught;
static uint8_t signal_stack[256 * 1024];

static void on_crash(int number) {
  caught = number;
  siglongjmp(way_out, 1);
}

void te_guard_leave(void) {
  siglongjmp(way_out, 1);
}

void te_guard(te_worker *worker, void (*body)(void *context), void *context) {
  const stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
  const struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
  stack_t old_stack;
  struct sigaction old_actions[CRASH_SIGNAL_COUNT];
  sigaltstack(&stack, &old_stack);
  for (uint32_t i = 0; i < CRASH_SIGNAL_COUNT; i++) sigaction(crash_signals[i], &action, &old_actions[i]);
  caught = 0;
  if (sigsetjmp(way_out, 1) == 0) body(context);
  for (uint32_t i = 0; i < CRASH_SIGNAL_COUNT; i++) sigaction(crash_signals[i], &old_actions[i], NULL);
  sigaltstack(&old_stack, NULL);
  if (caught)
    te_worker_fail(worker, TE_STOP_ERROR, "the %s crashed at or after this line: %s",
                   worker->active ? "kernel" : "program", strsignal(caught));
}
