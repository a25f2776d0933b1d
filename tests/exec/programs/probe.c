/* probe [-catch] HEX: runs those bytes as a function. With a handler, it steps over them if they raise
 * SIGILL. */
#include "cases.h"

static uint8_t *code;
static size_t size;

static void step_over(int number, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  CHECK(number == SIGILL && info->si_code == ILL_ILLOPN && registers[REG_TRAPNO] == 6);
  CHECK(info->si_addr == (void *)registers[REG_RIP]);
  printf("SIGILL at %td\n", (uint8_t *)info->si_addr - code);
  registers[REG_RIP] = (greg_t)(code + size);
}

int main(int argc, char **argv) {
  code = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (const char *hex = argv[argc - 1]; hex[0] && hex[1]; hex += 2)
    code[size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
  code[size] = 0xC3; /* ret */
  if (argc == 3) handle(SIGILL, step_over, 0);
  request_amx();
  ((void (*)(void *))code)(map_pages(3, PROT_READ | PROT_WRITE));
  puts("went on");
  return 0;
}
