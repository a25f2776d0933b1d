/* Reads /proc/self/maps, whose lines start "START-END rwxp". */
#include "exec/runtime/load/mappings.h"
#include <fcntl.h>
#include <sys/mman.h>

enum { LINE_START_BYTES = 48 };

static void parse_line(const char *line, te_mapping *mapping) {
  mapping->start = te_read_digits(&line, 16);
  line++;
  mapping->end = te_read_digits(&line, 16);
  const char *flags = line + 1;
  mapping->protection = (flags[0] == 'r' ? PROT_READ : 0) | (flags[1] == 'w' ? PROT_WRITE : 0) |
                        (flags[2] == 'x' ? PROT_EXEC : 0);
  mapping->shared = flags[3] != 'p';
}

static bool find_in(const char *path, uint64_t address, te_mapping *mapping) {
  const int64_t file = TE_SYSTEM(open, te_address(path), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  char chunk[TE_PAGE_BYTES] = "", line[LINE_START_BYTES + 8] = "";
  uint32_t length = 0;
  *mapping = (te_mapping){0};
  while (mapping->end <= address) {
    const int64_t size = TE_SYSTEM(read, (uint64_t)file, te_address(chunk), sizeof chunk);
    if (size <= 0) break;
    for (int64_t i = 0; i < size && mapping->end <= address; i++) {
      if (length < LINE_START_BYTES) line[length++] = chunk[i];
      if (chunk[i] != '\n') continue;
      parse_line(line, mapping);
      length = 0;
    }
  }
  TE_SYSTEM(close, (uint64_t)file);
  return mapping->start <= address && address < mapping->end;
}

/* Both are needed: /proc/self/maps is empty once the main thread has ended, but is the only one in which QEMU
 * shows its guest's addresses. */
bool te_find_mapping(uint64_t address, te_mapping *mapping) {
  return find_in("/proc/self/maps", address, mapping) || find_in("/proc/thread-self/maps", address, mapping);
}
