/* Two threads each multiply a tile of their own. With an argument, one element of the second's is changed. */
#include "../check/mistakes/amx.h"
#include <pthread.h>

typedef struct job {
  int8_t a[16][64], b[16][64];
  int32_t c[16][16];
} job;

static void *multiply(void *argument) {
  job *own = argument;
  const tile_config config = uniform_config(16, 64);
  LOAD_CONFIG(config);
  BARRIER(own);
  _tile_loadd(1, own->a, sizeof own->a[0]);
  _tile_loadd(2, own->b, sizeof own->b[0]);
  _tile_dpbssd(0, 1, 2);
  _tile_stored(0, own->c, sizeof own->c[0]);
  _tile_release();
  return NULL;
}

int main(int argc, char **argv) {
  static job jobs[2];
  pthread_t threads[2];
  (void)argv;
  if (!request_amx()) return 77;
  for (int i = 0; i < 2; i++) memset(&jobs[i], i + 1, sizeof jobs[i]);
  if (argc > 1) jobs[1].a[2][3] = -7;
  for (int i = 0; i < 2; i++)
    if (pthread_create(&threads[i], NULL, multiply, &jobs[i])) return 1;
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  return 0;
}
