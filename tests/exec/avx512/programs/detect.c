/* Prints the CPU that its module sees. Built as a program, or with -DNAME=... as a library that prints when
 * loaded. -DTILES and -DPERMISSION give it either sign of using AMX. */
#include <cpuid.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

void never_called(void);
void never_called(void) {
#ifdef TILES
  __asm__ volatile("ldtilecfg (%rdi)\n tilezero %tmm0");
#endif
#ifdef PERMISSION
  syscall(SYS_arch_prctl, 0x1023, 18);
#endif
}

static void describe(const char *name) {
  uint32_t eax, ebx, ecx, edx, state, vendor[3];
  __cpuid(0, eax, vendor[0], vendor[2], vendor[1]);
  __cpuid(1, eax, ebx, ecx, edx);
  const uint32_t model = (eax >> 12 & 0xF0) | (eax >> 4 & 0xF);
  __asm__ volatile("xgetbv" : "=a"(state), "=d"(edx) : "c"(0));
  __cpuid_count(7, 0, eax, ebx, ecx, edx);
  printf("%s: amx=%u avx512=%u fp16=%u state=%x builtin=%d %.12s model=%x\n", name, edx >> 24 & 1,
         ebx >> 16 & 1, edx >> 23 & 1, state & 0xE0, __builtin_cpu_supports("avx512vnni") != 0,
         (const char *)vendor, model);
}

#ifdef NAME
__attribute__((constructor)) static void on_load(void) {
  __builtin_cpu_init();
  describe(NAME);
}
#else
#include <sys/platform/x86.h>

int main(void) {
  describe("program");
  printf("libc: avx512=%d\n", CPU_FEATURE_ACTIVE(AVX512F));
  return 0;
}
#endif
