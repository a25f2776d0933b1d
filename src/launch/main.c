/* tileemu-launch, the program behind `tileemu launch`. It is apart so that the others do not load LLVM. */
#include "command/process.h"
#include "kernel/source/opencl.h"
#include "launch/arguments.h"
#include "launch/guard.h"
#include "launch/mlir/host.h"
#include "launch/mlir/passes.h"
#include "launch/outcome.h"
#include "launch/request.h"
#include "text/names.h"
#include <inttypes.h>
#include <stdlib.h>

static te_device *create_device(const te_request *request, bool has_kernels, te_error *error) {
  const te_overrides *overrides = &request->options.overrides;
  te_settings settings = overrides->settings;
  if (!overrides->has_target) settings.target = has_kernels ? TILEEMU_BMG : TILEEMU_SPR;
  const te_target *target = &te_targets[settings.target];
  if (has_kernels) settings.registers = TE_GRF_MAX;
  if (has_kernels && !te_target_has(target, TE_FEATURE_XE))
    te_error_set(error, "%s: GPU kernels need --target pvc or bmg, not %s", request->path, target->name);
  else if (!te_numerics_suit(settings.numerics, settings.target))
    te_error_set(error, "%s: --numerics %s is not a model of %s", request->path,
                 te_numerics_names.name(settings.numerics), target->name);
  else
    return te_device_create(&settings, &request->options, error);
  return NULL;
}

/* Unless it is told, a work-group is as much of one sub-group as divides the range. */
static te_sizes local_sizes(const te_request *request, const te_kernel *kernel) {
  const uint32_t *required = kernel->required_local;
  if (request->local.dimensions) return request->local;
  if (required[0]) return (te_sizes){.extents = {required[0], required[1], required[2]}};
  uint64_t width = TE_SUBGROUP_SIZE;
  while (request->global.extents[0] % width) width--;
  return (te_sizes){.extents = {width, 1, 1}};
}

static bool find_range(const te_request *request, const te_device *device, const te_kernel *kernel,
                       te_nd_range *range, te_error *error) {
  const te_sizes global = request->global, local = local_sizes(request, kernel);
  if (!global.dimensions)
    return te_kernel_fail(kernel, device, error, "say how many work-items to run with --global X[,Y[,Z]]");
  if (!te_kernel_accepts(kernel, device, local.extents, error)) return false;
  range->dimensions = global.dimensions;
  for (uint32_t i = 0; i < 3; i++) {
    if (global.extents[i] % local.extents[i])
      return te_kernel_fail(kernel, device, error,
                            "in dimension %u, the --global size %" PRIu64
                            " is not a multiple of the --local size %" PRIu64,
                            i, global.extents[i], local.extents[i]);
    range->groups[i] = (uint32_t)(global.extents[i] / local.extents[i]);
    range->local[i] = (uint32_t)local.extents[i];
  }
  return true;
}

static bool prepare_kernel(const te_request *request, te_device *device, te_kernel *kernel, te_error *error) {
  te_blob code = {0};
  const bool loaded = request->language == TE_LANGUAGE_OPENCL
                          ? te_compile_opencl(request->path, &request->compiler_options, &code, error)
                          : te_blob_load(request->path, &code, error);
  const bool opened =
      loaded && te_kernel_open(kernel, device, request->path, code.bytes, code.size, request->kernel, error);
  free(code.bytes);
  return opened && te_kernel_compile(kernel, device, error);
}

typedef struct scheduled {
  te_device *device;
  te_job job;
} scheduled;

static void run_job(void *context) {
  const scheduled *work = context;
  te_schedule(work->device, &work->job);
}

static bool run_kernel(const te_request *request, te_device *device, te_error *error) {
  te_kernel kernel = {0};
  te_arguments arguments = {0};
  scheduled work = {.device = device};
  bool succeeded = prepare_kernel(request, device, &kernel, error);
  device->compile_seconds = te_cpu_seconds();
  device->local_layout = kernel.local_layout;
  succeeded = succeeded && te_arguments_bind(&arguments, device, &kernel, &request->arguments, error) &&
              find_range(request, device, &kernel, &work.job.range, error);
  if (succeeded) {
    work.job.entry = kernel.entry;
    work.job.arguments = arguments.values;
    work.job.private_bytes = kernel.private_bytes;
    device->current_site = kernel.site;
    te_guard(device, run_job, &work);
    succeeded = device->stopped || te_arguments_save(&arguments, error);
  }
  te_arguments_free(&arguments);
  te_kernel_free(&kernel);
  return succeeded;
}

static bool run_mlir(const te_request *request, te_mlir *program, te_device *device, te_error *error) {
  if (request->level != TE_LEVEL_AUTO) program->level = request->level;
  if (!te_compile_mlir(request->path, program, error)) return false;
  return te_run_host(device, request->path, &program->text, request->entry ? request->entry : "main",
                     &request->libraries, error);
}

/* `program` is NULL unless the file is MLIR, which then has standard output to itself. */
static te_exit run_and_report(const te_request *request, te_mlir *program) {
  te_error error;
  te_device *device = create_device(request, !program || program->has_kernels, &error);
  if (!device) return te_complain(&error);
  const bool ran = program ? run_mlir(request, program, device, &error) : run_kernel(request, device, &error);
  const te_exit status =
      ran ? te_report_outcome(device, &request->options, program ? stderr : stdout) : te_complain(&error);
  te_device_destroy(device);
  return status;
}

static te_exit launch(const te_request *request) {
  if (request->language != TE_LANGUAGE_MLIR) return run_and_report(request, NULL);
  te_error error;
  te_mlir program = {0};
  const te_exit status =
      te_read_mlir(request->path, &program, &error) ? run_and_report(request, &program) : te_complain(&error);
  free(program.text.bytes);
  return status;
}

int main(int argc, char **argv) {
  static te_request request;
  te_catch_write_errors();
  const te_parsed parsed = te_request_parse(&request, argc, argv);
  const te_exit status = parsed == TE_PARSED_RUN    ? launch(&request)
                         : parsed == TE_PARSED_HELP ? TE_EXIT_OK
                                                    : TE_EXIT_USAGE;
  te_request_free(&request);
  return te_finish((int)status);
}
