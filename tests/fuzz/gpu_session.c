/* What exec reads from a GPU session, which any process of the tree may have overwritten. */
#include "exec/gpu/gpu.h"
#include "fuzz/fuzz.h"
#include <sys/mman.h>

/* The input is cut into pieces, and each goes to the start of one part of the session. */
static void scribble(te_gpu_session *session, const uint8_t *data, size_t size) {
  static const size_t parts[] = {
      offsetof(te_gpu_session, processes), offsetof(te_gpu_session, stats),
      offsetof(te_gpu_session, counts),    offsetof(te_gpu_session, note_count),
      offsetof(te_gpu_session, buffers),   offsetof(te_gpu_session, kernels),
      offsetof(te_gpu_session, notes),     offsetof(te_gpu_session, lines[0].sums)};
  const size_t piece = size / (sizeof parts / sizeof *parts);
  for (size_t i = 0; piece < sizeof session->lines && i < sizeof parts / sizeof *parts; i++)
    memcpy((uint8_t *)session + parts[i], data + i * piece, piece);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static char *operands[] = {"fuzz", NULL};
  static const te_options options = {
      .json = "/dev/null", .record = "/dev/null", .check = true, .profile = true, .operands = operands};
  static const bool must_run[TE_OPCODE_LIMIT] = {[TILEEMU_OP_DPAS] = true};
  te_gpu_run run = {&options, must_run, te_gpu_defaults(TILEEMU_BMG).settings, "/dev/null",
                    .sources.trace_path = ""};
  te_error error;
  run.session = mmap(NULL, sizeof *run.session, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (run.session == MAP_FAILED || !te_output_open(&run.json, options.json, &error)) abort();
  scribble(run.session, data, size);
  te_report_gpu(&run, 0);
  te_save_gpu_recording(&run, &error);
  te_output_discard(&run.json);
  te_source_text_free(&run.sources);
  munmap(run.session, sizeof *run.session);
  return 0;
}
