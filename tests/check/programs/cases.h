/* What the programs with several cases share. The first argument names the case, and a second one mends it. A
 * comment of the form "wrong in CASE" marks the line that the checker must report. */
#ifndef CHECK_CASES_H
#define CHECK_CASES_H

#include "../mistakes/amx.h"

#define LOAD(tile, pointer, stride)                                                                          \
  __asm__ volatile("tileloadd (%0,%1,1), %%tmm" #tile : : "r"(pointer), "r"((long)(stride)) : "memory")
#define STORE(tile, pointer, stride)                                                                         \
  __asm__ volatile("tilestored %%tmm" #tile ", (%0,%1,1)" : : "r"(pointer), "r"((long)(stride)) : "memory")

#define APART __attribute__((noinline)) static

enum { ROWS = 16, ROW = 64, TILE = ROWS * ROW };

static bool mended;

static inline void configure(void) {
  const tile_config config = uniform_config(ROWS, ROW);
  LOAD_CONFIG(config);
}

typedef struct test_case {
  const char *name;
  void (*run)(void);
} test_case;

static inline int run_case(const test_case *cases, size_t count, int argc, char **argv) {
  if (argc < 2 || !request_amx()) return 77;
  mended = argc > 2;
  configure();
  for (size_t i = 0; i < count; i++) {
    if (strcmp(cases[i].name, argv[1]) != 0) continue;
    cases[i].run();
    _tile_release();
    return 0;
  }
  return 2;
}

#define CASE(name)                                                                                           \
  { #name, name }
#define MAIN(...)                                                                                            \
  int main(int argc, char **argv) {                                                                          \
    static const test_case cases[] = {__VA_ARGS__};                                                          \
    return run_case(cases, sizeof cases / sizeof *cases, argc, argv);                                        \
  }

#endif
