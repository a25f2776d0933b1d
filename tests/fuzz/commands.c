/* Fuzzes the debugger's commands and their completion, on an AMX trace and on an Xe one. */
#include "debug/commands/debugger.h"
#include "fuzz/fuzz.h"
#include "num/backend.h"
#include <stdlib.h>
#include <string.h>

static const char *const traces[] = {
    ".target dmr\n.tilecfg cfg tmm0=2x8 tmm1=2x8 tmm2=2x8\n.buffer a bf16 2x4 = { 1 2 3 4 5 6 7 nan }\n"
    ".buffer b bf16 2x4 = random 1\n.buffer c f32 2x2 = undefined\nldtilecfg [cfg]\n.for i, 0, 2\n"
    "tileloadd tmm1, [a], 8\ntileloadd tmm2, [b], 0\ntdpbf16ps tmm0, tmm1, tmm2\ntdpbsud tmm0, tmm1, "
    "tmm2\n.end\n"
    "tdpbhf8ps tmm0, tmm1, tmm2\ntilemovrow zmm1, tmm0, 1\ntilestored [c], 8, tmm0\n.thread 2\n.fault "
    "ud\ntilezero tmm0\n"
    ".thread 1\n.expect c f32 = { 0 0 0 0 }\ntileloadd tmm1, [a + 4], 8\n",
    ".buffer a bf16 16x32 = random 1\n.buffer c f32 8x16\n.surface A [a] width=64 height=16 pitch=64\n"
    "load2d.b16 r0, A, 0, -1, 8r16x1c\nload2d.b16.transform r8, A, 0, 0, 16r16x1c\n"
    "dpas.8x8 r16:f32, null, r8:bf16, r0:bf16\ndpas.8x2 r24:s32, r16:s32, r8:u4, r0:s8\n"
    "store2d.b32 [c] width=64 height=8 pitch=64, 0, 0, 8r16x1c, r16\nscatter.b32.block slm[0], r16, count=8\n"
    "load_matrix.b32 r5, slm[0], 2x4, 0, 1, 2x2\ngather.b32 r4, [a], r40:s32\nsdot.4x8 r2:s32, r0:u32, "
    "r1:u32\n"};

static void take_word(void *context, const char *word) {
  fputs(word, context);
}

static void run_script(const char *text, char *script) {
  static te_overrides overrides;
  if (overrides.settings.backend == TILEEMU_BACKEND_AUTO) overrides.settings.backend = te_backend_best();
  te_error error;
  te_trace trace;
  if (!te_trace_open_stream(&trace, fuzz_input((const uint8_t *)text, strlen(text)), "t.tasm", &FUZZ_LIMITS,
                            &error))
    abort();
  te_timeline *timeline = te_timeline_create(&trace, &overrides, &FUZZ_LIMITS, NULL, &error);
  te_debugger *debugger = te_debugger_create(timeline, fuzz_sink(), fuzz_sink(), NULL);
  te_debugger_set_width(debugger, 60);
  for (const char *line; (line = strsep(&script, "\n"));) {
    te_debugger_complete(debugger, line, take_word, fuzz_sink());
    if (te_debugger_execute(debugger, line) == TE_QUIT) break;
  }
  te_debugger_destroy(debugger);
  te_timeline_destroy(timeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *script = strndup((const char *)data, size);
  run_script(traces[size % 2], script);
  free(script);
  return 0;
}
