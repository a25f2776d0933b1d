/* Compiles, links and builds programs. Each step gives bitcode, and an executable is that bitcode, read. */
#include "base/clock.h"
#include "kernel/source/opencl.h"
#include "opencl/program/program.h"
#include "opencl/report/report.h"

typedef void(CL_CALLBACK *notify_fn)(cl_program program, void *data);

/* What the three functions share. */
typedef struct request {
  cl_uint device_count;
  const cl_device_id *devices;
  const char *options;
  notify_fn notify;
  void *data;
} request;

typedef struct build {
  cl_program program;
  te_blob said;
  FILE *log;
  te_error error;
  bool is_our_lack; /* a real device would have taken it */
  const te_blob *parts;
  uint32_t part_count;
} build;

static cl_int check_request(const request *asked) {
  return asked->data && !asked->notify ? CL_INVALID_VALUE
                                       : te_cl_check_devices(asked->device_count, asked->devices);
}

static cl_int begin(build *work, cl_program program, const request *asked) {
  *work = (build){.program = program};
  if (program->kernel_count || program->status == CL_BUILD_IN_PROGRESS || program->is_wrecked)
    return CL_INVALID_OPERATION;
  if (!(work->log = open_memstream(&work->said.bytes, &work->said.size))) return CL_OUT_OF_HOST_MEMORY;
  te_cl_close_module(program);
  free(program->options);
  program->options = asked->options ? strdup(asked->options) : NULL;
  program->status = CL_BUILD_IN_PROGRESS;
  te_cl_hold(program);
  return CL_SUCCESS;
}

/* The first error of the compiler says more than its failure does. */
static void report_failure(const build *work) {
  char line[sizeof work->error.message];
  const char *said = work->program->log ? work->program->log : "", *start = strstr(said, "error: ");
  while (start && start > said && start[-1] != '\n') start--;
  if (start) snprintf(line, sizeof line, "%.*s", (int)strcspn(start, "\n"), start);
  te_cl_report_trouble(work->program->object.context,
                       work->is_our_lack ? TE_GPU_REFUSAL : TE_GPU_FAILED_BUILD,
                       work->is_our_lack && *said ? said
                       : start                    ? line
                                                  : work->error.message);
}

static cl_int end(build *work, const request *asked, cl_int status, cl_program_binary_type type) {
  cl_program program = work->program;
  fputs(te_cl_take_log(), work->log);
  if (status) fprintf(work->log, "%s\n", work->error.message);
  fclose(work->log);
  free(program->log);
  program->log = work->said.bytes;
  program->status = status ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
  program->type = status ? CL_PROGRAM_BINARY_TYPE_NONE : type;
  if (status) report_failure(work);
  te_cl_callback *callback = NULL;
  if (asked->notify &&
      te_cl_add_callback(
          &callback,
          (te_cl_callback){.function = (void (*)(void))asked->notify, &program->object, asked->data}))
    te_cl_call_later(callback);
  te_cl_drop(program);
  return status;
}

/* The tools take long, and other threads go on meanwhile. Nothing changes a program that is being built. */
static bool run_tools(build *work, const te_words *options, const te_cl_headers *headers) {
  cl_program program = work->program;
  te_blob bitcode = {0};
  const double start = te_cpu_seconds();
  for (cl_uint i = 0; i < headers->count; i++) te_cl_hold(headers->programs[i]);
  te_cl_unlock(NULL);
  const bool made =
      program->origin == TE_CL_FROM_SOURCE
          ? te_cl_compile_source(program, options, headers, work->log, &bitcode, &work->error)
          : te_translate_spirv(program->name, &program->given, program->constants.items,
                               (uint32_t)program->constants.count, work->log, &bitcode, &work->error);
  te_cl_lock();
  for (cl_uint i = 0; i < headers->count; i++) te_cl_drop(headers->programs[i]);
  te_cl_report_compile_time(te_cpu_seconds() - start);
  free(program->bitcode.bytes);
  program->bitcode = bitcode;
  work->is_our_lack = program->origin == TE_CL_FROM_IL || !strstr(work->error.message, TE_TOOL_REJECTED);
  return made;
}

static cl_int compile(build *work, const char *text, const te_cl_headers *headers, cl_int bad_options,
                      cl_int failure) {
  te_words options = {0};
  const cl_int status = !te_parse_build_options(text, &options, &work->error) ? bad_options
                        : work->program->origin == TE_CL_FROM_BINARY || run_tools(work, &options, headers)
                            ? CL_SUCCESS
                            : failure;
  te_words_free(&options);
  return status;
}

static bool make_executable(build *work) {
  work->is_our_lack = true;
  return te_cl_open_module(work->program, &work->error);
}

cl_int te_clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                         notify_fn notify, void *data) {
  TE_CL_LOCKED;
  const request asked = {count, devices, options, notify, data};
  build work;
  cl_int status = te_cl_is(program, TE_CL_PROGRAM) ? check_request(&asked) : CL_INVALID_PROGRAM;
  if (!status)
    status = program->origin == TE_CL_FROM_LINK ? CL_INVALID_OPERATION : begin(&work, program, &asked);
  if (status) return status;
  status = compile(&work, options, &(te_cl_headers){0}, CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE);
  if (!status && !make_executable(&work)) status = CL_BUILD_PROGRAM_FAILURE;
  return end(&work, &asked, status, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
}

static cl_int check_headers(const te_cl_headers *headers) {
  if (!headers->count != !headers->programs || !headers->count != !headers->names) return CL_INVALID_VALUE;
  for (cl_uint i = 0; i < headers->count; i++) {
    if (!te_cl_is(headers->programs[i], TE_CL_PROGRAM) || headers->programs[i]->origin != TE_CL_FROM_SOURCE)
      return CL_INVALID_PROGRAM;
    if (!headers->names[i]) return CL_INVALID_VALUE;
  }
  return CL_SUCCESS;
}

cl_int te_clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                           const char *options, cl_uint header_count, const cl_program *header_programs,
                           const char **names, notify_fn notify, void *data) {
  TE_CL_LOCKED;
  const request asked = {count, devices, options, notify, data};
  const te_cl_headers headers = {header_count, header_programs, names};
  build work;
  cl_int status = te_cl_is(program, TE_CL_PROGRAM) ? check_request(&asked) : CL_INVALID_PROGRAM;
  if (!status) status = check_headers(&headers);
  if (!status) status = program->given.bytes ? begin(&work, program, &asked) : CL_INVALID_OPERATION;
  if (status) return status;
  status = compile(&work, options, &headers, CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE);
  return end(&work, &asked, status, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
}

static bool link_parts(void *context, te_error *error) {
  const build *work = context;
  return te_link_modules(work->program->name, work->parts, work->part_count, work->log,
                         &work->program->bitcode, error);
}

static cl_int check_parts(cl_uint count, const cl_program *parts) {
  if (!count || !parts) return CL_INVALID_VALUE;
  for (cl_uint i = 0; i < count; i++) {
    if (!te_cl_is(parts[i], TE_CL_PROGRAM)) return CL_INVALID_PROGRAM;
    const cl_program_binary_type type = parts[i]->type;
    if (parts[i]->status == CL_BUILD_IN_PROGRESS ||
        (type != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT && type != CL_PROGRAM_BINARY_TYPE_LIBRARY))
      return CL_INVALID_OPERATION;
  }
  return CL_SUCCESS;
}

/* No other option changes what the linker does. */
static bool wants_library(const char *options) {
  return options && strstr(options, "-create-library");
}

static bool are_linker_options(const char *options) {
  static const char *const own[] = {"-create-library", "-enable-link-options"};
  char *rest = strdup(options ? options : "");
  te_words words = {0};
  te_error ignored;
  for (size_t i = 0; rest && i < TE_COUNT(own); i++)
    for (char *at; (at = strstr(rest, own[i]));) memset(at, ' ', strlen(own[i]));
  const bool are_known = te_parse_build_options(rest, &words, &ignored);
  te_words_free(&words);
  free(rest);
  return are_known;
}

cl_program te_clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                            const char *options, cl_uint part_count, const cl_program *parts,
                            notify_fn notify, void *data, cl_int *out) {
  TE_CL_LOCKED;
  const request asked = {count, devices, options, notify, data};
  cl_int status = te_cl_is(context, TE_CL_CONTEXT) ? check_request(&asked) : CL_INVALID_CONTEXT;
  if (!status)
    status = are_linker_options(options) ? check_parts(part_count, parts) : CL_INVALID_LINKER_OPTIONS;
  if (status) return te_cl_result(NULL, status, out);
  build work;
  te_blob *modules = calloc(part_count, sizeof *modules);
  cl_program program = modules ? te_cl_create_program(context, TE_CL_FROM_LINK) : NULL;
  if (!program || begin(&work, program, &asked)) {
    if (program) te_cl_abandon(program);
    free(modules);
    return te_cl_result(NULL, CL_OUT_OF_HOST_MEMORY, out);
  }
  for (cl_uint i = 0; i < part_count; i++) modules[i] = parts[i]->bitcode;
  memcpy(program->name, parts[0]->name, sizeof program->name);
  work.parts = modules;
  work.part_count = part_count;
  const bool linked = te_cl_use_llvm(program, link_parts, &work, &work.error) &&
                      (wants_library(options) || make_executable(&work));
  free(modules);
  status = end(&work, &asked, linked ? CL_SUCCESS : CL_LINK_PROGRAM_FAILURE,
               wants_library(options) ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  return te_cl_result(program, status, out);
}
