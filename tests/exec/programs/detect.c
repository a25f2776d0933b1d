/* The ways in which programs look for AMX, and Linux's rules for the permission. */
#include "cases.h"
#include "probes.h"
#include <sys/auxv.h>
#include <sys/platform/x86.h>

enum { TILE_STATE = 3 << 17, LEAST_STACK = 11952 };

static void features(void) {
  const answer first = cpuid(7, 0), second = cpuid(7, 1);
  printf("tile %d int8 %d bf16 %d fp16 %d complex %d fp8 %d\n", first.d >> 24 & 1, first.d >> 25 & 1,
         first.d >> 22 & 1, first.a >= 1 && second.a >> 21 & 1, first.a >= 1 && second.d >> 8 & 1,
         cpuid(0x1E, 0).a >= 1 && cpuid(0x1E, 1).a >> 4 & 1);
}

static void limits(void) {
  const answer palette = cpuid(0x1D, 1), config = cpuid(0xD, 17), data = cpuid(0xD, 18);
  CHECK(cpuid(0, 0).a >= 0x1E && cpuid(0x1D, 0).a == 1);
  CHECK(palette.a == (1024 << 16 | 8192) && palette.b == (8 << 16 | 64) && palette.c == 16);
  CHECK(cpuid(0x1E, 0).b == (64 << 8 | 16));
  CHECK((cpuid(0xD, 0).a & TILE_STATE) == TILE_STATE && cpuid(0xD, 0).b >= 11008);
  CHECK(config.a == 64 && config.b == 2752 && data.a == 8192 && data.b == 2816);
  CHECK((xcr0() & TILE_STATE) == TILE_STATE);
  CHECK(CPU_FEATURE_ACTIVE(AMX_TILE) && CPU_FEATURE_ACTIVE(AMX_INT8) && CPU_FEATURE_ACTIVE(AMX_BF16));
  CHECK(getauxval(AT_MINSIGSTKSZ) >= LEAST_STACK && sysconf(_SC_MINSIGSTKSZ) >= LEAST_STACK);
}

#ifndef __clang__
static bool early_answer(void) {
  return true;
}

/* It runs while the program is being relocated. */
static bool (*resolve(void))(void) {
  __builtin_cpu_init();
  return __builtin_cpu_supports("amx-int8") ? early_answer : has_permission;
}

bool found_early(void) __attribute__((ifunc("resolve")));

static void builtin(void) {
  CHECK(__builtin_cpu_supports("amx-tile") && __builtin_cpu_supports("amx-bf16"));
  CHECK(found_early());
}
#else
static void builtin(void) {
  CHECK(!"Clang has no names for these features");
}
#endif

__attribute__((noinline)) static long any_call(long number, long first, long second) {
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
  return number;
}

static void raw_system_call(void) {
  volatile long number = SYS_arch_prctl;
  uint64_t mask = 0;
  CHECK(any_call(number, GET_SUPPORTED, (long)&mask) == 0 && (mask & TILE_STATE) == TILE_STATE);
  CHECK(any_call(number + (SYS_getpid - SYS_arch_prctl), 0, 0) == getpid());
  long result = SYS_arch_prctl;
  __asm__ volatile("syscall"
                   : "+a"(result)
                   : "D"(REQUEST_PERMISSION), "S"(TILE_DATA)
                   : "rcx", "r11", "memory");
  CHECK(result == 0 && has_permission());
}

static void permission_errors(void) {
  CHECK(any_call(SYS_arch_prctl, REQUEST_PERMISSION, 17) == -EOPNOTSUPP);
  CHECK(any_call(SYS_arch_prctl, REQUEST_PERMISSION, 1 << TILE_DATA) == -EINVAL);
  CHECK(any_call(SYS_arch_prctl, GET_PERMITTED, 8) == -EFAULT);
  CHECK(!has_permission() && request_amx() == 0 && request_amx() == 0 && has_permission());
}

static void small_stack_first(void) {
  CHECK(use_alternate_stack(8192) == 0);
  CHECK(request_amx() == -1 && errno == ENOSPC);
  CHECK(use_alternate_stack(LEAST_STACK) == 0 && request_amx() == 0);
}

static void small_stack_later(void) {
  CHECK(request_amx() == 0);
  CHECK(use_alternate_stack(8192) == -1 && errno == ENOMEM);
}

static void never_asks(void) {
  configure();
  multiply_and_check(2, 3);
  multiply_and_check(4, 5);
}

static void falls_back(void) {
  if (!(cpuid(7, 0).d >> 24 & 1)) {
    puts("no AMX in CPUID");
  } else if ((xcr0() & TILE_STATE) != TILE_STATE) {
    CHECK(!CPU_FEATURE_ACTIVE(AMX_TILE));
    puts("no AMX in XCR0");
  } else if (request_amx() != 0) {
    puts("no permission");
  } else {
    never_asks();
    puts("AMX");
  }
}

static void only_configures(void) {
  configure();
  RELEASE();
}

MAIN(CASE(features), CASE(limits), CASE(builtin), CASE(raw_system_call), CASE(permission_errors),
     CASE(small_stack_first), CASE(small_stack_later), CASE(never_asks), CASE(falls_back),
     CASE(only_configures))
