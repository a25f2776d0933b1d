/* Runs seeded batches of tile instructions, some of them loops, which often fault part way, and prints a
 * digest of all that a program can see of them: tiles, memory, MXCSR, and where each signal came. */
#include <cpuid.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xmmintrin.h>

/* The calls are enough for new plans to overwrite old ones. */
enum { BATCHES = 24, BATCH_BYTES = 1024, DATA_BYTES = 16384, CALLS = 4000, OWN_MXCSR = 0x5F80 };
enum { ARITHMETIC_FLAGS = 0x8D5 };

typedef void batch_fn(uint8_t *rows, int64_t stride, uint8_t *const *pointer, const uint8_t *config,
                      uint32_t turns);

static uint8_t *code, *data;
static uint64_t digest, signals;
static sigjmp_buf after_fault;

static uint32_t below(uint32_t limit) {
  return (uint32_t)random() % limit;
}

static void note(uint64_t value) {
  digest = ((digest << 29 | digest >> 35) ^ value) * 0x9E3779B97F4A7C15;
}

static void note_bytes(const uint8_t *bytes, size_t size) {
  for (uint64_t at = 0, word; at < size; at += sizeof word)
    memcpy(&word, bytes + at, sizeof word), note(word);
}

static void on_fault(int number, siginfo_t *info, void *context) {
  const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
  (void)info;
  if (machine->fpregs->mxcsr != OWN_MXCSR) _exit(3);
  signals++;
  /* The frame holds the tiles, where CPUID says. */
  unsigned size, offset, unused;
  __cpuid_count(13, 18, size, offset, unused, unused);
  if (*(const uint64_t *)((const uint8_t *)machine->fpregs + 512) >> 18 & 1)
    note_bytes((const uint8_t *)machine->fpregs + offset, size);
  note((uint64_t)number);
  note((uint64_t)machine->gregs[REG_RIP] - (uintptr_t)code);
  note((uint64_t)machine->gregs[REG_RDI] - (uintptr_t)data);
  note((uint32_t)machine->gregs[REG_R8]);
  note((uint64_t)machine->gregs[REG_EFL] & ARITHMETIC_FLAGS);
  siglongjmp(after_fault, 1);
}

#define EMIT(...) (at = mempcpy(at, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})))

static void write_batch(uint8_t *at) {
  EMIT(0x31, 0xC0); /* xor %eax, %eax */
  const uint8_t *const head = at;
  for (uint32_t count = 1 + below(below(4) ? 12 : 60); count > 0; count--) {
    const uint8_t roll = below(32), tile = below(8), c = tile % (below(16) ? 4 : 8), a = 4 + below(2),
                  b = 6 + below(2);
    if (roll < 16) /* tileloadd or tilestored, at (%rdi,%rsi) and a displacement */
      EMIT(0xC4, 0xE2, roll < 12 ? 0x7B : 0x7A, 0x4B, 0x84 + 8 * tile, 0x37, 0, 4 * below(3), 0, 0);
    else if (roll < 26) /* tdpbf16ps or tdpbssd */
      EMIT(0xC4, 0xE2, (15 - b) * 8 + 2 + roll % 2, 0x5C + roll % 2 * 2, 0xC0 + 8 * c + a);
    else if (roll < 28) /* tilezero */
      EMIT(0xC4, 0xE2, 0x7B, 0x49, 0xC0 + 8 * tile);
    else if (roll < 29) /* lea 64(%rdi), %rdi */
      EMIT(0x48, 0x8D, 0x7F, 0x40);
    else if (roll < 30) /* add $64, %rdi */
      EMIT(0x48, 0x83, 0xC7, 0x40);
    else if (roll < 31) /* mov (%rdx), %rdi */
      EMIT(0x48, 0x8B, 0x3A);
    else /* ldtilecfg (%rcx) */
      EMIT(0xC4, 0xE2, 0x78, 0x49, 0x01);
  }
  if (below(2)) { /* dec %r8d; jne head */
    const int32_t back = (int32_t)(head - (at + 9));
    EMIT(0x41, 0xFF, 0xC8, 0x0F, 0x85, back, back >> 8, back >> 16, back >> 24);
  }
  EMIT(0xC3);
}

static void make_config(uint8_t config[64]) {
  const uint32_t limit = below(2) ? 1 : 16, m = 16 - below(limit), n = 16 - below(limit),
                 k = 16 - below(limit);
  for (int tile = 0; tile < 8; tile++) {
    config[16 + 2 * tile] = 4 * (tile / 2 == 2 ? k : n);
    config[48 + tile] = tile < 6 ? m : k;
  }
}

int main(int argc, char **argv) {
  static uint8_t config[64] = {1}, tiles[8][1024];
  srandom(argc > 1 ? (unsigned)atoi(argv[1]) : 0);
  syscall(SYS_arch_prctl, 0x1023, 18);
  /* At the same addresses each time, since reports name them. */
  code = mmap((void *)0x20000000000, BATCHES * BATCH_BYTES, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  data = mmap((void *)0x30000000000, 2 * DATA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(data, DATA_BYTES, PROT_READ | PROT_WRITE);
  for (int i = 0; i < DATA_BYTES; i++) data[i] = below(256) & 0xBB;
  for (int i = 0; i < BATCHES; i++) write_batch(code + i * BATCH_BYTES);
  mprotect(code, BATCHES * BATCH_BYTES, PROT_READ | PROT_EXEC);
  const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGILL, &action, NULL);
  static int call;
  for (call = 0; call < CALLS; call++) {
    static int configured;
    if (!configured || below(16) == 0) {
      make_config(config);
      __asm__ volatile("ldtilecfg %0" : : "m"(config));
    }
    uint8_t *rows = data + (below(8) ? 1024 * below(4) : DATA_BYTES - 2560 + 8 * below(2));
    _mm_setcsr(OWN_MXCSR);
    configured = 0; /* Linux starts a handler without a configuration */
    if (sigsetjmp(after_fault, 1)) continue;
    ((batch_fn *)(code + below(BATCHES) * BATCH_BYTES))(rows, 64,
                                                        below(8) ? &data : (uint8_t **)(data + DATA_BYTES),
                                                        config, 1 + below(below(64) ? 12 : 600));
    if (_mm_getcsr() != OWN_MXCSR) return 4;
    configured = 1;
    __asm__ volatile(".irp n,0,1,2,3,4,5,6,7\n tilestored %%tmm\\n, 1024*\\n(%0,%1,1)\n .endr"
                     :
                     : "r"(tiles), "r"(64L)
                     : "memory");
    note_bytes(tiles[0], sizeof tiles);
  }
  note_bytes(data, DATA_BYTES);
  printf("%016llx after %llu signals\n", (unsigned long long)digest, (unsigned long long)signals);
  return signals == 0;
}
