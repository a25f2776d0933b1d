/* Says what a work-item did wrong. */
#include "report/kernel_words.h"
#include "text/print.h"
#include <inttypes.h>

static void print_work_item(FILE *out, const te_finding *finding) {
  const uint64_t x_y = finding->values[TE_KERNEL_VALUE_X_Y];
  fprintf(out, "work-item (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", x_y & UINT32_MAX, x_y >> 32,
          finding->values[TE_KERNEL_VALUE_Z]);
}

static void print_object(FILE *out, const te_scene *scene, const te_finding *finding, uint64_t size) {
  const char *name = te_scene_locate(scene, finding->related).function;
  if (*name) {
    fputs(finding->variant == TE_KERNEL_LOCAL ? "local '" : "'", out);
    te_print_safe(out, name);
    fputc('\'', out);
  } else {
    fputs(finding->variant == TE_KERNEL_PRIVATE ? "a private variable"
          : finding->variant == TE_KERNEL_LOCAL ? "a local variable"
                                                : "an allocation",
          out);
  }
  fprintf(out, " (%" PRIu64 " bytes", size);
  if (te_scene_locate(scene, finding->related).line) {
    fputs(", from ", out);
    te_print_site(out, scene, finding->related);
  }
  fputc(')', out);
}

void te_kernel_memory_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t *own = &finding->values[TE_KERNEL_VALUE_OWN];
  print_work_item(out, finding);
  fprintf(out, " %s %" PRIu64 " byte%s at ",
          own[0] == TE_ITEM_LOAD    ? "reads"
          : own[0] == TE_ITEM_STORE ? "writes"
                                    : "updates",
          own[1], own[1] == 1 ? "" : "s");
  if (finding->variant == TE_KERNEL_WILD) {
    fprintf(out,
            "address 0x%" PRIx64 ", which is in no buffer; the pointer is null, stale or far out of range",
            own[2]);
    return;
  }
  fprintf(out, "offset %" PRId64 " of ", (int64_t)own[2]);
  print_object(out, scene, finding, own[3]);
  if (finding->code == TE_FINDING_UNINITIALIZED)
    fputs(" that this work-group has not written; write it first, with a barrier before another work-item "
          "reads it",
          out);
  else
    fprintf(out, ", which is %s; check the index, and the size that it was given",
            (int64_t)own[2] < 0 ? "before its start" : "past its end");
}

static void print_absence(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t *own = &finding->values[TE_KERNEL_VALUE_OWN];
  fprintf(out, "only %" PRIu64 " of the %" PRIu64 " %s reach this collective or barrier, and ", own[0],
          own[1],
          finding->variant == TE_DIVERGENT_LANES ? "lanes of the sub-group" : "work-items of the work-group");
  print_work_item(out, finding);
  fputs(finding->related ? " waits at " : " has returned", out);
  if (finding->related) te_print_site(out, scene, finding->related);
  fputs("; all must reach the same call, so take it out of the branch or loop in which they differ", out);
}

void te_divergence_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t value = finding->values[TE_KERNEL_VALUE_OWN];
  if (finding->variant == TE_DIVERGENT_LANES || finding->variant == TE_DIVERGENT_WORK_GROUP) {
    print_absence(out, scene, finding);
    return;
  }
  print_work_item(out, finding);
  switch ((te_divergence)finding->variant) {
  case TE_DIVERGENT_SPLIT_BARRIER:
    fputs(" does not arrive at the split barrier that is waited for here; every work-item must arrive once "
          "before each wait",
          out);
    break;
  case TE_DIVERGENT_SPIN:
    fputs(" spins on memory that no running work-item changes; its writer may be waiting at a barrier, or be "
          "in a later work-group, which starts only when this one has ended",
          out);
    break;
  case TE_DIVERGENT_SHORT:
    fprintf(out,
            " starts a sub-group of %" PRIu64
            " lanes, and this call needs all 16; make the work-group a multiple of 16 work-items",
            value);
    break;
  case TE_DIVERGENT_SOURCE:
    fprintf(out,
            " shuffles from lane %" PRIu64 ", which does not reach this call; shuffle before the lanes part",
            value);
    break;
  default:
    fprintf(out,
            " passes another argument %" PRIu64
            " than the first of its group, whose value is used; it must be the same in all",
            value);
  }
}
