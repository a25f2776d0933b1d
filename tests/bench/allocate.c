/* allocate COUNT: keeps that many small blocks alive, and replaces each in a scattered order. */
#include <pthread.h>
#include <stdlib.h>

static void *churn(void *argument) {
  enum { BYTES = 32, STEP = 7919 };
  const size_t count = strtoul(argument, NULL, 10);
  void **blocks = calloc(count, sizeof *blocks);
  for (size_t i = 0; i < count; i++) blocks[i] = malloc(BYTES);
  for (size_t i = 0; i < count; i++) {
    free(blocks[i * STEP % count]);
    blocks[i * STEP % count] = malloc(BYTES);
  }
  return blocks;
}

/* In a thread, whose heap glibc grows a page at a time. */
int main(int argc, char **argv) {
  pthread_t thread;
  return argc != 2 || pthread_create(&thread, NULL, churn, argv[1]) != 0 || pthread_join(thread, NULL) != 0;
}
