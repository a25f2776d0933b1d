/* Runs a kernel in the session's sight, and adds what it did. The words are found here, since only this
 * process knows its sites and buffers. */
#include "opencl/report/report.h"
#include "base/clock.h"
#include "base/hash.h"
#include "exec/shared/system.h"
#include "text/print.h"
#include <unistd.h>

static const double flush_seconds = 0.05;

static void set_place(te_gpu_place *place, te_location location) {
  snprintf(place->file, sizeof place->file, "%s", location.file);
  snprintf(place->function, sizeof place->function, "%s", location.function);
  place->line = location.line;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
  return te_hash_bytes(hash, text, strlen(text));
}

/* Notes of one kind and code are one if they have the same line, or else the same words. */
static void add_note(te_gpu_session *session, te_gpu_note_kind kind, te_finding_code code, te_location where,
                     const char *text, uint64_t count) {
  static const uint32_t room[TE_GPU_NOTE_KIND_COUNT] = {[TE_GPU_WARNING] = TE_MAX_FINDINGS,
                                                        [TE_GPU_FATAL_FINDING] = 128,
                                                        [TE_GPU_STOP] = 128,
                                                        [TE_GPU_REFUSAL] = 128,
                                                        [TE_GPU_FAILED_BUILD] = 128,
                                                        [TE_GPU_FAILED_LAUNCH] = 128,
                                                        [TE_GPU_BANK_CONFLICTS] = 256};
  const uint64_t key = hash_text(hash_text(te_hash(te_hash(te_hash(1, kind), code), where.line), where.file),
                                 where.line    ? ""
                                 : *where.file ? where.function
                                               : text);
  const uint32_t used = session->note_count;
  uint32_t alike = 0;
  for (uint32_t i = 0; i < used && i < TE_GPU_NOTES; i++) {
    alike += session->notes[i].kind == kind;
    if (session->notes[i].key != key) continue;
    session->notes[i].count += count;
    return;
  }
  if (alike >= room[kind] || used >= TE_GPU_NOTES) {
    if (kind == TE_GPU_WARNING) session->findings_dropped += count;
    return;
  }
  te_gpu_note *note = &session->notes[used];
  *note = (te_gpu_note){key, count, kind, .code = code};
  set_place(&note->place, where);
  snprintf(note->text, sizeof note->text, "%s", text);
  session->note_count = used + 1;
  te_futex_raise(&session->doorbell);
}

void te_cl_report_trouble(cl_context context, te_gpu_note_kind kind, const char *text) {
  te_gpu_session *session = te_cl_enter_session();
  if (session) {
    session->failures += kind == TE_GPU_REFUSAL;
    add_note(session, kind, 0, (te_location){"", "", 0}, text, 1);
  } else if (kind == TE_GPU_REFUSAL) {
    te_print_safe_lines(stderr, text);
  }
  te_cl_leave_session();
  te_cl_notify(context, text);
}

static te_gpu_kernel *row_of(te_gpu_session *session, const te_kernel *kernel) {
  const uint64_t key = hash_text(1, kernel->name);
  uint32_t i = 0;
  while (i < session->kernel_count && i < TE_GPU_KERNELS - 1 && session->kernels[i].key != key) i++;
  te_gpu_kernel *row = &session->kernels[i];
  if (i < session->kernel_count) return row;
  row->key = key;
  snprintf(row->title, sizeof row->title, "%s", i < TE_GPU_KERNELS - 1 ? kernel->title : "(all others)");
  session->kernel_count++;
  return row;
}

void te_cl_report_refused(cl_context context, const te_kernel *kernel, const char *text) {
  te_gpu_session *session = te_cl_enter_session();
  if (session) row_of(session, kernel)->failures++;
  te_cl_leave_session();
  te_cl_report_trouble(context, TE_GPU_REFUSAL, text);
}

typedef struct sight {
  te_gpu_session *session;
  te_gpu_position *position; /* NULL if too many kernels run at once */
  uint32_t interrupts;
  uint32_t told; /* findings that the session has, each counted once */
  double flushed;
} sight;

static sight announce(const te_dispatch *dispatch) {
  sight view = {.session = te_cl_enter_session(), .flushed = te_seconds()};
  if (!view.session) return view;
  te_cl_count_process();
  view.interrupts = view.session->interrupts;
  view.session->started++;
  for (uint32_t i = 0; !view.position && i < TE_GPU_RUNNING; i++)
    if (!view.session->running[i].process) view.position = &view.session->running[i];
  if (view.position) {
    *view.position = (te_gpu_position){.launch = view.session->started, .groups = te_group_count(dispatch)};
    set_place(&view.position->place, te_sites_find(&te_cl.device.sites, dispatch->site));
    view.position->process = getpid();
  }
  te_cl_leave_session();
  return view;
}

typedef struct words {
  char text[sizeof(((te_gpu_note *)NULL)->text)];
} words;

/* Of the finding, or else of the stop. */
static words words_for(const te_worker *worker, const te_finding *finding) {
  words said = {"out of memory"};
  FILE *out = fmemopen(said.text, sizeof said.text - 1, "w");
  if (!out) return said;
  if (finding)
    te_print_finding_message(out, &worker->results.scene, finding);
  else
    te_print_stop(out, worker);
  fclose(out);
  return said;
}

static void add_finding(te_gpu_session *session, te_gpu_note_kind kind, const te_worker *worker,
                        const te_finding *finding, uint64_t count) {
  add_note(session, kind, te_code_of[finding->kind], te_scene_locate(&worker->results.scene, finding->site),
           words_for(worker, finding).text, count);
}

static void add_notes(te_gpu_session *session, const te_worker *worker, uint32_t told) {
  const te_findings *findings = &worker->results.findings;
  const te_map *conflicts = &worker->conflicts_by_site;
  for (uint32_t i = 0; i < findings->count; i++)
    add_finding(session, TE_GPU_WARNING, worker, &findings->items[i], findings->items[i].count - (i < told));
  session->findings_dropped += findings->dropped;
  for (const te_map_slot *slot = conflicts->slots;
       conflicts->count && slot < conflicts->slots + conflicts->capacity; slot++)
    if (slot->value.number)
      add_note(session, TE_GPU_BANK_CONFLICTS, 0, te_scene_locate(&worker->results.scene, slot->key), "",
               slot->value.number);
  if (worker->stop.kind == TE_STOP_FINDING)
    add_finding(session, TE_GPU_FATAL_FINDING, worker, &worker->stop.finding, 1);
  else if (worker->stop.kind)
    add_note(session, TE_GPU_STOP, 0, te_scene_locate(&worker->results.scene, worker->current_site),
             words_for(worker, NULL).text, 1);
}

static void add_counts(te_gpu_session *session, const te_kernel *kernel, const te_worker *worker) {
  const te_stats *stats = &worker->results.stats;
  te_gpu_kernel *row = row_of(session, kernel);
  row->launches++;
  row->failures += worker->stop.kind != TE_STOP_NONE;
  row->work_items += worker->counts.work_items;
  row->instructions += te_stats_instructions(stats);
  row->multiplies += stats->by_opcode[TILEEMU_OP_DPAS];
  row->macs += stats->macs;
  session->failures += worker->stop.kind != TE_STOP_NONE;
  te_stats_add(&session->stats, stats);
  te_kernel_counts_add(&session->counts, &worker->counts);
}

static void add_profile(te_gpu_session *session, const te_worker *worker) {
  const te_profile *profile = worker->profile;
  for (const te_site_costs *row = profile->rows; row < profile->rows + profile->count; row++) {
    const te_location where = te_scene_locate(&worker->results.scene, row->site);
    const uint64_t key = hash_text(hash_text(where.line, where.file), where.function);
    uint32_t i = 0;
    while (i < session->line_count && i < TE_GPU_LINES - 1 && session->lines[i].sums.site != key) i++;
    te_gpu_line *line = &session->lines[i];
    if (i == session->line_count) {
      set_place(&line->place, where);
      line->sums.site = key;
      session->line_count++;
    }
    te_site_costs_add(&line->sums, row);
  }
}

/* Messages name addresses by their buffers, but a variable has no name to go by. */
static te_guest named_buffers(void) {
  const te_guest *memory = &te_cl.device.memory;
  te_guest named = {0};
  for (uint64_t i = 0; i < memory->buffer_count; i++)
    if (memory->buffers[i].declared.name) te_guest_insert(&named, memory->buffers[i]);
  return named;
}

/* A kernel that never ends may have been led astray by what has been found. */
static void tell_new_findings(sight *view, te_worker *worker) {
  const te_findings *findings = &worker->results.findings;
  if (view->told == findings->count) return;
  te_guest named = named_buffers();
  worker->results.scene.guest = &named;
  te_cl_enter_session();
  for (; view->told < findings->count; view->told++)
    add_finding(view->session, TE_GPU_WARNING, worker, &findings->items[view->told], 1);
  te_cl_leave_session();
  worker->results.scene.guest = NULL;
  free(named.buffers);
}

static bool tick(void *context, const te_worker *worker) {
  sight *view = context;
  if (view->position) {
    view->position->group = worker->group_number;
    view->position->item = te_global_id(worker->current);
    set_place(&view->position->place, te_sites_find(&worker->device->sites, worker->current_site));
  }
  if (te_seconds() - view->flushed > flush_seconds) {
    te_cl_flush_recording();
    if (worker == te_cl.worker) tell_new_findings(view, te_cl.worker);
    view->flushed = te_seconds();
  }
  return view->session->interrupts == view->interrupts;
}

bool te_cl_run_reported(cl_context context, const te_kernel *kernel, const te_dispatch *dispatch) {
  te_worker *worker = te_cl.worker;
  sight view = announce(dispatch);
  const double start = te_cpu_seconds();
  worker->watcher = (te_watcher){&view, view.session ? tick : NULL};
  const bool completed = te_crew_run(te_cl.crew, dispatch);
  fflush(worker->output);
  te_cl_flush_recording();
  te_guest named = completed && !te_results_have_findings(&worker->results) ? (te_guest){0} : named_buffers();
  worker->results.scene.guest = &named;
  te_gpu_session *session = te_cl_enter_session();
  if (session) {
    session->run_nanoseconds += (uint64_t)(1e9 * (te_cpu_seconds() - start));
    add_counts(session, kernel, worker);
    add_notes(session, worker, view.told);
    if (worker->profile) add_profile(session, worker);
    if (view.position) view.position->process = 0;
  } else {
    te_print_findings(stderr, &worker->results);
    te_print_stop(stderr, worker);
  }
  te_cl_leave_session();
  if (!completed) te_cl_notify(context, words_for(worker, NULL).text);
  worker->results.scene.guest = NULL;
  free(named.buffers);
  te_worker_forget(worker);
  return completed;
}
