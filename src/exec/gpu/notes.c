/* Reads and prints what the drivers have noted. */
#include "exec/gpu/gpu.h"
#include "report/message.h"
#include "text/print.h"
#include <inttypes.h>
#include <signal.h>

static void terminate(te_gpu_note *note) {
  TE_TERMINATE(note->place.file);
  TE_TERMINATE(note->place.function);
  TE_TERMINATE(note->text);
}

bool te_read_note(const te_gpu_session *session, uint32_t index, te_gpu_note *note) {
  if (index >= session->note_count || index >= TE_GPU_NOTES) return false;
  *note = session->notes[index];
  terminate(note);
  return note->kind < TE_GPU_NOTE_KIND_COUNT && note->code < TE_CODE_COUNT;
}

bool te_read_position(const te_gpu_session *session, uint32_t slot, te_gpu_note *note) {
  const te_gpu_position *at = &session->running[slot];
  const int32_t process = at->process;
  if (process <= 0) return false;
  *note = (te_gpu_note){.count = 1, .kind = TE_GPU_STOP, .place = at->place};
  terminate(note);
  FILE *out = fmemopen(note->text, sizeof note->text - 1, "w");
  if (!out) return true;
  te_print_location(out, te_place_location(&note->place));
  fprintf(out,
          ": error: the kernel '%s' %s; it was last seen here\n  in work-item (%" PRIu64 ", %" PRIu64
          ", %" PRIu64 "), after %" PRIu64 " of %" PRIu64 " work-groups\n",
          note->place.function,
          kill(process, 0) == 0 ? "was still running when the program ended"
                                : "did not finish, since its process ended",
          at->item.x, at->item.y, at->item.z, at->group, at->groups);
  fclose(out);
  return true;
}

/* A source that was only a string cannot be looked up. */
static void print_source_line(te_gpu_run *run, const te_gpu_place *place) {
  char line[TE_SOURCE_LINE_SIZE];
  if (strncmp(place->file, TE_GPU_SOURCE_PREFIX, strlen(TE_GPU_SOURCE_PREFIX)) != 0 ||
      !te_source_line(&run->sources, place->file, place->line, line))
    return;
  fprintf(stderr, "%6" PRIu32 " | ", place->line);
  te_print_safe(stderr, line);
  fputc('\n', stderr);
}

void te_print_note(te_gpu_run *run, const te_gpu_note *note) {
  static const char *const openings[TE_GPU_NOTE_KIND_COUNT] = {
      [TE_GPU_REFUSAL] = "tileemu: refused: ",
      [TE_GPU_FAILED_BUILD] = "tileemu: a build failed: ",
      [TE_GPU_FAILED_LAUNCH] = "tileemu: a launch failed: "};
  if (note->kind == TE_GPU_BANK_CONFLICTS) return;
  te_progress_clear(&run->progress);
  if (note->kind == TE_GPU_WARNING || note->kind == TE_GPU_FATAL_FINDING) {
    te_print_location(stderr, te_place_location(&note->place));
    fputs(note->kind == TE_GPU_WARNING ? ": warning: " : ": error: ", stderr);
    te_print_safe(stderr, note->text);
    te_print_finding_end(stderr, (te_finding_code)note->code, note->count);
  } else {
    fputs(openings[note->kind] ? openings[note->kind] : "", stderr);
    te_print_safe_lines(stderr, note->text);
  }
  print_source_line(run, &note->place);
}

void te_print_new_notes(te_gpu_run *run) {
  for (te_gpu_note note; te_read_note(run->session, run->notes_printed, &note); run->notes_printed++)
    te_print_note(run, &note);
}
