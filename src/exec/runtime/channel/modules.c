/* Gives each module one number for the whole process tree. */
#include "base/hash.h"
#include "exec/runtime/channel/channel.h"
#include <sys/stat.h>

/* It changes when a program is rebuilt. 0 if the file is gone. */
static uint64_t version_of(const char *path) {
  struct stat file = {0};
  if (TE_SYSTEM(stat, te_address(path), te_address(&file)) != 0) return 0;
  const uint64_t parts[] = {file.st_ino, (uint64_t)file.st_size, (uint64_t)file.st_mtim.tv_sec,
                            (uint64_t)file.st_mtim.tv_nsec};
  return te_hash_bytes(0, parts, sizeof parts) | 1;
}

uint32_t te_channel_module(const char *path) {
  te_session *session = te_runtime.session;
  const uint64_t version = version_of(path);
  for (uint32_t number = te_at_most(session->module_count, TE_SESSION_MODULES); number > 0; number--) {
    const te_session_module *known = &session->modules[number - 1];
    if (known->ready && (!version || known->version == version) &&
        strncmp(known->path, path, TE_SESSION_PATH - 1) == 0)
      return number;
  }
  const uint32_t index = te_take_index(&session->module_count, TE_SESSION_MODULES);
  if (index == TE_SESSION_MODULES) return 0;
  memcpy(session->modules[index].path, path, strnlen(path, TE_SESSION_PATH - 1));
  session->modules[index].version = version;
  session->modules[index].ready = true;
  te_channel_send_text(TE_MESSAGE_MODULE, te_site_of(index + 1, 0), "");
  return index + 1;
}
