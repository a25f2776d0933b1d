/* `exec` for an Xe target: it gives a program the OpenCL driver, and reports on the whole process tree. */
#ifndef TE_EXEC_GPU_GPU_H
#define TE_EXEC_GPU_GPU_H

#include "base/output.h"
#include "command/progress.h"
#include "debug/timeline/source_text.h"
#include "exec/gpu/session.h"
#include "text/options.h"

typedef struct te_gpu_run {
  const te_options *options; /* its operands are the program and its arguments */
  const bool *must_run;      /* by opcode */
  te_settings settings;
  char *folder;
  te_gpu_session *session;
  te_output json, callgrind;
  te_source_text sources;
  te_progress progress;
  uint32_t notes_printed;
  bool is_outlived;
} te_gpu_run;

/* Runs the program and returns the exit status, unless it dies of the signal that the program died of. */
int te_exec_gpu(const te_options *options, const bool must_run[TE_OPCODE_LIMIT]);

/* notes.c. Prints those that are new. */
void te_print_new_notes(te_gpu_run *run);

/* notes.c. A copy that is safe to use. False after the last. */
bool te_read_note(const te_gpu_session *session, uint32_t index, te_gpu_note *note);

/* notes.c. The same for a kernel that is running, or was when its process ended. */
bool te_read_position(const te_gpu_session *session, uint32_t slot, te_gpu_note *note);

/* notes.c. With its line of source. */
void te_print_note(te_gpu_run *run, const te_gpu_note *note);

/* report.c. Prints the summary and writes the JSON. Returns the exit status that they call for. */
int te_report_gpu(te_gpu_run *run, int wait_status);

/* recording.c. Joins the recordings of the processes. */
bool te_save_gpu_recording(const te_gpu_run *run, te_error *error);

static inline te_location te_place_location(const te_gpu_place *place) {
  return (te_location){place->file, place->function, place->line};
}

/* Ends a string that a process has left in an array. */
#define TE_TERMINATE(array) ((array)[sizeof(array) - 1] = '\0')

#endif
