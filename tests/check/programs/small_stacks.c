/* Takes a signal on stacks that are switched to by hand. Unmended, each has 8 KiB. */
#include "cases.h"
#include <signal.h>
#include <sys/mman.h>

enum { SMALL = 8192, LARGE = 32768, PAGE = 4096 };

static void tick(int number) {
  (void)number;
}

static void body(void) {
  kill(getpid(), SIGUSR1); /* wrong in heap_block, guarded */
  BARRIER(0);
}

static void run_on(uint8_t *bottom, int flags) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = tick, .sa_flags = flags}, NULL);
  body(); /* binds its symbols, which takes much stack */
  __asm__ volatile("mov %%rsp, %%rbx; mov %0, %%rsp; call *%1; mov %%rbx, %%rsp"
                   :
                   : "r"(bottom + (mended ? LARGE : SMALL)), "r"(body)
                   : "rbx", "memory");
  _exit(0); /* the registers are spoilt, and so may the heap be */
}

static uint8_t *allocated(void) {
  BARRIER(malloc(LARGE));
  uint8_t *stack = malloc(mended ? LARGE : SMALL); /* allocated here */
  BARRIER(stack);
  return stack;
}

static void heap_block(void) {
  _tile_zero(0);
  run_on(allocated(), 0);
}

static void guarded(void) {
  uint8_t *pages = mmap(NULL, PAGE + LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, PAGE, PROT_NONE);
  _tile_zero(0);
  run_on(pages + PAGE, 0);
}

static void on_alternate_stack(void) {
  static uint8_t memory[LARGE];
  sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
  _tile_zero(0);
  run_on(allocated(), SA_ONSTACK);
}

static void without_tile_data(void) {
  run_on(allocated(), 0);
}

MAIN(CASE(heap_block), CASE(guarded), CASE(on_alternate_stack), CASE(without_tile_data))
