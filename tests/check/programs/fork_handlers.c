/* A library whose fork handlers allocate, and are registered before those of any preloaded library. */
#include <pthread.h>
#include <stdlib.h>

static void allocate(void) {
  void *volatile block = malloc(100);
  free(block);
}

__attribute__((constructor)) static void start(void) {
  pthread_atfork(allocate, allocate, allocate);
}
