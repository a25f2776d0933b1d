/* Reads the options of `tileemu launch`, and checks that they go with the kind of file. */
#include "launch/request.h"
#include "base/output.h"
#include "command/process.h"
#include "text/names.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool parse_sizes(const char *text, te_sizes *sizes, te_error *error) {
  *sizes = (te_sizes){.extents = {1, 1, 1}};
  for (const char *at = text; sizes->dimensions < 3; at++) {
    const size_t digits = strspn(at, "0123456789");
    const uint64_t extent = digits > 0 ? strtoull(at, NULL, 10) : 0;
    if (extent == 0 || extent > UINT32_MAX) break;
    sizes->extents[sizes->dimensions++] = extent;
    at += digits;
    if (*at == 0) return true;
    if (*at != ',') break;
  }
  return TE_FAIL(error, "'%s' is not X[,Y[,Z]], each from 1 to %u", text, UINT32_MAX);
}

static bool set_global(void *request, const char *value, te_error *error) {
  return parse_sizes(value, &((te_request *)request)->global, error);
}

static bool set_local(void *request, const char *value, te_error *error) {
  return parse_sizes(value, &((te_request *)request)->local, error);
}

TE_TEXT_SETTER(set_kernel, te_request, kernel)
TE_TEXT_SETTER(set_entry, te_request, entry)

static bool add_word(te_words *words, const char *prefix, const char *value, te_error *error) {
  if (!*value) return TE_FAIL(error, "the value is empty");
  return te_words_add(words, prefix, value) || TE_FAIL(error, "out of memory");
}

static bool add_argument(void *request, const char *value, te_error *error) {
  return add_word(&((te_request *)request)->arguments, "", value, error);
}

static bool add_definition(void *request, const char *value, te_error *error) {
  return add_word(&((te_request *)request)->compiler_options, "-D", value, error);
}

static bool add_directory(void *request, const char *value, te_error *error) {
  return add_word(&((te_request *)request)->compiler_options, "-I", value, error);
}

static bool set_standard(void *request, const char *value, te_error *error) {
  return add_word(&((te_request *)request)->compiler_options, "-cl-std=", value, error);
}

static bool add_libraries(void *request, const char *value, te_error *error) {
  te_words *libraries = &((te_request *)request)->libraries;
  for (; *(value += strspn(value, ",")); value += strcspn(value, ",")) {
    if (!add_word(libraries, "", value, error)) return false;
    char *path = libraries->items[libraries->count - 1];
    path[strcspn(path, ",")] = 0;
    te_claim_input(path, NULL);
  }
  return true;
}

static const char *level_name(uint32_t level) {
  static const char *const names[TE_LEVEL_COUNT] = {"auto", "lane", "subgroup", "workgroup"};
  return names[level];
}

static bool set_level(void *request, const char *value, te_error *error) {
  static const te_vocabulary levels = {"level", TE_LEVEL_COUNT, level_name};
  uint32_t level = 0;
  if (!te_parse_name(&levels, value, &level, error)) return false;
  ((te_request *)request)->level = (te_level)level;
  return true;
}

static const te_option options[] = {
    {"kernel", 'k', "NAME", "the kernel to run, if the file has several", set_kernel},
    {"global", 0, "X[,Y[,Z]]", "work-items in all", set_global},
    {"local", 0, "X[,Y[,Z]]", "work-items in a work-group", set_local},
    {"arg", 0, "ARGUMENT", "one for each parameter, in order", add_argument},
    {"define", 'D', "NAME[=VALUE]", "define an OpenCL C macro", add_definition},
    {"include-directory", 'I', "DIRECTORY", "look there for #include files", add_directory},
    {"cl-std", 0, "VERSION", "CL1.2, CL2.0, CL3.0 (default) or CLC++2021", set_standard},
    {"entry", 'e', "NAME", "the MLIR function to run (default: main)", set_entry},
    {"level", 0, "LEVEL", "of xegpu operations: auto (default), lane, subgroup or workgroup", set_level},
    {"shared-libs", 0, "FILE,...", "more libraries for an MLIR program", add_libraries},
    {0}};

static const te_command_line command_line = {
    .name = "launch",
    .usage = "[options] FILE.cl|FILE.mlir|FILE.spv|FILE.ll|FILE.bc",
    .about =
        "Compiles a kernel and runs it on the emulator: OpenCL C, SPIR-V, spir64 LLVM IR, or a whole MLIR\n"
        "program that uses the xegpu, xevm or amx dialect.\n\n"
        "An ARGUMENT is one of:\n"
        "  in:FILE[:TYPE]        an .npy or raw array, converted if a type is given\n"
        "  inout:FILE[:TYPE]     the same, and written back\n"
        "  out:FILE:TYPE:SHAPE   a zeroed array that is written afterwards\n"
        "  local:BYTES           local memory\n"
        "  TYPE:VALUE[,...]      a scalar or a vector, such as i32:64\n"
        "  struct:MEMBER,...     a structure, such as struct:i32:4,f32:0.5,2",
    .examples = "  tileemu launch gemm.cl --global 64,4 --local 16,1 \\\n"
                "      --arg in:A.npy --arg in:B.npy --arg out:C.npy:f32:32x64 --arg i32:48\n"
                "  tileemu launch --check --record gemm.bin gemm.mlir | FileCheck gemm.mlir\n",
    .groups = TE_OPTIONS_TARGET | TE_OPTIONS_BACKEND | TE_OPTIONS_NUMERICS | TE_OPTIONS_RULES |
              TE_OPTIONS_JSON | TE_OPTIONS_CHECK | TE_OPTIONS_RECORD | TE_OPTIONS_QUIET | TE_OPTIONS_KERNELS |
              TE_OPTIONS_PROFILE | TE_OPTIONS_PROFILE_OUT,
    .options = options,
    .min_operands = 1,
    .max_operands = 1};

static bool find_language(te_request *request, te_error *error) {
  static const struct {
    const char *extension;
    te_language language;
  } extensions[] = {{".cl", TE_LANGUAGE_OPENCL},
                    {".ll", TE_LANGUAGE_LLVM},
                    {".bc", TE_LANGUAGE_LLVM},
                    {".spv", TE_LANGUAGE_SPIRV},
                    {".mlir", TE_LANGUAGE_MLIR}};
  FILE *file = fopen(request->path, "rb");
  const bool readable = file && (fgetc(file) != EOF || !ferror(file));
  if (!readable) te_error_set(error, "%s: %s", request->path, strerror(errno));
  if (file) fclose(file);
  if (!readable) return false;
  const char *extension = strrchr(request->path, '.');
  for (size_t i = 0; extension && i < sizeof extensions / sizeof *extensions; i++)
    if (strcasecmp(extension, extensions[i].extension) == 0) {
      request->language = extensions[i].language;
      return true;
    }
  return TE_FAIL(error, "%s: the name must end in .cl, .mlir, .spv, .ll or .bc", request->path);
}

static bool options_suit_language(const te_request *request, te_error *error) {
  const bool is_mlir = request->language == TE_LANGUAGE_MLIR;
  if (request->compiler_options.count && request->language != TE_LANGUAGE_OPENCL)
    return TE_FAIL(error, "%s: -D, -I and --cl-std are for OpenCL C", request->path);
  if (is_mlir && (request->kernel || request->global.dimensions || request->local.dimensions ||
                  request->arguments.count))
    return TE_FAIL(
        error,
        "%s: an MLIR program launches its own kernels: leave out --kernel, --global, --local and --arg",
        request->path);
  if (!is_mlir && (request->entry || request->level || request->libraries.count))
    return TE_FAIL(error, "%s: --entry, --level and --shared-libs are for MLIR", request->path);
  return true;
}

te_parsed te_request_parse(te_request *request, int argc, char **argv) {
  const te_parsed parsed = te_parse_options(&command_line, argc, argv, request, &request->options);
  if (parsed != TE_PARSED_RUN) return parsed;
  request->path = request->options.operands[0];
  te_error error;
  if (find_language(request, &error) && options_suit_language(request, &error)) return TE_PARSED_RUN;
  te_complain(&error);
  return TE_PARSED_WRONG;
}

void te_request_free(te_request *request) {
  te_words_free(&request->arguments);
  te_words_free(&request->compiler_options);
  te_words_free(&request->libraries);
}
