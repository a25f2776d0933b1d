/* Attaches the runtime to the session. */
#include "exec/runtime/channel/channel.h"
#include "num/backend.h"
#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>

/* The name is "SEGMENT:PARENT:TARGET". */
void te_channel_open(const char *name) {
  const uint64_t segment = te_read_field(&name), parent = te_read_field(&name), target = te_read_field(&name);
  const int64_t address = parent ? TE_SYSTEM(shmat, segment) : -EINVAL;
  te_session *session = te_system_failed(address) ? NULL : te_pointer((uint64_t)address);
  if (session && (session->magic != TE_SESSION_MAGIC || (uint64_t)session->parent != parent)) {
    TE_SYSTEM(shmdt, te_address(session));
    session = NULL;
  }
  if (!session) {
    session = te_map_pages(sizeof *session);
    const bool has_tiles = target < TE_TARGET_COUNT && te_target_has(&te_targets[target], TE_FEATURE_TILE);
    session->options.settings.target = has_tiles ? (tileemu_target)target : TILEEMU_SPR;
    session->options.settings.backend = te_backend_best();
    session->closed = true;
  }
  TE_SYSTEM(madvise, te_address(session), te_session_size(&session->options), MADV_DONTDUMP);
  te_runtime.session = session;
  te_runtime.options = session->options;
  if (address == -ENOMEM) te_fatal(0, "there is too little address space for tileemu's shared memory");
  /* A parent that itself runs under exec is shown AVX-512 that the host may lack. The runtime sees the host.
   */
  if (!te_backend_available(te_runtime.options.settings.backend))
    te_runtime.options.settings.backend = te_backend_best();
}

bool te_channel_survives_execve(void) {
  const char *name = te_runtime.loader.session;
  const uint64_t user = (uint64_t)TE_SYSTEM(geteuid, 0);
  struct shmid_ds segment = {0};
  return TE_SYSTEM(shmctl, te_read_field(&name), IPC_STAT, te_address(&segment)) == 0 &&
         segment.shm_segsz == te_session_size(&te_runtime.options) &&
         (user == 0 || user == segment.shm_perm.uid);
}

void te_channel_flag(te_session_flag flag) {
  if (!(te_runtime.session->flags & flag)) atomic_fetch_or(&te_runtime.session->flags, flag);
}

bool te_parent_listens(void) {
  return !te_runtime.session->closed && !(te_runtime.session->lifeline.word & FUTEX_OWNER_DIED);
}
