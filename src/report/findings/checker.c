/* Says what each of the checker's findings means, and what to do about it. */
#include "report/findings/words.h"
#include "text/print.h"
#include <inttypes.h>
#include <string.h>

static void print_register(FILE *out, te_noted_register holder) {
  fprintf(out, "%s%" PRIu32,
          holder.space == TE_SPACE_TILE  ? "tmm"
          : holder.space == TE_SPACE_ZMM ? "zmm"
                                         : "r",
          holder.number);
}

/* "A[3,20] in tmm1, from [a + 232]". */
static void print_element(FILE *out, const te_scene *scene, const te_noted_element *element) {
  if (element->operand)
    fprintf(out, "%c[%" PRIu32 ",%" PRIu32 "] in ", element->operand, element->row, element->column);
  else
    fputs("an operand in ", out);
  print_register(out, element->holder);
  if (!element->has_address) return;
  if (element->local) {
    fprintf(out, ", from offset %" PRIu64 " of local memory", element->address);
  } else {
    fputs(", from ", out);
    te_print_address(out, element->address, scene->guest);
  }
}

static void print_cure(FILE *out, const te_noted_element *element) {
  if (element->operand == 'C')
    fputs("; clear the accumulator instead of loading it, or initialize the memory", out);
  else if (element->meets_padding)
    fputs("; the zero that it meets would not cancel a NaN: pad both operands with zeros", out);
  else
    fputs("; initialize the memory, or load a smaller shape", out);
}

void te_undefined_operand_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_noted_element *element = &finding->undefined_operand.element;
  fputs("memory that was never written becomes ", out);
  print_element(out, scene, element);
  te_print_at(out, scene, ", and is used at ", finding->related);
  print_cure(out, element);
}

void te_stored_garbage_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_stored_garbage_finding *found = &finding->stored_garbage;
  fprintf(out, "bytes %u-%u of row %u were never written", found->first_byte, found->last_byte, found->row);
  if (found->allocation.kind != TE_ALLOCATION_UNKNOWN) {
    fprintf(out, ", at offset %" PRId64 " of ",
            (int64_t)(found->element.address - found->allocation.address));
    te_print_allocation(out, scene, &found->allocation, finding->related);
  }
  fputs("; they become ", out);
  print_element(out, scene, &found->element);
  te_print_at(out, scene, ", and reach a stored result through the multiply at ", finding->also_related);
  print_cure(out, &found->element);
}

void te_unloaded_tile_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  fprintf(out, "tmm%" PRIu32 " is used as %c, but nothing has been loaded into it since ldtilecfg zeroed it",
          finding->unloaded_tile.tile, finding->unloaded_tile.operand);
  te_print_at(out, scene, " at ", finding->related);
  fputs("; load it after the configuration, or check the tile's number", out);
}

void te_unwritten_register_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const char operand = finding->unwritten_register.operand;
  (void)scene;
  fprintf(out, "r%" PRIu32 " is %s", finding->unwritten_register.number, operand ? "used as " : "read");
  if (operand) putc(operand, out);
  fprintf(out, ", but nothing has written it; %s",
          operand == 'C' ? "start the sum from null or from zeros"
                         : "check the register's number, and how many registers the load fills");
}

void te_zero_stride_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const int64_t stride = finding->zero_stride.stored_stride;
  fputs("the tile at ", out);
  te_print_address(out, finding->zero_stride.address, scene->guest);
  fprintf(out, " was stored with stride %" PRId64, stride);
  te_print_at(out, scene, " at ", finding->related);
  fprintf(out,
          " and is loaded with stride 0, so every row of tmm%" PRIu32
          " is a copy of row 0; load it with stride %" PRId64,
          finding->zero_stride.tile, stride);
}

void te_overlapping_store_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  fprintf(
      out,
      "the rows of tmm%" PRIu32 " are %" PRIu32 " bytes wide but are stored with stride %" PRId64
      ", so each overwrites the one before; give the stride in bytes, not elements, and at least the width",
      finding->overlapping_store.tile, finding->overlapping_store.row_bytes,
      finding->overlapping_store.stride);
}

void te_nan_times_zero_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_noted_element *element = &finding->nan_times_zero.element;
  const char operand = element->operand;
  fprintf(out, "%s met a zero %s %c and made the result NaN: it is ",
          finding->nan_times_zero.infinite ? "an infinity" : "a NaN",
          element->meets_padding ? "that pads" : "in", operand == 'A' ? 'B' : 'A');
  print_element(out, scene, element);
  te_print_at(out, scene, ", loaded at ", finding->related);
  if (element->meets_padding)
    fprintf(out, "; pad the K tail of %c with zeros too", operand);
  else
    fputs("; use a large finite value in its place", out);
}

void te_int_overflow_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const te_int_overflow_finding *overflow = &finding->int_overflow;
  (void)scene;
  fprintf(out,
          "C[%" PRIu32 ",%" PRIu32 "] wraps round: %" PRId64 " plus products of %" PRId64
          " does not fit in %s"
          "; split K and add the parts in a wider type, or check that the accumulator starts from zero",
          overflow->row, overflow->column, overflow->c, overflow->sum, overflow->is_unsigned ? "u32" : "s32");
}

void te_lost_result_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  const tileemu_opcode opcode = finding->lost_result.opcode;
  fprintf(out, "%s destroys ", te_opcode_valid(opcode) ? te_ops[opcode].mnemonic : "this");
  print_register(out, finding->lost_result.holder);
  fputs(" while nothing has read the result of the multiply", out);
  te_print_at(out, scene, " at ", finding->related);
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
  te_print_at(out, scene, " loaded at ", finding->also_related);
  fprintf(out, " has been %s by another module, ",
          finding->foreign_config.released ? "released" : "replaced");
  print_module_and_site(out, scene, finding->related);
  fputs("; the configuration belongs to the thread: load it again after calling other code", out);
}

static void print_bad_field(FILE *out, const te_fault *fault) {
  const uint32_t first = (uint32_t)fault->values[0], second = (uint32_t)fault->values[1],
                 third = (uint32_t)fault->values[2];
  switch (fault->rule) {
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
  const te_config_race_finding *race = &finding->config_race;
  fprintf(out, "thread %" PRIu32 " loaded a configuration with ", race->thread);
  print_bad_field(out, &race->fault);
  fputs(" from ", out);
  te_print_address(out, race->address, scene->guest);
  fprintf(out, ", where thread%s %" PRIu32, race->others[1] ? "s" : "", race->others[0]);
  for (uint32_t i = 1; i < TE_RACING_THREADS && race->others[i]; i++)
    fprintf(out, ", %" PRIu32, race->others[i]);
  fputs(" also loaded one, and the bytes have changed; give each thread a buffer of its own", out);
}

void te_small_altstack_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  fprintf(out,
          "this alternate signal stack has %" PRIu64
          " bytes, but a signal frame with tile state needs %" PRIu64
          ", and Linux will not have such a stack and AMX together; size it with sysconf(_SC_SIGSTKSZ)",
          finding->small_altstack.size, finding->small_altstack.needed);
}

void te_no_permission_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  (void)finding;
  fputs("tile data is used without permission, which is SIGILL on Linux; call "
        "syscall(SYS_arch_prctl, ARCH_REQ_XCOMP_PERM /* 0x1023 */, 18) first",
        out);
}
