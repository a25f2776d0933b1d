/* Installs an alternate signal stack of the old SIGSTKSZ, which has no room for the tiles. */
#include "amx.h"
#include <signal.h>

int main(void) {
  static uint8_t memory[MENDED ? 65536 : 8192];
  const stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};
  if (sigaltstack(&stack, NULL) != 0) return 2; /* finding: small-altstack */
  puts(request_amx() ? "AMX granted" : "AMX refused");
  return 0;
}
