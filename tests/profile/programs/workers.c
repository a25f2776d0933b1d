/* Threads in turn, threads at once and a child process, each with prefetches, a signal and a spill. With an
 * argument, the last dies before it has released its tiles. */
#include "../../check/mistakes/amx.h"
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

enum { TILES = 64 };

static _Alignas(4096) int8_t a[(TILES + 1) * 1024];

static void ignore(int number) {
  (void)number;
}

static void *work(void *dies) {
  _Alignas(64) int32_t c[256];
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  _tile_loadd(0, c, 64);
  for (int k = 0; k < TILES; k++) {
    _tile_loadd(1, a + 1024 * k, 64); /* the load */
    for (int line = 0; line < 16; line++) __builtin_prefetch(a + 1024 * (k + 1) + 64 * line, 0, 2);
    _tile_dpbssd(0, 1, 2);
  }
  raise(SIGUSR1);
  _tile_stored(0, c, 64);
  if (dies) raise(SIGKILL);
  _tile_release();
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t threads[2];
  if (!request_amx()) return 2;
  signal(SIGUSR1, ignore);
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  }
  if (fork() == 0) _exit(work(NULL) != NULL);
  wait(NULL);
  work(argc > 1 ? argv[1] : NULL);
}
