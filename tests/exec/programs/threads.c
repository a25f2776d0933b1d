/* Each thread has tiles of its own. */
#include "cases.h"
#include <sched.h>

enum { THREADS = 8, ROUNDS = 500 };

static pthread_barrier_t barrier;

static void *accumulate(void *argument) {
  const int own = (int)(intptr_t)argument;
  pthread_barrier_wait(&barrier);
  configure();
  load_operands(own, 3);
  for (int i = 0; i < ROUNDS; i++) {
    MULTIPLY(0, 1, 2);
    if (i % 50 == 0) sched_yield();
  }
  CHECK(accumulator() == ROUNDS * ROW_BYTES * own * 3);
  return NULL;
}

/* All of them meet each instruction for the first time at once. */
static void side_by_side(void) {
  pthread_t threads[THREADS];
  CHECK(request_amx() == 0);
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (intptr_t i = 0; i < THREADS; i++) threads[i] = start_thread(accumulate, (void *)(i + 1));
  for (int i = 0; i < THREADS; i++) join(threads[i]);
}

static void *check_inheritance(void *argument) {
  CHECK(current_config().rows[7] == ROWS);
  CHECK(accumulator() == 0);
  multiply_and_check(4, 5);
  RELEASE();
  return argument;
}

static void inheritance(void) {
  start_amx();
  multiply_and_check(2, 3);
  join(start_thread(check_inheritance, NULL));
  CHECK(accumulator() == ROW_BYTES * 2 * 3);
}

static void *multiply_once(void *argument) {
  CHECK(current_config().palette == 0);
  configure();
  multiply_and_check(1, 2);
  return argument;
}

static void one_after_another(void) {
  CHECK(request_amx() == 0);
  for (int i = 0; i < 1500; i++) join(start_thread(multiply_once, NULL));
}

static void *multiply_for_ever(void *argument) {
  load_operands(1, 1);
  pthread_barrier_wait(&barrier);
  /* NOLINTNEXTLINE(bugprone-*,cert-*): the point is to be stopped anywhere */
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (;;) MULTIPLY(0, 1, 2);
  return argument;
}

static void cancellation(void) {
  start_amx();
  pthread_barrier_init(&barrier, NULL, 2);
  for (int i = 0; i < 10; i++) {
    const pthread_t thread = start_thread(multiply_for_ever, NULL);
    pthread_barrier_wait(&barrier);
    usleep(500);
    CHECK(pthread_cancel(thread) == 0);
    CHECK(join(thread) == PTHREAD_CANCELED);
  }
}

static void *outlive_main(void *argument) {
  join((pthread_t)argument);
  multiply_and_check(6, 7);
  return NULL;
}

static void main_ends_first(void) {
  start_amx();
  start_thread(outlive_main, (void *)pthread_self());
  pthread_exit(NULL);
}

MAIN(CASE(side_by_side), CASE(inheritance), CASE(one_after_another), CASE(cancellation),
     CASE(main_ends_first))
