/* Runs a dispatch in the user's sight: a terminal shows its progress, and Ctrl-C stops it in good order. */
#include "command/progress.h"
#include "launch/launch.h"
#include <signal.h>
#include <stdatomic.h>

static const int stop_signals[] = {SIGINT, SIGTERM};
static _Atomic int caught;

static void note_signal(int number) {
  caught = number;
}

static bool tick(void *progress, const te_worker *worker) {
  te_progress_update(progress, worker->group_number, "work-groups",
                     (double)worker->group_number / (double)te_group_count(&worker->dispatch));
  return !caught;
}

bool te_launch_kernel(te_launch *launch, const te_dispatch *dispatch) {
  static te_progress progress;
  const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
  struct sigaction old_actions[TE_COUNT(stop_signals)];
  for (size_t i = 0; i < TE_COUNT(stop_signals); i++) {
    sigaction(stop_signals[i], NULL, &old_actions[i]);
    if (old_actions[i].sa_handler != SIG_IGN) sigaction(stop_signals[i], &action, NULL);
  }
  progress = te_progress_start(!launch->request->options.quiet);
  launch->worker->watcher = (te_watcher){&progress, tick};
  const bool completed = te_crew_run(launch->crew, dispatch);
  te_progress_clear(&progress);
  for (size_t i = 0; i < TE_COUNT(stop_signals); i++) sigaction(stop_signals[i], &old_actions[i], NULL);
  return completed && (!caught || te_worker_fail(launch->worker, TE_STOP_INTERRUPTED,
                                                 "the kernel was interrupted at its end"));
}

void te_pass_on_interruption(void) {
  if (caught) raise(caught);
}
