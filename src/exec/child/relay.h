/* The relay: a thread that passes tileemu's signals on to the child, stops when it does, and reaps it. */
#ifndef TE_EXEC_CHILD_RELAY_H
#define TE_EXEC_CHILD_RELAY_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct te_relay {
  pid_t child, witness;
  int socket; /* to the witness */
  pthread_t thread;
  _Atomic uint32_t *doorbell;  /* raised after either of the next two is set */
  _Atomic uint32_t interrupts; /* how many SIGINTs have come */
  _Atomic bool ended;
  int wait_status;
} te_relay;

/* The caller has blocked every signal, and leaves them so. Returns 0 or an error number. */
int te_relay_start(te_relay *relay, pid_t child, const char *witness_path, _Atomic uint32_t *doorbell);

/* Waits for the child's end, and returns its wait status. */
int te_relay_finish(te_relay *relay);

#endif
