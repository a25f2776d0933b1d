/* Gives a thread the profile of its slot, and caches of its own. */
#include "exec/runtime/channel/channel.h"
#include <string.h>

te_profiler te_channel_profiler(te_thread_tiles *tiles) {
  if (!te_runtime.options.profile || tiles->slot_index >= TE_SESSION_SLOTS) return (te_profiler){0};
  te_slot_profile *own = te_session_profile(te_runtime.session, &te_runtime.options, tiles->slot_index);
  /* The thread before may have been killed, so it is its successor, or else the parent, that finishes. */
  te_pipeline_finish(&own->pipeline, &own->profile);
  memset(&own->pipeline, 0, sizeof own->pipeline);
  tiles->caches = te_map_pages(sizeof(te_caches));
  return (te_profiler){.profile = &own->profile, .pipeline = &own->pipeline, .caches = tiles->caches};
}

void te_channel_note_code_file(const char *path) {
  const char *name = basename(path), *extension = strrchr(name, '.');
  if (te_starts_with(name, "jit-") && extension && strcmp(extension, ".dump") == 0)
    te_channel_send_text(TE_MESSAGE_JITDUMP, 0, path);
}
