/* Runs a tileemu command several times, and prints its best CPU time, as a share of the bf16 limit too, and
 * its memory. If BASELINE names another tileemu, the two take turns.
 *
 *   whole LABEL MULTIPLIES TILEEMU ARGUMENT... */
#include "bench/limit.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double nanoseconds(struct timeval time) {
  return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

static void run(const char *program, char **arguments, double *best, struct rusage *usage) {
  const pid_t child = fork();
  if (child == 0) _exit(freopen("/dev/null", "w", stdout) ? execv(program, arguments) : 1);
  int status;
  if (wait4(child, &status, 0, usage) != child || status != 0) exit(1);
  const double spent = nanoseconds(usage->ru_utime) + nanoseconds(usage->ru_stime);
  if (spent < *best) *best = spent;
}

int main(int argc, char **argv) {
  if (argc < 4) return 2;
  const char *baseline = getenv("BASELINE");
  tileemu_backend backend = te_backend_best();
  for (int i = 5; i < argc; i++)
    if (strcmp(argv[i - 1], "--backend") == 0 && strcmp(argv[i], "avx2") == 0) backend = TILEEMU_BACKEND_AVX2;
  double best = INFINITY, before = INFINITY;
  struct rusage usage;
  for (int32_t attempt = 0; attempt < 7; attempt++) {
    if (baseline && *baseline) run(baseline, argv + 3, &before, &usage);
    run(argv[3], argv + 3, &best, &usage);
  }
  const double each = best / strtod(argv[2], NULL);
  const double limit = backend == TILEEMU_BACKEND_REFERENCE ? 0 : bench_limit(backend, TILEEMU_BF16);
  printf("%-44s%7.3f s %6.0f ns a multiply, share %.3f, %5.1f MiB", argv[1], best * 1e-9, each, limit / each,
         (double)usage.ru_maxrss / 1024);
  if (isfinite(before)) printf(", %.2f times as fast as the baseline", before / best);
  putchar('\n');
  return 0;
}
