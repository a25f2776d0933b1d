/* Tile instructions that fault. With CATCH in the environment a handler prints what it was given. A comment
 * of the form "line: NAME" marks a line that an explanation must name. */
#include "cases.h"
#include <ucontext.h>

static void describe(int number, siginfo_t *info, void *context) {
  const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  const char *address = !info->si_addr                                ? "null"
                        : info->si_addr == (void *)registers[REG_RIP] ? "instruction"
                                                                      : "data";
  dprintf(STDOUT_FILENO, "SIG%s code %d trap %d address %s\n",
          number == SIGILL    ? "ILL"
          : number == SIGSEGV ? "SEGV"
                              : "?",
          info->si_code, (int)registers[REG_TRAPNO], address);
  dprintf(STDERR_FILENO, "in the handler\n");
  _exit(0);
}

__attribute__((constructor)) static void catch_faults(void) {
  if (!getenv("CATCH")) return;
  handle(SIGILL, describe, 0);
  handle(SIGSEGV, describe, 0);
}

static void *mismatch(void *argument) {
  tile_config config = full_config();
  config.rows[2] = 8;
  LOAD_CONFIG(config); /* line: short-b */
  MULTIPLY(0, 1, 2);   /* line: mismatch */
  return argument;
}

static void shapes(void) {
  CHECK(request_amx() == 0);
  join(start_thread(mismatch, NULL));
}

static void released(void) {
  start_amx();
  multiply_and_check(2, 3);
  RELEASE(); /* line: release */
  ZERO(0);   /* line: after-release */
}

static void bad_config(void) {
  tile_config config = full_config();
  config.rows[3] = 17;
  LOAD_CONFIG(config); /* line: bad-config */
}

static void no_permission(void) {
  configure();
  ZERO(0); /* line: no-permission */
}

static void nothing_prepared(void) {
  ZERO(0); /* line: nothing-prepared */
}

static void bad_address(void) {
  uint8_t *pages = map_pages(2, PROT_READ);
  CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
  start_amx();
  LOAD(1, pages + PAGE - 3 * ROW_BYTES, ROW_BYTES); /* line: bad-address */
}

static void non_canonical(void) {
  start_amx();
  LOAD(1, (uint64_t)1 << 63, ROW_BYTES);
}

static void fp16(void) {
  start_amx();
  __asm__ volatile(".byte 0xC4, 0xE2, 0x6B, 0x5C, 0xC1"); /* tdpfp16ps tmm0, tmm1, tmm2 */
}

static void bad_encoding(void) {
  start_amx();
  __asm__ volatile(".byte 0xC4, 0xE2, 0x7F, 0x49, 0xC0"); /* tilezero with VEX.L set */
}

static void while_blocked(void) {
  sigset_t all;
  sigfillset(&all);
  CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
  released();
}

static void not_a_tile_instruction(void) {
  __builtin_trap();
}

/* An ordinary instruction between two tile instructions. */
static void ordinary_load(void) {
  start_amx();
  __asm__ volatile("tilezero %%tmm0\n movl 8, %%eax\n tilezero %%tmm1" : : : "eax");
}

static void killed(void) {
  start_amx();
  for (int i = 0; i < 2000; i++) multiply_and_check(i % 100, 3);
  raise(SIGKILL);
}

MAIN(CASE(shapes), CASE(released), CASE(bad_config), CASE(no_permission), CASE(nothing_prepared),
     CASE(bad_address), CASE(non_canonical), CASE(fp16), CASE(bad_encoding), CASE(while_blocked),
     CASE(not_a_tile_instruction), CASE(ordinary_load), CASE(killed))
