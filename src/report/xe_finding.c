/* The words of the warnings that every Xe run gives. */
#include "core/xe/block.h"
#include "observe/check/xe_warnings.h"
#include "report/xe_words.h"
#include <inttypes.h>

void te_surface_rule_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t *values = finding->values;
  const int64_t width = (uint32_t)values[TE_SURFACE_VALUE_WIDTH_HEIGHT],
                height = (uint32_t)(values[TE_SURFACE_VALUE_WIDTH_HEIGHT] >> 32);
  const int64_t pitch = (uint32_t)values[TE_SURFACE_VALUE_PITCH_X],
                x = (int32_t)(values[TE_SURFACE_VALUE_PITCH_X] >> 32);
  const uint64_t multiples = values[TE_SURFACE_VALUE_MULTIPLES];
  const struct {
    const char *name;
    int64_t value;
    const char *complaint;
    int64_t limit;
  } rules[TE_SURFACE_RULE_COUNT] = {
      [TE_SURFACE_BASE_ALIGNMENT] = {"base is",
                                     (int64_t)(values[TE_SURFACE_VALUE_BASE] % TE_SURFACE_ALIGNMENT),
                                     "bytes past a multiple of", TE_SURFACE_ALIGNMENT},
      [TE_SURFACE_WIDTH_MINIMUM] = {"width", width, "is under the minimum of", TE_SURFACE_MIN_WIDTH},
      [TE_SURFACE_WIDTH_MAXIMUM] = {"width", width, "is over the maximum of", TE_SURFACE_MAX_SIZE},
      [TE_SURFACE_WIDTH_MULTIPLE] = {"width", width, "is not a multiple of", (uint32_t)multiples},
      [TE_SURFACE_HEIGHT_MINIMUM] = {"height", height, "is under the minimum of", 1},
      [TE_SURFACE_HEIGHT_MAXIMUM] = {"height", height, "is over the maximum of", TE_SURFACE_MAX_SIZE},
      [TE_SURFACE_PITCH_MINIMUM] = {"pitch", pitch, "is under the width of", width},
      [TE_SURFACE_PITCH_MAXIMUM] = {"pitch", pitch, "is over the maximum of", TE_SURFACE_MAX_SIZE},
      [TE_SURFACE_PITCH_MULTIPLE] = {"pitch", pitch, "is not a multiple of", (uint32_t)(multiples >> 32)},
      [TE_SURFACE_X_MULTIPLE] = {"x coordinate", x, "is not a multiple of",
                                 (uint32_t)values[TE_SURFACE_VALUE_X_MULTIPLE]}};
  const char *separator = "surface ";
  (void)scene;
  for (uint32_t i = 0; i < TE_SURFACE_RULE_COUNT; i++) {
    if (!(values[TE_SURFACE_VALUE_RULES] >> i & 1)) continue;
    fprintf(out, "%s%s %" PRId64 " %s %" PRId64, separator, rules[i].name, rules[i].value, rules[i].complaint,
            rules[i].limit);
    separator = ", and ";
  }
  fputs("; the hardware's result is undefined, so pad or align the matrix", out);
}

void te_undefined_result_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t *values = finding->values;
  (void)scene;
  if (finding->variant == TE_UNDEFINED_DOT)
    fprintf(out,
            "in lane %" PRIu64 ", the products of %s overflow %" PRIu64
            " bits before the accumulator is added, which SPIR-V leaves undefined; use a wider result",
            values[1], te_opcode_valid(values[0]) ? te_ops[values[0]].mnemonic : "a dot product", values[2]);
  else if (finding->variant == TE_UNDEFINED_SCATTER)
    fprintf(out,
            "lanes %" PRIu64 " and %" PRIu64
            " scatter different values to one address, and which wins is undefined; mask one of them",
            values[0], values[1]);
  else
    fprintf(out,
            "the %" PRIu64 "x%" PRIu64 " tile at row %" PRIu64 ", column %" PRIu64
            " reaches outside its %" PRIu64 "x%" PRIu64
            " matrix; local tiles are not clipped, so pad the matrix",
            values[2], values[3], values[0], values[1], values[4], values[5]);
}
