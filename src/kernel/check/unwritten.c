/* Notes where a work-group reads the marker from global memory or may read an unwritten private variable, and
 * keeps what its stores overwrite. trial.c then decides whether that mattered. */
#include "kernel/check/parts.h"

enum { MOST_CHANGES = 1 << 21, MOST_KEPT_BYTES = 64 << 20, MOST_SUSPECT_DWORDS = 1 << 22 };

void te_fill_with_marker(uint8_t *bytes, uint64_t size) {
  for (uint64_t i = 0; i < size; i++) bytes[i] = (uint8_t)(TE_MARKER >> i % 2 * 8);
}

void te_forget_suspects(te_kernel_checks *checks) {
  te_unwritten *unwritten = &checks->unwritten;
  while (unwritten->suspects.count)
    free((void *)unwritten->suspects.items[--unwritten->suspects.count].dwords.items);
  unwritten->changes.list.count = unwritten->changes.kept.count = 0;
  unwritten->overflowed = false;
  /* To try every work-group would double the time of a kernel that merely indexes a private array. */
  const te_dispatch *dispatch = &checks->worker->dispatch;
  const uint64_t number = checks->worker->group_number;
  unwritten->is_sample = !checks->is_understudy && (number == 0 || number + 1 == te_group_count(dispatch));
  unwritten->tries_private = dispatch->has_fills && unwritten->is_sample;
  unwritten->keeps_changes = unwritten->has_marker || unwritten->is_sample || checks->is_understudy;
  unwritten->ticks = checks->worker->ticks;
  unwritten->multiplies = checks->worker->results.stats.by_opcode[TILEEMU_OP_DPAS];
}

/* NOLINTNEXTLINE(misc-no-recursion): an understudy has none of its own */
void te_unwritten_free(te_unwritten *unwritten) {
  for (uint64_t i = 0; i < unwritten->suspects.count; i++)
    free((void *)unwritten->suspects.items[i].dwords.items);
  free(unwritten->suspects.items);
  free(unwritten->changes.list.items);
  free(unwritten->changes.kept.items);
  te_map_free(&unwritten->reported);
  if (unwritten->understudy) fclose(unwritten->understudy->output);
  te_worker_destroy(unwritten->understudy);
}

bool te_keep_bytes(te_changes *changes, uint8_t *bytes, uint64_t size) {
  const uint64_t at = changes->kept.count;
  const uint64_t count = changes->list.count;
  te_change *const list = changes->list.items;
  if (at + size > MOST_KEPT_BYTES || count == MOST_CHANGES ||
      !TE_GROW(changes->kept.items, changes->kept.capacity, at + size))
    return false;
  if (count && list[count - 1].bytes + list[count - 1].size == bytes)
    list[count - 1].size += size;
  else if (!TE_LIST_ADD(changes->list, ((te_change){bytes, size, at})))
    return false;
  memcpy(changes->kept.items + at, bytes, size);
  changes->kept.count += size;
  return true;
}

te_suspect *te_find_suspect(te_unwritten *unwritten, const te_finding *finding) {
  for (uint64_t i = 0; i < unwritten->suspects.count; i++) {
    te_suspect *known = &unwritten->suspects.items[i];
    if (known->finding.site == finding->site && known->finding.kind == finding->kind) return known;
  }
  return TE_LIST_ADD(unwritten->suspects, (te_suspect){.finding = *finding})
             ? &unwritten->suspects.items[unwritten->suspects.count - 1]
             : NULL;
}

uint32_t te_item_fills(te_worker *worker, te_site site) {
  te_kernel_checks *checks = worker->checks;
  if (checks->is_understudy)
    return checks->trial_site == site || checks->trial_site == TE_ALL_PRIVATE ? checks->trial_fill : 0;
  const uint64_t *id = worker->group_id;
  if (te_map_get(&checks->unwritten.reported, site).number) return 0;
  if (checks->unwritten.tries_private)
    te_checks_need(checks, te_find_suspect(&checks->unwritten,
                                           &(te_finding){TE_FINDING_UNWRITTEN_PRIVATE, site,
                                                         .unwritten_private = {{id[0], id[1], id[2]}}}));
  else
    te_note_gap(checks, TE_KERNEL_GAP_PRIVATE_UNTRIED, site);
  return 0;
}

/* Any dword occurs in data now and then, so it takes a neighbour too, or an end of the buffer. */
static __attribute__((noinline)) void suspect(te_unwritten *unwritten, const te_kernel_access *access,
                                              uint32_t *dword) {
  const uint64_t offset = (uint64_t)((uint8_t *)dword - access->buffer->bytes), size = access->buffer->size;
  const bool is_sure = offset == 0 || offset + 8 > size || dword[-1] == TE_MARKER || dword[1] == TE_MARKER;
  if (te_map_get(&unwritten->reported, access->site).number) return;
  const te_finding finding = {TE_FINDING_UNWRITTEN_GLOBAL, access->site, access->buffer->origin,
                              .unwritten_global = {te_note_access(access), offset}};
  te_suspect *found = te_find_suspect(unwritten, &finding);
  if (found && (found->may_be_data || !found->dwords.count)) {
    found->finding = finding;
    found->may_be_data = !is_sure;
  }
  unwritten->overflowed |=
      !found || found->dwords.count == MOST_SUSPECT_DWORDS || !TE_LIST_ADD(found->dwords, dword);
}

void te_watch_for_marker(te_kernel_checks *checks, const te_kernel_access *access) {
  te_unwritten *unwritten = &checks->unwritten;
  const te_item_access kind = access->form->kind;
  uint32_t *dword = kind == TE_ITEM_STORE || checks->is_understudy || !unwritten->has_marker
                        ? NULL
                        : te_first_marker(access->buffer, access->bytes, access->size);
  for (; dword && (uint8_t *)dword < access->bytes + access->size; dword++)
    if (*dword == TE_MARKER) suspect(unwritten, access, dword);
  if (kind == TE_ITEM_LOAD || unwritten->overflowed) return;
  unwritten->overflowed = !te_keep_bytes(&unwritten->changes, access->bytes, access->size);
  if (unwritten->overflowed && checks->is_understudy) te_checks_need(checks, false);
}
