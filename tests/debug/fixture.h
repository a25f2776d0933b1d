/* Timelines over traces that a test holds as text. */
#ifndef TESTS_UNIT_DEBUG_FIXTURE_H
#define TESTS_UNIT_DEBUG_FIXTURE_H

#include "debug/timeline/timeline.h"
#include "lib/harness.h"
#include "num/backend.h"

static inline te_overrides test_overrides(tileemu_numerics numerics) {
  return (te_overrides){.settings = {.backend = te_backend_best(), .numerics = numerics}};
}

static inline te_trace test_trace(const char *text) {
  te_trace trace;
  te_error error;
  FILE *stream = fmemopen((void *)text, strlen(text), "r");
  ck_assert_ptr_nonnull(stream);
  ck_assert_msg(te_trace_open_stream(&trace, stream, "test.tasm", &TE_DEFAULT_LIMITS, &error), "%s",
                error.message);
  return trace;
}

static inline te_timeline *test_timeline(const char *text) {
  te_trace trace = test_trace(text);
  const te_overrides overrides = test_overrides(TILEEMU_NUMERICS_DEFAULT);
  te_error error;
  te_timeline *timeline = te_timeline_create(&trace, &overrides, &TE_DEFAULT_LIMITS, NULL, &error);
  ck_assert_msg(timeline != NULL, "%s", error.message);
  return timeline;
}

/* `name` is relative to traces/. */
static inline te_timeline *test_sample(const char *name, tileemu_numerics numerics) {
  static char path[4096];
  const char *top = getenv("TOP_SRCDIR");
  snprintf(path, sizeof path, "%s/traces/%s.tasm", top ? top : "..", name);
  const te_overrides overrides = test_overrides(numerics);
  te_error error;
  te_timeline *timeline = te_timeline_open(path, &overrides, &TE_DEFAULT_LIMITS, NULL, &error);
  ck_assert_msg(timeline != NULL, "%s", error.message);
  return timeline;
}

#endif
