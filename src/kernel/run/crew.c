/* Work-groups run in rounds, on trial. Helpers take them by rising number and write straight to memory, while
 * the ledger watches. A round in which order could have mattered is undone, and the lead runs it in order.
 * That is so if helpers shared a byte that one wrote, or one printed, stopped or found something new. */
#include "kernel/run/crew.h"
#include "base/clock.h"
#include "base/thread.h"
#include <fenv.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { GROWTH = 4, HELPER_STACK_BYTES = 1 << 20 };

/* Rounds grow until they take this long. Short ones waste little when they fail, and long ones at their end.
 */
static const double round_seconds = 0.5;

typedef struct helper {
  te_crew *crew;
  te_worker *worker;
  pthread_t thread;
} helper;

struct te_crew {
  te_device *device;
  te_worker *lead;
  uint32_t threads;
  helper *helpers; /* the first runs on the caller's thread */
  te_ledger *ledger;
  FILE *output; /* the helpers' */

  const te_dispatch *dispatch;
  _Atomic uint64_t next;
  uint64_t end;
  _Atomic bool failed, interrupted;
  atomic_flag ticking;
  double started, next_look; /* for conflicts, in seconds from the start of the round */
};

static ssize_t fail_round(void *crew, const char *text, size_t size) {
  (void)text;
  ((te_crew *)crew)->failed = true;
  return (ssize_t)size;
}

static uint32_t usable_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
}

te_crew *te_crew_create(te_device *device, te_worker *lead, uint32_t threads) {
  te_crew *crew = calloc(1, sizeof *crew);
  if (!crew) return NULL;
  crew->device = device;
  crew->lead = lead;
  /* The checker and the recorder follow one order. */
  crew->threads = !te_monitor_only_counts(&lead->monitor) ? 1 : threads ? threads : usable_cores();
  return crew;
}

void te_crew_destroy(te_crew *crew) {
  if (!crew) return;
  for (uint32_t i = 0; crew->helpers && i < crew->threads; i++) te_worker_destroy(crew->helpers[i].worker);
  if (crew->output) fclose(crew->output);
  te_ledger_destroy(crew->ledger);
  free(crew->helpers);
  free(crew);
}

/* A work-group that has seen memory too early may loop for ever, so conflicts are looked for meanwhile too.
 */
static bool tick(void *context, const te_worker *worker) {
  te_crew *crew = context;
  const te_watcher *watcher = &crew->lead->watcher;
  if (!atomic_flag_test_and_set(&crew->ticking)) {
    if (watcher->tick && !watcher->tick(watcher->context, worker)) crew->interrupted = true;
    if (te_seconds() - crew->started > crew->next_look) {
      crew->next_look *= 2;
      if (te_ledger_has_conflict(crew->ledger)) crew->failed = true;
    }
    atomic_flag_clear(&crew->ticking);
  }
  return !crew->failed && !crew->interrupted;
}

/* Returns how many there are, which is fewer than wanted when memory is short. */
static uint32_t hire(te_crew *crew, uint32_t wanted) {
  if (!crew->helpers) crew->helpers = calloc(crew->threads, sizeof *crew->helpers);
  if (!crew->ledger) crew->ledger = te_ledger_create();
  if (!crew->output && (crew->output = fopencookie(crew, "w", (cookie_io_functions_t){.write = fail_round})))
    setvbuf(crew->output, NULL, _IONBF, 0);
  if (!crew->helpers || !crew->output || !crew->ledger ||
      !te_ledger_open(crew->ledger, &crew->device->memory))
    return 0;
  for (uint32_t i = 0; i < wanted; i++) {
    if (crew->helpers[i].worker) continue;
    te_worker *worker = te_worker_create(crew->device, crew->output, (te_record_sink){0});
    if (!worker) return i;
    te_worker_use_ledger(worker, crew->ledger, i);
    worker->watcher = (te_watcher){crew, tick};
    crew->helpers[i] = (helper){.crew = crew, .worker = worker};
  }
  return wanted;
}

static bool has_new_finding(const te_worker *lead, const te_worker *worker) {
  const te_findings *known = &lead->results.findings, *found = &worker->results.findings;
  for (const te_finding *finding = found->items; finding < found->items + found->count; finding++) {
    const te_finding *same = known->items, *end = same + known->count;
    while (same < end && (same->site != finding->site || te_code_of[same->kind] != te_code_of[finding->kind]))
      same++;
    if (same == end) return true;
  }
  return found->dropped;
}

static void *help(void *context) {
  const helper *own = context;
  te_crew *crew = own->crew;
  bool going = te_worker_start(own->worker, crew->dispatch);
  while (going && !crew->failed && !crew->interrupted && !te_ledger_is_crowded(crew->ledger)) {
    const uint64_t number = atomic_fetch_add(&crew->next, 1);
    if (number >= crew->end) break;
    going = te_worker_run(own->worker, number) && !has_new_finding(crew->lead, own->worker);
  }
  if (!going) crew->failed = true;
  return NULL;
}

/* Returns how many took part. */
static uint32_t run_helpers(te_crew *crew, uint32_t wanted) {
  uint32_t count = 1;
  while (count < wanted && te_start_quiet_thread(&crew->helpers[count].thread, HELPER_STACK_BYTES, help,
                                                 &crew->helpers[count]) == 0)
    count++;
  help(crew->helpers);
  for (uint32_t i = 1; i < count; i++) pthread_join(crew->helpers[i].thread, NULL);
  return count;
}

/* The lead takes over the stop of the earliest work-group that was running. */
static void pass_on_interruption(te_crew *crew, uint32_t count) {
  const te_worker *earliest = NULL;
  for (uint32_t i = 0; i < count; i++) {
    const te_worker *worker = crew->helpers[i].worker;
    if (worker->stop.kind == TE_STOP_INTERRUPTED &&
        (!earliest || worker->group_number < earliest->group_number))
      earliest = worker;
  }
  if (!earliest) return;
  crew->lead->stop = earliest->stop;
  crew->lead->current_site = earliest->current_site;
}

typedef enum verdict { KEPT, RETRY, IN_ORDER, ALL_IN_ORDER } verdict;

/* Tries the work-groups from `first` up to `*end`, which it lowers to those that were started. */
static verdict try_round(te_crew *crew, uint32_t helpers, uint64_t first, uint64_t *end) {
  crew->next = first;
  crew->end = *end;
  crew->failed = crew->interrupted = false;
  crew->started = te_seconds();
  crew->next_look = round_seconds;
  const uint32_t count = run_helpers(crew, helpers);
  if (crew->next < *end) *end = crew->next;
  const verdict found = crew->interrupted                      ? KEPT
                        : te_ledger_has_conflict(crew->ledger) ? ALL_IN_ORDER
                        : te_ledger_has_missed(crew->ledger)   ? RETRY
                        : crew->failed                         ? IN_ORDER
                                                               : KEPT;
  te_ledger_clear(crew->ledger, found != KEPT);
  if (crew->interrupted) pass_on_interruption(crew, count);
  for (uint32_t i = 0; i < count; i++) {
    if (found == KEPT && !te_worker_absorb(crew->lead, crew->helpers[i].worker))
      te_worker_fail(crew->lead, TE_STOP_NO_MEMORY, "out of memory");
    te_worker_forget(crew->helpers[i].worker);
  }
  return found;
}

static void run_in_order(te_worker *lead, uint64_t first, uint64_t end) {
  while (first < end && !lead->stop.kind) te_worker_run(lead, first++);
}

static void run_rounds(te_crew *crew) {
  const uint64_t total = te_group_count(crew->dispatch);
  const uint32_t wanted = total < crew->threads ? (uint32_t)total : crew->threads;
  const uint32_t helpers = wanted > 1 ? hire(crew, wanted) : 0;
  uint64_t done = 0, size = (uint64_t)GROWTH * helpers, penalty = 1;
  while (helpers > 1 && total - done > 1 && !crew->lead->stop.kind) {
    uint64_t end = (total - done) / 2 < size ? total : done + size;
    const verdict found = try_round(crew, helpers, done, &end);
    if (found == ALL_IN_ORDER) break;
    if (found == RETRY) continue;
    if (found == IN_ORDER) {
      /* A kernel that keeps failing is tried ever more rarely. */
      end = total - end < penalty ? total : end + penalty;
      penalty *= GROWTH;
      run_in_order(crew->lead, done, end);
    } else if (end - done == size && te_seconds() - crew->started < round_seconds) {
      size *= GROWTH;
    }
    done = end;
  }
  run_in_order(crew->lead, done, total);
}

/* A host may have changed the rounding, or flush denormals. */
bool te_crew_run(te_crew *crew, const te_dispatch *dispatch) {
  fenv_t host;
  fegetenv(&host);
  fesetenv(FE_DFL_ENV);
  crew->dispatch = dispatch;
  crew->lead->counts.launches++;
  if (te_worker_start(crew->lead, dispatch)) run_rounds(crew);
  fesetenv(&host);
  return !crew->lead->stop.kind;
}
