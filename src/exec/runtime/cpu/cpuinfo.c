/* /proc/cpuinfo: the program that opens it gets a file in memory, which describes the emulated CPU. */
#include "exec/runtime/cpu/cpuinfo.h"
#include "exec/runtime/cpu/cpuid.h"
#include "exec/runtime/cpu/cpuinfo_text.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { READ_BYTES = 64 << 10, LAST_CACHE = 3 };

static _Atomic uint64_t latest_device, latest_inode;

bool te_names_cpuinfo(int32_t directory, const char *path) {
  struct stat named = {0};
  return strcmp(basename(path), "cpuinfo") == 0 &&
         TE_SYSTEM(newfstatat, (uint64_t)directory, te_address(path), te_address(&named)) == 0 &&
         te_is_file_at(&named, TE_CPUINFO_PATH);
}

bool te_stands_for_cpuinfo(int32_t file) {
  struct stat status = {0};
  return latest_inode && TE_SYSTEM(fstat, (uint64_t)file, te_address(&status)) == 0 &&
         status.st_dev == latest_device && status.st_ino == latest_inode;
}

/* All of it comes from CPUID, as the kernel's does. */
static te_cpuinfo describe(te_cpu_view view) {
  const te_cpuid_result first = te_shown_cpuid(view, 0, 0),
                        cache = te_shown_cpuid(view, TE_LEAF_CACHES, LAST_CACHE);
  const uint32_t vendor[] = {first.word[TE_EBX], first.word[TE_EDX], first.word[TE_ECX]};
  const uint32_t ways = (cache.word[TE_EBX] >> 22) + 1, line = (cache.word[TE_EBX] & 0xFFF) + 1;
  te_cpuinfo cpu = {.highest_leaf = first.word[TE_EAX],
                    .is_target = view == TE_VIEW_TARGET,
                    .version = te_shown_cpuid(view, TE_LEAF_VERSION, 0).word[TE_EAX],
                    .cache_kib = ways * line * (cache.word[TE_ECX] + 1) >> 10};
  memcpy(cpu.vendor, vendor, sizeof vendor);
  for (uint32_t part = 0; part < 3; part++) {
    const te_cpuid_result words = te_shown_cpuid(view, TE_LEAF_BRAND + part, 0);
    memcpy(cpu.brand + part * sizeof words, &words, sizeof words);
  }
  for (te_cpu_flag flag = 0; flag < TE_CPU_FLAG_COUNT; flag++) cpu.shown[flag] = te_view_shows(view, flag);
  return cpu;
}

/* These return a size or a descriptor, or minus an error number. */
static int64_t read_whole(uint64_t file, te_room *room) {
  for (size_t size = 0;;) {
    const uint64_t end = te_address(te_make_room(room, size + READ_BYTES)) + size;
    const int64_t count = TE_SYSTEM(read, file, end, READ_BYTES);
    if (count <= 0) return count < 0 ? count : (int64_t)size;
    size += (size_t)count;
  }
}

static int64_t make_file(const char *text, size_t size) {
  struct stat status = {0};
  const int64_t file = TE_SYSTEM(memfd_create, te_address("cpuinfo"), MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (file < 0) return file;
  const int64_t written = TE_SYSTEM(pwrite64, (uint64_t)file, te_address(text), size, 0);
  if (written != (int64_t)size) {
    TE_SYSTEM(close, (uint64_t)file);
    return written < 0 ? written : -ENOMEM;
  }
  TE_SYSTEM(fcntl, (uint64_t)file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK);
  TE_SYSTEM(fstat, (uint64_t)file, te_address(&status));
  latest_device = status.st_dev;
  latest_inode = status.st_ino;
  return file;
}

/* A file in memory counts against `ulimit -f`, with a fatal signal. */
static bool may_write(size_t size) {
  struct rlimit limit = {0};
  return TE_SYSTEM(getrlimit, RLIMIT_FSIZE, te_address(&limit)) == 0 && size <= limit.rlim_cur;
}

/* Second best, since it cannot be rewound. */
static int64_t make_pipe(const char *text, size_t size) {
  int32_t ends[2] = {0};
  const int64_t made = TE_SYSTEM(pipe2, te_address(ends), O_CLOEXEC | O_NONBLOCK);
  if (made < 0) return made;
  TE_SYSTEM(fcntl, (uint64_t)ends[1], F_SETPIPE_SZ, size);
  const bool fits = TE_SYSTEM(write, (uint64_t)ends[1], te_address(text), size) == (int64_t)size;
  TE_SYSTEM(close, (uint64_t)ends[1]);
  if (!fits) TE_SYSTEM(close, (uint64_t)ends[0]);
  return fits ? ends[0] : -ENOMEM;
}

static int64_t make_replacement(uint64_t real) {
  te_room room = {0};
  int64_t result = read_whole(real, &room);
  if (result >= 0) {
    const te_cpuinfo cpu = describe(te_kernel_view());
    const size_t old_size = (size_t)result, size = te_rewrite_cpuinfo(&cpu, room.bytes, old_size, NULL, 0);
    char *old = te_make_room(&room, old_size + size);
    te_rewrite_cpuinfo(&cpu, old, old_size, old + old_size, size);
    result = may_write(size) ? make_file(old + old_size, size) : -EFBIG;
    if (result < 0) result = make_pipe(old + old_size, size);
  }
  TE_SYSTEM(munmap, te_address(room.bytes), room.size);
  return result;
}

int64_t te_replace_cpuinfo(int64_t opened) {
  const uint64_t real = (uint64_t)opened;
  if (opened < 0 || (TE_SYSTEM(fcntl, real, F_GETFL) & (O_ACCMODE | O_PATH)) != O_RDONLY) return opened;
  const int64_t made = make_replacement(real);
  const uint64_t flags = TE_SYSTEM(fcntl, real, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0;
  const int64_t result = made < 0 ? made : TE_SYSTEM(dup3, (uint64_t)made, real, flags);
  if (made >= 0) TE_SYSTEM(close, (uint64_t)made);
  if (result < 0) TE_SYSTEM(close, real);
  return result;
}
