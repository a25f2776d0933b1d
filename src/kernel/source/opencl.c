/* Compiles OpenCL C with clang, after a header that makes its macros and builtins those of the device. */
#include "kernel/source/opencl.h"
#include "kernel/run/call_site.h"
#include "kernel/source/extensions.h"
#include "kernel/source/intel_builtins.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Kernels test these macros, and are otherwise preprocessed away without a word. */
static void announce_extensions(FILE *out) {
  for (const te_opencl_name *extension = te_opencl_extensions; extension->name; extension++)
    fprintf(out,
            "#undef %1$s\n#pragma OPENCL EXTENSION %1$s : begin\n#pragma OPENCL EXTENSION %1$s : "
            "end\n#define %1$s 1\n",
            extension->name);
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

/* Declaring Intel's builtins is a quarter of clang's work on a small program, which mostly has no use for
 * them. Only a regular file can be read twice. */
static bool may_call_intel(const char *path, const te_words *options) {
  struct stat status;
  te_blob source = {0};
  bool may = stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
             !te_blob_load(path, &source, &(te_error){0}) ||
             memmem(source.bytes, source.size, "intel", strlen("intel")) ||
             memmem(source.bytes, source.size, "include", strlen("include"));
  for (size_t i = 0; i < options->count; i++) may |= strstr(options->items[i], "intel") != NULL;
  free(source.bytes);
  return may;
}

static bool write_header(bool with_intel, te_blob *header) {
  FILE *out = open_memstream(&header->bytes, &header->size);
  if (!out) return false;
  fputs("#line 1 \"<tileemu builtins>\"\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n", out);
  fputs("#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ 300\n", out);
  undefine_false_macros(out);
  announce_extensions(out);
  fputs("#if __OPENCL_C_VERSION__ < 200 && !defined(__OPENCL_CPP_VERSION__)\n#undef "
        "cl_ext_float_atomics\n#endif\n",
        out);
  if (with_intel) te_declare_intel_builtins(out);
  const bool written = !ferror(out);
  return fclose(out) == 0 && written;
}

/* clang needs these from its start. The others are announced in ours, since clang takes a pragma only
 * for one that it meets there first. */
static bool enable_features(te_words *words) {
  bool added = te_words_add(words, "-Xclang=-cl-ext=",
                            "+cl_khr_fp16,+cl_khr_fp64,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_"
                            "atomics,+cl_intel_subgroups");
  for (const te_opencl_name *feature = te_opencl_features; feature->name; feature++)
    added &= te_words_add(words, "-Xclang=-cl-ext=+", feature->name);
  return added;
}

/* The first three were only warnings in the clang that Intel's compiler is built on. The last is about
 * extensions that the GPU may have, and that a kernel enables but does not use. All would outrank the user's
 * -Werror. */
static bool be_lenient(te_words *words, const te_words *options) {
  static const char *const warnings[] = {"error=implicit-int", "error=incompatible-pointer-types",
                                         "error=int-conversion", "pragmas"};
  for (size_t i = 0; i < options->count; i++)
    if (strcmp(options->items[i], "-Werror") == 0) return true;
  for (size_t i = 0; i < TE_COUNT(warnings); i++)
    if (!te_words_add(words, "-Wno-", warnings[i])) return false;
  return true;
}

bool te_compile_opencl(const char *path, const te_words *options, FILE *log, te_blob *bitcode,
                       te_error *error) {
  /* The passes run later, after each access has been tied to its line. */
  static const char *const usual[] = {
      TE_TOOL("clang"), "-x", "cl", "-cl-std=CL3.0", "--target=spir64", "-O1", "-funroll-loops",
      "-Xclang=-disable-llvm-passes", "-Xclang=-cl-ext=-all",
      /* These only lift clang's own restrictions, where a kernel's pragma asks for it. */
      "-Xclang=-cl-ext=+__cl_clang_bitfields,+__cl_clang_function_pointers,+__cl_clang_variadic_functions",
      "-Xclang=-cl-ext=+__cl_clang_non_portable_kernel_param_types,+cl_clang_storage_class_specifiers",
      "-fno-strict-aliasing", "-gline-tables-only", "-fdebug-compilation-dir=.", "-cl-kernel-arg-info",
      "-fno-crash-diagnostics", "-include", "/dev/stdin", "-emit-llvm", "-c", "-o", "-"};
  te_words words = {0};
  te_blob header = {0};
  bool ready = write_header(may_call_intel(path, options), &header);
  for (size_t i = 0; i < TE_COUNT(usual); i++) ready &= te_words_add(&words, "", usual[i]);
  ready = ready && enable_features(&words) && be_lenient(&words, options);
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
