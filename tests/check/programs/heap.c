/* Uses the heap in the way that its argument names, and reads tiles from it. */
#include "../mistakes/amx.h"
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { TILE = 1024, THREADS = 4, ROUNDS = 20000, KEPT = 512 };

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("line %d failed\n", __LINE__), exit(3)))
#define LOAD(pointer) __asm__ volatile("tileloadd (%0,%1,1), %%tmm0" : : "r"(pointer), "r"(64L) : "memory")

static void configure(void) {
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
}

/* Hides from the compiler where a pointer came from. */
static char *opaque(void *pointer) {
  static void *volatile passed;
  passed = pointer;
  return passed;
}

static char *aligned(size_t size) {
  void *memory = NULL;
  return posix_memalign(&memory, 4096, size) == 0 ? memory : NULL;
}

/* Each block is `short_by` bytes too small. */
static void every_allocator(size_t short_by) {
  const size_t size = TILE - short_by;
  char *const blocks[] = {
      malloc(size),           calloc(size, 1), realloc(malloc(8), size), memalign(64, size),
      aligned_alloc(1, size), aligned(size),   malloc(size << 14),       realloc(malloc(9000), size)};
  LOAD(blocks[0]);
  LOAD(blocks[1]);
  LOAD(blocks[2]);
  LOAD(blocks[3]);
  LOAD(blocks[4]);
  LOAD(blocks[5]);
  LOAD(blocks[6] + (size << 14) - size);
  LOAD(blocks[7]);
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

static void past_the_end(void) {
  char *first = malloc(TILE), *second = malloc(4 * TILE);
  LOAD(first + TILE + 64);
  free(first);
  free(second);
}

/* The second block is large enough to be a mapping of its own. */
static void before_the_start(void) {
  char *small = opaque(calloc(1, TILE)), *large = opaque(calloc(1 << 10, TILE));
  LOAD(small - 4);
  LOAD(large - 16);
  free(small);
  free(large);
}

static void refusals(void) {
  volatile size_t huge = SIZE_MAX - 8;
  char *block = opaque(malloc(TILE));
  void *other = NULL;
  block[0] = 42;
  REQUIRE(!opaque(malloc(huge)) && errno == ENOMEM);
  REQUIRE(!opaque(calloc(huge, 2)));
  REQUIRE(posix_memalign(&other, 3, 8) == EINVAL);
  REQUIRE(!opaque(realloc(opaque(block), huge)) && block[0] == 42);
  REQUIRE(malloc_usable_size(block) == TILE);
  LOAD(block + 1);
  free(block);
}

static void *churn(void *seed) {
  char *kept[KEPT] = {0};
  uint64_t state = (uintptr_t)seed;
  configure();
  for (int round = 0; round < ROUNDS; round++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    const size_t index = (state >> 40) % KEPT, extra = (state >> 20) % (round % 64 ? 3000 : 300000);
    if (round % 3) {
      free(kept[index]);
      kept[index] = malloc(TILE + extra);
    } else {
      char *moved = realloc(kept[index], TILE + extra);
      REQUIRE(moved);
      kept[index] = moved;
    }
    LOAD(kept[index] + extra);
    LOAD(kept[index] + extra + (round % 1000 == 0));
  }
  for (int i = 0; i < KEPT; i++) free(kept[i]);
  return NULL;
}

static void threads(void) {
  static char seeds[THREADS];
  pthread_t all[THREADS];
  for (int i = 0; i < THREADS; i++) REQUIRE(pthread_create(&all[i], NULL, churn, &seeds[i]) == 0);
  for (int i = 0; i < 10; i++) {
    int status = 0;
    if (fork() == 0) {
      configure();
      every_allocator(0);
      _exit(0);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(all[i], NULL);
}

static char *handlers_block;
static volatile sig_atomic_t alarms;

static void on_alarm(int number) {
  (void)number;
  configure();
  LOAD(handlers_block);
  alarms++;
}

/* The handler's tile instruction often interrupts malloc. */
static void signals(void) {
  handlers_block = malloc(TILE);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
  while (alarms < 30) free(opaque(malloc(100)));
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

/* The addresses of freed blocks come back as something that is not the heap's. */
static void remapped(void) {
  for (size_t size = 1 << 20; size <= 64 << 20; size *= 8) {
    free(opaque(malloc(size)));
    char *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    for (size_t at = 0; at < size; at += size / 16) LOAD(pages + at);
  }
}

static void double_free(void) {
  char *block = malloc(100), *again = opaque(block);
  free(block);
  free(again); /* NOLINT(clang-analyzer-unix.Malloc): the mistake under test */
}

int main(int argc, char **argv) {
  if (argc != 2 || !request_amx()) return 77;
  const char *name = argv[1];
  configure();
  if (strcmp(name, "fits") == 0) every_allocator(0);
  if (strcmp(name, "short") == 0) every_allocator(1);
  if (strcmp(name, "past") == 0) past_the_end();
  if (strcmp(name, "before") == 0) before_the_start();
  if (strcmp(name, "refusals") == 0) refusals();
  if (strcmp(name, "threads") == 0) threads();
  if (strcmp(name, "signals") == 0) signals();
  if (strcmp(name, "remapped") == 0) remapped();
  if (strcmp(name, "double-free") == 0) double_free();
  return 0;
}
