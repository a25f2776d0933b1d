/* MLIR's GPU runtime calls. Everything happens at once, so streams and events have nothing to do. */
#include "launch/mlir/runtime.h"
#include "kernel/compile/compile.h"
#include <stdlib.h>
#include <string.h>

typedef struct gpu_module {
  struct gpu_module *older;
  te_kernel_program program;
} gpu_module;

typedef struct gpu_function {
  struct gpu_function *older;
  const gpu_module *module;
  te_kernel kernel;
} gpu_function;

static struct runtime {
  te_launch *launch;
  te_device *device;
  te_worker *worker;
  te_error *error;
  bool failed;
  gpu_module *modules;
  gpu_function *functions;
  uint32_t buffer_count;
} runtime;

void te_runtime_start(te_launch *launch, te_error *error) {
  runtime = (struct runtime){launch, &launch->device, launch->worker, .error = error};
}

bool te_runtime_end(void) {
  while (runtime.functions) {
    gpu_function *function = runtime.functions;
    runtime.functions = function->older;
    te_kernel_free(&function->kernel);
    free(function);
  }
  while (runtime.modules) {
    gpu_module *module = runtime.modules;
    runtime.modules = module->older;
    te_kernel_program_free(&module->program);
    free(module);
  }
  return !runtime.failed;
}

static _Noreturn void fail(void) {
  runtime.failed = true;
  te_guard_leave();
}

/* Ends the program for a mistake of its own, at the line that it has come to. */
static _Noreturn void stop(const char *message) {
  te_worker_fail(runtime.worker, TE_STOP_ERROR, "%s", message);
  te_guard_leave();
}

void *te_runtime_needs(void *memory) {
  if (memory) return memory;
  te_worker_fail(runtime.worker, TE_STOP_NO_MEMORY, "out of memory");
  te_guard_leave();
}

/* The heap is tracked so that kernels can use it and the checker knows its bounds. A tile that overruns its
 * block by a little must not wreck the heap before the checker has reported it. */
static void *allocate_aligned(uint64_t alignment, uint64_t size) {
  void *bytes = NULL;
  if (alignment < alignof(max_align_t)) alignment = alignof(max_align_t);
  if (size > SIZE_MAX - sizeof(te_tile) || posix_memalign(&bytes, alignment, size + sizeof(te_tile)) != 0)
    return NULL;
  const te_site origin = te_device_origin(runtime.device, runtime.worker->current_site, "");
  if (!te_device_share(runtime.device, bytes, size, origin, true)) te_runtime_needs(NULL);
  return bytes;
}

static void *allocate(uint64_t size) {
  return allocate_aligned(1, size);
}

static void release(void *bytes) {
  if (!te_device_release(runtime.device, bytes)) free(bytes);
}

static void *allocate_on_device(uint64_t size) {
  char name[32];
  snprintf(name, sizeof name, "buffer%u", ++runtime.buffer_count);
  void *bytes =
      te_device_buffer(runtime.device, (te_buffer_record){.name = name, .type = TILEEMU_U8, .columns = size},
                       runtime.worker->current_site);
  if (!bytes) stop("gpu.alloc: out of memory");
  return bytes;
}

static void release_on_device(void *bytes) {
  if (bytes && !te_device_release(runtime.device, bytes))
    stop("gpu.dealloc: this memory was not allocated, or has been freed already");
}

static void check_on_device(const void *bytes, uint64_t size) {
  const te_buffer *buffer = te_device_buffer_near(runtime.device, (uintptr_t)bytes);
  if (buffer && buffer->declared.name && !te_buffer_holds(buffer, (uintptr_t)bytes, size))
    stop("the copy or fill runs outside its device buffer");
}

static void copy(void *to, const void *from, uint64_t size) {
  check_on_device(to, size);
  check_on_device(from, size);
  memmove(to, from, size);
}

static void fill(tileemu_type type, uint8_t *to, uint64_t bits, uint64_t count) {
  check_on_device(to, count * te_types[type].bits / 8);
  for (uint64_t i = 0; i < count; i++) te_element_set(type, to, i, bits);
}

static void fill_16(uint8_t *to, uint32_t bits, uint64_t count) {
  fill(TILEEMU_U16, to, bits & UINT16_MAX, count);
}

static void fill_32(uint8_t *to, uint32_t bits, uint64_t count) {
  fill(TILEEMU_U32, to, bits, count);
}

/* Lets kernels use a memref on the program's stack or among its constants. */
static void register_memref(int64_t rank, const te_memref *memref, uint64_t element_bytes) {
  uint64_t last = 0;
  for (int64_t i = 0; i < rank; i++) last += (uint64_t)((memref->extents[i] - 1) * memref->extents[rank + i]);
  uint8_t *bytes = memref->data + (uint64_t)memref->offset * element_bytes;
  if (te_guest_buffer_holding(&runtime.device->memory, (uintptr_t)bytes, 1)) return;
  if (!te_device_share(runtime.device, bytes, (last + 1) * element_bytes, runtime.worker->current_site,
                       false))
    te_runtime_needs(NULL);
}

static gpu_module *load_module(const void *bitcode, size_t size) {
  gpu_module *module = te_runtime_needs(calloc(1, sizeof *module));
  module->older = runtime.modules;
  runtime.modules = module;
  if (!te_kernel_program_open(&module->program, runtime.device, runtime.launch->request->path, bitcode, size,
                              runtime.error))
    fail();
  return module;
}

static te_kernel *find_kernel(gpu_module *module, const char *name) {
  for (gpu_function *function = runtime.functions; function; function = function->older)
    if (function->module == module && strcmp(function->kernel.name, name) == 0) return &function->kernel;
  gpu_function *function = te_runtime_needs(calloc(1, sizeof *function));
  function->older = runtime.functions;
  function->module = module;
  runtime.functions = function;
  const double start = te_cpu_seconds();
  if (!te_kernel_open(&function->kernel, &module->program, name, runtime.error) ||
      !te_kernel_compile(&function->kernel, runtime.error))
    fail();
  runtime.launch->compile_seconds += te_cpu_seconds() - start;
  return &function->kernel;
}

/* Work-group attributions are further parameters, which the launch does not pass. */
static void bind(const te_kernel *kernel, void *const *given, uint64_t count, te_dispatch *dispatch) {
  static uint64_t addresses[TE_MAX_PARAMETERS];
  static void *arguments[TE_MAX_PARAMETERS];
  dispatch->arguments = arguments;
  for (uint64_t i = 0; i < kernel->parameter_count; i++) {
    arguments[i] = i < count ? given[i] : &addresses[i];
    if (i < count) continue;
    const uint64_t size = kernel->parameters[i].local_bytes;
    if (!size) stop("the kernel has a parameter that the launch does not supply");
    addresses[i] =
        te_local_add(&dispatch->local_layout, size, te_device_origin(runtime.device, dispatch->site, ""));
    if (!addresses[i]) stop("the kernel's work-group attributions do not fit in local memory");
  }
}

static void launch_kernel(const te_kernel *kernel, uint64_t groups_x, uint64_t groups_y, uint64_t groups_z,
                          uint64_t local_x, uint64_t local_y, uint64_t local_z, int32_t dynamic_local_bytes,
                          void *stream, void *const *arguments, void *extra, uint64_t count) {
  (void)dynamic_local_bytes, (void)stream, (void)extra;
  const uint64_t groups[3] = {groups_x, groups_y, groups_z}, local[3] = {local_x, local_y, local_z};
  if (!te_kernel_accepts(kernel, local, runtime.error)) fail();
  te_dispatch dispatch = kernel->dispatch;
  bind(kernel, arguments, count, &dispatch);
  dispatch.dimensions = 3;
  for (uint32_t i = 0; i < 3; i++) {
    if (groups[i] > UINT32_MAX / local[i])
      stop("a launch has at most 4294967295 work-items in each dimension");
    dispatch.global[i] = groups[i] * local[i];
    dispatch.local[i] = (uint32_t)local[i];
  }
  if (!te_launch_kernel(runtime.launch, &dispatch)) te_guard_leave();
}

static void *make_handle(void) {
  return &runtime;
}

static void do_nothing(void) {}

#define SYMBOL(name, function)                                                                               \
  { name, (te_host_fn *)(function) }

const te_host_symbol te_runtime_symbols[] = {SYMBOL("malloc", allocate),
                                             SYMBOL("aligned_alloc", allocate_aligned),
                                             SYMBOL("free", release),
                                             SYMBOL("mgpuMemAlloc", allocate_on_device),
                                             SYMBOL("mgpuMemFree", release_on_device),
                                             SYMBOL("mgpuMemcpy", copy),
                                             SYMBOL("mgpuMemset16", fill_16),
                                             SYMBOL("mgpuMemset32", fill_32),
                                             SYMBOL("mgpuMemHostRegisterMemRef", register_memref),
                                             SYMBOL("mgpuMemHostUnregisterMemRef", do_nothing),
                                             SYMBOL("mgpuModuleLoad", load_module),
                                             SYMBOL("mgpuModuleUnload", do_nothing),
                                             SYMBOL("mgpuModuleGetFunction", find_kernel),
                                             SYMBOL("mgpuLaunchKernel", launch_kernel),
                                             SYMBOL("mgpuSetDefaultDevice", do_nothing),
                                             SYMBOL("mgpuStreamCreate", make_handle),
                                             SYMBOL("mgpuStreamDestroy", do_nothing),
                                             SYMBOL("mgpuStreamSynchronize", do_nothing),
                                             SYMBOL("mgpuStreamWaitEvent", do_nothing),
                                             SYMBOL("mgpuEventCreate", make_handle),
                                             SYMBOL("mgpuEventDestroy", do_nothing),
                                             SYMBOL("mgpuEventRecord", do_nothing),
                                             SYMBOL("mgpuEventSynchronize", do_nothing),
                                             {NULL, NULL}};
