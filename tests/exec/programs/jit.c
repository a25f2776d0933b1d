/* Generated code that gets hot, and is then rewritten in each of the usual ways. */
#include "cases.h"
#include <stdatomic.h>

enum { CALLS = 300, VERSIONS = 6, RWX = PROT_READ | PROT_WRITE | PROT_EXEC };

/* Returns `tag`, after one or two multiplies into tmm0. */
typedef struct kernel {
  uint8_t zero[5], first[5], move, tag[4], second[5], ret;
} kernel;

typedef int kernel_fn(void);

static kernel kernel_of(int version) {
  kernel code = {.zero = {0xC4, 0xE2, 0x7B, 0x49, 0xC0},   /* tilezero tmm0 */
                 .first = {0xC4, 0xE2, 0x6B, 0x5E, 0xC1},  /* tdpbssd tmm0, tmm1, tmm2 */
                 .move = 0xB8,                             /* mov eax, tag */
                 .second = {0xC4, 0xE2, 0x6B, 0x5E, 0xC1}, /* the same, or into tmm3 */
                 .ret = 0xC3};
  memcpy(code.tag, &version, sizeof code.tag);
  if (version % 2) code.second[4] = 0xD9;
  return code;
}

static void write_kernel(uint8_t *where, int version) {
  const kernel code = kernel_of(version);
  memcpy(where, &code, sizeof code);
}

static void run_kernel(const uint8_t *where, int version) {
  load_operands(1, 1);
  for (int i = 0; i < CALLS; i++) {
    CHECK(((kernel_fn *)where)() == version);
    CHECK(accumulator() == (version % 2 ? 1 : 2) * ROW_BYTES);
  }
}

static void rewrite_at(size_t offset) {
  uint8_t *code = map_pages(2, RWX) + offset;
  start_amx();
  for (int version = 0; version < VERSIONS; version++) {
    write_kernel(code, version);
    run_kernel(code, version);
  }
}

static void writable_and_executable(void) {
  rewrite_at(0);
}

static void across_pages(void) {
  rewrite_at(PAGE - 2);
  rewrite_at(PAGE - 13);
}

/* The rest must be found as it was written, whatever has been done to it meanwhile. */
static void one_field(void) {
  kernel *code = (kernel *)map_pages(1, RWX);
  start_amx();
  write_kernel((uint8_t *)code, 0);
  for (int version = 0; version < 2 * VERSIONS; version += 2) {
    code->tag[0] = (uint8_t)version;
    const kernel wanted = kernel_of(version);
    __asm__ volatile("" : : : "memory");
    CHECK(memcmp(code, &wanted, sizeof wanted) == 0);
    run_kernel((uint8_t *)code, version);
  }
}

static void write_xor_execute(void) {
  uint8_t *code = map_pages(1, PROT_NONE);
  start_amx();
  for (int version = 0; version < VERSIONS; version++) {
    CHECK(mprotect(code, PAGE, PROT_READ | PROT_WRITE) == 0);
    write_kernel(code, version);
    CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
    run_kernel(code, version);
  }
}

static void two_views(void) {
  const int file = memfd_create("code", 0);
  CHECK(file >= 0 && ftruncate(file, PAGE) == 0);
  uint8_t *data = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const uint8_t *code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
  CHECK(data != MAP_FAILED && code != MAP_FAILED);
  start_amx();
  for (int version = 0; version < VERSIONS; version++) {
    write_kernel(data, version);
    run_kernel(code, version);
  }
}

static void mapped_anew(void) {
  uint8_t *code = map_pages(1, RWX);
  start_amx();
  for (int version = 0; version < VERSIONS; version++) {
    if (version % 3 == 0) CHECK(munmap(code, PAGE) == 0);
    if (version % 3 == 2)
      CHECK(madvise(code, PAGE, MADV_DONTNEED) == 0);
    else
      CHECK(mmap(code, PAGE, RWX, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == code);
    write_kernel(code, version);
    run_kernel(code, version);
  }
}

static void moved(void) {
  uint8_t *code = map_pages(1, RWX), *other = map_pages(1, RWX);
  start_amx();
  write_kernel(code, 1);
  write_kernel(other, 2);
  run_kernel(code, 1);
  run_kernel(other, 2);
  CHECK(mremap(code, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, other) == other);
  run_kernel(other, 1);
}

/* mremap wants its range to be one mapping. */
static void grown(void) {
  uint8_t *code = map_pages(3, RWX);
  start_amx();
  write_kernel(code + PAGE, 1);
  run_kernel(code + PAGE, 1);
  code = mremap(code, 3 * PAGE, 300 * PAGE, MREMAP_MAYMOVE);
  CHECK(code != MAP_FAILED);
  run_kernel(code + PAGE, 1);
}

static atomic_bool stop;

static void *run_until_stopped(void *code) {
  while (!stop) run_kernel(code, 0);
  return NULL;
}

/* As a JIT does that appends to a page which other threads are running. */
static void beside_running_code(void) {
  uint8_t *code = map_pages(1, RWX);
  start_amx();
  write_kernel(code + 6, 0);
  const pthread_t threads[] = {start_thread(run_until_stopped, code + 6),
                               start_thread(run_until_stopped, code + 6)};
  for (int version = 1; version < 40; version++) {
    write_kernel(code + 64 * version, version);
    run_kernel(code + 64 * version, version);
  }
  stop = true;
  join(threads[0]);
  join(threads[1]);
}

static void far_from_everything(void) {
  uint8_t *reserved =
      mmap(NULL, (size_t)6 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(reserved != MAP_FAILED);
  uint8_t *code = reserved + ((size_t)3 << 30);
  CHECK(mprotect(code, PAGE, RWX) == 0);
  start_amx();
  write_kernel(code, 1);
  run_kernel(code, 1);
}

/* On a host with AMX these three instructions do not trap. */
static void configures_itself(void) {
  static const uint8_t source[][6] = {{0xC4, 0xE2, 0x78, 0x49, 0x07, 0xC3},  /* ldtilecfg [rdi] */
                                      {0xC4, 0xE2, 0x79, 0x49, 0x07, 0xC3},  /* sttilecfg [rdi] */
                                      {0xC4, 0xE2, 0x78, 0x49, 0xC0, 0xC3}}; /* tilerelease */
  typedef void config_fn(tile_config *);
  uint8_t *code = memcpy(map_pages(1, RWX), source, sizeof source);
  config_fn *load = (config_fn *)code, *store = (config_fn *)(code + 6), *release = (config_fn *)(code + 12);
  tile_config config = full_config(), saved = {0};
  CHECK(request_amx() == 0);
  load(&config);
  multiply_and_check(2, 3);
  load(&config);
  CHECK(accumulator() == 0);
  store(&saved);
  CHECK(saved.palette == 1 && saved.rows[7] == ROWS);
  release(NULL);
  CHECK(current_config().palette == 0);
  load(&saved);
  multiply_and_check(4, 5);
}

MAIN(CASE(writable_and_executable), CASE(across_pages), CASE(one_field), CASE(write_xor_execute),
     CASE(two_views), CASE(mapped_anew), CASE(moved), CASE(grown), CASE(beside_running_code),
     CASE(far_from_everything), CASE(configures_itself))
