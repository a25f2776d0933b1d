/* Answers questions about kernels. */
#include "opencl/program/program.h"

static cl_int answer_attributes(te_cl_reply reply, cl_kernel kernel) {
  const te_kernel *code = &kernel->code->kernel;
  const uint32_t *required = code->required_local, *hint = code->local_hint;
  char text[256] = " ", *end = text;
  if (kernel->program->origin != TE_CL_FROM_SOURCE) return te_cl_answer_text(reply, "");
  if (required[0])
    end += sprintf(end, " reqd_work_group_size(%u,%u,%u)", required[0], required[1], required[2]);
  if (hint[0]) end += sprintf(end, " work_group_size_hint(%u,%u,%u)", hint[0], hint[1], hint[2]);
  if (*code->type_hint) end += sprintf(end, " vec_type_hint(%s)", code->type_hint);
  if (code->required_lanes) sprintf(end, " intel_reqd_sub_group_size(%u)", code->required_lanes);
  return te_cl_answer_text(reply, text + 1);
}

cl_int te_clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t room, void *value, size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  if (!te_cl_is(kernel, TE_CL_KERNEL)) return CL_INVALID_KERNEL;
  switch (name) {
  case CL_KERNEL_FUNCTION_NAME:
    return te_cl_answer_text(reply, kernel->code->kernel.name);
  case CL_KERNEL_NUM_ARGS:
    return TE_CL_ANSWER(reply, cl_uint, kernel->code->kernel.parameter_count);
  case CL_KERNEL_REFERENCE_COUNT:
    return TE_CL_ANSWER(reply, cl_uint, kernel->object.references);
  case CL_KERNEL_CONTEXT:
    return TE_CL_ANSWER(reply, cl_context, kernel->object.context);
  case CL_KERNEL_PROGRAM:
    return TE_CL_ANSWER(reply, cl_program, kernel->program);
  case CL_KERNEL_ATTRIBUTES:
    return answer_attributes(reply, kernel);
  default:
    return CL_INVALID_VALUE;
  }
}

static cl_kernel_arg_address_qualifier space_of(const te_parameter *parameter) {
  if (parameter->kind == TE_PARAMETER_LOCAL) return CL_KERNEL_ARG_ADDRESS_LOCAL;
  if (parameter->kind != TE_PARAMETER_BUFFER) return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  return parameter->is_constant ? CL_KERNEL_ARG_ADDRESS_CONSTANT : CL_KERNEL_ARG_ADDRESS_GLOBAL;
}

cl_int te_clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t room,
                             void *value, size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  if (!te_cl_is(kernel, TE_CL_KERNEL)) return CL_INVALID_KERNEL;
  if (index >= kernel->code->kernel.parameter_count) return CL_INVALID_ARG_INDEX;
  const te_parameter *parameter = &kernel->code->kernel.parameters[index];
  switch (name) {
  case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
    return TE_CL_ANSWER(reply, cl_kernel_arg_address_qualifier, space_of(parameter));
  case CL_KERNEL_ARG_ACCESS_QUALIFIER:
    return TE_CL_ANSWER(reply, cl_kernel_arg_access_qualifier, CL_KERNEL_ARG_ACCESS_NONE);
  case CL_KERNEL_ARG_TYPE_NAME:
    return te_cl_answer_text(reply, parameter->type_name);
  case CL_KERNEL_ARG_NAME:
    return te_cl_answer_text(reply, parameter->name);
  case CL_KERNEL_ARG_TYPE_QUALIFIER:
    return TE_CL_ANSWER(reply, cl_kernel_arg_type_qualifier,
                        (parameter->read_only ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                            (parameter->is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
                            (parameter->is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0));
  default:
    return CL_INVALID_VALUE;
  }
}

static cl_ulong local_bytes_of(cl_kernel kernel) {
  const te_kernel *code = &kernel->code->kernel;
  cl_ulong bytes = code->dispatch.local_layout.bytes;
  for (uint32_t i = 0; i < code->parameter_count; i++)
    if (code->parameters[i].kind == TE_PARAMETER_LOCAL) bytes += kernel->arguments[i].value;
  return bytes;
}

static cl_int check_device(cl_kernel kernel, cl_device_id device) {
  if (!te_cl_is(kernel, TE_CL_KERNEL)) return CL_INVALID_KERNEL;
  return !device || device == &te_cl_device ? CL_SUCCESS : CL_INVALID_DEVICE;
}

/* A kernel that is refused says so when it is launched. */
cl_int te_clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                   size_t room, void *value, size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  const cl_int status = check_device(kernel, device);
  if (status) return status;
  const te_kernel *code = &kernel->code->kernel;
  if (name == CL_KERNEL_LOCAL_MEM_SIZE || name == CL_KERNEL_PRIVATE_MEM_SIZE) te_cl_compile_kernel(kernel);
  switch (name) {
  case CL_KERNEL_WORK_GROUP_SIZE:
    return TE_CL_ANSWER(reply, size_t, TE_MAX_WORK_GROUP);
  case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
    return TE_CL_ANSWER(reply, size_t, code->required_local[0], code->required_local[1],
                        code->required_local[2]);
  case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
    return TE_CL_ANSWER(reply, size_t, code->dispatch.lanes);
  case CL_KERNEL_LOCAL_MEM_SIZE:
    return TE_CL_ANSWER(reply, cl_ulong, local_bytes_of(kernel));
  case CL_KERNEL_PRIVATE_MEM_SIZE:
    return TE_CL_ANSWER(reply, cl_ulong, code->dispatch.private_bytes);
  case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
    return TE_CL_ANSWER(reply, cl_ulong, 0);
  default:
    return CL_INVALID_VALUE;
  }
}

static cl_int answer_local_size(te_cl_reply reply, const te_kernel *code, size_t sub_groups) {
  const uint32_t *required = code->required_local;
  const size_t lanes = code->dispatch.lanes;
  size_t local[3] = {sub_groups * lanes, 1, 1};
  for (uint32_t i = 0; required[0] && i < 3; i++) local[i] = required[i];
  if (sub_groups == 0 || sub_groups > TE_MAX_WORK_GROUP / lanes ||
      local[0] * local[1] * local[2] != sub_groups * lanes)
    memset(local, 0, sizeof local);
  return te_cl_answer(reply, local,
                      reply.room == sizeof *local || reply.room == 2 * sizeof *local ? reply.room
                                                                                     : sizeof local);
}

cl_int te_clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                                  size_t input_size, const void *input, size_t room, void *value,
                                  size_t *size) {
  TE_CL_LOCKED;
  const te_cl_reply reply = {room, value, size};
  const cl_int status = check_device(kernel, device);
  if (status) return status;
  const te_kernel *code = &kernel->code->kernel;
  const size_t lanes = code->dispatch.lanes;
  size_t given[3] = {1, 1, 1};
  const bool has_input = input && input_size && input_size <= sizeof given && input_size % sizeof *given == 0;
  if (has_input) memcpy(given, input, input_size);
  switch (name) {
  case CL_KERNEL_MAX_NUM_SUB_GROUPS:
    return TE_CL_ANSWER(reply, size_t, TE_MAX_WORK_GROUP / lanes);
  case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
    return TE_CL_ANSWER(reply, size_t, 0);
  case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
    return TE_CL_ANSWER(reply, size_t, code->required_lanes);
  case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
    return has_input ? TE_CL_ANSWER(reply, size_t, lanes) : CL_INVALID_VALUE;
  case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
    return has_input ? TE_CL_ANSWER(reply, size_t, (given[0] * given[1] * given[2] + lanes - 1) / lanes)
                     : CL_INVALID_VALUE;
  case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
    return has_input && input_size == sizeof *given ? answer_local_size(reply, code, given[0])
                                                    : CL_INVALID_VALUE;
  default:
    return CL_INVALID_VALUE;
  }
}
