/* Generates kernels, and names them as code generators do for perf. Kernel n has n multiplies.
 *
 * generator HOW [COUNT]: HOW is plain, map, late (a map that is written at the end), dump, or reuse or churn,
 * in which COUNT kernels take one address in turn; churn writes a map. */
#include "../../check/mistakes/amx.h"
#include <fcntl.h>
#include <sys/mman.h>

typedef void kernel_fn(const void *data);

static uint8_t data[1024];

/* An early return that is never taken, a load of tmm1 from rdi, the multiplies and a return. */
static size_t generate(uint8_t *code, int multiplies) {
  static const uint8_t head[] = {0xB8, 64,   0,    0,    0,    0xC4, 0xE2, 0x7B,
                                 0x4B, 0x0C, 0x07, 0x85, 0xC0, 0x75, 0x01, 0xC3};
  static const uint8_t multiply[] = {0xC4, 0xE2, 0x6B, 0x5E, 0xC1};
  size_t size = sizeof head;
  memcpy(code, head, size);
  for (int i = 0; i < multiplies; i++, size += sizeof multiply)
    memcpy(code + size, multiply, sizeof multiply);
  code[size] = 0xC3;
  return size + 1;
}

static FILE *create(const char *folder, const char *kind, const char *extension) {
  char path[64];
  snprintf(path, sizeof path, "%s/%s-%d.%s", folder, kind, getpid(), extension);
  FILE *file = fopen(path, "w+");
  if (!file) exit(2);
  puts(path);
  return file;
}

static void put_numbers(FILE *file, size_t count, const uint64_t *numbers) {
  fwrite(numbers, sizeof *numbers, count, file);
}

/* Its load is line 10 of a file, and its multiplies are line 11. One that has moved was made elsewhere. */
static void dump_kernel(FILE *dump, const uint8_t *code, uint64_t size, const char name[8], bool has_moved) {
  const uint64_t now = (uintptr_t)code, start = has_moved ? now + 8192 : now;
  put_numbers(dump, 6, (uint64_t[]){2 | UINT64_C(74) << 32, 0, start, 2, start, 10});
  fwrite("gemm.py", 8, 1, dump);
  put_numbers(dump, 2, (uint64_t[]){start + 16, 11});
  fwrite("\xFF", 2, 1, dump);
  put_numbers(dump, 7, (uint64_t[]){(64 + size) << 32, 0, 0, start, start, size, start});
  fwrite(name, 8, 1, dump);
  fwrite(code, size, 1, dump);
  if (has_moved)
    put_numbers(dump, 8, (uint64_t[]){1 | UINT64_C(64) << 32, 0, 0, now, start, now, size, start});
}

int main(int argc, char **argv) {
  static const char names[][8] = {"first k", "second", "second"};
  const char *how = argv[1];
  const bool churns = strcmp(how, "churn") == 0 || strcmp(how, "reuse") == 0;
  const tile_config config = uniform_config(16, 64);
  uint8_t *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  FILE *map = strstr("map late churn", how) ? create("/tmp", "perf", "map") : NULL;
  FILE *dump = strcmp(how, "dump") == 0 ? create(".", "jit", "dump") : NULL;
  if (page == MAP_FAILED || !request_amx()) return 2;
  if (dump) {
    put_numbers(dump, 5, (uint64_t[]){0x4A695444 | UINT64_C(1) << 32, 40, 0, 0, 0});
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED) return 3;
  }
  LOAD_CONFIG(config);
  uint8_t *code = page;
  for (int i = 0; i < (argc > 2 ? atoi(argv[2]) : 3); i++) {
    const size_t size = generate(code, 1 + i % 16);
    if (map && churns) fprintf(map, "%lx %zx kernel_%d\n", (unsigned long)code, size, i + 1);
    if (map && !churns) fprintf(map, "0x%lx %zx %s \r\n", (unsigned long)code, size, names[i % 3]);
    if (dump) dump_kernel(dump, code, size, names[i % 3], i == 0);
    if (strcmp(how, "late") != 0) fflush(NULL);
    ((kernel_fn *)code)(data);
    if (!churns) code += size;
  }
  _tile_release();
}
