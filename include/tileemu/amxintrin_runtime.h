/* What is behind <tileemu/amxintrin.h>: a machine for each thread, and the report at exit. It is compiled
 * into the program because the library itself never prints or reads the environment. Nothing here is for
 * direct use. */
#ifndef TILEEMU_AMXINTRIN_RUNTIME_H
#define TILEEMU_AMXINTRIN_RUNTIME_H

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tileemu/tileemu.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tileemu_intrin_thread {
  tileemu_machine *machine;
  struct tileemu_intrin_thread *next;
} tileemu_intrin_thread;

typedef struct tileemu_intrin_process {
  pthread_mutex_t lock;
  pthread_key_t key;
  tileemu_options options;
  tileemu_machine *total; /* the counts of the threads that have ended; NULL until it is needed */
  tileemu_intrin_thread *threads;
  int started_a_thread;
  int reported[2]; /* before the first thread, and after */
} tileemu_intrin_process;

/* Weak, so that all the files of a program share one of each. */
extern tileemu_intrin_process tileemu_intrin_shared;
extern __thread tileemu_machine *tileemu_intrin_current;
__attribute__((weak)) TILEEMU_API tileemu_intrin_process tileemu_intrin_shared = {
    PTHREAD_MUTEX_INITIALIZER,
    0,
    {sizeof(tileemu_options), TILEEMU_SPR, TILEEMU_BACKEND_AUTO, TILEEMU_NUMERICS_DEFAULT,
     TILEEMU_RULES_UARCH, 0, 0, 0, 0},
    NULL,
    NULL,
    0,
    {0, 0}};
__attribute__((weak)) TILEEMU_API __thread tileemu_machine *tileemu_intrin_current;

static inline int tileemu_intrin_flag(const char *variable) {
  const char *value = getenv(variable);
  return value && *value && strcmp(value, "0") != 0;
}

__attribute__((noreturn)) static inline void tileemu_intrin_give_up(const char *what, const char *why) {
  fprintf(stderr, "tileemu: %s: %s\n", what, why);
  fflush(NULL);
  _Exit(2);
}

static inline void tileemu_intrin_read_option(const char *variable, const char *option) {
  const char *value = getenv(variable);
  if (value && *value && tileemu_set_option(&tileemu_intrin_shared.options, option, value) != TILEEMU_OK)
    tileemu_intrin_give_up(variable, "unknown name; 'tileemu run --help' lists them");
}

static inline tileemu_machine *tileemu_intrin_create(void) {
  tileemu_machine *machine;
  const tileemu_status status = tileemu_create(&tileemu_intrin_shared.options, &machine);
  if (status != TILEEMU_OK)
    tileemu_intrin_give_up("no machine for TILEEMU_TARGET, TILEEMU_NUMERICS and TILEEMU_BACKEND",
                           tileemu_status_name(status));
  return machine;
}

static inline void tileemu_intrin_end_thread(void *argument) {
  tileemu_intrin_thread *thread = (tileemu_intrin_thread *)argument, **link = &tileemu_intrin_shared.threads;
  pthread_mutex_lock(&tileemu_intrin_shared.lock);
  while (*link != thread) link = &(*link)->next;
  *link = thread->next;
  tileemu_merge(tileemu_intrin_shared.total, thread->machine);
  pthread_mutex_unlock(&tileemu_intrin_shared.lock);
  tileemu_destroy(thread->machine);
  free(thread);
  tileemu_intrin_current = NULL;
}

/* With the lock held. */
static inline void tileemu_intrin_start_process(void) {
  tileemu_intrin_process *process = &tileemu_intrin_shared;
  if (process->total) return;
  tileemu_intrin_read_option("TILEEMU_TARGET", "target");
  tileemu_intrin_read_option("TILEEMU_NUMERICS", "numerics");
  tileemu_intrin_read_option("TILEEMU_BACKEND", "backend");
  process->options.check = tileemu_intrin_flag("TILEEMU_CHECK") ? 1U : 0U;
  process->total = tileemu_intrin_create();
  if (pthread_key_create(&process->key, tileemu_intrin_end_thread) != 0)
    tileemu_intrin_give_up("pthread_key_create", "failed");
}

static inline void tileemu_intrin_start_thread(void) {
  tileemu_intrin_process *process = &tileemu_intrin_shared;
  tileemu_intrin_thread *thread = (tileemu_intrin_thread *)malloc(sizeof *thread);
  if (!thread) tileemu_intrin_give_up("a new thread", "out of memory");
  pthread_mutex_lock(&process->lock);
  tileemu_intrin_start_process();
  thread->machine = tileemu_intrin_current = tileemu_intrin_create();
  thread->next = process->threads;
  process->threads = thread;
  process->started_a_thread = 1;
  pthread_setspecific(process->key, thread);
  pthread_mutex_unlock(&process->lock);
}

static inline void tileemu_intrin_print(tileemu_report_kind kind, FILE *out) {
  const char *text = tileemu_report(tileemu_intrin_shared.total, kind);
  if (!text) tileemu_intrin_give_up("the report", "out of memory");
  fputs(text, out);
}

static inline void tileemu_intrin_write_json(const char *path) {
  FILE *out = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
  if (out) tileemu_intrin_print(TILEEMU_REPORT_JSON, out);
  if (!out || (out == stdout ? fflush(out) : fclose(out)) != 0) tileemu_intrin_give_up(path, "cannot write");
}

static inline void tileemu_intrin_summarize(int ran) {
  if (ran)
    tileemu_intrin_print(TILEEMU_REPORT_SUMMARY, stderr);
  else
    fputs("tileemu: no tile instructions ran; a check of CPUID sees the real CPU\n", stderr);
}

/* A destructor runs after the program's own exit handlers. */
__attribute__((destructor)) static void tileemu_intrin_report(void) {
  tileemu_intrin_process *process = &tileemu_intrin_shared;
  tileemu_stats stats = {sizeof stats, 0, 0, 0, 0, 0, 0};
  const char *json = getenv("TILEEMU_JSON");
  pthread_mutex_lock(&process->lock);
  /* A library that is unloaded before the first intrinsic must not use up the report. */
  const int ran = process->started_a_thread;
  if (!process->reported[ran]) {
    process->reported[ran] = 1;
    tileemu_intrin_start_process();
    for (const tileemu_intrin_thread *thread = process->threads; thread; thread = thread->next)
      tileemu_merge(process->total, thread->machine);
    fflush(stdout);
    tileemu_intrin_print(TILEEMU_REPORT_FINDINGS, stderr);
    if (!tileemu_intrin_flag("TILEEMU_QUIET")) tileemu_intrin_summarize(ran);
    if (json && *json) tileemu_intrin_write_json(json);
    tileemu_get_stats(process->total, &stats);
  }
  pthread_mutex_unlock(&process->lock);
  if (stats.findings == 0) return;
  fflush(NULL);
  _Exit(1);
}

/* This thread's machine, told where the next instruction is. */
static inline tileemu_machine *tileemu_intrin_at(const char *file, uint32_t line) {
  if (!tileemu_intrin_current) tileemu_intrin_start_thread();
  tileemu_set_location(tileemu_intrin_current, file, line);
  return tileemu_intrin_current;
}

/* A fault is explained, and then raised as the signal that Linux would send. */
static inline void tileemu_intrin_finish(tileemu_status status) {
  if (status == TILEEMU_OK) return;
  const int number = status == TILEEMU_FAULT_GP || status == TILEEMU_FAULT_PF ? SIGSEGV : SIGILL;
  /* The report at exit may never come, and a finding may be the cause. */
  const char *findings = tileemu_report(tileemu_intrin_current, TILEEMU_REPORT_FINDINGS);
  if (findings) fputs(findings, stderr);
  fputs(tileemu_fault_message(tileemu_intrin_current), stderr);
  raise(number);
  /* The instruction would only fault again. */
  signal(number, SIG_DFL);
  raise(number);
  abort();
}

#ifdef __cplusplus
}
#endif

#endif
