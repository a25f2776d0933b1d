/* Goes through generic MLIR line by line. */
#include "launch/mlir/text.h"
#include "kernel/run/call_site.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Prints a line, or what is to replace it, without the newline. */
typedef void line_editor(FILE *out, const char *line, void *context);

static bool edit_lines(te_blob *text, line_editor *edit, void *context) {
  te_blob edited = {0};
  FILE *out = open_memstream(&edited.bytes, &edited.size);
  if (!out) return false;
  char *rest = NULL;
  for (char *line = strtok_r(text->bytes, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    edit(out, line, context);
    fputc('\n', out);
  }
  const bool written = !ferror(out), closed = fclose(out) == 0;
  free(text->bytes);
  *text = edited;
  return written && closed;
}

/* The name of the line's operation, and the rest of the line. */
static const char *operation_of(const char *line) {
  const char *quote = strchr(line, '"');
  return quote ? quote + 1 : "";
}

static bool is_operation(const char *line, const char *name) {
  const char *found = operation_of(line);
  return strncmp(found, name, strlen(name)) == 0 && found[strlen(name)] == '"';
}

/* A lane sees a flat piece of a block and one mask bit. A sub-group sees the whole block and a mask of lanes.
 */
static bool speaks_for_sub_group(const char *line) {
  static const char *const operations[] = {"xegpu.load_nd", "xegpu.store_nd", "xegpu.dpas", "xegpu.load",
                                           "xegpu.store"};
  bool relevant = false;
  for (size_t i = 0; i < TE_COUNT(operations); i++) relevant |= is_operation(line, operations[i]);
  const char *descriptor = strstr(line, "tensor_desc<");
  char *end = NULL;
  const unsigned long block = descriptor ? strtoul(descriptor + strlen("tensor_desc<"), &end, 10) : 0;
  const bool flat_block = block > 1 && end[0] == 'x' && !isdigit((unsigned char)end[1]);
  for (const char *at = strstr(line, "vector<"); relevant && at; at = strstr(end, "vector<")) {
    const unsigned long size = strtoul(at + strlen("vector<"), &end, 10);
    if (end[0] != 'x') continue;
    if (isdigit((unsigned char)end[1]) || (size > 1 && strncmp(end, "xi1>", 4) == 0) ||
        (flat_block && size == block))
      return true;
  }
  return false;
}

static void print_replacing(FILE *out, const char *line, const char *old, const char *replacement) {
  for (const char *found = NULL; (found = strstr(line, old)); line = found + strlen(old))
    fprintf(out, "%.*s%s", (int)(found - line), line, replacement);
  fputs(line, out);
}

static void survey_line(FILE *out, const char *line, void *context) {
  te_mlir *program = context;
  program->has_kernels |= is_operation(line, "gpu.module") || is_operation(line, "gpu.launch");
  if (strstr(line, "#xegpu.layout<sg_layout = ")) program->level = TE_LEVEL_WORK_GROUP;
  if (program->level == TE_LEVEL_LANE && speaks_for_sub_group(line)) program->level = TE_LEVEL_SUB_GROUP;
  /* A shared allocation cannot be made asynchronous, as the rest must be; here all device memory is shared
   * anyway. */
  if (is_operation(line, "gpu.alloc"))
    print_replacing(out, line, "<{hostShared, ", "<{");
  else
    print_replacing(out, line, ", #gpu.address_space<workgroup>>", ", 3>");
}

bool te_mlir_survey(te_mlir *program) {
  program->level = TE_LEVEL_LANE;
  return edit_lines(&program->text, survey_line, program);
}

static const char attribute[] = "tileemu.location = ";

/* A line ends in: <{properties}> {attributes} : (operand types) -> result types loc(location) */
static void stash_location(FILE *out, const char *line, void *context) {
  te_words *locations = context;
  const char *location = strstr(line, " loc("), *types = NULL;
  for (const char *at = line; location && (at = strstr(at, " : (")) && at < location; at++) types = at;
  if (!types || strncmp(operation_of(line), "xegpu.", strlen("xegpu.")) != 0 ||
      !te_words_add(locations, "", location)) {
    fputs(line, out);
    return;
  }
  const bool has_attributes = types[-1] == '}';
  fprintf(out, "%.*s%s%s%zu}%s", (int)(types - line) - has_attributes, line, has_attributes ? ", " : " {",
          attribute, (size_t)locations->count - 1, types);
}

bool te_mlir_stash_locations(te_blob *text, te_words *locations) {
  return edit_lines(text, stash_location, locations);
}

static void restore_location(FILE *out, const char *line, void *context) {
  const te_words *locations = context;
  const char *tag = strstr(line, attribute), *location = tag ? strstr(tag, " loc(") : NULL;
  const size_t index = location ? strtoul(tag + strlen(attribute), NULL, 10) : SIZE_MAX;
  if (index < locations->count)
    fprintf(out, "%.*s%s", (int)(location - line), line, locations->items[index]);
  else
    fputs(line, out);
}

bool te_mlir_restore_locations(te_blob *text, const te_words *locations) {
  return edit_lines(text, restore_location, (void *)locations);
}

static void keep_local_sizes(FILE *out, const char *line, void *context) {
  (void)context;
  static const char start[] = "llvm.workgroup_attribution = #llvm.mlir.workgroup_attribution<";
  for (const char *found = NULL; (found = strstr(line, start));) {
    const char *count = found + strlen(start), *comma = strchr(count, ',');
    if (!comma) break;
    fprintf(out, "%.*sllvm.byref = !llvm.array<%.*s x", (int)(found - line), line, (int)strcspn(count, " ,"),
            count);
    line = comma + 1;
  }
  fputs(line, out);
}

bool te_mlir_keep_local_sizes(te_blob *text) {
  return edit_lines(text, keep_local_sizes, NULL);
}
