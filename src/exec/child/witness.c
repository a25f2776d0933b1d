/* The witness: a process in tileemu's process group that only collects signals. Linux does not say whether a
 * signal was sent to a process or to its group, but one that the witness has too was sent to the group. It
 * starts with every signal blocked. */
#include "exec/child/witness.h"
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WATCH_MILLISECONDS = 50 };

/* Where /proc cannot tell, tileemu waits for a SIGCONT of its own. */
static bool is_running(int32_t process) {
  char text[128];
  snprintf(text, sizeof text, "/proc/%d/stat", process);
  FILE *file = fopen(text, "r");
  if (!file) return false;
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  const char *name_end = strrchr(text, ')');
  return name_end && name_end[1] && name_end[2] != 'T';
}

static te_signal_set answer(te_question question, pid_t parent) {
  siginfo_t info = {0};
  if (question.kind != TE_QUESTION_TAKE) return te_pending_signals();
  const te_signal_set set = TE_SIGNAL_BIT(question.subject);
  return te_take_signal(set, 0, &info) && !(info.si_code == SI_USER && info.si_pid == parent) ? set : 0;
}

int main(void) {
  const pid_t parent = getppid();
  for (te_question question; read(STDIN_FILENO, &question, sizeof question) == sizeof question;) {
    const te_signal_set set = answer(question, parent);
    if (write(STDIN_FILENO, &set, sizeof set) != sizeof set) break;
    struct pollfd next = {STDIN_FILENO, POLLIN, 0};
    while (question.kind == TE_QUESTION_WATCH && poll(&next, 1, WATCH_MILLISECONDS) == 0)
      if (is_running(question.subject)) kill(parent, SIGCONT);
  }
  return 0;
}
