/* The runtime's entry: the dynamic linker calls these as it loads each module, before any of its code runs.
 */
#include "exec/runtime/access.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/gdb.h"
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/load/cpuid.h"
#include "exec/runtime/load/loader.h"
#include "exec/shared/environment.h"
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#define EXPORTED __attribute__((visibility("default")))

static bool starting = true; /* the modules that the program was linked with are still being loaded */

__attribute__((constructor)) static void start(int argc, char **argv, char **environment) {
  (void)argc;
  const char *session = te_environment_get(environment, TE_SESSION_VARIABLE);
  Dl_info self = {0};
  dladdr(&starting, &self);
  te_channel_open(session);
  te_detect_host();
  te_companion_start();
  te_runtime.session_name = te_keep_text(session ? session : "");
  te_runtime.path = te_keep_text(self.dli_fname ? self.dli_fname : TE_RUNTIME_NAME);
  te_exec_thread *thread = te_thread_create();
  te_thread_count(thread);
  te_thread_enter(thread);
  te_actions_start(thread);
  te_gdb_start();
  te_loader_start(argv, environment);
  te_channel_flag(TE_SESSION_ARRIVED);
}

EXPORTED unsigned int la_version(unsigned int version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned int flag) {
  (void)cookie;
  if (flag == LA_ACT_CONSISTENT) starting = false;
  te_companion_return_through(__builtin_frame_address(0));
}

/* A library's ELF header is at its bias, unless it was linked to start elsewhere. */
static const Elf64_Ehdr *find_header(const struct link_map *map) {
  char magic[SELFMAG];
  if (map->l_addr && te_access_read(map->l_addr, magic, SELFMAG) && memcmp(magic, ELFMAG, SELFMAG) == 0)
    return te_pointer(map->l_addr);
  for (uint64_t page = te_page_of(te_address(map->l_ld)); page > map->l_addr; page -= TE_PAGE_BYTES)
    if (te_access_read(page, magic, SELFMAG) && memcmp(magic, ELFMAG, SELFMAG) == 0) return te_pointer(page);
  return NULL;
}

/* Needs the lock, for its buffer. */
static const char *absolute_path(const char *name) {
  static char path[2 * PATH_MAX];
  if (name[0] == '/' || strlen(name) >= PATH_MAX) return name;
  if (name[0] == '\0') {
    const int64_t length = TE_SYSTEM(readlink, te_address("/proc/self/exe"), te_address(path), PATH_MAX);
    path[length > 0 ? length : 0] = '\0';
    /* Without a base for an interpreter, the dynamic linker was itself run as the program. */
    if (length > 0 && getauxval(AT_BASE)) return path;
    name = te_loader_program_name();
    if (name[0] == '/' || strlen(name) >= PATH_MAX) return name;
  }
  if (TE_SYSTEM(getcwd, te_address(path), PATH_MAX) < 0) return name;
  stpcpy(stpcpy(path + strlen(path), "/"), name);
  return path;
}

static const te_module *add_module(const struct link_map *map) {
  if (map->l_name[0] == '\0')
    return te_module_add(absolute_path(""), map->l_addr, te_pointer(getauxval(AT_PHDR)),
                         (uint32_t)getauxval(AT_PHNUM));
  const Elf64_Ehdr *header = find_header(map);
  if (!header || te_address(header) == getauxval(AT_SYSINFO_EHDR)) return NULL;
  return te_module_add(absolute_path(map->l_name), map->l_addr,
                       te_pointer(te_address(header) + header->e_phoff), header->e_phnum);
}

/* This runs on the program's stack, outside the gate, so its handlers are kept out by the mask. */
EXPORTED unsigned int la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie) {
  (void)lmid, (void)cookie;
  const uint64_t real_mask = te_set_real_mask(~TE_OWNED_MASK);
  te_lock();
  if (map->l_name[0] == '\0') te_gdb_lift_breakpoints(true);
  const te_module *module = add_module(map);
  if (map->l_name[0] == '\0') te_gdb_lift_breakpoints(false);
  if (module) te_watch_module(module);
  te_unlock();
  te_set_real_mask(real_mask);
  if (module && starting && map->l_name[0] != '\0') te_loader_make_room_for_tls(module, map->l_ld);
  te_companion_return_through(__builtin_frame_address(0));
  return 0;
}
