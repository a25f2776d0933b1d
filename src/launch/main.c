/* tileemu-launch, the program behind `tileemu launch`. It is apart so that the others do not load LLVM. */
#include "command/process.h"
#include "kernel/source/opencl.h"
#include "kernel/source/spirv.h"
#include "launch/arguments.h"
#include "launch/launch.h"
#include "launch/mlir/passes.h"
#include "text/names.h"
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <llvm-c/ErrorHandling.h>
#include <stdlib.h>

static void record(void *recording, const te_record *item) {
  te_recording_put(recording, 1, item);
}

static bool start(te_launch *launch, bool has_kernels, te_error *error) {
  const te_options *options = &launch->request->options;
  const char *path = launch->request->path;
  te_settings settings = options->overrides.settings;
  if (!options->overrides.has_target)
    settings.target = has_kernels ? TE_DEFAULT_XE_TARGET : TE_DEFAULT_AMX_TARGET;
  const te_target *target = &te_targets[settings.target];
  if (has_kernels) settings.registers = TE_GRF_MAX;
  if (has_kernels && !te_target_has(target, TE_FEATURE_XE))
    return TE_FAIL(error, "%s: GPU kernels need an Xe target such as %s, not %s", path,
                   te_targets[TE_DEFAULT_XE_TARGET].name, target->name);
  if (!te_numerics_suit(settings.numerics, settings.target))
    return TE_FAIL(error, "%s: --numerics %s is not a model of %s", path,
                   te_numerics_names.name(settings.numerics), target->name);
  te_device *device = &launch->device;
  *device = (te_device){settings,
                        options->check,
                        &options->suppressions,
                        .log = stderr,
                        .lanes = options->lanes,
                        .profile = options->profile,
                        .trusts_only_elements = launch->request->language == TE_LANGUAGE_MLIR};
  if (options->record) {
    launch->recording =
        te_recording_create(options->record, &settings, te_sites_locator(&device->sites), error);
    if (!launch->recording) return false;
    device->recording = (te_record_sink){launch->recording, record};
  }
  launch->worker = te_worker_create(device, stdout, device->recording);
  if (launch->worker) launch->crew = te_crew_create(device, launch->worker, options->threads);
  return launch->crew || TE_FAIL(error, "%s: out of memory", path);
}

/* Unless it is told, a work-group is as much of one sub-group as divides the range. */
static te_sizes local_sizes(const te_request *request, const te_kernel *kernel) {
  const uint32_t *required = kernel->required_local;
  if (request->local.dimensions) return request->local;
  if (required[0]) return (te_sizes){.extents = {required[0], required[1], required[2]}};
  uint64_t width = kernel->dispatch.lanes;
  while (request->global.extents[0] % width) width--;
  return (te_sizes){.extents = {width, 1, 1}};
}

static bool find_range(const te_request *request, const te_kernel *kernel, te_dispatch *range,
                       te_error *error) {
  const te_sizes global = request->global, local = local_sizes(request, kernel);
  if (!global.dimensions)
    return te_kernel_fail(kernel, error, "say how many work-items to run with --global X[,Y[,Z]]");
  if (!te_kernel_accepts(kernel, local.extents, error)) return false;
  range->dimensions = global.dimensions;
  for (uint32_t i = 0; i < 3; i++) {
    if (global.extents[i] % local.extents[i])
      return te_kernel_fail(kernel, error,
                            "in dimension %u, the --global size %" PRIu64
                            " is not a multiple of the --local size %" PRIu64,
                            i, global.extents[i], local.extents[i]);
    range->global[i] = global.extents[i];
    range->local[i] = (uint32_t)local.extents[i];
  }
  return true;
}

/* The files that clang includes are inputs too. It lists them, one on each line. */
static bool compile_opencl(te_request *request, te_blob *code, te_error *error) {
  FILE *headers = tmpfile();
  if (!headers)
    return TE_FAIL(error, "%s: cannot write a temporary file: %s", request->path, strerror(errno));
  char path[PATH_MAX + 1];
  snprintf(path, sizeof path, "/dev/fd/%d", fileno(headers));
  const bool compiled =
      te_words_add(&request->compiler_options, "-Wp,-header-include-file,", path)
          ? te_compile_opencl(request->path, &request->compiler_options, stderr, code, error)
          : TE_FAIL(error, "%s: out of memory", request->path);
  for (rewind(headers); fgets(path, sizeof path, headers);) {
    path[strcspn(path, "\n")] = 0;
    te_claim_input(path, NULL);
  }
  fclose(headers);
  return compiled && te_claims_agree(error);
}

static bool load_code(te_request *request, te_blob *code, te_error *error) {
  if (request->language == TE_LANGUAGE_OPENCL) return compile_opencl(request, code, error);
  if (request->language == TE_LANGUAGE_LLVM) return te_blob_load(request->path, code, error);
  te_blob module = {0};
  const bool translated = te_blob_load(request->path, &module, error) &&
                          te_translate_spirv(request->path, &module, NULL, 0, stderr, code, error);
  free(module.bytes);
  return translated;
}

static bool prepare_kernel(te_request *request, te_device *device, te_kernel_program *program,
                           te_kernel *kernel, te_error *error) {
  te_blob code = {0};
  const bool opened = load_code(request, &code, error) &&
                      te_kernel_program_open(program, device, request->path, code.bytes, code.size, error);
  free(code.bytes);
  return opened && te_kernel_open(kernel, program, request->kernel, error) &&
         te_kernel_compile(kernel, error);
}

typedef struct job {
  te_launch *launch;
  te_dispatch dispatch;
} job;

static void run_job(void *context) {
  const job *work = context;
  te_launch_kernel(work->launch, &work->dispatch);
}

static bool run_kernel(te_launch *launch, te_error *error) {
  te_request *request = launch->request;
  te_kernel_program program = {0};
  te_kernel kernel = {0};
  te_arguments arguments = {0};
  bool succeeded = prepare_kernel(request, &launch->device, &program, &kernel, error);
  launch->compile_seconds = te_cpu_seconds();
  job work = {launch, kernel.dispatch};
  succeeded = succeeded &&
              te_arguments_bind(&arguments, &kernel, &request->arguments, &work.dispatch, error) &&
              find_range(request, &kernel, &work.dispatch, error);
  if (succeeded) {
    te_guard(launch->worker, run_job, &work);
    succeeded = launch->worker->stop.kind || te_arguments_save(&arguments, error);
  }
  te_arguments_free(&arguments);
  te_kernel_free(&kernel);
  te_kernel_program_free(&program);
  return succeeded;
}

static bool run_mlir(te_launch *launch, te_mlir *program, te_error *error) {
  if (launch->request->level != TE_LEVEL_AUTO) program->level = launch->request->level;
  return te_compile_mlir(launch->request->path, program, error) && te_run_host(launch, &program->text, error);
}

/* An MLIR program has standard output to itself. */
static te_exit run_and_report(te_request *request) {
  te_error error;
  te_mlir program = {0};
  te_launch launch = {.request = request};
  const bool is_mlir = request->language == TE_LANGUAGE_MLIR;
  const bool ran = is_mlir ? te_read_mlir(request->path, &program, &error) &&
                                 start(&launch, program.has_kernels, &error) &&
                                 run_mlir(&launch, &program, &error)
                           : start(&launch, true, &error) && run_kernel(&launch, &error);
  const te_exit status = ran ? te_report_outcome(&launch, is_mlir ? stderr : stdout) : te_complain(&error);
  if (launch.recording) te_recording_discard(launch.recording);
  te_crew_destroy(launch.crew);
  te_worker_destroy(launch.worker);
  te_device_free(&launch.device);
  free(program.text.bytes);
  return status;
}

/* LLVM has one handler for the process, and aborts if that returns. So it is not the library's to install. */
static void on_fatal_error(const char *reason) {
  fprintf(stderr, "tileemu launch: LLVM cannot compile this for the host: %s\n", reason);
  exit(TE_EXIT_USAGE);
}

int main(int argc, char **argv) {
  static te_request request;
  te_catch_write_errors();
  LLVMInstallFatalErrorHandler(on_fatal_error);
  const te_parsed parsed = te_request_parse(&request, argc, argv);
  const te_exit status = parsed == TE_PARSED_RUN    ? run_and_report(&request)
                         : parsed == TE_PARSED_HELP ? TE_EXIT_OK
                                                    : TE_EXIT_USAGE;
  te_request_free(&request);
  const int finished = te_finish((int)status);
  te_pass_on_interruption();
  return finished;
}
