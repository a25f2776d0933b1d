/* Whether unwritten memory reaches a stored result is settled by experiment. The work-group's stores are
 * undone, the memory that one line read gets other contents, and an understudy runs the work-group again. A
 * result that then differs came from that memory, whatever its type and however it got there. The understudy
 * also looks for races that atomics hide in our order, by running the work-items in the opposite one. */
#include "kernel/check/parts.h"

/* The marker is a NaN or negative, and a private variable is zero. These are zero, and a large number in
 * every type. */
static const uint8_t fills[] = {0x00, 0x7B};

typedef struct stored_dword {
  uint32_t *at;
  uint32_t value; /* that the work-group left */
  bool differs;
} stored_dword;

typedef struct trial {
  te_kernel_checks *checks;
  TE_LIST(stored_dword) stored; /* by address */
  uint64_t ticks_left;
  bool copied;  /* unwritten bytes were stored as they are */
  bool strayed; /* the understudy stored elsewhere, was stopped, or ran far longer */
} trial;

static ssize_t discard(void *context, const char *text, size_t size) {
  (void)context, (void)text;
  return (ssize_t)size;
}

static bool tick(void *context, const te_worker *worker) {
  (void)worker;
  return ((trial *)context)->ticks_left-- > 0;
}

static te_worker *understudy_of(te_kernel_checks *checks) {
  te_unwritten *unwritten = &checks->unwritten;
  if (unwritten->understudy) return unwritten->understudy;
  FILE *output = fopencookie(NULL, "w", (cookie_io_functions_t){.write = discard});
  te_worker *worker =
      output ? te_worker_create((te_device *)checks->worker->device, output, (te_record_sink){0}) : NULL;
  if (output && !worker) fclose(output);
  if (!worker) return NULL;
  worker->checks->is_understudy = worker->checks->races.is_off = worker->check_host.paused = true;
  return unwritten->understudy = worker;
}

static int by_address(const void *first, const void *second) {
  const uint32_t *x = ((const stored_dword *)first)->at, *y = ((const stored_dword *)second)->at;
  return (x > y) - (x < y);
}

static bool list_stores(trial *work) {
  const te_changes *changes = &work->checks->unwritten.changes;
  for (uint64_t i = 0; i < changes->list.count; i++) {
    const te_change *change = &changes->list.items[i];
    for (uint32_t *at = te_dword_of(change->bytes); (uint8_t *)at < change->bytes + change->size; at++)
      if (!TE_LIST_ADD(work->stored, ((stored_dword){at, *at, false}))) return false;
  }
  uint64_t count = 0;
  if (work->stored.count)
    qsort(work->stored.items, work->stored.count, sizeof *work->stored.items, by_address);
  for (uint64_t i = 0; i < work->stored.count; i++)
    if (count == 0 || work->stored.items[count - 1].at != work->stored.items[i].at)
      work->stored.items[count++] = work->stored.items[i];
  work->stored.count = count;
  return true;
}

static void undo(const te_changes *changes) {
  for (uint64_t i = changes->list.count; i-- > 0;)
    memcpy(changes->list.items[i].bytes, changes->kept.items + changes->list.items[i].kept_at,
           changes->list.items[i].size);
}

static bool is_private(const te_suspect *suspect) {
  return suspect->finding.kind == TE_FINDING_UNWRITTEN_PRIVATE;
}

/* A byte that was only copied may be padding. If it is still the marker, it is judged where it is used. */
static bool has_changed(uint32_t real, uint32_t tried, uint32_t unwritten, uint8_t fill) {
  for (; real != tried; real >>= 8, tried >>= 8) {
    const uint8_t byte = (uint8_t)real;
    const bool is_copy =
        (uint8_t)tried == fill && (byte == (uint8_t)unwritten || byte == (uint8_t)(unwritten >> 8));
    if (byte != (uint8_t)tried && !is_copy) return true;
  }
  return false;
}

static void compare(trial *work, const te_changes *tried, uint32_t unwritten, uint8_t fill) {
  stored_dword *stored = work->stored.items;
  for (uint64_t i = 0; i < work->stored.count; i++) {
    const bool differs = has_changed(stored[i].value, *stored[i].at, unwritten, fill);
    stored[i].differs |= differs;
    work->copied |= !differs && stored[i].value != *stored[i].at;
  }
  for (uint64_t i = 0; i < tried->list.count; i++) {
    const te_change *change = &tried->list.items[i];
    for (uint32_t *at = te_dword_of(change->bytes); (uint8_t *)at < change->bytes + change->size; at++)
      work->strayed |= !stored || !bsearch(&(stored_dword){.at = at}, stored, work->stored.count,
                                           sizeof *stored, by_address);
  }
}

static bool is_local(const te_suspect *suspect) {
  return suspect->finding.kind == TE_FINDING_UNWRITTEN_LOCAL;
}

/* False if it was stopped. */
static bool rehearse(trial *work, te_worker *understudy) {
  const te_worker *worker = work->checks->worker;
  work->ticks_left = 4 * (worker->ticks - work->checks->unwritten.ticks + 4);
  understudy->watcher = (te_watcher){work, tick};
  return te_worker_run(understudy, worker->group_number);
}

/* Memory is as it was before the work-group, and is left so. False when out of memory. */
static bool try_fill(trial *work, te_worker *understudy, const te_suspect *suspect, uint8_t fill) {
  const te_worker *worker = work->checks->worker;
  te_changes filled = {0};
  bool ready = te_worker_start(understudy, &worker->dispatch);
  for (uint64_t i = 0; ready && i < suspect->dwords.count; i++) {
    uint32_t *dword = suspect->dwords.items[i];
    if (*dword == TE_MARKER && (ready = te_keep_bytes(&filled, (uint8_t *)dword, sizeof *dword)))
      memset(dword, fill, sizeof *dword);
  }
  const bool is_by_site = is_local(suspect) || is_private(suspect);
  if (ready && (is_by_site || filled.list.count)) {
    understudy->checks->trial_site = is_by_site ? suspect->finding.site : 0;
    understudy->checks->trial_fill = fill;
    const te_changes *tried = &understudy->checks->unwritten.changes;
    work->strayed |= !rehearse(work, understudy);
    ready = understudy->stop.kind != TE_STOP_NO_MEMORY;
    compare(work, tried, is_private(suspect) ? 0 : TE_MARKER, fill);
    undo(tried);
    te_worker_forget(understudy);
  }
  undo(&filled);
  free(filled.list.items);
  free(filled.kept.items);
  return ready;
}

/* A matrix that is padded to whole tiles has garbage in the last rows or columns of a work-group's result. So
 * that starts with good values and ends with garbage, and has no longer run of good ones in between. Zeros
 * are what integer padding makes of either. */
static bool is_in_unused_lines(const trial *work) {
  uint64_t first_run = 0, run = 0;
  bool past_first = false;
  for (const stored_dword *dword = work->stored.items; dword < work->stored.items + work->stored.count;
       dword++) {
    if (dword->differs || dword->value == TE_MARKER) {
      if (!past_first) first_run = run;
      past_first = true;
      run = 0;
    } else if (dword->value != 0 && ++run > 2 * first_run && past_first) {
      return false;
    }
  }
  return first_run > 0 && run == 0;
}

static bool any_differs(const trial *work) {
  bool differs = work->strayed;
  for (uint64_t i = 0; i < work->stored.count; i++) differs |= work->stored.items[i].differs;
  return differs;
}

static void judge(const trial *work, const te_suspect *suspect) {
  te_kernel_checks *checks = work->checks;
  te_worker *worker = checks->worker;
  const te_site site = suspect->finding.site;
  const bool multiplied = worker->results.stats.by_opcode[TILEEMU_OP_DPAS] != checks->unwritten.multiplies;
  if (!any_differs(work)) {
    if (work->copied && is_private(suspect)) te_note_gap(checks, TE_KERNEL_GAP_PRIVATE_COPIED, site);
  } else if (suspect->may_be_data) {
    te_note_gap(checks, TE_KERNEL_GAP_LONE_DWORD, site);
  } else if (!work->strayed && multiplied && is_in_unused_lines(work)) {
    te_note_gap(checks, TE_KERNEL_GAP_UNUSED_LINES, site);
  } else {
    te_monitor_report(&worker->monitor, &suspect->finding);
    te_checks_need(checks, te_map_put(&checks->unwritten.reported, site, (te_map_value){1}));
  }
}

static bool try_fills(trial *work, te_worker *understudy, const te_suspect *suspect) {
  work->strayed = work->copied = false;
  for (uint64_t i = 0; i < work->stored.count; i++) work->stored.items[i].differs = false;
  for (size_t i = is_private(suspect); i < sizeof fills; i++)
    if (!try_fill(work, understudy, suspect, fills[i])) return false;
  return true;
}

/* Private variables are mostly written in time, which one trial shows for all of them. */
static bool try_each(trial *work, te_worker *understudy) {
  const te_unwritten *unwritten = &work->checks->unwritten;
  const te_suspect all_private = {.finding = {TE_FINDING_UNWRITTEN_PRIVATE, .site = TE_ALL_PRIVATE}};
  if (unwritten->tries_private && !try_fills(work, understudy, &all_private)) return false;
  const bool private_matters = work->copied || any_differs(work);
  for (uint64_t i = 0; i < unwritten->suspects.count; i++) {
    const te_suspect *suspect = &unwritten->suspects.items[i];
    if (is_private(suspect) && !private_matters) continue;
    if (!try_fills(work, understudy, suspect)) return false;
    judge(work, suspect);
  }
  return true;
}

static bool has_race_at(const te_findings *findings, te_site site) {
  for (uint32_t i = 0; i < findings->count; i++)
    if (findings->items[i].kind == TE_FINDING_ITEM_RACE && findings->items[i].site == site) return true;
  return false;
}

/* Unwritten local memory is zero, so that a lock that is taken too early is open. The launch has its gap
 * whatever comes of this. */
static void try_backward(trial *work, te_worker *understudy) {
  te_worker *worker = work->checks->worker;
  understudy->checks->trial_site = understudy->checks->trial_fill = 0;
  understudy->checks->races.is_off = false;
  understudy->runs_backward = true;
  if (te_worker_start(understudy, &worker->dispatch)) {
    rehearse(work, understudy);
    undo(&understudy->checks->unwritten.changes);
  }
  const te_findings *found = &understudy->results.findings;
  for (const te_finding *race = found->items; race < found->items + found->count; race++)
    if (race->kind == TE_FINDING_ITEM_RACE && !has_race_at(&worker->results.findings, race->site))
      te_monitor_report(&worker->monitor, race);
  te_worker_forget(understudy);
  understudy->checks->races.is_off = true;
  understudy->runs_backward = false;
}

void te_try_again(te_kernel_checks *checks) {
  te_unwritten *unwritten = &checks->unwritten;
  const bool doubts_order = unwritten->is_sample && checks->races.rests_on_atomics;
  if (!doubts_order && !unwritten->suspects.count) return;
  const bool was_stopped = checks->worker->stop.kind;
  te_worker *understudy = unwritten->overflowed || was_stopped ? NULL : understudy_of(checks);
  trial work = {.checks = checks};
  te_changes *changes = &unwritten->changes, outcome = {0};
  bool tried = understudy && list_stores(&work);
  for (uint64_t i = 0; tried && i < changes->list.count; i++)
    tried = te_keep_bytes(&outcome, changes->list.items[i].bytes, changes->list.items[i].size);
  if (tried) undo(changes);
  if (tried && doubts_order) try_backward(&work, understudy);
  tried = tried && try_each(&work, understudy);
  undo(&outcome);
  for (uint64_t i = 0; !tried && i < unwritten->suspects.count; i++)
    if (is_local(&unwritten->suspects.items[i]))
      te_monitor_report(&checks->worker->monitor, &unwritten->suspects.items[i].finding);
  if (!tried && !was_stopped && unwritten->suspects.count)
    te_note_gap(checks, TE_KERNEL_GAP_LARGE_GROUP, unwritten->suspects.items->finding.site);
  free(work.stored.items);
  free(outcome.list.items);
  free(outcome.kept.items);
}
