/* Threads and mutexes with the attributes that tileemu needs in more than one place. */
#ifndef TE_BASE_THREAD_H
#define TE_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

/* It leaves every signal to the program that it runs in. Returns 0 or an error number. */
static inline int te_start_quiet_thread(pthread_t *thread, size_t stack_bytes, void *(*run)(void *),
                                        void *context) {
  sigset_t all, mask;
  pthread_attr_t attributes;
  sigfillset(&all);
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  const int cause = pthread_create(thread, &attributes, run, context);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  pthread_attr_destroy(&attributes);
  return cause;
}

/* A mutex for shared memory, which its holder's death frees. */
static inline void te_init_shared_mutex(pthread_mutex_t *mutex) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(mutex, &attributes);
  pthread_mutexattr_destroy(&attributes);
}

#endif
