/* Compiles OpenCL C with clang, after a header that declares Intel's builtins, which clang's tables lack. */
#include "kernel/source/opencl.h"
#include "kernel/run/call_site.h"
#include "kernel/source/extensions.h"
#include <stdlib.h>
#include <string.h>

typedef struct type_name {
  char text[16];
} type_name;

static type_name vector(const char *scalar, uint32_t components) {
  type_name name;
  snprintf(name.text, sizeof name.text, "%s%.0u", scalar, components > 1 ? components : 0);
  return name;
}

static const char *unsigned_of(uint32_t bytes) {
  return bytes == 1 ? "uchar" : bytes == 2 ? "ushort" : bytes == 4 ? "uint" : "ulong";
}

static void declare_blocks(FILE *out) {
  te_block_form form;
  for (uint32_t i = 0; te_block_form_at(TE_DEFAULT_XE_TARGET, TILEEMU_RULES_UARCH, i, &form); i++) {
    const te_block_shape *shape = &form.shape;
    const char *verb = form.opcode == TILEEMU_OP_LOAD2D    ? "read"
                       : form.opcode == TILEEMU_OP_STORE2D ? "write"
                                                           : "prefetch";
    const char *manner = shape->transform ? "_transform" : shape->transpose ? "_transpose" : "";
    fprintf(out, "__collective void intel_sub_group_2d_block_%s%s_%ub_%ur%ux%uc", verb, manner,
            shape->element_bits, shape->height, shape->width, shape->count);
    fputs("(const __global void *base_address, int width, int height, int pitch, int2 coord", out);
    if (form.opcode != TILEEMU_OP_PREFETCH2D)
      fprintf(out, ", %s%s *values", form.opcode == TILEEMU_OP_STORE2D ? "const " : "",
              unsigned_of(te_block_lane_view(shape).unit_bytes));
    fputs(");\n", out);
  }
}

static void print_factor_name(FILE *out, tileemu_type type) {
  const char *name = te_types[type].name;
  fprintf(out, "_%c%s", name[0] == 's' ? 'i' : name[0], name + 1);
}

static void declare_multiplies(FILE *out) {
  te_dpas_form form;
  for (uint32_t i = 0; te_khronos_multiply_at(i, &form); i++) {
    const bool tf32 = form.a == TILEEMU_TF32;
    const char *a = tf32 ? "float" : te_types[form.a].type_class == TE_UNSIGNED ? "ushort" : "short";
    const char *b = tf32 ? "float" : te_types[form.b].type_class == TE_UNSIGNED ? "uint" : "int";
    const char *sum = form.d == TILEEMU_F32    ? "float"
                      : form.d == TILEEMU_F16  ? "half"
                      : form.d == TILEEMU_BF16 ? "short"
                                               : "int";
    fprintf(out, "__collective %s intel_sub_group", vector(sum, form.rows).text);
    print_factor_name(out, form.a);
    print_factor_name(out, form.b);
    fprintf(out, "_matrix_mad_k%u(%s a, %s8 b, %s acc);\n", te_dpas_k(form.b, form.a),
            vector(a, tf32 ? form.rows / 2 : form.rows).text, b, vector(sum, form.rows).text);
  }
}

static void declare_blocks_1d(FILE *out) {
  static const struct {
    const char *suffix, *type;
    uint32_t most;
  } kinds[] = {
      {"", "uint", 8}, {"_ui", "uint", 8}, {"_us", "ushort", 16}, {"_uc", "uchar", 16}, {"_ul", "ulong", 8}};
  for (size_t i = 0; i < TE_COUNT(kinds); i++)
    for (uint32_t count = 1; count <= kinds[i].most; count *= 2) {
      const type_name suffix = vector(kinds[i].suffix, count), data = vector(kinds[i].type, count);
      for (uint32_t local = 0; local < 2; local++) {
        const char *space = local ? "__local" : "__global";
        fprintf(out, "__collective %s intel_sub_group_block_read%s(const %s %s *p);\n", data.text,
                suffix.text, space, kinds[i].type);
        fprintf(out, "__collective void intel_sub_group_block_write%s(%s %s *p, %s data);\n", suffix.text,
                space, kinds[i].type, data.text);
      }
      fprintf(out, "__collective void intel_sub_group_block_prefetch%s(const __global %s *p);\n", suffix.text,
              kinds[i].type);
    }
}

static const uint32_t vector_sizes[] = {1, 2, 3, 4, 8, 16};

static void declare_exchanges(FILE *out) {
  static const char *const scalars[] = {"char", "uchar", "short", "ushort", "int",   "uint",
                                        "long", "ulong", "half",  "float",  "double"};
  static const char *const scans[] = {"reduce", "scan_inclusive", "scan_exclusive"}, *const combiners[] = {
                                                                                         "add", "min", "max"};
  for (size_t i = 0; i < TE_COUNT(scalars); i++) {
    for (size_t j = 0; j < TE_COUNT(vector_sizes); j++) {
      const type_name name = vector(scalars[i], vector_sizes[j]);
      const char *type = name.text;
      fprintf(out, "__collective %s intel_sub_group_broadcast(%s x, uint lane);\n", type, type);
      fprintf(out, "__collective %s intel_sub_group_shuffle(%s x, uint lane);\n", type, type);
      fprintf(out, "__collective %s intel_sub_group_shuffle_xor(%s x, uint mask);\n", type, type);
      fprintf(out, "__collective %s intel_sub_group_shuffle_up(%s previous, %s current, uint delta);\n", type,
              type, type);
      fprintf(out, "__collective %s intel_sub_group_shuffle_down(%s current, %s next, uint delta);\n", type,
              type, type);
    }
    for (size_t j = 0; j < TE_COUNT(scans) * TE_COUNT(combiners); j++)
      fprintf(out, "__collective %s intel_sub_group_%s_%s(%s x);\n", scalars[i],
              scans[j / TE_COUNT(combiners)], combiners[j % TE_COUNT(combiners)], scalars[i]);
  }
}

static void declare_split_barrier(FILE *out, const char *half) {
  fprintf(out,
          "__collective void intel_work_group_barrier_%s(cl_mem_fence_flags flags);\n"
          "#if __OPENCL_C_VERSION__ >= 200 || defined(__OPENCL_CPP_VERSION__)\n"
          "__collective void intel_work_group_barrier_%s(cl_mem_fence_flags flags, memory_scope "
          "scope);\n#endif\n",
          half, half);
}

static void declare_conversions(FILE *out) {
  for (size_t i = 0; i < TE_COUNT(vector_sizes); i++) {
    const type_name size = vector("", vector_sizes[i]);
    const char *n = size.text;
    fprintf(out, "__overload ushort%s intel_convert_bfloat16%s_as_ushort%s(float%s source);\n", n, n, n, n);
    fprintf(out, "__overload float%s intel_convert_as_bfloat16%s_float%s(ushort%s source);\n", n, n, n, n);
    fprintf(out, "__overload float%s intel_convert_tfloat32%s_as_float%s(float%s source);\n", n, n, n, n);
  }
}

/* Kernels test these macros, and are otherwise preprocessed away without a word. */
static void define_macros(FILE *out, const te_opencl_name *names) {
  for (; names->name; names++) fprintf(out, "#ifndef %s\n#define %s 1\n#endif\n", names->name, names->name);
}

/* What clang or its header defines whatever -cl-ext says. */
static void undefine_false_macros(FILE *out) {
  static const char *const names[] = {"__IMAGE_SUPPORT__",
                                      "__opencl_c_device_enqueue",
                                      "__opencl_c_ext_image_raw10_raw12",
                                      "__opencl_c_ext_image_unorm_int_2_101010",
                                      "__opencl_c_ext_image_unsigned_10x6_12x4_14x2",
                                      "__opencl_c_images",
                                      "__opencl_c_kernel_clock_scope_device",
                                      "__opencl_c_kernel_clock_scope_sub_group",
                                      "__opencl_c_kernel_clock_scope_work_group",
                                      "__opencl_c_pipes",
                                      "__opencl_c_read_write_images",
                                      "cl_khr_kernel_clock"};
  for (size_t i = 0; i < TE_COUNT(names); i++) fprintf(out, "#undef %s\n", names[i]);
}

static bool write_builtin_header(te_blob *header) {
  FILE *out = open_memstream(&header->bytes, &header->size);
  if (!out) return false;
  fputs("#line 1 \"<tileemu builtins>\"\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
        "#define __overload __attribute__((overloadable))\n#define __collective __overload "
        "__attribute__((convergent))\n",
        out);
  undefine_false_macros(out);
  define_macros(out, te_opencl_extensions);
  declare_blocks(out);
  declare_multiplies(out);
  declare_blocks_1d(out);
  declare_exchanges(out);
  declare_split_barrier(out, "arrive");
  declare_split_barrier(out, "wait");
  declare_conversions(out);
  fputs("#undef __overload\n#undef __collective\n", out);
  const bool written = !ferror(out);
  return fclose(out) == 0 && written;
}

static bool enable(te_words *words, const te_opencl_name *names) {
  for (; names->name; names++)
    if (!te_words_add(words, "-Xclang=-cl-ext=+", names->name)) return false;
  return true;
}

/* These were warnings in the clang that Intel's compiler is built on. They would outrank the user's -Werror.
 */
static bool tolerate_old_c(te_words *words, const te_words *options) {
  static const char *const warnings[] = {"implicit-int", "incompatible-pointer-types", "int-conversion"};
  for (size_t i = 0; i < options->count; i++)
    if (strcmp(options->items[i], "-Werror") == 0) return true;
  for (size_t i = 0; i < TE_COUNT(warnings); i++)
    if (!te_words_add(words, "-Wno-error=", warnings[i])) return false;
  return true;
}

bool te_compile_opencl(const char *path, const te_words *options, FILE *log, te_blob *bitcode,
                       te_error *error) {
  /* The passes run later, after each access has been tied to its line. */
  static const char *const usual[] = {TE_TOOL("clang"),
                                      "-x",
                                      "cl",
                                      "-cl-std=CL3.0",
                                      "--target=spir64",
                                      "-O1",
                                      "-Xclang=-disable-llvm-passes",
                                      "-Xclang=-cl-ext=-all",
                                      "-fno-strict-aliasing",
                                      "-gline-tables-only",
                                      "-fdebug-compilation-dir=.",
                                      "-cl-kernel-arg-info",
                                      "-Wno-ignored-pragmas",
                                      "-Wno-pragmas",
                                      "-fno-crash-diagnostics",
                                      "-include",
                                      "/dev/stdin",
                                      "-emit-llvm",
                                      "-c",
                                      "-o",
                                      "-"};
  te_words words = {0};
  te_blob header = {0};
  bool ready = write_builtin_header(&header);
  for (size_t i = 0; i < TE_COUNT(usual); i++) ready &= te_words_add(&words, "", usual[i]);
  ready = ready && enable(&words, te_opencl_extensions) && enable(&words, te_opencl_features) &&
          tolerate_old_c(&words, options);
  for (size_t i = 0; i < options->count; i++) ready &= te_words_add(&words, "", options->items[i]);
  ready = ready && te_words_add(&words, path[0] == '-' || path[0] == '@' ? "./" : "", path) &&
          TE_LIST_ADD(words, NULL);
  const bool compiled =
      ready ? te_run_tool((const char *const *)words.items, &header, log, path, bitcode, error)
            : TE_FAIL(error, "%s: out of memory", path);
  free(header.bytes);
  te_words_free(&words);
  return compiled;
}
