/* api CASE: one part of the API, against what the specification says of it. */
#include "host.h"
#include <fenv.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXTENSION(name) ((__typeof__(name) *)clGetExtensionFunctionAddressForPlatform(platform, #name))

static const char add_source[] =
    "kernel void add(global int *data, int amount) { data[get_global_id(0)] += amount; }";

static cl_kernel adder(cl_program program, cl_mem buffer, int amount) {
  cl_kernel kernel = kernel_of(program, "add");
  if (buffer) pass(kernel, 0, buffer);
  OK(clSetKernelArg(kernel, 1, sizeof amount, &amount));
  return kernel;
}

static cl_mem counting(size_t count) {
  int values[1024];
  for (size_t i = 0; i < count; i++) values[i] = (int)i;
  return buffer_of(count * sizeof *values, values);
}

static cl_mem part_of(cl_mem buffer, size_t origin, size_t size) {
  return clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size},
                           &status);
}

static void buffers(void) {
  cl_mem whole = counting(128), part = part_of(whole, 128, 64), other = counting(128);
  OK(launch(adder(built(from_source(add_source)), part, 1000), 16));
  IS(int_at(whole, 31), 31);
  IS(int_at(whole, 32), 1032);
  IS(int_at(part, 15), 1047);
  part_of(whole, 4, 64);
  IS(status, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  part_of(whole, 512, 4);
  IS(status, CL_INVALID_VALUE);
  IS(clEnqueueCopyBuffer(queue, whole, part, 120, 0, 12, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
  IS(clEnqueueReadBuffer(queue, part, CL_TRUE, 62, 4, &status, 0, NULL, NULL), CL_INVALID_VALUE);
  OK(clEnqueueFillBuffer(queue, other, (int[]){-1, -2}, 8, 8, 24, 0, NULL, NULL));
  IS(int_at(other, 7), -2);
  IS(int_at(other, 8), 8);
  /* Rows of 16 into rows of 8; and then between the rows of one buffer, which do not overlap. */
  OK(clEnqueueCopyBufferRect(queue, whole, other, (size_t[]){4, 4, 0}, (size_t[]){0, 2, 0},
                             (size_t[]){8, 3, 1}, 64, 0, 32, 0, 0, NULL, NULL));
  IS(int_at(other, 4 * 8 + 1), 6 * 16 + 2);
  OK(clEnqueueCopyBufferRect(queue, whole, whole, (size_t[]){0, 0, 0}, (size_t[]){8, 0, 0},
                             (size_t[]){8, 2, 1}, 64, 0, 64, 0, 0, NULL, NULL));
  IS(int_at(whole, 19), 17);
  OK(clReleaseMemObject(whole));
  IS(int_at(part, 0), 1032);
}

static void beyond_a_sub_buffer(void) {
  IS(launch(adder(built(from_source(add_source)), part_of(counting(128), 128, 64), 1), 17),
     CL_OUT_OF_RESOURCES);
}

static void mapping(void) {
  int own[4] = {1, 2, 3, 4};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof own, own, &status);
  OK(launch(adder(built(from_source(add_source)), buffer, 10), 4));
  int *mapped =
      clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 4, 8, 0, NULL, NULL, &status);
  IS(mapped == own + 1 && own[2] == 13, 1);
  own[1] = 7;
  IS(clEnqueueUnmapMemObject(queue, buffer, own, 0, NULL, NULL), CL_INVALID_VALUE);
  OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
  IS(int_at(buffer, 1), 7);
  IS(int_at(buffer, 3), 14);
  cl_mem closed = clCreateBuffer(context, CL_MEM_HOST_NO_ACCESS, 4, NULL, &status);
  IS(clEnqueueReadBuffer(queue, closed, CL_TRUE, 0, 4, own, 0, NULL, NULL), CL_INVALID_OPERATION);
}

static int *map(cl_mem buffer, cl_map_flags flags, size_t first, size_t count) {
  return clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 4 * first, 4 * count, 0, NULL, NULL, &status);
}

static void a_mapping_is_a_copy(void) {
  cl_mem buffer = counting(64), part = part_of(buffer, 128, 16);
  int *read = map(buffer, CL_MAP_READ, 0, 2), *written = map(part, CL_MAP_WRITE, 1, 2);
  IS(100 * read[1] + written[0], 133);
  read[1] = written[1] = -1;
  map(buffer, CL_MAP_WRITE, 1, 4);
  IS(status, CL_INVALID_OPERATION);
  OK(clEnqueueUnmapMemObject(queue, buffer, read, 0, NULL, NULL));
  IS(100 * int_at(buffer, 1) + int_at(buffer, 34), 134);
  OK(clEnqueueUnmapMemObject(queue, part, written, 0, NULL, NULL));
  IS(100 * int_at(buffer, 33) + int_at(buffer, 34), 3299);
}

static void access_flags(void) {
  cl_program program = built(from_source(
      "constant int table[] = {1, 2};\n"
      "kernel void fine(global int2 *in, global int2 *out) { out->x = in->y + table[in->x & 1]; }\n"
      "kernel void store(global int *in, global int *out) { *in = 1; }\n"
      "kernel void load(global int *in, global int *out) { out[0] += 1; }\n"
      "kernel void count(global int *in, global int *out) { atomic_inc(in); }\n"
      "kernel void block(global uint *in, global int *out) {\n"
      "  intel_sub_group_2d_block_write_32b_1r16x1c(in, 64, 1, 64, (int2)0, (uint[]){0}); }\n"
      "kernel void cast(global int *in, global int *out) { *(global int *)(size_t)(table + (*in & 1)) = 0; "
      "}"));
  int zeros[64] = {0};
  cl_mem in = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, &status);
  cl_mem out = clCreateSubBuffer(counting(64), CL_MEM_WRITE_ONLY, CL_BUFFER_CREATE_TYPE_REGION,
                                 &(cl_buffer_region){128, 64}, &status);
  static const char *const names[] = {"fine", "store", "load", "count", "block", "cast"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    cl_kernel kernel = kernel_of(program, names[i]);
    pass(kernel, 0, in);
    pass(kernel, 1, out);
    OK(launch(kernel, strcmp(names[i], "block") == 0 ? 16 : 1));
  }
}

static void strings_in_buffers(void) {
  cl_kernel kernel =
      kernel_of(built(from_source("kernel void k(constant char *text) { printf(text, text + 3); }")), "k");
  pass(kernel, 0, buffer_of(7, "%s;ab\n"));
  OK(launch(kernel, 1));
}

static void pointers(void) {
  int *on_device = EXTENSION(clDeviceMemAllocINTEL)(context, device, NULL, 64, 0, &status), found[16];
  int **shared = (int **)EXTENSION(clSharedMemAllocINTEL)(context, device, NULL, sizeof(int *), 0, &status);
  cl_kernel kernel = kernel_of(
      built(from_source("kernel void k(global ulong *p) { ((global int *)*p)[get_global_id(0)] *= 3; }")),
      "k");
  *shared = on_device + 8;
  OK(EXTENSION(clEnqueueMemFillINTEL)(queue, on_device, &(int){5}, 4, 64, 0, NULL, NULL));
  OK(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, (const void *)shared));
  OK(launch(kernel, 8));
  OK(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, found, on_device, 64, 0, NULL, NULL));
  IS(100 * found[7] + found[8], 515);
  IS(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, found, on_device + 1, 64, 0, NULL, NULL),
     CL_INVALID_VALUE);
  void *base = NULL;
  OK(EXTENSION(clGetMemAllocInfoINTEL)(context, on_device + 3, CL_MEM_ALLOC_BASE_PTR_INTEL, sizeof base,
                                       (void *)&base, NULL));
  IS(base == on_device, 1);
  cl_mem window = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 8, on_device + 8, &status);
  IS(int_at(window, 1), 15);
  OK(EXTENSION(clMemBlockingFreeINTEL)(context, on_device));
  IS(clEnqueueReadBuffer(queue, window, CL_TRUE, 0, 4, found, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
  clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 8, on_device, &status);
  IS(status, CL_INVALID_HOST_PTR);
  IS(EXTENSION(clMemFreeINTEL)(context, on_device), CL_INVALID_VALUE);
  IS(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, found, on_device, 4, 0, NULL, NULL), CL_INVALID_VALUE);

  int *virtual = clSVMAlloc(context, CL_MEM_READ_WRITE, 8, 0);
  virtual[1] = 4;
  kernel = adder(built(from_source(add_source)), NULL, 2);
  OK(clSetKernelArgSVMPointer(kernel, 0, virtual + 1));
  OK(launch(kernel, 1));
  IS(virtual[1], 6);
  OK(clEnqueueSVMFree(queue, 1, (void *[]){virtual}, NULL, NULL, 0, NULL, NULL));
}

static cl_int status_of(cl_event event) {
  cl_int found = 0;
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof found, &found, NULL));
  return found;
}

static void CL_CALLBACK release_next(cl_event event, cl_int state, void *next) {
  IS(status_of(event), state);
  OK(clSetUserEventStatus(next, CL_COMPLETE));
}

static void *complete_later(void *event) {
  usleep(20000);
  OK(clSetUserEventStatus(event, CL_COMPLETE));
  return NULL;
}

static void events(void) {
  const size_t one = 1;
  cl_mem buffer = counting(1);
  cl_kernel kernel = adder(built(from_source(add_source)), buffer, 1);
  cl_event gates[] = {clCreateUserEvent(context, NULL), clCreateUserEvent(context, NULL),
                      clCreateUserEvent(context, NULL)},
           first, second;
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 1, gates, &first));
  OK(clSetKernelArg(kernel, 1, sizeof(int), &(int){10}));
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 1, gates + 1, &second));
  OK(clReleaseKernel(kernel));
  OK(clSetEventCallback(first, CL_COMPLETE, release_next, gates[1]));
  IS(status_of(second), CL_QUEUED);
  pthread_t thread;
  IS(pthread_create(&thread, NULL, complete_later, gates[0]), 0);
  IS(int_at(buffer, 0), 11);
  pthread_join(thread, NULL);
  IS(clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_END, 0, NULL, NULL),
     CL_PROFILING_INFO_NOT_AVAILABLE);

  const cl_queue_properties properties[] = {
      CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE, 0};
  queue = clCreateCommandQueueWithProperties(context, device, properties, &status);
  OK(clEnqueueFillBuffer(queue, buffer, &(int){1}, 4, 0, 4, 1, gates + 2, &first));
  OK(clEnqueueFillBuffer(queue, buffer, &(int){2}, 4, 0, 4, 0, NULL, &second));
  cl_ulong times[2];
  OK(clGetEventProfilingInfo(second, CL_PROFILING_COMMAND_QUEUED, sizeof *times, times, NULL));
  OK(clGetEventProfilingInfo(second, CL_PROFILING_COMMAND_END, sizeof *times, times + 1, NULL));
  IS(times[0] > 0 && times[0] <= times[1], 1);
  OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, &second));
  IS(status_of(second), CL_QUEUED);
  OK(clSetUserEventStatus(gates[2], -99));
  IS(clSetUserEventStatus(gates[2], CL_COMPLETE), CL_INVALID_OPERATION);
  IS(clWaitForEvents(1, &first), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  IS(int_at(buffer, 0), 2);
}

static void a_late_stop(void) {
  cl_event gate = clCreateUserEvent(context, NULL), event;
  OK(clEnqueueNDRangeKernel(queue, adder(built(from_source(add_source)), counting(1), 1), 1, NULL,
                            &(size_t){2}, NULL, 1, &gate, &event));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  IS(status_of(event), CL_OUT_OF_RESOURCES);
  IS(clFinish(queue), CL_OUT_OF_RESOURCES);
}

static cl_program through_binary(cl_program program, int damage) {
  static unsigned char binary[1 << 16];
  const unsigned char *place = binary;
  size_t size = 0;
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  IS(size > 0 && size < sizeof binary, 1);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, (void *)&place, NULL));
  binary[size / 2] ^= damage;
  return clCreateProgramWithBinary(context, 1, &device, &size, &place, NULL, &status);
}

static void linking(void) {
  cl_program header = from_source("int twice(int);"),
             parts[] = {from_source("\xEF\xBB\xBF#include \"lib/twice.h\"\r\nkernel void add(global int "
                                    "*data, int amount) { *data += twice(amount); }"),
                        from_source("int twice(int x) { return FACTOR * x; }")};
  OK(clCompileProgram(parts[0], 0, NULL, NULL, 1, &header, (const char *[]){"lib/twice.h"}, NULL, NULL));
  IS(clCompileProgram(parts[1], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL), CL_COMPILE_PROGRAM_FAILURE);
  IS(clCompileProgram(parts[1], 0, NULL, "-no-such", 0, NULL, NULL, NULL, NULL), CL_INVALID_COMPILER_OPTIONS);
  OK(clCompileProgram(parts[1], 0, NULL, "-D FACTOR=2", 0, NULL, NULL, NULL, NULL));
  parts[1] = through_binary(
      clLinkProgram(context, 0, NULL, "-create-library", 1, parts + 1, NULL, NULL, &status), 0);
  clCreateKernel(parts[0], "add", &status);
  IS(status, CL_INVALID_PROGRAM_EXECUTABLE);
  clLinkProgram(context, 0, NULL, NULL, 2, (cl_program[]){parts[1], parts[1]}, NULL, NULL, &status);
  IS(status, CL_LINK_PROGRAM_FAILURE);
  clLinkProgram(context, 0, NULL, "-no-such", 2, parts, NULL, NULL, &status);
  IS(status, CL_INVALID_LINKER_OPTIONS);
  cl_program linked = clLinkProgram(context, 0, NULL, NULL, 2, parts, NULL, NULL, &status),
             loaded = built(through_binary(linked, 0));
  cl_mem buffer = counting(1);
  OK(launch(adder(linked, buffer, 4), 1));
  OK(launch(adder(loaded, buffer, 100), 1));
  IS(int_at(buffer, 0), 208);
  IS(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
  through_binary(linked, 1);
  IS(status, CL_INVALID_BINARY);
}

static void variables(void) {
  const char *source =
      "constant int steps[] = {1, 20}; constant int *global chosen = steps + 1; global int total = 300;\n"
      "kernel void bump(void) { total += *chosen; }\nkernel void show(global int *out) { *out = total; }";
  cl_program program = built(from_source(source)), twin = built(from_source(source));
  cl_kernel shows[] = {kernel_of(program, "show"), kernel_of(twin, "show")},
            bump = kernel_of(program, "bump");
  cl_mem buffer = counting(1);
  OK(launch(bump, 2));
  OK(clReleaseKernel(bump));
  for (int i = 0; i < 2; i++) {
    pass(shows[i], 0, buffer);
    OK(launch(shows[i], 1));
    IS(int_at(buffer, 0), i ? 300 : 340);
  }
}

static void arguments(void) {
  const struct {
    cl_char tag;
    cl_int4 vector;
  } given = {3, {{10, 20, 30, 40}}};
  cl_kernel kernel = kernel_of(
      built(from_source(
          "typedef struct { char tag; int4 vector; } pair;\n"
          "kernel void k(global int *out, pair given, local int *room, global int *none) {\n"
          "  room[get_local_id(0)] = given.tag + given.vector.z + !none; barrier(CLK_LOCAL_MEM_FENCE);\n"
          "  out[get_global_id(0)] = 100 * room[0] + 10 * get_local_size(0) + get_enqueued_local_size(0); "
          "}")),
      "k");
  cl_mem buffer = counting(16);
  pass(kernel, 0, buffer);
  IS(clSetKernelArg(kernel, 1, sizeof given - 1, &given), CL_INVALID_ARG_SIZE);
  OK(clSetKernelArg(kernel, 1, sizeof given, &given));
  IS(launch(kernel, 1), CL_INVALID_KERNEL_ARGS);
  OK(clSetKernelArg(kernel, 2, 1 << 20, NULL));
  OK(clSetKernelArg(kernel, 3, sizeof(cl_mem), NULL));
  IS(launch(kernel, 1), CL_OUT_OF_RESOURCES);
  OK(clSetKernelArg(kernel, 2, 16, NULL));
  OK(clEnqueueNDRangeKernel(queue, clCloneKernel(kernel, NULL), 1, &(size_t){5}, &(size_t){7}, &(size_t){4},
                            0, NULL, NULL));
  IS(int_at(buffer, 4), 4);
  IS(int_at(buffer, 5), 3444);
  IS(int_at(buffer, 11), 3434);
  char name[16];
  OK(clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
  IS(strcmp(name, "room"), 0);
  char attributes[64];
  kernel = kernel_of(
      built(from_source(
          "__attribute__((work_group_size_hint(1, 2, 3), vec_type_hint(uint4))) kernel void k() {}")),
      "k");
  OK(clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof attributes, attributes, NULL));
  IS(strcmp(attributes, "work_group_size_hint(1,2,3) vec_type_hint(uint4)"), 0);
}

static void CL_CALLBACK count_destruction(cl_mem buffer, void *count) {
  (void)buffer;
  ++*(int *)count;
}

static void wrong_handles(void) {
  cl_mem buffer = counting(4);
  cl_program program = from_source(add_source);
  OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  cl_kernel kernel = adder(program, buffer, 1);
  int destructions = 0;
  IS(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){3}, &(size_t){2}, 0, NULL, NULL),
     CL_INVALID_WORK_GROUP_SIZE);
  IS(clEnqueueNDRangeKernel(queue, kernel, 4, NULL, &(size_t){3}, NULL, 0, NULL, NULL),
     CL_INVALID_WORK_DIMENSION);
  OK(launch(kernel, 0));
  OK(clSetMemObjectDestructorCallback(buffer, count_destruction, &destructions));
  OK(clReleaseMemObject(buffer));
  IS(destructions, 1);
  IS(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
  IS(launch(kernel, 1), CL_INVALID_MEM_OBJECT);
  IS(clSetKernelArg(kernel, 0, sizeof(long), &(long){12345}), CL_INVALID_MEM_OBJECT);
  IS(clSetKernelArg(kernel, 2, 4, &status), CL_INVALID_ARG_INDEX);
  IS(clEnqueueMarkerWithWaitList(queue, 1, (cl_event[]){(cl_event)kernel}, NULL), CL_INVALID_EVENT_WAIT_LIST);
  IS(clFinish((cl_command_queue)context), CL_INVALID_COMMAND_QUEUE);
  clCreateKernel(program, "subtract", &status);
  IS(status, CL_INVALID_KERNEL_NAME);
  clCreateSamplerWithProperties(context, NULL, &status);
  IS(status, CL_INVALID_OPERATION);
  for (int i = 0; i < 3000; i++) OK(clReleaseEvent(clCreateUserEvent(context, NULL)));
}

static void *add_often(void *buffer) {
  cl_kernel kernel = adder(built(from_source(add_source)), buffer, 1);
  for (int i = 0; i < 50; i++) OK(launch(kernel, 1024));
  return NULL;
}

static void threads_and_forks(void) {
  pthread_t threads[3];
  pthread_attr_t small;
  cl_mem buffer = counting(1024);
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  for (int i = 0; i < 3; i++) IS(pthread_create(&threads[i], &small, add_often, buffer), 0);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  int child = 0;
  if (fork() == 0) {
    add_often(buffer);
    _exit(int_at(buffer, 1000) != 1200);
  }
  wait(&child);
  IS(child, 0);
  IS(int_at(buffer, 1000), 1150);
}

/* The child lives until the pipe that is its standard input is closed. */
static void a_child_that_stays(void) {
  if (fork() == 0) _exit(getchar() != EOF);
}

static void the_hosts_rounding(void) {
  cl_mem buffer = counting(2);
  cl_kernel kernel = kernel_of(
      built(from_source("kernel void k(global int *x) { x[0] = as_int(1.0f + x[1] * 1e-10f); }")), "k");
  pass(kernel, 0, buffer);
  fesetround(FE_UPWARD);
  OK(launch(kernel, 1));
  IS(fegetround(), FE_UPWARD);
  IS(int_at(buffer, 0), 0x3f800000);
}

int main(int argc, char **argv) {
#define CASE(name)                                                                                           \
  { #name, name }
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {CASE(buffers),
               CASE(beyond_a_sub_buffer),
               CASE(mapping),
               CASE(pointers),
               CASE(events),
               CASE(a_late_stop),
               CASE(linking),
               CASE(variables),
               CASE(arguments),
               CASE(wrong_handles),
               CASE(threads_and_forks),
               CASE(the_hosts_rounding),
               CASE(a_mapping_is_a_copy),
               CASE(access_flags),
               CASE(strings_in_buffers),
               CASE(a_child_that_stays)};
  open_device();
  for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
    if (strcmp(argv[1], cases[i].name) == 0) {
      cases[i].run();
      puts("as specified");
    }
  return 0;
}
