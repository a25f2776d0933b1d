/* exec works out an ADD, SUB or CMP between two tile instructions by itself. Each must leave the register and
 * the flags as it does natively, between two NOPs. */
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RESULT(round, instruction, x, y, flags)                                                              \
  __asm__ volatile("lea -128(%%rsp), %%rsp\n" round "\n" instruction "\n" round                              \
                   "\n pushfq\n pop %1\n lea 128(%%rsp), %%rsp"                                              \
                   : "+r"(x), "=r"(flags)                                                                    \
                   : "r"(y)                                                                                  \
                   : "cc")

#define COMPARE(instruction)                                                                                 \
  do {                                                                                                       \
    uint64_t native = values[i], emulated = values[i], native_flags, emulated_flags;                         \
    RESULT("nop", instruction, native, values[j], native_flags);                                             \
    RESULT("tilezero %%tmm0", instruction, emulated, values[j], emulated_flags);                             \
    if (native != emulated || native_flags != emulated_flags)                                                \
      wrong += printf("%s, values %d and %d\n", instruction, i, j) != 0;                                     \
  } while (0)

int main(void) {
  static const uint8_t config[64] = {1, [16] = 64, [48] = 16};
  static const uint64_t values[] = {0, 1, 15, 16, 128, UINT32_MAX, INT64_MAX, UINT64_C(1) << 63, UINT64_MAX};
  int wrong = 0;
  syscall(SYS_arch_prctl, 0x1023, 18);
  __asm__ volatile("ldtilecfg %0" : : "m"(config));
  for (int i = 0; i < 9; i++)
    for (int j = 0; j < 9; j++) {
      COMPARE("add %2, %0");
      COMPARE("sub %2, %0");
      COMPARE("cmp %2, %0");
      COMPARE("add %0, %0");
      COMPARE("add $-128, %0");
      COMPARE("sub $-0x80000000, %0");
      COMPARE("cmp $0x7FFFFFFF, %0");
    }
  return wrong != 0;
}
