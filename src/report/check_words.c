/* Says what each of the checker's findings means, and what to do about it. */
#include "report/check_words.h"
#include "observe/check/check_findings.h"
#include "observe/check/checker.h"
#include "text/print.h"
#include <inttypes.h>
#include <string.h>

/* Prints nothing for an unknown site. */
static void print_at(FILE *out, const te_scene *scene, const char *before, te_site site) {
  if (!site) return;
  fputs(before, out);
  te_print_site(out, scene, site);
}

static void print_register(FILE *out, uint64_t holder) {
  if (holder >= TE_XE_REGISTER)
    fprintf(out, "r%" PRIu64, holder - TE_XE_REGISTER);
  else
    fprintf(out, "tmm%" PRIu64, holder);
}

static const char *plural(uint64_t count) {
  return count == 1 ? "" : "s";
}

static void print_allocation(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t address = finding->values[TE_BOUNDS_ADDRESS], size = finding->values[TE_BOUNDS_SIZE];
  const te_buffer *buffer = scene->guest ? te_guest_buffer_holding(scene->guest, address, size) : NULL;
  if (buffer) {
    fprintf(out, "the %" PRIu64 "-byte buffer '", size);
    te_print_safe(out, buffer->declared.name);
    fputc('\'', out);
    return;
  }
  fprintf(out, "the %" PRIu64 "-byte %s at %#" PRIx64, size,
          finding->variant == TE_ALLOCATION_BUFFER ? "buffer" : "heap block", address);
  print_at(out, scene, finding->variant == TE_ALLOCATION_FREED ? ", freed at " : ", allocated at ",
           finding->related);
}

void te_out_of_bounds_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t *values = finding->values;
  const int64_t offset = (int64_t)(values[TE_BOUNDS_ROW_ADDRESS] - values[TE_BOUNDS_ADDRESS]);
  fprintf(out, "row %" PRIu64 " %s %" PRIu64 " byte%s at offset %" PRId64 " of ", values[TE_BOUNDS_ROW],
          values[TE_BOUNDS_ACCESS] == TE_ACCESS_WRITE ? "writes" : "reads", values[TE_BOUNDS_ROW_BYTES],
          plural(values[TE_BOUNDS_ROW_BYTES]), offset);
  print_allocation(out, scene, finding);
  if (finding->variant == TE_ALLOCATION_FREED)
    fputs("; keep the block until the kernel has finished with it", out);
  else if (offset < 0)
    fputs("; that is before its start: check the address and the stride", out);
  else
    fputs("; that runs past its end: give a tail a shape of its own, pad the allocation, or check the stride",
          out);
}

/* "A[3,20] in tmm1, from [a + 232]". */
static void print_element(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t *values = finding->values;
  if (values[TE_ELEMENT_OPERAND])
    fprintf(out, "%c[%" PRIu64 ",%" PRIu64 "] in ", (char)values[TE_ELEMENT_OPERAND], values[TE_ELEMENT_ROW],
            values[TE_ELEMENT_COLUMN]);
  else
    fputs("an operand in ", out);
  print_register(out, values[TE_ELEMENT_REGISTER]);
  if (values[TE_ELEMENT_ADDRESS] == TE_NO_ADDRESS) return;
  if (values[TE_ELEMENT_FLAGS] & TE_ELEMENT_LOCAL) {
    fprintf(out, ", from offset %" PRIu64 " of local memory", values[TE_ELEMENT_ADDRESS]);
  } else {
    fputs(", from ", out);
    te_print_address(out, values[TE_ELEMENT_ADDRESS], scene->guest);
  }
}

static void undefined_memory_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  fputs("memory that was never written becomes ", out);
  print_element(out, scene, finding);
  print_at(out, scene, ", and is used at ", finding->related);
  if (finding->values[TE_ELEMENT_OPERAND] == 'C')
    fputs("; clear the accumulator instead of loading it, or initialize the memory", out);
  else if (finding->values[TE_ELEMENT_FLAGS] & TE_ELEMENT_MEETS_PADDING)
    fputs("; the zero that it meets would not cancel a NaN: pad both operands with zeros", out);
  else
    fputs("; initialize the memory, or load a smaller shape", out);
}

void te_uninitialized_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  if (finding->variant == TE_UNINITIALIZED_MEMORY) {
    undefined_memory_words(out, scene, finding);
    return;
  }
  const char operand = (char)finding->values[TE_ELEMENT_OPERAND];
  print_register(out, finding->values[TE_ELEMENT_REGISTER]);
  if (operand) fprintf(out, " is used as %c, but", operand);
  if (finding->variant == TE_UNINITIALIZED_TILE) {
    fputs(" nothing has been loaded into it since ldtilecfg zeroed it", out);
    print_at(out, scene, " at ", finding->related);
    fputs("; load it after the configuration, or check the tile's number", out);
  } else {
    fputs(operand ? " nothing has written it" : " is read, but nothing has written it", out);
    fputs(operand == 'C' ? "; start the sum from null or from zeros"
                         : "; check the register's number, and how many registers the load fills",
          out);
  }
}

void te_zero_stride_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const int64_t stride = (int64_t)finding->values[TE_STRIDE_STRIDE];
  fputs("the tile at ", out);
  te_print_address(out, finding->values[TE_STRIDE_ADDRESS], scene->guest);
  fprintf(out, " was stored with stride %" PRId64, stride);
  print_at(out, scene, " at ", finding->related);
  fprintf(out,
          " and is loaded with stride 0, so every row of tmm%" PRIu64
          " is a copy of row 0; load it with stride %" PRId64,
          finding->values[TE_STRIDE_TILE], stride);
}

void te_overlapping_store_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  fprintf(
      out,
      "the rows of tmm%" PRIu64 " are %" PRIu64 " bytes wide but are stored with stride %" PRId64
      ", so each overwrites the one before; give the stride in bytes, not elements, and at least the width",
      finding->values[TE_STRIDE_TILE], finding->values[TE_STRIDE_ROW_BYTES],
      (int64_t)finding->values[TE_STRIDE_STRIDE]);
}

void te_nan_times_zero_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t flags = finding->values[TE_ELEMENT_FLAGS];
  const char operand = (char)finding->values[TE_ELEMENT_OPERAND];
  fprintf(out, "%s met a zero %s %c and made the result NaN: it is ",
          flags & TE_ELEMENT_INFINITE ? "an infinity" : "a NaN",
          flags & TE_ELEMENT_MEETS_PADDING ? "that pads" : "in", operand == 'A' ? 'B' : 'A');
  print_element(out, scene, finding);
  print_at(out, scene, ", loaded at ", finding->related);
  if (flags & TE_ELEMENT_MEETS_PADDING)
    fprintf(out, "; pad the K tail of %c with zeros too", operand);
  else
    fputs("; use a large finite value in its place", out);
}

void te_int_overflow_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t *values = finding->values;
  (void)scene;
  fprintf(out,
          "C[%" PRIu64 ",%" PRIu64 "] wraps round: %" PRId64 " plus products of %" PRId64
          " does not fit in %s"
          "; split K and add the parts in a wider type, or check that the accumulator starts from zero",
          values[TE_OVERFLOW_ROW], values[TE_OVERFLOW_COLUMN], (int64_t)values[TE_OVERFLOW_C],
          (int64_t)values[TE_OVERFLOW_SUM], values[TE_OVERFLOW_TYPE] == TILEEMU_U32 ? "u32" : "s32");
}

void te_lost_result_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t opcode = finding->values[TE_LOST_OPCODE];
  fprintf(out, "%s destroys ", te_opcode_valid(opcode) ? te_ops[opcode].mnemonic : "this");
  print_register(out, finding->values[TE_LOST_REGISTER]);
  fputs(" while nothing has read the result of the multiply", out);
  print_at(out, scene, " at ", finding->related);
  if (opcode == TILEEMU_OP_LDTILECFG)
    fputs("; ldtilecfg zeroes every tile: store the accumulators before it and load them again after", out);
  else if (opcode == TILEEMU_OP_DPAS)
    fputs("; pass it as C to go on adding to it, or store it first", out);
  else
    fputs("; store it first", out);
}

/* "libfoo.so (foo.c:12)". */
static void print_module_and_site(FILE *out, const te_scene *scene, te_site site) {
  const te_locator *locator = &scene->locator;
  const char *path = locator->module ? locator->module(locator->context, site) : "",
             *slash = strrchr(path, '/');
  const bool both = *path && te_scene_locate(scene, site).line; /* a site without a line names its module */
  if (both) {
    te_print_safe(out, slash ? slash + 1 : path);
    fputs(" (", out);
  }
  te_print_site(out, scene, site);
  if (both) fputc(')', out);
}

void te_foreign_config_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  fputs("the tile configuration", out);
  print_at(out, scene, " loaded at ", finding->values[TE_FOREIGN_OWN_SITE]);
  fprintf(out, " has been %s by another module, ",
          finding->variant == TE_FOREIGN_RELEASED ? "released" : "replaced");
  print_module_and_site(out, scene, finding->related);
  fputs("; the configuration belongs to the thread: load it again after calling other code", out);
}

static void print_bad_field(FILE *out, uint64_t packed) {
  const uint32_t first = (uint16_t)(packed >> 16), second = (uint16_t)(packed >> 32),
                 third = (uint16_t)(packed >> 48);
  switch ((uint16_t)packed) {
  case TE_RULE_PALETTE:
    fprintf(out, "palette %u", first);
    break;
  case TE_RULE_UNCONFIGURED:
    fputs("palette 0", out);
    break;
  case TE_RULE_CONFIG_RESERVED:
    fprintf(out, "%#x in reserved byte %u", second, first);
    break;
  case TE_RULE_CONFIG_ROWS:
  case TE_RULE_CONFIG_COLSB:
  case TE_RULE_CONFIG_HALF_ZERO:
    fprintf(out, "rows = %u and colsb = %u for tmm%u", second, third, first);
    break;
  case TE_RULE_TILE_EMPTY:
    fprintf(out, "no shape for tmm%u", first);
    break;
  default:
    fputs("shapes that do not suit its kernel", out);
  }
}

void te_config_race_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const uint64_t *others = &finding->values[TE_RACE_OTHER_THREADS];
  fprintf(out, "thread %" PRIu64 " loaded a configuration with ", finding->values[TE_RACE_THREAD]);
  print_bad_field(out, finding->values[TE_RACE_FAULT]);
  fputs(" from ", out);
  te_print_address(out, finding->values[TE_RACE_ADDRESS], scene->guest);
  fprintf(out, ", where thread%s %" PRIu64, others[1] ? "s" : "", others[0]);
  for (uint32_t i = 1; i < TE_RACE_MAX_OTHERS && others[i]; i++) fprintf(out, ", %" PRIu64, others[i]);
  fputs(" also loaded one, and the bytes have changed; give each thread a buffer of its own", out);
}

void te_small_altstack_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  fprintf(out,
          "this alternate signal stack has %" PRIu64
          " bytes, but a signal frame with tile state needs %" PRIu64
          ", and Linux will not have such a stack and AMX together; size it with sysconf(_SC_SIGSTKSZ)",
          finding->values[TE_ALTSTACK_SIZE], finding->values[TE_ALTSTACK_NEEDED]);
}
