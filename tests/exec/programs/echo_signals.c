/* Prints its process id, and then "NUMBER VALUE" for each signal. With an argument it first leaves its group,
 * or leaves SIGTSTP to stop it. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void echo(int number, siginfo_t *info, void *context) {
  (void)context;
  dprintf(STDOUT_FILENO, "%d %d\n", number, info->si_code == SI_QUEUE ? info->si_value.sival_int : 0);
}

int main(int argc, char **argv) {
  struct sigaction action = {.sa_sigaction = echo, .sa_flags = SA_SIGINFO};
  sigfillset(&action.sa_mask);
  for (int number = 1; number <= SIGRTMAX; number++) sigaction(number, &action, NULL);
  if (argc > 1 && strcmp(argv[1], "leaves") == 0) setpgid(0, 0);
  if (argc > 1 && strcmp(argv[1], "stops") == 0) signal(SIGTSTP, SIG_DFL);
  dprintf(STDOUT_FILENO, "%d\n", getpid());
  for (;;) pause();
}
