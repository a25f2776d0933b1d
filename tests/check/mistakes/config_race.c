/* Two threads fill in and load one static configuration. The barrier forces the order that is fatal. */
#include "amx.h"
#include <pthread.h>

static tile_config configs[2];
static pthread_barrier_t turn;

static void *rewrite_slowly(void *unused) {
  tile_config *config = &configs[MENDED];
  *config = uniform_config(8, 64);
  LOAD_CONFIG(*config);
  pthread_barrier_wait(&turn);
  pthread_barrier_wait(&turn);
  config->rows[1] = 0; /* half way to dropping tmm1 for the next problem */
  pthread_barrier_wait(&turn);
  pthread_barrier_wait(&turn);
  config->colsb[1] = 0;
  _tile_release();
  return unused;
}

int main(void) {
  if (!request_amx()) return 77;
  pthread_t other;
  pthread_barrier_init(&turn, NULL, 2);
  pthread_create(&other, NULL, rewrite_slowly, NULL);
  pthread_barrier_wait(&turn);
  configs[0] = uniform_config(16, 64);
  pthread_barrier_wait(&turn);
  pthread_barrier_wait(&turn);
  LOAD_CONFIG(configs[0]); /* finding: config-race */
  pthread_barrier_wait(&turn);
  _tile_zero(1);
  _tile_release();
  return pthread_join(other, NULL);
}
