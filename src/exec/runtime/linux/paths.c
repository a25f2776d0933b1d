/* The system calls that take a path, and the paths of open files. */
#include "exec/runtime/linux/paths.h"
#include "exec/runtime/access.h"
#include "exec/runtime/cpu/cpuinfo.h"
#include "exec/runtime/translate/cache.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static char found[2 * TE_PATH_BYTES];

static const char *absolute(const char *name) {
  if (name[0] == '/' || strlen(name) >= TE_PATH_BYTES ||
      TE_SYSTEM(getcwd, te_address(found), TE_PATH_BYTES) < 0)
    return name;
  stpcpy(stpcpy(found + strlen(found), "/"), name);
  return found;
}

static bool read_link(int32_t directory, const char *path, char target[TE_PATH_BYTES]) {
  const int64_t length =
      TE_SYSTEM(readlinkat, (uint64_t)directory, te_address(path), te_address(target), TE_PATH_BYTES - 1);
  target[length > 0 ? length : 0] = '\0';
  return length > 0;
}

const char *te_path_of_file(int32_t file, const char *name) {
  char link[TE_DESCRIPTOR_PATH_BYTES];
  return read_link(AT_FDCWD, te_descriptor_path(link, file), found) ? found : absolute(name);
}

const char *te_name_of_file(int32_t file, const char *name) {
  struct stat opened = {0};
  const bool is_right =
      TE_SYSTEM(fstat, (uint64_t)file, te_address(&opened)) == 0 && te_is_file_at(&opened, name);
  return is_right ? absolute(name) : te_path_of_file(file, name);
}

static bool is_another_process(const char *path, const char *name) {
  const char *folder = name > path ? name - 1 : name;
  while (folder > path && folder[-1] != '/') folder--;
  const uint64_t id = te_read_field(&folder);
  return *folder == '/' && id && TE_SYSTEM(tgkill, (uint64_t)TE_SYSTEM(getpid, 0), id, 0) != 0;
}

/* The loader maps a program below all other code. */
static bool find_lowest_code(uint64_t maps, char path[TE_PATH_BYTES]) {
  char text[TE_PATH_BYTES], *end;
  for (uint64_t offset = 0;; offset += (uint64_t)(end - text) + 1) {
    const int64_t size = TE_SYSTEM(pread64, maps, te_address(text), sizeof text, offset);
    if (size <= 0 || !(end = memchr(text, '\n', (size_t)size))) return false;
    *end = '\0';
    const char *rights = strchr(text, ' '), *file = strchr(text, '/');
    if (rights && file && rights[3] == 'x') return stpcpy(path, file);
  }
}

static bool find_program_of_another(int32_t directory, char path[TE_PATH_BYTES], size_t folder_length) {
  char sibling[TE_PATH_BYTES + sizeof "maps"];
  stpcpy(stpncpy(sibling, path, folder_length), "maps");
  const int64_t maps = TE_SYSTEM(openat, (uint64_t)directory, te_address(sibling), O_RDONLY | O_CLOEXEC);
  const bool is_found = maps >= 0 && find_lowest_code((uint64_t)maps, path);
  TE_SYSTEM(close, (uint64_t)maps);
  return is_found;
}

bool te_follow_exe_link(int32_t directory, char path[TE_PATH_BYTES]) {
  char target[TE_PATH_BYTES];
  const char *name = basename(path);
  if (strcmp(name, "exe") != 0 || !read_link(directory, path, target) ||
      !te_starts_with(basename(target), TE_LOADER_NAME))
    return false;
  if (is_another_process(path, name)) return find_program_of_another(directory, path, (size_t)(name - path));
  *stpncpy(path, te_runtime.executable, TE_PATH_BYTES - 1) = '\0';
  return true;
}

/* The index of the call's path, which a directory comes before unless it is 0. */
static uint32_t path_index(const te_syscall *call) {
  return call->number != SYS_open && call->number != SYS_stat && call->number != SYS_readlink;
}

static int32_t directory_of(const te_syscall *call) {
  return path_index(call) ? (int32_t)call->arguments[0] : AT_FDCWD;
}

/* The path is empty if it cannot be read. */
static bool is_for_executable(const te_syscall *call, char path[TE_PATH_BYTES]) {
  return te_access_text(call->arguments[path_index(call)], path, TE_PATH_BYTES) &&
         te_follow_exe_link(directory_of(call), path);
}

static int64_t call_with_path(const te_syscall *call, const char *path) {
  te_syscall changed = *call;
  changed.arguments[path_index(call)] = te_address(path);
  const int64_t result = te_system_call(changed.number, changed.arguments);
  return result == -EFAULT && te_cache_unguard(0, UINT64_MAX) ? TE_RESTART : result;
}

/* The path is kept, since it is by that name that the user knows a library. */
int64_t te_syscall_open(const te_syscall *call) {
  const bool follows = call->number == SYS_openat2 || !(call->arguments[path_index(call) + 1] & O_NOFOLLOW);
  char *path = call->thread->last_opened;
  if (is_for_executable(call, path) && follows) return call_with_path(call, path);
  return te_names_cpuinfo(directory_of(call), path) ? te_replace_cpuinfo(call_with_path(call, path))
                                                    : TE_NATIVE;
}

int64_t te_syscall_stat(const te_syscall *call) {
  char path[TE_PATH_BYTES];
  const uint64_t flags = call->number == SYS_stat ? 0 : call->arguments[call->number == SYS_statx ? 2 : 3];
  if (flags & AT_SYMLINK_NOFOLLOW && !(flags & AT_EMPTY_PATH)) return TE_NATIVE;
  if (is_for_executable(call, path) && !(flags & AT_SYMLINK_NOFOLLOW)) return call_with_path(call, path);
  return flags & AT_EMPTY_PATH && !*path && te_stands_for_cpuinfo(directory_of(call))
             ? call_with_path(call, TE_CPUINFO_PATH)
             : TE_NATIVE;
}

int64_t te_syscall_fstat(const te_syscall *call) {
  return te_stands_for_cpuinfo((int32_t)call->arguments[0])
             ? TE_SYSTEM(stat, te_address(TE_CPUINFO_PATH), call->arguments[1])
             : TE_NATIVE;
}

int64_t te_syscall_readlink(const te_syscall *call) {
  char path[TE_PATH_BYTES];
  const uint64_t *buffer = &call->arguments[path_index(call) + 1];
  if ((int32_t)buffer[1] <= 0 || !is_for_executable(call, path)) return TE_NATIVE;
  const uint32_t length = te_at_most((uint32_t)strlen(path), (uint32_t)buffer[1]);
  return te_access_write(buffer[0], path, length) ? (int64_t)length : -EFAULT;
}
