/* Says what a work-item did wrong. */
#include "report/findings/words.h"
#include "text/print.h"
#include <inttypes.h>

static void print_work_item(FILE *out, te_item_id item) {
  fprintf(out, "work-item (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", item.x, item.y, item.z);
}

static void print_object(FILE *out, const te_scene *scene, const te_noted_access *access, te_site origin) {
  const char *name = te_scene_locate(scene, origin).function;
  if (*name) {
    fputs(access->object == TE_OBJECT_LOCAL ? "local '" : "'", out);
    te_print_safe(out, name);
    fputc('\'', out);
  } else {
    fputs(access->object == TE_OBJECT_PRIVATE ? "a private variable"
          : access->object == TE_OBJECT_LOCAL ? "a local variable"
                                              : "an allocation",
          out);
  }
  fprintf(out, " (%" PRIu64 " bytes", access->object_size);
  if (te_scene_locate(scene, origin).line) {
    fputs(", from ", out);
    te_print_site(out, scene, origin);
  }
  fputc(')', out);
}

static const char *verb_of(te_item_access kind) {
  return kind == TE_ITEM_LOAD ? "reads" : kind == TE_ITEM_STORE ? "writes" : "updates";
}

static void print_access(FILE *out, const te_scene *scene, const te_noted_access *access, te_site origin) {
  print_work_item(out, access->item);
  fprintf(out, " %s %" PRIu64 " byte%s at ", verb_of(access->kind), access->bytes,
          access->bytes == 1 ? "" : "s");
  if (access->object == TE_OBJECT_NONE) {
    fprintf(out, "address 0x%" PRIx64, access->offset);
  } else {
    fprintf(out, "offset %" PRId64 " of ", (int64_t)access->offset);
    print_object(out, scene, access, origin);
  }
}

void te_item_outside_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_noted_access *access = &finding->item_outside.access;
  print_access(out, scene, access, finding->related);
  if (access->object == TE_OBJECT_NONE)
    fputs(", which is in no buffer; the pointer is null, stale or far out of range", out);
  else
    fprintf(out, ", which is %s; check the index, and the size that it was given",
            (int64_t)access->offset < 0 ? "before its start" : "past its end");
}

void te_unwritten_local_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  print_access(out, scene, &finding->unwritten_local.access, finding->related);
  fputs(" that this work-group has not written; write it first, with a barrier before another work-item "
        "reads it",
        out);
}

void te_unwritten_private_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  const uint64_t *group = finding->unwritten_private.group;
  fprintf(out,
          "a private variable of this line is read before all of it is written, and what work-group (%" PRIu64
          ", %" PRIu64 ", %" PRIu64
          ") stores depends on that; it is zero here but not on a GPU, so initialize it",
          group[0], group[1], group[2]);
}

void te_unwritten_global_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  print_access(out, scene, &finding->unwritten_global.access, finding->related);
  fprintf(out,
          "; nothing has written offset %" PRIu64
          ", and what the kernel stores depends on it: a new buffer is not zero, so fill "
          "it, padding included, or do not use that part",
          finding->unwritten_global.first);
}

void te_misaligned_item_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  print_access(out, scene, &finding->misaligned_item.access, finding->related);
  fprintf(out,
          ", but its type needs a multiple of %" PRIu32
          "; pad the rows, or use vload and vstore, which need only an element's alignment",
          finding->misaligned_item.multiple);
}

void te_forbidden_access_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  print_access(out, scene, &finding->forbidden_access.access, finding->related);
  fputs(finding->forbidden_access.forbidden == TE_ACCESS_READ
            ? ", which the host made CL_MEM_WRITE_ONLY; what a kernel reads there is undefined, so make it "
              "CL_MEM_READ_WRITE"
            : ", which is constant or CL_MEM_READ_ONLY; a device may drop the write, so use memory that "
              "kernels may change",
        out);
}

static const char *cure_of(const te_item_race_finding *race) {
  const bool local = race->access.object == TE_OBJECT_LOCAL;
  if (race->kind == TE_RACE_OF_WORK_GROUPS)
    return "barriers do not order work-groups, so give each its own part, use atomics of the device's scope, "
           "or use two kernels";
  if (race->lacks_flag)
    return local ? "the barrier between them lacks CLK_LOCAL_MEM_FENCE"
                 : "the barrier between them lacks CLK_GLOBAL_MEM_FENCE, or the scope of the work-group";
  if (race->has_copy) return "an asynchronous copy needs a barrier before it, and wait_group_events after it";
  if (race->kind == TE_RACE_OF_LANES)
    return "lanes are not promised to run in step, so put a sub_group_barrier between them, or use atomics";
  return local ? "put barrier(CLK_LOCAL_MEM_FENCE) between them, or use atomics"
               : "put barrier(CLK_GLOBAL_MEM_FENCE) between them, or use atomics";
}

void te_item_race_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_item_race_finding *race = &finding->item_race;
  print_access(out, scene, &race->access, finding->related);
  fputs(", which ", out);
  if (race->knows_other)
    print_work_item(out, race->other);
  else
    fputs("another work-item", out);
  fprintf(out, " of %s %s at ",
          race->kind == TE_RACE_OF_LANES        ? "the same sub-group"
          : race->kind == TE_RACE_OF_SUB_GROUPS ? "another sub-group"
                                                : "another work-group",
          verb_of(race->other_kind));
  te_print_site(out, scene, finding->also_related);
  fprintf(out, ", and nothing orders the two; %s", cure_of(race));
}

void te_absent_item_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_absent_item_finding *absence = &finding->absent_item;
  fprintf(out, "only %" PRIu32 " of the %" PRIu32 " %s reach this collective or barrier, and ",
          absence->present, absence->all,
          absence->of_work_group ? "work-items of the work-group" : "lanes of the sub-group");
  print_work_item(out, absence->item);
  fputs(finding->related ? " waits at " : " has returned", out);
  if (finding->related) te_print_site(out, scene, finding->related);
  fputs("; all must reach the same call, so take it out of the branch or loop in which they differ", out);
}

void te_missed_arrival_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  print_work_item(out, finding->missed_arrival.item);
  fputs(" does not arrive at the split barrier that is waited for here; every work-item must arrive once "
        "before each wait",
        out);
  if (finding->missed_arrival.is_excused)
    fputs(". Its sub-group has ended, so Xe2 may go on without it, as tileemu does", out);
}

void te_endless_spin_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  print_work_item(out, finding->endless_spin.item);
  fputs(" spins on memory that no running work-item changes; its writer may be waiting at a barrier, or be "
        "in a later work-group, which starts only when this one has ended",
        out);
}

void te_short_sub_group_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  print_work_item(out, finding->short_sub_group.item);
  fprintf(out,
          " starts a sub-group of %" PRIu32 " lanes, and this call needs all %" PRIu32
          "; make the work-group a multiple of %" PRIu32 " work-items",
          finding->short_sub_group.lanes, finding->short_sub_group.all, finding->short_sub_group.all);
}

void te_absent_source_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  const te_absent_source_finding *source = &finding->absent_source;
  print_work_item(out, source->item);
  fprintf(out, " shuffles from lane %" PRIu64, source->lane);
  if (source->lane < source->lanes)
    fputs(", which does not reach this call, and gets an undefined value; shuffle before the lanes part",
          out);
  else
    fprintf(out,
            " of a sub-group of %" PRIu32
            ", and gets an undefined value; keep the lane below get_sub_group_size()",
            source->lanes);
}

void te_absent_local_id_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  const te_absent_local_id_finding *source = &finding->absent_local_id;
  print_work_item(out, source->item);
  fprintf(out,
          " broadcasts from the local id (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ") in a work-group of %" PRIu32
          "x%" PRIu32 "x%" PRIu32 ", and gets an undefined value; keep the id below get_local_size()",
          source->id[0], source->id[1], source->id[2], source->size[0], source->size[1], source->size[2]);
}

void te_wrong_cluster_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  print_work_item(out, finding->wrong_cluster.item);
  fprintf(out,
          " asks for clusters of %" PRIu64
          " lanes, and gets the whole sub-group; the size must be a power of two up to %" PRIu32,
          finding->wrong_cluster.size, finding->wrong_cluster.lanes);
}

void te_uneven_argument_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  print_work_item(out, finding->uneven_argument.item);
  fprintf(out,
          " passes another argument %" PRIu32
          " than the first of its group, whose value is used; it must be the same in all",
          finding->uneven_argument.argument);
}
