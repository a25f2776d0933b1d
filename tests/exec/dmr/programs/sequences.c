/* Runs each case of sequences.py and its twin on the same random registers: sequences ROUNDS [signals]. With
 * signals, a timer keeps interrupting them with a handler that uses every one of APX's registers. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { FLAGS = 32, ARITHMETIC_FLAGS = 0x8D5, WORDS = 8, ENOUGH_SIGNALS = 5000 };

uint64_t registers[FLAGS + 1], memory[WORDS];
extern const struct { void (*apx)(void), (*twin)(void); } cases[];

static volatile sig_atomic_t signals;

static void on_timer(int number) {
  (void)number;
  __asm__ volatile(".irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
                   "%{nf%} neg %%r\\n\n"
                   ".endr"
                   :
                   :
                   : "cc");
  signals++;
}

static uint64_t random_word(void) {
  static uint64_t state = 1;
  const uint64_t edges[] = {0, 1, UINT64_MAX, 0x7F, 0x8000, 0x80000000, UINT32_MAX, INT64_MAX};
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 62 ? state ^ state >> 29 : edges[state >> 40 & 7];
}

typedef struct snapshot {
  uint64_t words[FLAGS + 1 + WORDS];
} snapshot;

static snapshot run(void (*code)(void), snapshot state) {
  memcpy(registers, state.words, sizeof registers);
  memcpy(memory, state.words + FLAGS + 1, sizeof memory);
  code();
  registers[FLAGS] &= ARITHMETIC_FLAGS;
  memcpy(state.words, registers, sizeof registers);
  memcpy(state.words + FLAGS + 1, memory, sizeof memory);
  return state;
}

static int check(size_t number, int repeats) {
  snapshot before;
  for (size_t i = 0; i < FLAGS + 1 + WORDS; i++) before.words[i] = random_word();
  before.words[FLAGS] &= ARITHMETIC_FLAGS;
  const snapshot wanted = run(cases[number].twin, before);
  while (repeats--) {
    const snapshot got = run(cases[number].apx, before);
    if (memcmp(&got, &wanted, sizeof got) == 0) continue;
    for (size_t i = 0; i < FLAGS + 1 + WORDS; i++)
      if (got.words[i] != wanted.words[i])
        printf("case%zu, word %zu: %" PRIx64 " became %" PRIx64 ", not %" PRIx64 "\n", number, i,
               before.words[i], got.words[i], wanted.words[i]);
    return 1;
  }
  return 0;
}

int main(int argc, char **argv) {
  const int interrupts = argc > 2, rounds = (int)strtol(argv[1], NULL, 10);
  int failures = 0;
  signal(SIGALRM, on_timer);
  if (interrupts) setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  for (int round = 0; !failures && (round < rounds || (interrupts && signals < ENOUGH_SIGNALS * rounds));
       round++)
    for (size_t number = 0; cases[number].apx; number++) failures += check(number, interrupts ? 20 : 1);
  return failures != 0;
}
