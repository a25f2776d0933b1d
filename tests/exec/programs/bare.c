/* A program without a C library or a thread pointer. It exits with 0 after one right multiply. */
#include <stdint.h>

static const uint8_t config[64] = {1, [16] = 4, [18] = 4, [20] = 4, [48] = 1, 1, 1};
static const int8_t factors[4] = {1, 2, 3, 4};

static int64_t call(int64_t number, int64_t first, int64_t second) {
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
  return number;
}

__attribute__((force_align_arg_pointer)) void start(void) {
  static int32_t sum;
  if (call(158, 0x1023, 18) != 0) call(231, 2, 0);
  __asm__ volatile("ldtilecfg %0\ntileloadd (%1,%3), %%tmm1\ntileloadd (%1,%3), %%tmm2\n"
                   "tdpbssd %%tmm2, %%tmm1, %%tmm0\ntilestored %%tmm0, (%2,%3)"
                   :
                   : "m"(config), "r"(factors), "r"(&sum), "r"(INT64_C(0))
                   : "memory");
  call(231, sum != 1 + 4 + 9 + 16, 0);
}
