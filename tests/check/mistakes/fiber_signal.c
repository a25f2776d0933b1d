/* Gives a fiber 8 KiB of stack, which a signal frame overruns once the thread has used its tiles. */
#include "amx.h"
#include <signal.h>
#include <ucontext.h>

static struct { char neighbour[16384], stack[MENDED ? 32768 : 8192]; } arena;

static void tick(int number) {
  (void)number;
}

static void body(int a, int b, int c, int d, int e, int f, int g) {
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  _tile_zero(0);
  raise(SIGPROF); /* finding: small-stack */
  _tile_release();
  if (a + b + c + d + e + f != g) exit(3);
}

int main(void) {
  static ucontext_t scheduler, fiber;
  if (!request_amx()) return 77;
  sigaction(SIGPROF, &(struct sigaction){.sa_handler = tick}, NULL);
  raise(SIGPROF);
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = arena.stack, .ss_size = sizeof arena.stack};
  fiber.uc_link = &scheduler;
  makecontext(&fiber, (void (*)(void))body, 7, 1, 2, 4, 8, 16, 32, 63); /* made here */
  swapcontext(&scheduler, &fiber);
  static const char zeros[sizeof arena.neighbour];
  puts(memcmp(arena.neighbour, zeros, sizeof zeros) == 0 ? "intact" : "damaged");
  return 0;
}
