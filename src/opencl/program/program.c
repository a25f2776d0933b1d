/* Makes programs, and answers questions about them. */
#include "opencl/program/program.h"
#include "base/hash.h"
#include "kernel/compile/ir.h"
#include "opencl/report/report.h"

void te_cl_close_module(cl_program program) {
  for (te_cl_code *code; (code = program->codes) && !program->is_wrecked; free(code)) {
    program->codes = code->next;
    te_kernel_free(&code->kernel);
    free(code->refusal);
  }
  if (!program->is_wrecked) te_kernel_program_free(&program->module);
}

static void destroy(te_cl_object *object) {
  cl_program program = (cl_program)object;
  te_cl_close_module(program);
  free(program->given.bytes);
  free(program->bitcode.bytes);
  free(program->constants.items);
  free(program->options);
  free(program->log);
}

cl_program te_cl_create_program(cl_context context, te_cl_origin origin) {
  cl_program program = te_cl_create(TE_CL_PROGRAM, sizeof *program, context, destroy);
  if (!program) return NULL;
  program->origin = origin;
  program->status = CL_BUILD_NONE;
  return program;
}

static cl_program finish(cl_program program, cl_int status, cl_int *out) {
  if (program && status) te_cl_abandon(program);
  return te_cl_result(status ? NULL : program, status, out);
}

/* Hosts often count the terminating zero into a length. */
static bool join(cl_uint count, const char **strings, const size_t *lengths, te_blob *text) {
  FILE *out = open_memstream(&text->bytes, &text->size);
  if (!out) return false;
  for (cl_uint i = 0; i < count; i++) {
    size_t length = lengths && lengths[i] ? lengths[i] : strlen(strings[i]);
    while (length && !strings[i][length - 1]) length--;
    fwrite(strings[i], 1, length, out);
  }
  const bool written = !ferror(out);
  return fclose(out) == 0 && written;
}

cl_program te_clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                        const size_t *lengths, cl_int *out) {
  TE_CL_LOCKED;
  if (!te_cl_is(context, TE_CL_CONTEXT)) return finish(NULL, CL_INVALID_CONTEXT, out);
  bool is_whole = count && strings;
  for (cl_uint i = 0; is_whole && i < count; i++) is_whole = strings[i];
  if (!is_whole) return finish(NULL, CL_INVALID_VALUE, out);
  cl_program program = te_cl_create_program(context, TE_CL_FROM_SOURCE);
  if (!program || !join(count, strings, lengths, &program->given))
    return finish(program, CL_OUT_OF_HOST_MEMORY, out);
  te_cl_name_source(program);
  return finish(program, CL_SUCCESS, out);
}

static cl_int take_il(cl_program program, const void *il, size_t size, cl_int invalid) {
  te_error error;
  program->origin = TE_CL_FROM_IL;
  snprintf(program->name, sizeof program->name, TE_GPU_SOURCE_PREFIX "%08x.spv",
           (uint32_t)te_hash_bytes(0, il, size));
  if (!te_blob_copy(&program->given, il, size)) return CL_OUT_OF_HOST_MEMORY;
  if (te_spirv_check(program->name, &program->given, &error)) return CL_SUCCESS;
  te_cl_report_trouble(program->object.context, TE_GPU_REFUSAL, error.message);
  return invalid;
}

cl_program te_clCreateProgramWithIL(cl_context context, const void *il, size_t size, cl_int *out) {
  TE_CL_LOCKED;
  if (!te_cl_is(context, TE_CL_CONTEXT)) return finish(NULL, CL_INVALID_CONTEXT, out);
  if (!il || !size) return finish(NULL, CL_INVALID_VALUE, out);
  cl_program program = te_cl_create_program(context, TE_CL_FROM_IL);
  return finish(program, program ? take_il(program, il, size, CL_INVALID_VALUE) : CL_OUT_OF_HOST_MEMORY, out);
}

/* Intel's driver takes SPIR-V here too, and needs no build for an executable. A binary that is turned down
 * may only be an old one from a cache. */
static cl_int take_binary(cl_program program, const uint8_t *binary, size_t size) {
  te_error error;
  if (te_is_spirv(binary, size)) return take_il(program, binary, size, CL_INVALID_BINARY);
  const cl_int status = te_cl_read_binary(program, binary, size, &error);
  if (!status && program->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE && te_cl_open_module(program, &error))
    program->status = CL_BUILD_SUCCESS;
  if (status == CL_INVALID_BINARY)
    te_cl_report_trouble(program->object.context, TE_GPU_FAILED_BUILD, error.message);
  return status;
}

cl_program te_clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                        const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                        cl_int *out) {
  TE_CL_LOCKED;
  if (!te_cl_is(context, TE_CL_CONTEXT)) return finish(NULL, CL_INVALID_CONTEXT, out);
  cl_int status = devices && sizes && binaries ? te_cl_check_devices(count, devices) : CL_INVALID_VALUE;
  if (status) return finish(NULL, status, out);
  cl_program program = te_cl_create_program(context, TE_CL_FROM_BINARY);
  status = !program              ? CL_OUT_OF_HOST_MEMORY
           : *sizes && *binaries ? take_binary(program, *binaries, *sizes)
                                 : CL_INVALID_VALUE;
  for (cl_uint i = 0; statuses && i < count; i++) statuses[i] = status;
  return finish(program, status, out);
}

cl_int te_clRetainProgram(cl_program program) {
  return te_cl_retain(program, TE_CL_PROGRAM, CL_INVALID_PROGRAM);
}

cl_int te_clReleaseProgram(cl_program program) {
  return te_cl_release(program, TE_CL_PROGRAM, CL_INVALID_PROGRAM);
}

cl_int te_clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size, const void *value) {
  TE_CL_LOCKED;
  te_spec_constant constant = {.id = id};
  if (!te_cl_is(program, TE_CL_PROGRAM) || program->origin != TE_CL_FROM_IL) return CL_INVALID_PROGRAM;
  if (program->status == CL_BUILD_IN_PROGRESS) return CL_INVALID_OPERATION;
  if (!te_spirv_spec_constant_size(&program->given, id, &constant.size)) return CL_INVALID_SPEC_ID;
  if (!value || size != constant.size || size > sizeof constant.bits) return CL_INVALID_VALUE;
  memcpy(&constant.bits, value, size);
  return TE_LIST_ADD(program->constants, constant) ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

static cl_int answer_kernels(te_cl_reply reply, cl_program program, bool with_names) {
  if (!te_cl_is_executable(program)) return CL_INVALID_PROGRAM_EXECUTABLE;
  te_blob names = {0};
  size_t count = 0;
  FILE *out = open_memstream(&names.bytes, &names.size);
  if (!out) return CL_OUT_OF_HOST_MEMORY;
  for (LLVMValueRef function = NULL; (function = te_next_kernel(&program->module, function));)
    fprintf(out, "%s%s", count++ ? ";" : "", te_ir_name(function));
  const cl_int status = fclose(out) != 0 ? CL_OUT_OF_HOST_MEMORY
                        : with_names     ? te_cl_answer_text(reply, names.bytes)
                                         : TE_CL_ANSWER(reply, size_t, count);
  free(names.bytes);
  return status;
}

/* The host gives a list of places, one for each device. */
static cl_int answer_binaries(te_cl_reply reply, cl_program program) {
  uint8_t **places = reply.value;
  if (places && reply.room < sizeof *places) return CL_INVALID_VALUE;
  if (places) te_cl_write_binary(program, *places);
  if (reply.size) *reply.size = sizeof *places;
  return CL_SUCCESS;
}

cl_int te_clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void *value, size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  if (!te_cl_is(program, TE_CL_PROGRAM)) return CL_INVALID_PROGRAM;
  switch (name) {
  case CL_PROGRAM_REFERENCE_COUNT:
    return TE_CL_ANSWER(reply, cl_uint, program->object.references);
  case CL_PROGRAM_CONTEXT:
    return TE_CL_ANSWER(reply, cl_context, program->object.context);
  case CL_PROGRAM_NUM_DEVICES:
    return TE_CL_ANSWER(reply, cl_uint, 1);
  case CL_PROGRAM_DEVICES:
    return TE_CL_ANSWER(reply, cl_device_id, &te_cl_device);
  case CL_PROGRAM_SOURCE:
    return te_cl_answer_text(reply, program->origin == TE_CL_FROM_SOURCE ? program->given.bytes : NULL);
  case CL_PROGRAM_IL:
    return te_cl_answer(reply, program->given.bytes,
                        program->origin == TE_CL_FROM_IL ? program->given.size : 0);
  case CL_PROGRAM_BINARY_SIZES:
    return TE_CL_ANSWER(reply, size_t, te_cl_write_binary(program, NULL));
  case CL_PROGRAM_BINARIES:
    return answer_binaries(reply, program);
  case CL_PROGRAM_NUM_KERNELS:
  case CL_PROGRAM_KERNEL_NAMES:
    return answer_kernels(reply, program, name == CL_PROGRAM_KERNEL_NAMES);
  case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
  case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
    return TE_CL_ANSWER(reply, cl_bool, CL_FALSE);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int te_clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                                size_t room, void *value, size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  if (!te_cl_is(program, TE_CL_PROGRAM)) return CL_INVALID_PROGRAM;
  if (device != &te_cl_device) return CL_INVALID_DEVICE;
  switch (name) {
  case CL_PROGRAM_BUILD_STATUS:
    return TE_CL_ANSWER(reply, cl_build_status, program->status);
  case CL_PROGRAM_BUILD_OPTIONS:
    return te_cl_answer_text(reply, program->options);
  case CL_PROGRAM_BUILD_LOG:
    return te_cl_answer_text(reply, program->log);
  case CL_PROGRAM_BINARY_TYPE:
    return TE_CL_ANSWER(reply, cl_program_binary_type, program->type);
  case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
    return TE_CL_ANSWER(reply, size_t,
                        te_cl_is_executable(program) ? te_program_variable_bytes(&program->module) : 0);
  default:
    return CL_INVALID_VALUE;
  }
}
