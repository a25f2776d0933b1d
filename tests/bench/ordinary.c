/* Work that has no tile instruction. Prints the CPU time of the best of many short rounds, in seconds. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 60, COUNT = 2000, PAGE = 4096 };

static volatile double sink;

static void arithmetic(void) {
  for (int i = 1; i <= 20 * COUNT; i++) sink += sin(i) / sqrt(i);
}

static int by_text(const void *left, const void *right) {
  return strcmp(*(char *const *)left, *(char *const *)right);
}

static void library(void) {
  static char *words[COUNT];
  for (unsigned i = 0; i < COUNT; i++)
    if (asprintf(&words[i], "%x", i * 2654435761U) < 0) abort();
  qsort(words, COUNT, sizeof *words, by_text);
  for (int i = 0; i < COUNT; i++) free(words[i]);
}

static void calls(void) {
  for (int i = 0; i < 4 * COUNT; i++) sink += (double)lseek(-1, 0, SEEK_CUR);
}

static void mappings(void) {
  for (int i = 0; i < COUNT / 4; i++) {
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) abort();
    *page = 1;
    munmap(page, PAGE);
  }
}

static void do_nothing(int number) {
  (void)number;
}

static void signals(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
  for (int i = 0; i < COUNT / 4; i++) raise(SIGUSR1);
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double best_of_rounds(void (*work)(void)) {
  double best = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    const double start = seconds();
    work();
    best = fmin(best, seconds() - start);
  }
  return best;
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*work)(void);
  } kinds[] = {{"arithmetic", arithmetic},
               {"library", library},
               {"calls", calls},
               {"mappings", mappings},
               {"signals", signals}};
  for (size_t i = 0; argc == 2 && i < sizeof kinds / sizeof *kinds; i++)
    if (strcmp(argv[1], kinds[i].name) == 0) return printf("%.9f\n", best_of_rounds(kinds[i].work)) < 0;
  fputs("usage: ordinary arithmetic|library|calls|mappings|signals\n", stderr);
  return 2;
}
