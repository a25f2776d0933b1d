/* Runs a command several times, and prints its best CPU time as a share of the FMA peak, and its memory.
 *
 *   whole LABEL MULTIPLIES COMMAND... */
#include "bench/peak.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double nanoseconds(struct timeval time) {
  return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

int main(int argc, char **argv) {
  if (argc < 4) return 2;
  double best = 1e30, peak = 1e30;
  struct rusage usage;
  for (int32_t attempt = 0; attempt < 7; attempt++) {
    const double fmas = bench_peak();
    const pid_t child = fork();
    if (child == 0) _exit(freopen("/dev/null", "w", stdout) ? execv(argv[3], argv + 3) : 1);
    int status;
    if (wait4(child, &status, 0, &usage) != child || status != 0) return 1;
    const double spent = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
    if (spent < best) best = spent;
    if (fmas < peak) peak = fmas;
  }
  const double each = best / strtod(argv[2], NULL);
  printf("%-44s%7.3f s %6.0f ns a multiply, share %.3f, %5.1f MiB\n", argv[1], best * 1e-9, each, peak / each,
         (double)usage.ru_maxrss / 1024);
  return 0;
}
