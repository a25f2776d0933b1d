/* The words for Xe instructions whose result is undefined. */
#include "report/findings/words.h"
#include "text/print.h"
#include <inttypes.h>

void te_surface_rule_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_surface_rule_finding *found = &finding->surface_rule;
  const int64_t width = found->surface.width, height = found->surface.height, pitch = found->surface.pitch;
  const struct {
    const char *name;
    int64_t value;
    const char *complaint;
    int64_t limit;
  } rules[TE_SURFACE_RULE_COUNT] = {
      [TE_SURFACE_BASE_ALIGNMENT] = {"base is", (int64_t)(found->surface.base % TE_SURFACE_ALIGNMENT),
                                     "bytes past a multiple of", TE_SURFACE_ALIGNMENT},
      [TE_SURFACE_WIDTH_MINIMUM] = {"width", width, "is under the minimum of", TE_SURFACE_MIN_WIDTH},
      [TE_SURFACE_WIDTH_MAXIMUM] = {"width", width, "is over the maximum of", TE_SURFACE_MAX_SIZE},
      [TE_SURFACE_WIDTH_MULTIPLE] = {"width", width, "is not a multiple of", found->multiples.width},
      [TE_SURFACE_HEIGHT_MINIMUM] = {"height", height, "is under the minimum of", 1},
      [TE_SURFACE_HEIGHT_MAXIMUM] = {"height", height, "is over the maximum of", TE_SURFACE_MAX_SIZE},
      [TE_SURFACE_PITCH_MINIMUM] = {"pitch", pitch, "is under the width of", width},
      [TE_SURFACE_PITCH_MAXIMUM] = {"pitch", pitch, "is over the maximum of", TE_SURFACE_MAX_SIZE},
      [TE_SURFACE_PITCH_MULTIPLE] = {"pitch", pitch, "is not a multiple of", found->multiples.pitch},
      [TE_SURFACE_X_MULTIPLE] = {"x coordinate", found->x, "is not a multiple of", found->multiples.x}};
  const char *separator = "surface ";
  (void)scene;
  for (uint32_t i = 0; i < TE_SURFACE_RULE_COUNT; i++) {
    if (!(found->broken >> i & 1)) continue;
    fprintf(out, "%s%s %" PRId64 " %s %" PRId64, separator, rules[i].name, rules[i].value, rules[i].complaint,
            rules[i].limit);
    separator = ", and ";
  }
  fputs("; the hardware's result is undefined, so pad or align the matrix", out);
}

void te_unportable_pitch_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  fprintf(out,
          "surface pitch %" PRIu32 " is not a multiple of %" PRIu32
          ", which OpenCL and SPIR-V require though this target does not; pad the rows, or give --rules hw",
          finding->unportable_pitch.pitch, finding->unportable_pitch.multiple);
}

void te_misaligned_message_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_misaligned_message_finding *found = &finding->misaligned_message;
  const bool is_block = found->lane == TE_WHOLE_BLOCK, writes = found->access == TE_ACCESS_WRITE;
  if (is_block)
    fprintf(out, "a 1D block is %s at ", writes ? "written" : "read");
  else
    fprintf(out, "lane %" PRIu32 " %s at ", found->lane, writes ? "writes" : "reads");
  if (found->local)
    fprintf(out, "offset %" PRIu64 " of local memory", found->address);
  else
    te_print_address(out, found->address, scene->guest);
  fprintf(out, ", which is not a multiple of %" PRIu32 " bytes; %s", found->multiple,
          is_block ? "pad the rows, or use ordinary accesses"
                   : "give the offsets in bytes, or use smaller elements");
}

void te_dot_overflow_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_dot_overflow_finding *dot = &finding->dot_overflow;
  (void)scene;
  fprintf(out,
          "in lane %" PRIu32 ", the products of %s overflow %" PRIu32
          " bits before the accumulator is added, which SPIR-V leaves undefined; use a wider result",
          dot->lane, te_opcode_valid(dot->opcode) ? te_ops[dot->opcode].mnemonic : "a dot product",
          dot->result_bits);
}

void te_lanes_collide_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  fprintf(out,
          "lanes %" PRIu32 " and %" PRIu32
          " scatter different values to one address, and which wins is undefined; mask one of them",
          finding->lanes_collide.first, finding->lanes_collide.second);
}

void te_outside_matrix_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_outside_matrix_finding *tile = &finding->outside_matrix;
  (void)scene;
  fprintf(out,
          "the %" PRIu32 "x%" PRIu32 " tile at row %" PRIu32 ", column %" PRIu32
          " reaches outside its %" PRIu32 "x%" PRIu32
          " matrix; local tiles are not clipped, so pad the matrix",
          tile->height, tile->width, tile->row, tile->column, tile->matrix_rows, tile->matrix_columns);
}
