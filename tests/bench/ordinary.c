/* Work that has no tile instruction. Prints the CPU time of the best of many short rounds, in seconds. */
#include "rounds.h"
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COUNT = 2000, PAGE = 4096 };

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

int main(int argc, char **argv) {
  static const kind_of_work kinds[] = {{"arithmetic", arithmetic}, {"library", library}, {"calls", calls},
                                       {"mappings", mappings},     {"signals", signals}, {NULL, NULL}};
  return time_named_work(kinds, argc, argv);
}
