/* What the programs in this folder share. Each is a table of cases, of which its first argument names one. A
 * case knows nothing of tileemu: it checks what Linux does on a CPU with AMX, and exits with 0 if it did. */
#ifndef EXEC_CASES_H
#define EXEC_CASES_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : failed(__FILE__, __LINE__, #condition))

_Noreturn static inline void failed(const char *file, int line, const char *condition) {
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
  _exit(1);
}

typedef struct test_case {
  const char *name;
  void (*run)(void);
} test_case;

#define CASE(name)                                                                                           \
  { #name, name }
#define MAIN(...)                                                                                            \
  int main(int argc, char **argv) {                                                                          \
    static const test_case cases[] = {__VA_ARGS__, {0}};                                                     \
    return run_case(cases, argc == 2 ? argv[1] : "");                                                        \
  }

static inline int run_case(const test_case *cases, const char *name) {
  while (cases->name && strcmp(cases->name, name) != 0) cases++;
  CHECK(cases->name);
  cases->run();
  return 0;
}

enum { PAGE = 4096, ROWS = 16, ROW_BYTES = 64 };
enum { GET_SUPPORTED = 0x1021, GET_PERMITTED = 0x1022, REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };

typedef struct tile_config {
  uint8_t palette, start_row, reserved[14];
  uint16_t colsb[16];
  uint8_t rows[16];
} tile_config;

#define LOAD_CONFIG(config) __asm__ volatile("ldtilecfg %0" : : "m"(config))
#define RELEASE() __asm__ volatile("tilerelease")
#define ZERO(tile) __asm__ volatile("tilezero %tmm" #tile)
#define MULTIPLY(c, a, b) __asm__ volatile("tdpbssd %tmm" #b ", %tmm" #a ", %tmm" #c)
#define LOAD(tile, from, stride)                                                                             \
  __asm__ volatile("tileloadd (%0,%1), %%tmm" #tile : : "r"(from), "r"((long)(stride)) : "memory")
#define STORE(tile, to, stride)                                                                              \
  __asm__ volatile("tilestored %%tmm" #tile ", (%0,%1)" : : "r"(to), "r"((long)(stride)) : "memory")

static inline long request_amx(void) {
  return syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA);
}

static inline bool has_permission(void) {
  uint64_t mask = 0;
  CHECK(syscall(SYS_arch_prctl, GET_PERMITTED, &mask) == 0);
  return mask >> TILE_DATA & 1;
}

static inline tile_config full_config(void) {
  tile_config config = {.palette = 1};
  for (int tile = 0; tile < 8; tile++) {
    config.rows[tile] = ROWS;
    config.colsb[tile] = ROW_BYTES;
  }
  return config;
}

static inline void configure(void) {
  const tile_config config = full_config();
  LOAD_CONFIG(config);
}

static inline void start_amx(void) {
  CHECK(request_amx() == 0);
  configure();
}

static inline tile_config current_config(void) {
  tile_config config = {.palette = UINT8_MAX};
  __asm__ volatile("sttilecfg %0" : "+m"(config));
  return config;
}

/* Puts `a` in every byte of tmm1 and `b` in every byte of tmm2, and clears tmm0. */
static inline void load_operands(int a, int b) {
  int8_t row[ROW_BYTES];
  memset(row, a, sizeof row);
  LOAD(1, row, 0);
  memset(row, b, sizeof row);
  LOAD(2, row, 0);
  ZERO(0);
}

/* The value that every element of tmm0 must share. */
static inline int32_t accumulator(void) {
  int32_t c[ROWS * ROWS];
  memset(c, 0x55, sizeof c);
  STORE(0, c, ROW_BYTES);
  for (int i = 0; i < ROWS * ROWS; i++) CHECK(c[i] == c[0]);
  return c[0];
}

/* One multiply, on configured tiles. */
static inline void multiply_and_check(int a, int b) {
  load_operands(a, b);
  MULTIPLY(0, 1, 2);
  CHECK(accumulator() == ROW_BYTES * a * b);
}

typedef void handler_fn(int number, siginfo_t *info, void *context);

static inline void handle(int number, handler_fn *handler, int flags) {
  const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
  CHECK(sigaction(number, &action, NULL) == 0);
}

static inline uint8_t *map_pages(size_t count, int protection) {
  uint8_t *pages = mmap(NULL, count * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED);
  return pages;
}

static inline int use_alternate_stack(size_t size) {
  /* The page below it catches an overflow. */
  uint8_t *pages = map_pages(size / PAGE + 2, PROT_READ | PROT_WRITE);
  CHECK(mprotect(pages, PAGE, PROT_NONE) == 0);
  return sigaltstack(&(stack_t){.ss_sp = pages + PAGE, .ss_size = size}, NULL);
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, function, argument) == 0);
  return thread;
}

static inline void *join(pthread_t thread) {
  void *result = NULL;
  CHECK(pthread_join(thread, &result) == 0);
  return result;
}

static inline void wait_for_success(pid_t child) {
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

#endif
