/* What is behind <tileemu/amxintrin.h>: a machine for each thread, and the report at exit. */
#include "api/handle.h"
#include "base/output.h"
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <tileemu/amxintrin_permission.h>
#include <unistd.h>

typedef struct thread {
  tileemu_machine *machine;
  struct thread *next;
} thread;

static struct {
  pthread_mutex_t lock; /* over all the rest */
  pthread_key_t key;
  tileemu_options options;
  tileemu_machine *total; /* the counts of the threads that have ended; NULL until it is needed */
  thread *threads;
  bool started, forked;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER, .options.size = sizeof(tileemu_options)};

static _Thread_local thread *current;

static void lock(void) {
  pthread_mutex_lock(&process.lock);
}

static void unlock(void) {
  pthread_mutex_unlock(&process.lock);
}

static _Noreturn void give_up(const char *what, const char *why) {
  fprintf(stderr, "tileemu: %s%s%s\n", what, *why ? ": " : "", why);
  fflush(NULL);
  _Exit(2);
}

static const char *setting(const char *variable) {
  const char *value = getenv(variable);
  return value && *value ? value : NULL;
}

static bool is_on(const char *variable) {
  const char *value = setting(variable);
  return value && strcmp(value, "0") != 0;
}

static void read_option(const char *variable, const char *option) {
  const char *value = setting(variable);
  if (value && tileemu_set_option(&process.options, option, value) != TILEEMU_OK)
    give_up(variable, "unknown name; 'tileemu run --help' lists them");
}

static tileemu_machine *create_machine(void) {
  tileemu_machine *machine;
  const tileemu_status status = tileemu_create(&process.options, &machine);
  if (status != TILEEMU_OK)
    give_up("no machine for TILEEMU_TARGET, TILEEMU_NUMERICS and TILEEMU_BACKEND",
            tileemu_status_name(status));
  return machine;
}

static void add_to_total(const thread *part) {
  if (tileemu_merge(process.total, part->machine) != TILEEMU_OK) give_up("the report", "out of memory");
}

static void end_thread(void *argument) {
  thread *ended = argument, **link = &process.threads;
  lock();
  while (*link != ended) link = &(*link)->next;
  *link = ended->next;
  add_to_total(ended);
  unlock();
  tileemu_destroy(ended->machine);
  free(ended);
  current = NULL;
}

/* With the lock held. It waits for the first intrinsic, so that a program can set the variables itself. */
static void read_environment(void) {
  if (process.total) return;
  read_option("TILEEMU_TARGET", "target");
  read_option("TILEEMU_NUMERICS", "numerics");
  read_option("TILEEMU_BACKEND", "backend");
  process.options.check = is_on("TILEEMU_CHECK");
  process.total = create_machine();
}

static void forget_results(tileemu_machine *machine) {
  memset(&machine->results.stats, 0, sizeof machine->results.stats);
  memset(&machine->results.findings, 0, sizeof machine->results.findings);
}

/* A child keeps the tiles of the thread that forked, and answers only for what it does itself. The machines
 * of the other threads may be half-way through a step, so they are not touched. */
static void start_child(void) {
  process.forked = true;
  process.threads = current;
  if (process.total) forget_results(process.total);
  if (current) {
    current->next = NULL;
    forget_results(current->machine);
  }
  unlock();
}

static void start_process(void) {
  if (pthread_key_create(&process.key, end_thread) != 0 || pthread_atfork(lock, unlock, start_child) != 0)
    give_up("the drop-in intrinsics", "cannot watch for the end of threads, or for fork");
  process.started = true;
}

void tileemu_intrin_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_process);
}

static void start_thread(void) {
  tileemu_intrin_start(); /* another file's constructor can come before the header's */
  current = malloc(sizeof *current);
  if (!current) give_up("a new thread", "out of memory");
  lock();
  read_environment();
  *current = (thread){create_machine(), process.threads};
  process.threads = current;
  /* Without the key a thread's machine stays in the list, and is still counted. */
  if (process.started) (void)pthread_setspecific(process.key, current);
  unlock();
}

tileemu_machine *tileemu_intrin_at(const char *file, uint32_t line) {
  if (!current) start_thread();
  if (tileemu_set_location(current->machine, file, line) != TILEEMU_OK) give_up(file, "out of memory");
  return current->machine;
}

static void print(tileemu_machine *machine, tileemu_report_kind kind, FILE *out) {
  const char *text = tileemu_report(machine, kind);
  if (!text) give_up("the report", "out of memory");
  fputs(text, out);
}

void tileemu_intrin_fault(tileemu_status status) {
  const int number = status == TILEEMU_FAULT_GP || status == TILEEMU_FAULT_PF ? SIGSEGV : SIGILL;
  /* The report at exit may never come, and a finding may be the cause. */
  print(current->machine, TILEEMU_REPORT_FINDINGS, stderr);
  fputs(tileemu_fault_message(current->machine), stderr);
  (void)raise(number);
  /* The instruction would only fault again. */
  (void)signal(number, SIG_DFL);
  (void)raise(number);
  abort();
}

static void save_json(const char *path) {
  te_error error;
  te_output output;
  if (!te_output_open(&output, path, &error)) give_up(error.message, "");
  print(process.total, TILEEMU_REPORT_JSON, output.stream);
  if (!te_output_commit(&output, &error)) give_up(error.message, "");
}

/* With the lock held. True if there are findings. */
static bool report(void) {
  read_environment();
  for (const thread *live = process.threads; live; live = live->next) add_to_total(live);
  const te_results *results = &process.total->results;
  const bool ran = te_stats_instructions(&results->stats) || results->stats.faults;
  if (process.forked && !ran) return false;
  fflush(stdout);
  print(process.total, TILEEMU_REPORT_FINDINGS, stderr);
  if (!is_on("TILEEMU_QUIET")) {
    if (ran)
      print(process.total, TILEEMU_REPORT_SUMMARY, stderr);
    else
      fputs("tileemu: no tile instructions ran; a check of CPUID sees the real CPU\n", stderr);
  }
  const char *json = setting("TILEEMU_JSON");
  if (json) save_json(json);
  return results->findings.count > 0;
}

/* It runs after the program's exit handlers and destructors. The shared library is never unloaded; a static
 * copy in a plugin can be, and then no thread may be left to call end_thread. */
__attribute__((destructor(101))) static void end_process(void) {
  if (!process.started) return;
  lock();
  const bool found = report();
  process.started = false;
  pthread_key_delete(process.key);
  unlock();
  if (!found) return;
  fflush(NULL);
  _Exit(1);
}

#ifdef __linux__
long tileemu_intrin_syscall(long number, ...) {
  enum { GET_SUPPORTED = 0x1021, GET_PERMITTED = 0x1022, REQUEST = 0x1023, TILE_CONFIG = 17, TILE_DATA = 18 };
  long argument[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; i++) argument[i] = va_arg(list, long);
  va_end(list);
  const int code = number == SYS_arch_prctl ? (int)argument[0] : 0;
  if (code == REQUEST && (int)argument[1] == TILE_DATA) return 0;
  /* The parentheses keep the header's macro away. */
  const long result =
      (syscall)(number, argument[0], argument[1], argument[2], argument[3], argument[4], argument[5]);
  if ((code != GET_SUPPORTED && code != GET_PERMITTED) || !argument[1]) return result;
  uint64_t *features = (uint64_t *)argument[1];
  *features = (result == 0 ? *features : 0) | 1U << TILE_CONFIG | 1U << TILE_DATA;
  return 0;
}
#endif
