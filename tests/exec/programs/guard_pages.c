/* A tile load or store that meets a guard page stops at that row, and resumes there. */
#include "cases.h"
#include <ucontext.h>

enum { FAULTING_ROW = 5, CONFIG_AT = 2752, TRAP_PAGE = 14, ERROR_WAS_WRITE = 2 };

extern const uint8_t the_load[], the_store[], the_pointer_load[];
static uint8_t *matrix, *guard;
static const uint8_t *instruction;
static volatile sig_atomic_t faults;

/* The rows before the guard are changed here, so doing them again would show. */
static void open_guard(int number, siginfo_t *info, void *context) {
  const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
  const tile_config *saved = (const tile_config *)((const uint8_t *)machine->fpregs + CONFIG_AT);
  CHECK(number == SIGSEGV && info->si_code == SEGV_ACCERR && info->si_addr == guard);
  CHECK(machine->gregs[REG_RIP] == (greg_t)instruction && machine->gregs[REG_TRAPNO] == TRAP_PAGE);
  CHECK(!(machine->gregs[REG_ERR] & ERROR_WAS_WRITE) == (instruction == the_load));
  CHECK(saved->start_row == FAULTING_ROW);
  CHECK(matrix[(FAULTING_ROW - 1) * ROW_BYTES] == 1);
  memset(matrix, 2, FAULTING_ROW * ROW_BYTES);
  CHECK(mprotect(guard, PAGE, PROT_READ | PROT_WRITE) == 0);
  faults++;
}

/* The faulting row starts `overhang` bytes before the guard. */
static void prepare(const uint8_t *faulting, int fill, int overhang) {
  guard = map_pages(2, PROT_READ | PROT_WRITE) + PAGE;
  matrix = memset(guard - FAULTING_ROW * ROW_BYTES - overhang, fill, ROWS * ROW_BYTES);
  instruction = faulting;
  CHECK(mprotect(guard, PAGE, PROT_NONE) == 0);
  handle(SIGSEGV, open_guard, 0);
  start_amx();
}

__attribute__((noinline)) static void load_matrix(void) {
  __asm__ volatile("tilezero %%tmm0\n"
                   "lea 0(%0), %%rax\n"
                   "the_load: tileloadd (%%rax,%1), %%tmm0\n"
                   "tilezero %%tmm1"
                   :
                   : "r"(matrix), "r"((long)ROW_BYTES)
                   : "rax", "memory");
}

static void load(void) {
  for (int round = 0; round < 4; round++) {
    prepare(the_load, 1, round * 20);
    load_matrix();
    CHECK(faults == round + 1 && accumulator() == 0x01010101 && current_config().start_row == 0);
  }
}

static void store(void) {
  uint8_t ones[ROW_BYTES];
  memset(ones, 1, sizeof ones);
  prepare(the_store, 0, 0);
  LOAD(0, ones, 0);
  __asm__ volatile("the_store: tilestored %%tmm0, (%0,%1)" : : "r"(matrix), "r"((long)ROW_BYTES) : "memory");
  CHECK(faults == 1);
  for (int i = 0; i < ROWS * ROW_BYTES; i++) CHECK(matrix[i] == (i < FAULTING_ROW * ROW_BYTES ? 2 : 1));
}

/* Only the rows are accessed, not what lies between or after them. */
static void gaps(void) {
  uint8_t *pages = map_pages(2 * ROWS, PROT_READ | PROT_WRITE);
  for (int row = 0; row < ROWS; row++) {
    memset(pages + 2 * row * PAGE, 3, PAGE);
    CHECK(mprotect(pages + (2 * row + 1) * PAGE, PAGE, PROT_NONE) == 0);
  }
  start_amx();
  LOAD(0, pages + PAGE - ROW_BYTES, 2 * PAGE);
  CHECK(accumulator() == 0x03030303);
  STORE(1, pages + 2 * (ROWS - 1) * PAGE, -2 * PAGE);
  CHECK(pages[0] == 0 && pages[ROW_BYTES] == 3);
}

static void extend_file(int number, siginfo_t *info, void *context) {
  (void)context;
  CHECK(number == SIGBUS && info->si_addr == guard && ftruncate(STDIN_FILENO, 2 * PAGE) == 0);
  faults++;
}

static void end_of_file(void) {
  CHECK(dup2(memfd_create("short", 0), STDIN_FILENO) == 0 && ftruncate(STDIN_FILENO, PAGE) == 0);
  guard = (uint8_t *)mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, STDIN_FILENO, 0) + PAGE;
  handle(SIGBUS, extend_file, 0);
  start_amx();
  LOAD(0, guard - ROW_BYTES, ROW_BYTES);
  CHECK(faults == 1 && accumulator() == 0);
}

static void open_pointer(int number, siginfo_t *info, void *context) {
  const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  CHECK(number == SIGSEGV && info->si_code == SEGV_ACCERR && info->si_addr == guard + 16);
  CHECK(registers[REG_RIP] == (greg_t)the_pointer_load && registers[REG_RAX] == (greg_t)guard);
  CHECK(mprotect(guard, PAGE, PROT_READ) == 0);
  faults++;
}

/* Between tile instructions, a load of a pointer faults at its own place, and a prefetch never does. */
__attribute__((noinline)) static void pointer(void) {
  static uint8_t threes[ROW_BYTES];
  memset(threes, 3, sizeof threes);
  guard = map_pages(1, PROT_READ | PROT_WRITE);
  ((uint8_t **)guard)[2] = threes;
  handle(SIGSEGV, open_pointer, 0);
  start_amx();
  for (volatile int round = 0; round < 4; round++) {
    if (round % 2 == 0) CHECK(mprotect(guard, PAGE, PROT_NONE) == 0);
    load_operands(1, 2);
    __asm__ volatile("tdpbssd %%tmm2, %%tmm1, %%tmm0\n"
                     "mov (%0), %%rax\n"
                     "prefetcht1 (%%rax)\n"
                     "prefetchw (%2)\n"
                     "the_pointer_load: mov 8(%%rax,%1,8), %%rax\n"
                     "tileloadd (%%rax,%2), %%tmm2\n"
                     "tdpbssd %%tmm2, %%tmm1, %%tmm0"
                     :
                     : "r"(&guard), "r"(1L), "r"(0L)
                     : "rax", "memory");
    CHECK(faults == round / 2 + 1 && accumulator() == ROW_BYTES * (2 + 3));
  }
}

MAIN(CASE(load), CASE(store), CASE(gaps), CASE(end_of_file), CASE(pointer))
