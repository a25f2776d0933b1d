/* Writes the declarations of Intel's builtins, which clang's tables lack. */
#include "kernel/source/intel_builtins.h"
#include "kernel/run/call_site.h"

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

static void declare_multiply(FILE *out, const te_dpas_form *form, type_name a) {
  const char *b = form->b == TILEEMU_TF32                       ? "float"
                  : te_types[form->b].type_class == TE_UNSIGNED ? "uint"
                                                                : "int";
  const type_name sum = vector(form->d == TILEEMU_F32    ? "float"
                               : form->d == TILEEMU_F16  ? "half"
                               : form->d == TILEEMU_BF16 ? "short"
                                                         : "int",
                               form->rows);
  fprintf(out, "__collective %s intel_sub_group", sum.text);
  print_factor_name(out, form->a);
  print_factor_name(out, form->b);
  fprintf(out, "_matrix_mad_k%u(%s a, %s8 b, %s acc);\n", te_dpas_k(form->b, form->a), a.text, b, sum.text);
}

/* The overloads for sub-groups of 8, whose A is of ints, are there to be refused. Without them such a call
 * would have its int cut down to the short of another. */
static void declare_multiplies(FILE *out) {
  te_dpas_form form;
  for (uint32_t i = 0; te_khronos_multiply_at(i, &form); i++) {
    const bool is_unsigned = te_types[form.a].type_class == TE_UNSIGNED;
    if (form.a == TILEEMU_TF32) {
      declare_multiply(out, &form, vector("float", form.rows / 2));
      continue;
    }
    declare_multiply(out, &form, vector(is_unsigned ? "ushort" : "short", form.rows));
    if (te_types[form.d].bits == 32)
      declare_multiply(out, &form, vector(is_unsigned ? "uint" : "int", form.rows));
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

void te_declare_intel_builtins(FILE *out) {
  fputs("#define __overload __attribute__((overloadable))\n"
        "#define __collective __overload __attribute__((convergent))\n",
        out);
  declare_blocks(out);
  declare_multiplies(out);
  declare_blocks_1d(out);
  declare_exchanges(out);
  declare_split_barrier(out, "arrive");
  declare_split_barrier(out, "wait");
  declare_conversions(out);
  fputs("#undef __overload\n#undef __collective\n", out);
}
