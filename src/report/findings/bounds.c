/* The words for what does not fit in its memory: rows, and signal frames. */
#include "report/findings/words.h"
#include "text/print.h"
#include <inttypes.h>
#include <string.h>

static void print_named(FILE *out, const char *what, const char *name) {
  fprintf(out, "%s '", what);
  te_print_safe(out, name);
  fputc('\'', out);
}

static void print_function(FILE *out, const te_scene *scene, const char *before, te_site site) {
  const char *function = site ? te_scene_locate(scene, site).function : "";
  if (*function) print_named(out, before, function);
}

void te_print_allocation(FILE *out, const te_scene *scene, const te_noted_allocation *allocation,
                         te_site site) {
  const te_allocation_kind kind = allocation->kind;
  const te_buffer *buffer =
      scene->guest ? te_guest_buffer_holding(scene->guest, allocation->address, allocation->size) : NULL;
  char name[TE_NAME_BYTES + 1] = "";
  memcpy(name, allocation->name, TE_NAME_BYTES);
  fprintf(out, "the %" PRIu64 "-byte ", allocation->size);
  if (buffer) {
    print_named(out, "buffer", buffer->declared.name);
  } else if (kind == TE_ALLOCATION_STATIC) {
    print_named(out, "static variable", name);
  } else if (kind == TE_ALLOCATION_THREAD_LOCAL) {
    print_named(out, "thread-local variable", name);
  } else if (kind == TE_ALLOCATION_AUTOMATIC) {
    print_named(out, "stack variable", name);
    print_function(out, scene, " in the frame of", site);
  } else if (kind == TE_ALLOCATION_FRAME) {
    fputs("stack frame", out);
    print_function(out, scene, " of", site);
  } else if (kind == TE_ALLOCATION_CONTEXT) {
    fprintf(out, "stack at %#" PRIx64, allocation->address);
    te_print_at(out, scene, ", given to makecontext at ", site);
  } else {
    fprintf(out, "%s at %#" PRIx64, kind == TE_ALLOCATION_BUFFER ? "buffer" : "heap block",
            allocation->address);
    te_print_at(out, scene, kind == TE_ALLOCATION_FREED ? ", freed at " : ", allocated at ", site);
  }
}

static const char *verb_of(te_access access) {
  return access == TE_ACCESS_WRITE ? "writes" : "reads";
}

void te_row_outside_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_row_outside_finding *row = &finding->row_outside;
  const int64_t offset = (int64_t)(row->row_address - row->allocation.address);
  fprintf(out, "row %" PRIu32 " %s %" PRIu32 " byte%s at offset %" PRId64 " of ", row->row,
          verb_of(row->access), row->row_bytes, row->row_bytes == 1 ? "" : "s", offset);
  te_print_allocation(out, scene, &row->allocation, finding->related);
  if (row->allocation.kind == TE_ALLOCATION_FREED)
    fputs("; keep the block until the kernel has finished with it", out);
  else if (offset < 0)
    fputs("; that is before its start: check the address and the stride", out);
  else
    fputs("; that runs past its end: give a tail a shape of its own, pad the allocation, or check the stride",
          out);
}

/* The values are those of the legend that AddressSanitizer prints. */
static const char *poison_of(uint8_t shadow) {
  switch (shadow) {
  case 0xF1:
  case 0xF2:
  case 0xF3:
  case 0xCA:
  case 0xCB:
    return "the red zone of a stack variable";
  case 0xF9:
    return "the red zone of a static variable";
  case 0xFA:
    return "the red zone of a heap block";
  case 0xFD:
    return "a freed heap block";
  case 0xF5:
    return "a variable of a function that has returned";
  case 0xF8:
    return "a variable whose scope has ended";
  case 0xFC:
    return "the unused capacity of a container";
  default:
    return "memory that the program has poisoned";
  }
}

void te_poisoned_row_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_poisoned_row_finding *row = &finding->poisoned_row;
  (void)scene;
  fprintf(out,
          "from its byte %" PRIu32 ", row %" PRIu32 " %s what AddressSanitizer knows as %s, at %#" PRIx64
          "; check the address, the stride and the shape",
          row->byte, row->row, verb_of(row->access), poison_of(row->shadow), row->address);
}

void te_small_stack_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_small_stack_finding *found = &finding->small_stack;
  fprintf(out,
          "a signal comes here, and its frame takes %" PRIu64 " bytes with the tile state, but only %" PRIu64
          " are left of ",
          found->needed, found->room);
  if (found->stack.kind == TE_ALLOCATION_UNKNOWN)
    fputs("the stack", out);
  else
    te_print_allocation(out, scene, &found->stack, finding->related);
  fputs("; add sysconf(_SC_MINSIGSTKSZ) to each stack of a thread that uses the tiles, or take the signal on "
        "an alternate stack",
        out);
}
