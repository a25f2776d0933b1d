/* A program to run under gdb. Its argument picks what it does; the comments mark lines for the tests. */
#include "../check/mistakes/amx.h"
#include <cpuid.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

static int8_t a[16][64], b[16][64];
static int32_t c[16][16];

__attribute__((noinline)) static void configure(uint8_t rows) {
  const tile_config config = uniform_config(rows, 64);
  LOAD_CONFIG(config);
}

/* The runtime has a function of this name too. */
__attribute__((noinline)) static void te_step(int steps) {
  _tile_zero(0);
  for (int step = 0; step < steps; step++) {
    _tile_loadd(1, a, 64);  /* load A */
    _tile_loadd(2, b, 64);  /* load B */
    _tile_dpbssd(0, 1, 2);  /* multiply */
    _tile_stored(0, c, 64); /* store */
  }
  BARRIER(c);
}

__attribute__((always_inline)) static inline void load_both(void) {
  _tile_loadd(4, a, 64);
  _tile_loadd(5, b, 64);
}

__attribute__((always_inline)) static inline void square(void) {
  load_both();
  _tile_dpbssd(6, 4, 5);
}

__attribute__((noinline)) static void inlined(void) {
  _tile_zero(6);                                 /* before */
  for (volatile int i = 0; i < 2; i++) square(); /* inlined */
  _tile_release();                               /* release */
  BARRIER(c);                                    /* after */
}

static void *work(void *unused) {
  configure(16);
  te_step(1000);
  _tile_release();
  return unused;
}

static void *idle(void *unused) {
  BARRIER(unused); /* in a new thread */
  return unused;
}

static void threads(void *(*function)(void *)) {
  pthread_t all[3];
  for (int i = 0; i < 3; i++) pthread_create(&all[i], NULL, function, NULL);
  for (int i = 0; i < 3; i++) pthread_join(all[i], NULL);
}

static char *guard;

static void lift_guard(int number) {
  (void)number;
  mprotect(guard, 4096, PROT_READ);
}

static void page_fault(bool survive) {
  char *pages = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  guard = pages + 4096;
  mprotect(guard, 4096, PROT_NONE);
  if (survive) sigaction(SIGSEGV, &(struct sigaction){.sa_handler = lift_guard}, NULL);
  _tile_loadd(3, guard - 5 * 64L, 64); /* page fault */
}

/* TILEZERO TMM0 and RET, in a page that stays writable. */
static void generated_code(void) {
  static const uint8_t code[] = {0xC4, 0xE2, 0x7B, 0x49, 0xC0, 0xC3};
  uint8_t *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  void (*function)(void);
  memcpy(&function, &page, sizeof function);
  for (int i = 0; i < 100; i++) {
    if (i % 50 == 0) memcpy(page, code, sizeof code);
    function();
  }
}

static volatile int *volatile nowhere;

/* NOLINTBEGIN(bugprone-signal-handler): the signal comes from the program's own store */
static void leave_handler(int number) {
  printf("caught signal %d\n", number); /* in the handler */
  exit(0);
}
/* NOLINTEND(bugprone-signal-handler) */

static void go_wrong(const char *how) {
  if (strcmp(how, "caught") == 0) signal(SIGSEGV, leave_handler), how = "null";
  if (strcmp(how, "null") == 0) {
    BARRIER(how); /* before the store */
    *nowhere = 1; /* null store */
  }
  if (strcmp(how, "undefined") == 0) {
    BARRIER(how);            /* before UD2 */
    __asm__ volatile("ud2"); /* UD2 */
  }
  if (strcmp(how, "sent") == 0) raise(SIGSYS); /* send */
  if (strcmp(how, "abort") == 0) abort();      /* abort */
}

/* The runtime has to fault on the pointer. Each pass takes the call further from a trap towards a jump. */
static void system_calls(void) {
  for (int pass = 0; pass < 12; pass++) {
    long result = SYS_open;                                                                 /* number */
    __asm__ volatile("syscall" : "+a"(result) : "D"(8L), "S"(0L) : "rcx", "r11", "memory"); /* call */
    if (result != -EFAULT) exit(1);                                                         /* result */
  }
}

static void wait_for_input(void) {
  puts("waiting");
  fflush(stdout);
  if (getchar() == EOF) return; /* wait */
  te_step(1);
  go_wrong("null");
}

int main(int argc, char **argv) {
  unsigned eax, ebx, ecx, edx;
  const char *name = argc > 1 ? argv[1] : "";
  __cpuid_count(7, 0, eax, ebx, ecx, edx);           /* ask CPUID */
  if (!(edx >> 24 & 1) || !request_amx()) return 77; /* read the answer */
  memset(a, 2, sizeof a);
  memset(b, -3, sizeof b);
  configure(16);
  te_step(10);
  if (strcmp(name, "threads") == 0) threads(work);
  if (strcmp(name, "inlined") == 0) inlined();
  if (strcmp(name, "idle") == 0) threads(idle);
  if (strcmp(name, "guard") == 0 || strcmp(name, "lifted") == 0) page_fault(name[0] == 'l');
  if (strcmp(name, "generated") == 0) generated_code();
  if (strcmp(name, "shapes") == 0) configure(8), te_step(1);
  if (strcmp(name, "fork") == 0 && fork() == 0) _exit(work(NULL) != NULL);
  if (strcmp(name, "calls") == 0) system_calls();
  if (strcmp(name, "wait") == 0) wait_for_input();
  if (strcmp(name, "exec") == 0) execl("./other", "other", "", (char *)NULL);
  /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
  if (strcmp(name, "spawn") == 0 && vfork() == 0) _exit(execl("./other", "other", "", (char *)NULL));
  go_wrong(name);
  int status = 0;
  wait(&status);
  printf("done with '%s': %d, status %d\n", name, c[0][0], status);
  return 0;
}
