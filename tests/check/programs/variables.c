/* Tile rows in static, thread-local and stack variables. Unmended, each tile is one byte too far along. */
#include "cases.h"
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

uint8_t weights[TILE];
static _Thread_local uint8_t panel[2][TILE];

static void global(void) {
  LOAD(0, weights + !mended, ROW); /* wrong in global */
}

static void constant(void) {
  static const uint8_t table[TILE] = {1};
  LOAD(0, table + TILE - ROW - !mended, -ROW); /* wrong in constant */
}

static void *use_panel(void *unused) {
  configure();
  LOAD(0, panel[1] + !mended, ROW); /* wrong in thread_local_array */
  return unused;
}

static void thread_local_array(void) {
  pthread_t thread;
  use_panel(NULL);
  pthread_create(&thread, NULL, use_panel, NULL);
  pthread_join(thread, NULL);
}

APART void kernel(const uint8_t *rows) {
  LOAD(0, rows + !mended, ROW); /* wrong in caller, aligned, scopes, fiber */
}

APART void driver(const uint8_t *rows, int depth) {
  uint8_t other[100] = {0};
  BARRIER(other);
  if (depth)
    driver(rows, depth - 1);
  else
    kernel(rows);
  BARRIER(other);
}

APART void caller(void) {
  uint8_t packed[TILE] = {0};
  driver(packed, 3);
  BARRIER(packed);
}

/* Such a frame is realigned, and needs a third register to find its variables. */
APART void aligned(void) {
  _Alignas(64) uint8_t packed[TILE] = {0};
  uint8_t *extra = __builtin_alloca((size_t)getpid() % 2 + 1);
  BARRIER(extra);
  driver(packed, 0);
  BARRIER(packed);
}

/* The compiler gives both arrays one slot. */
APART void scopes(void) {
  {
    uint8_t large[4 * TILE] = {0};
    LOAD(0, large + TILE / 2, ROW);
  }
  {
    uint8_t packed[TILE] = {0};
    kernel(packed);
    BARRIER(packed);
  }
}

static void fiber(void) {
  static ucontext_t scheduler, task;
  getcontext(&task);
  task.uc_stack = (stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
  task.uc_link = &scheduler;
  makecontext(&task, caller, 0);
  swapcontext(&scheduler, &task);
}

/* The addresses of a library's array come back as a mapping. */
static void library(void) {
  void *handle = dlopen("./libtable.so", RTLD_NOW);
  const uint8_t *table = dlsym(handle, "table");
  LOAD(0, table + !mended, ROW); /* wrong in library */
  dlclose(handle);
  void *page = (void *)((uintptr_t)table & -4096);
  if (mmap(page, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != page) exit(3);
  LOAD(0, table + TILE / 2, ROW);
}

/* The array's size is not known, so the tile must reach the return address to be caught. */
APART void sized(void) {
  uint8_t rows[(mended ? TILE : ROW) + getpid() % 2];
  memset(rows, 0, sizeof rows);
  LOAD(0, rows, ROW); /* wrong in sized */
}

static void unchecked(void) {
  const void *mapping = mmap(NULL, TILE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < 3; i++) LOAD(0, mapping, ROW); /* in a mapping */
  uint8_t *rows = __builtin_alloca((size_t)getpid() % 2 + TILE);
  STORE(0, rows, ROW); /* of no fixed size */
  LOAD(0, rows, ROW);  /* from the stack */
}

static void members(void) {
  static struct pair { uint8_t a[TILE / 2], b[TILE / 2]; } fixed;
  struct pair automatic;
  struct {
    uint8_t only[TILE];
  } wrapped;
  STORE(0, fixed.a, ROW); /* into the next member */
  STORE(0, automatic.a, ROW);
  STORE(0, wrapped.only, ROW);
}

MAIN(CASE(members), CASE(global), CASE(constant), CASE(thread_local_array), CASE(caller), CASE(aligned),
     CASE(scopes), CASE(fiber), CASE(library), CASE(sized), CASE(unchecked))
