/* CPUID, XGETBV and system calls where a search of the program's file would miss them, and bytes that only
 * look like them. */
#include "cases.h"
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

typedef uint64_t probe_fn(void);

/* Each probe returns a word of which certain bits tell that there is AMX. */
#define CPUID_CODE 0x53, 0x6A, 7, 0x58, 0x31, 0xC9, 0x0F, 0xA2, 0x89, 0xD0, 0x5B, 0xC3
#define XGETBV_CODE 0x31, 0xC9, 0x0F, 0x01, 0xD0, 0xC3
/* arch_prctl(GET_SUPPORTED), with a number that is worked out. */
#define SYSCALL_CODE                                                                                         \
  0x6A, 0, 0x48, 0x89, 0xE6, 0xBF, 0x21, 0x10, 0, 0, 0x6A, 79, 0x58, 0x01, 0xC0, 0x0F, 0x05, 0x58, 0xC3

static const struct {
  uint8_t code[32];
  uint64_t bits;
} probes[] = {{{CPUID_CODE}, 1 << 24}, {{XGETBV_CODE}, 3 << 17}, {{SYSCALL_CODE}, 3 << 17}};

enum { PROBES = sizeof probes / sizeof *probes, CODE_BYTES = sizeof probes->code, ROUNDS = 100 };

#define TEXT(...) #__VA_ARGS__
#define FUNCTION(name, before, after, ...)                                                                   \
  probe_fn name;                                                                                             \
  __asm__(".pushsection .text\n" before #name ": .byte " TEXT(__VA_ARGS__) "\n" after ".popsection")
#define EACH_PROBE(name, before, after)                                                                      \
  FUNCTION(name##_cpuid, before, after, CPUID_CODE);                                                         \
  FUNCTION(name##_xgetbv, before, after, XGETBV_CODE);                                                       \
  FUNCTION(name##_syscall, before, after, SYSCALL_CODE);                                                     \
  static void name(void) {                                                                                   \
    ask(name##_cpuid, 0);                                                                                    \
    ask(name##_xgetbv, 1);                                                                                   \
    ask(name##_syscall, 2);                                                                                  \
  }

/* Often, since hot code is treated differently. */
static void ask(probe_fn *probe, size_t index) {
  for (int round = 0; round < ROUNDS; round++) CHECK((probe() & probes[index].bits) == probes[index].bits);
}

EACH_PROBE(after_data, ".byte 0x27, 0x2F, 0x37, 0x3F\n", "")
EACH_PROBE(after_data_that_decodes, ".byte 0x48, 0xB8\n", "")
EACH_PROBE(after_data_in_a_function, ".cfi_startproc\njmp 1f\n.byte 0x48, 0xB8\n1:", ".cfi_endproc\n")

/* Constants, in and out of instructions, that have the bytes of all three. */
probe_fn constant, table;
__asm__(".pushsection .text\n"
        "constant: movabs $0x90D0010F050FA20F, %rax\nret\n"
        "table: mov 1f(%rip), %rax\nret\n1: .quad 0x90D0010F050FA20F\nret\n.popsection");

static void look_alikes(void) {
  static const volatile uint64_t inverse = ~UINT64_C(0x90D0010F050FA20F);
  for (int round = 0; round < ROUNDS; round++) CHECK(constant() == ~inverse && table() == ~inverse);
  uint8_t *page = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
  const uint64_t value = ~inverse;
  memcpy(page, (const uint8_t[]){0x48, 0xB8, [10] = 0xC3}, 11); /* movabs $value, %rax; ret */
  memcpy(page + 2, &value, sizeof value);
  for (int round = 0; round < ROUNDS; round++) CHECK(((probe_fn *)page)() == ~inverse);
}

/* read(-1, ...), after `movb $0, 0xB8(%rdi)`, which ends in the bytes of `mov $0, %eax`. */
long clear_and_read(uint8_t *bytes);
__asm__(".pushsection .text\n.balign 4096\n.fill 128, 1, 0xCC\nclear_and_read: movb $0, 0xB8(%rdi)\n"
        "or $-1, %edi\nxor %eax, %eax\nsyscall\nret\n.balign 4096\n.popsection");

static void a_false_call_number(void) {
  static uint8_t bytes[0xB9];
  for (int round = 0; round < ROUNDS; round++) {
    bytes[0xB8] = 1;
    CHECK(clear_and_read(bytes) == -EBADF && bytes[0xB8] == 0);
  }
}

static void put_and_ask(uint8_t *written, const uint8_t *run, size_t index) {
  memcpy(written, probes[index].code, CODE_BYTES);
  ask((probe_fn *)run, index);
}

static void generated(void) {
  uint8_t *page = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (size_t i = 0; i < PROBES; i++) put_and_ask(page, page, i);
}

/* Long after a page has been in use for other code. */
static void generated_late(void) {
  uint8_t *page = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (int round = 0; round < ROUNDS; round++) {
    page[round] = 0xC3;
    ((probe_fn *)(page + round))();
  }
  for (size_t i = 0; i < PROBES; i++) put_and_ask(page, page, i);
}

static void generated_then_sealed(void) {
  uint8_t *page = map_pages(1, PROT_READ | PROT_WRITE);
  for (size_t i = 0; i < PROBES; i++) {
    memcpy(page, probes[i].code, CODE_BYTES);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    ask((probe_fn *)page, i);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
  }
}

static void generated_across_pages(void) {
  for (size_t i = 0; i < PROBES; i++) {
    for (size_t back = 1; back < 20; back++) {
      uint8_t *code = map_pages(2, PROT_READ | PROT_WRITE | PROT_EXEC) + PAGE - back;
      put_and_ask(code, code, i);
    }
  }
}

static void generated_through_another_view(void) {
  const int file = (int)syscall(SYS_memfd_create, "code", 0);
  CHECK(file >= 0 && ftruncate(file, PAGE) == 0);
  uint8_t *written = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, file, 0),
          *run = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
  for (size_t i = 0; i < PROBES; i++) memcpy(written + i * CODE_BYTES, probes[i].code, CODE_BYTES);
  for (size_t i = 0; i < PROBES; i++) ask((probe_fn *)(run + i * CODE_BYTES), i);
}

/* The kernel writes the code, into a page whose code has run. */
static void read_into_code(void) {
  uint8_t *page = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
  int ends[2];
  CHECK(pipe(ends) == 0);
  for (size_t i = 0; i < PROBES; i++) {
    CHECK(write(ends[1], probes[i].code, CODE_BYTES) == CODE_BYTES);
    CHECK(read(ends[0], page, CODE_BYTES) == CODE_BYTES);
    ask((probe_fn *)page, i);
  }
}

/* Linux does these in part before it finds that it cannot write. */
static void results_beside_code(void) {
  uint8_t *pages = map_pages(2, PROT_READ | PROT_WRITE | PROT_EXEC), *code = pages + 2 * PAGE - CODE_BYTES;
  const int file = open("/proc/self/exe", O_RDONLY);
  put_and_ask(code, code, 0);
  CHECK(read(file, pages, PAGE + 1) == PAGE + 1);
  put_and_ask(code, code, 1);
  CHECK(syscall(SYS_stat, "/proc/self/exe", pages + PAGE) == 0);
  const pid_t child = fork();
  if (child == 0) _exit(0);
  put_and_ask(code, code, 2);
  CHECK(waitpid(child, (int *)(pages + PAGE), 0) == child);
}

/* As a loader of huge pages does it: the page is copied, and the copy put in its place. */
static void move_page_of(probe_fn *function) {
  uint8_t *home = (uint8_t *)((uintptr_t)function / PAGE * PAGE),
          *copy = map_pages(1, PROT_READ | PROT_WRITE);
  memcpy(copy, home, PAGE);
  CHECK(mprotect(copy, PAGE, PROT_READ | PROT_EXEC) == 0);
  CHECK(mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, home) == home);
}

EACH_PROBE(described, ".cfi_startproc\n", ".cfi_endproc\n")

static void moved(void) {
  move_page_of(described_cpuid);
  described();
  move_page_of(described_syscall);
  described();
}

static void copied(void) {
  probe_fn *const originals[PROBES] = {described_cpuid, described_xgetbv, described_syscall};
  for (size_t i = 0; i < PROBES; i++) {
    uint8_t *page = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
    ask((probe_fn *)memcpy(page, (const void *)originals[i], CODE_BYTES), i);
  }
}

EACH_PROBE(alone, ".balign 4096\n.cfi_startproc\n", ".cfi_endproc\n.balign 4096\n")
EACH_PROBE(alone_after_data,
           ".balign 4096\n.cfi_startproc\njmp 1f\n.byte 0x48, 0xB8\n1:", ".cfi_endproc\n.balign 4096\n")

/* The kernel reads the pages from the file again. */
static void paged_out(void) {
  probe_fn *const functions[PROBES] = {alone_cpuid, alone_xgetbv, alone_syscall};
  for (int time = 0; time < 2; time++) {
    for (size_t i = 0; i < PROBES; i++) CHECK(madvise((void *)functions[i], PAGE, MADV_DONTNEED) == 0);
    alone();
  }
}

static void in_a_child_without_prctl(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 1),
      BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  int status = -1;
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof steps / sizeof *steps, steps});
  if (fork() == 0) {
    described();
    _exit(0);
  }
  CHECK(wait(&status) > 0 && WIFEXITED(status));
  if (WEXITSTATUS(status)) printf("the child ended with %d\n", WEXITSTATUS(status));
}

/* That function has its page to itself, and has yet to run. */
static void described_code_stays_executable(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  unsigned long start = 0, end = 0;
  char rights[5] = "";
  while (end <= (uintptr_t)alone_cpuid) CHECK(fscanf(maps, "%lx-%lx %4s %*[^\n]", &start, &end, rights) == 3);
  fclose(maps);
  CHECK(rights[2] == 'x');
  alone();
}

MAIN(CASE(described_code_stays_executable), CASE(in_a_child_without_prctl), CASE(a_false_call_number),
     CASE(results_beside_code), CASE(paged_out), CASE(after_data), CASE(after_data_that_decodes),
     CASE(after_data_in_a_function), CASE(look_alikes), CASE(generated), CASE(generated_late),
     CASE(generated_then_sealed), CASE(generated_across_pages), CASE(generated_through_another_view),
     CASE(read_into_code), CASE(moved), CASE(copied), CASE(alone_after_data))
