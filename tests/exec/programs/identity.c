/* Whether CPUID, the auxiliary vector and /proc/cpuinfo describe one Sapphire Rapids. */
#include "cases.h"
#include "probes.h"
#include <elf.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/platform/x86.h>
#include <sys/stat.h>

static bool within(answer shown, answer chip) {
  return !(shown.a & ~chip.a) && !(shown.b & ~chip.b) && !(shown.c & ~chip.c) && !(shown.d & ~chip.d);
}

/* The masks are what a Xeon w7-2475X answers, with the bits that a hypervisor and Linux's protection keys
 * add. */
static void nothing_beyond_the_chip(void) {
  const answer none = {0};
  CHECK(cpuid(0, 0).a == 0x20 && cpuid(0, 0).b == signature_INTEL_ebx && cpuid(1, 0).a == 0x806F8);
  CHECK(within(cpuid(1, 77), (answer){~0U, ~0U, 0xFFFEFBFF, 0xBFEBFBFF}) && cpuid(1, 77).c == cpuid(1, 0).c);
  CHECK(within(cpuid(6, 0), (answer){0x0045CEF7, 2, 9, 0}));
  CHECK(within(cpuid(7, 0), (answer){3, 0xF3BFBFFB, 0xBB417FFE, 0xFFDD4430}));
  CHECK(within(cpuid(7, 1), (answer){0x1C30, 0, 0, 0}) && within(cpuid(7, 2), (answer){0, 0, 0, 0x17}));
  CHECK(within(cpuid(0xD, 0), (answer){0x602E7, ~0U, ~0U, 0}) && cpuid(0xD, 1).a == 0x1F);
  CHECK(cpuid(0x80000000, 0).a == 0x80000008 && within(cpuid(0x80000000, 0), (answer){~0U, 0, 0, 0}));
  CHECK(within(cpuid(0x80000001, 0), (answer){0, 0, 0x121, 0x2C100800}) &&
        within(cpuid(0x80000005, 0), none));
  CHECK(cpuid(0x80000006, 0).c == 0x08007040 && within(cpuid(0x80000006, 0), (answer){0, 0, ~0U, 0}));
  CHECK(within(cpuid(0x80000007, 0), (answer){0, 0, 0, 0x100}));
  CHECK(within(cpuid(0x80000008, 0), (answer){0xFFFF, 0x200, 0, 0}));
  for (uint32_t i = 0; i < 0x40; i++)
    CHECK(within(cpuid(0x80000009 + i, 0), none) && within(cpuid(0x21 + i, 0), none));
}

static void the_c_library(void) {
  CHECK(!CPU_FEATURE_PRESENT(SSE4A) && !CPU_FEATURE_PRESENT(AVX512_VP2INTERSECT));
  CHECK(CPU_FEATURE_ACTIVE(AMX_BF16) && CPU_FEATURE_ACTIVE(SERIALIZE) && CPU_FEATURE_ACTIVE(AVX_VNNI));
  CHECK(CPU_FEATURE_ACTIVE(AVX512_FP16) == CPU_FEATURE_ACTIVE(AVX512F));
  CHECK(sysconf(_SC_LEVEL1_DCACHE_SIZE) == 48 << 10 && sysconf(_SC_LEVEL2_CACHE_SIZE) == 2 << 20);
}

static void the_rest_of_the_chip(void) {
  const answer seven = cpuid(7, 0);
  CHECK(within((answer){0, bit_ADX | bit_RDSEED | bit_CLFLUSHOPT | bit_CLWB | bit_SHA | bit_RTM,
                        bit_WAITPKG | bit_RDPID | bit_CLDEMOTE | bit_MOVDIRI | bit_MOVDIR64B,
                        bit_SERIALIZE | bit_TSXLDTRK},
               seven));
  CHECK(cpuid(0x14, 0).b & bit_PTWRITE);
  CHECK(!(seven.b & bit_SGX) && !(seven.c & (bit_ENQCMD | bit_SHSTK)) &&
        !(seven.d & (bit_UINTR | bit_PCONFIG)));
}

/* OpenMP runtimes visit each processor, and give up if two have one id. */
static void topology(void) {
  cpu_set_t allowed, one;
  uint32_t previous = UINT32_MAX;
  CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  for (int processor = 0; processor < CPU_SETSIZE; processor++) {
    if (!CPU_ISSET(processor, &allowed)) continue;
    CPU_ZERO(&one);
    CPU_SET(processor, &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    const answer core = cpuid(0xB, 0), package = cpuid(0xB, 1), first = cpuid(4, 0), last = cpuid(4, 3);
    CHECK(core.c == 0x100 && package.c == 0x201 && cpuid(0xB, 2).c == 2 && cpuid(0x1F, 1).b == package.b);
    CHECK(core.b >= 1 && core.b <= 1U << core.a && package.b >= core.b && package.b <= 1U << package.a);
    CHECK((first.a >> 14 & 0xFFF) + 1 == 1U << core.a && (last.a >> 14 & 0xFFF) + 1 == 1U << package.a);
    CHECK(first.b == 0x02C0003F && first.c == 0x3F && cpuid(4, 4).a == 0);
    CHECK(core.d != previous && cpuid(1, 0).b >> 24 == (core.d & 0xFF));
    previous = core.d;
  }
}

/* glibc's getauxval has an AT_HWCAP of its own. */
static void auxiliary_vector(void) {
  char **end = environ;
  bool found = false;
  while (*end) end++;
  for (const Elf64_auxv_t *entry = (const Elf64_auxv_t *)(end + 1); entry->a_type != AT_NULL; entry++)
    found |= entry->a_type == AT_HWCAP && entry->a_un.a_val == cpuid(1, 0).d;
  CHECK(found);
  printf("fsgsbase %u hwcap2 %lu\n", cpuid(7, 0).b & 1, getauxval(AT_HWCAP2));
}

static void check_open_cpuinfo(int file, int descriptor_flags) {
  char first[4096] = "", again[sizeof first] = "";
  struct stat opened, raw, named;
  CHECK(fcntl(file, F_GETFD) == descriptor_flags && read(file, first, sizeof first - 1) > 0);
  CHECK(strstr(first, " amx_tile") && write(file, "", 1) == -1);
  CHECK(lseek(file, 0, SEEK_SET) == 0 && read(file, again, sizeof again - 1) > 0 &&
        strstr(again, " amx_tile"));
  CHECK(fstat(file, &opened) == 0 && syscall(SYS_fstat, file, &raw) == 0 &&
        stat("/proc/cpuinfo", &named) == 0);
  CHECK(opened.st_ino == named.st_ino && raw.st_ino == named.st_ino && opened.st_size == named.st_size);
  CHECK(close(file) == 0);
}

static void opens_cpuinfo(void) {
  const int folder = open("/proc", O_RDONLY | O_DIRECTORY), lowest = dup(0);
  CHECK(close(lowest) == 0 && syscall(SYS_open, "/proc/self/../cpuinfo", O_RDONLY) == lowest);
  check_open_cpuinfo(lowest, 0);
  check_open_cpuinfo(openat(folder, "cpuinfo", O_RDONLY | O_CLOEXEC), FD_CLOEXEC);
  CHECK(dup(0) == lowest && dup(0) == lowest + 1);
  CHECK(open("/proc/cpuinfo", O_RDONLY | O_DIRECTORY) == -1 && errno == ENOTDIR);
}

static int saw_intel(void) {
  return true;
}

static int saw_another(void) {
  return false;
}

/* In a static program it runs before the C library has a thread pointer. */
static int (*resolve(void))(void) {
  __builtin_cpu_init();
  return __builtin_cpu_is("intel") && __builtin_cpu_supports("avx512bf16") ? saw_intel : saw_another;
}

int resolved(void) __attribute__((ifunc("resolve")));

static void early_resolver(void) {
  CHECK(resolved());
}

/* For the script to compare. */
static void bits(void) {
  printf("f %u fp16 %u serialize %u tile %u amx_fp16 %u zmm %u tiles %u multiplies %x\n",
         cpuid(7, 0).b >> 16 & 1, cpuid(7, 0).d >> 23 & 1, cpuid(7, 0).d >> 14 & 1, cpuid(7, 0).d >> 24 & 1,
         cpuid(7, 1).a >> 21 & 1, xcr0() >> 5 & 7, xcr0() >> 17 & 3, cpuid(0x1E, 0).a ? cpuid(0x1E, 1).a : 0);
}

MAIN(CASE(nothing_beyond_the_chip), CASE(the_rest_of_the_chip), CASE(the_c_library), CASE(topology),
     CASE(auxiliary_vector), CASE(opens_cpuinfo), CASE(early_resolver), CASE(bits))
