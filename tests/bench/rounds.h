/* Times the kind of work that a program's argument names: the CPU time of the best of many short rounds. */
#ifndef BENCH_ROUNDS_H
#define BENCH_ROUNDS_H

#include "clock.h"
#include <stdio.h>
#include <string.h>

typedef struct kind_of_work {
  const char *name;
  void (*work)(void);
} kind_of_work;

static inline double best_of_rounds(void (*work)(void)) {
  enum { ROUNDS = 60 };
  double best = 1e9;
  for (int round = 0; round < ROUNDS; round++) {
    const double start = bench_nanoseconds();
    work();
    const double spent = 1e-9 * (bench_nanoseconds() - start);
    if (spent < best) best = spent;
  }
  return best;
}

/* `kinds` ends with a null name. Prints the seconds, and returns the exit status. */
static inline int time_named_work(const kind_of_work *kinds, int argc, char **argv) {
  for (const kind_of_work *kind = kinds; argc == 2 && kind->name; kind++)
    if (strcmp(argv[1], kind->name) == 0) return printf("%.9f\n", best_of_rounds(kind->work)) < 0;
  fprintf(stderr, "usage: %s KIND, one of", argv[0]);
  for (; kinds->name; kinds++) fprintf(stderr, " %s", kinds->name);
  fputc('\n', stderr);
  return 2;
}

#endif
