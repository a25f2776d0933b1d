/* Gives each thread of a replay a checker, and tells it what the records do besides running ops. */
#include "trace/replay_checker.h"
#include <stdlib.h>

te_replay_checker *te_replay_checker_attach(te_replay *replay, uint32_t disabled) {
  te_replay_checker *checker = calloc(1, sizeof *checker);
  if (!checker) return NULL;
  checker->replay = replay;
  checker->disabled = disabled;
  return checker;
}

void te_replay_checker_free(te_replay_checker *checker) {
  free(checker);
}
