/* Finds a kernel in a module, and reads its parameters and attributes. */
#include "kernel/compile/compile.h"
#include "kernel/lower/lower.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

bool te_kernel_fail(const te_kernel *kernel, te_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  const te_location place = te_sites_find(&kernel->device->sites, kernel->dispatch.site);
  te_error_prefix(error, "%s%s%.0u: kernel '%s': ", place.file, place.line ? ":" : "", place.line,
                  kernel->name);
  return false;
}

static bool find_function(te_kernel *kernel, const char *name, te_error *error) {
  char names[800] = "";
  uint32_t count = 0;
  for (LLVMValueRef function = LLVMGetFirstFunction(kernel->jit.module); function;
       function = LLVMGetNextFunction(function)) {
    if (LLVMIsDeclaration(function) || LLVMGetFunctionCallConv(function) != LLVMSPIRKERNELCallConv) continue;
    if (!name || strcmp(name, te_ir_name(function)) == 0) kernel->function = function;
    const size_t used = strlen(names);
    if (snprintf(names + used, sizeof names - used, "%s%s", count++ ? ", " : "", te_ir_name(function)) >=
        (int)(sizeof names - used))
      memcpy(names + sizeof names - sizeof "...", "...", sizeof "...");
  }
  const char *path = kernel->jit.path;
  if (count == 0) return TE_FAIL(error, "%s: there is no kernel in it", path);
  if (!name && count > 1)
    return TE_FAIL(error, "%s: choose one of its %u kernels with --kernel: %s", path, count, names);
  return kernel->function || TE_FAIL(error, "%s: there is no kernel '%s', only %s", path, name, names);
}

/* One entry of a list that is attached to the kernel, such as "kernel_arg_name"; or NULL. */
static LLVMValueRef attached(const te_kernel *kernel, const char *list, uint32_t index) {
  const unsigned kind = LLVMGetMDKindIDInContext(kernel->jit.context, list, (unsigned)strlen(list));
  size_t count = 0;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(kernel->function, &count);
  LLVMValueRef found = NULL;
  for (unsigned i = 0; i < count; i++) {
    if (LLVMValueMetadataEntriesGetKind(entries, i) != kind) continue;
    LLVMValueRef node =
        LLVMMetadataAsValue(kernel->jit.context, LLVMValueMetadataEntriesGetMetadata(entries, i));
    if (index < LLVMGetMDNodeNumOperands(node)) found = LLVMGetOperand(node, index);
  }
  LLVMDisposeValueMetadataEntries(entries);
  return found;
}

/* Leaves `out` alone if there is no such text. */
static void attached_text(const te_kernel *kernel, const char *list, uint32_t index, char *out, size_t size) {
  LLVMValueRef value = attached(kernel, list, index);
  unsigned length = 0;
  const char *text = value ? LLVMGetMDString(value, &length) : NULL;
  if (length) snprintf(out, size, "%.*s", (int)length, text);
}

static uint32_t attached_number(const te_kernel *kernel, const char *list, uint32_t index) {
  LLVMValueRef value = LLVMIsAConstantInt(attached(kernel, list, index));
  return value ? (uint32_t)LLVMConstIntGetZExtValue(value) : 0;
}

/* clang spells a vector either as "float4" or as "float __attribute__((ext_vector_type(4)))". */
static bool parse_type_name(const char *name, te_parameter *parameter) {
  static const char *const scalars[] = {
      [TILEEMU_U8] = "uchar", [TILEEMU_S8] = "char",   [TILEEMU_U16] = "ushort", [TILEEMU_S16] = "short",
      [TILEEMU_U32] = "uint", [TILEEMU_S32] = "int",   [TILEEMU_U64] = "ulong",  [TILEEMU_S64] = "long",
      [TILEEMU_F16] = "half", [TILEEMU_F32] = "float", [TILEEMU_F64] = "double"};
  te_skip(&name, "_Atomic(");
  for (size_t type = 0; type < sizeof scalars / sizeof *scalars; type++) {
    if (!scalars[type] || !te_skip(&name, scalars[type])) continue;
    parameter->type = (tileemu_type)type;
    parameter->components = 1;
    te_skip(&name, " __attribute__((ext_vector_type(");
    te_skip_number(&name, &parameter->components);
    return parameter->components > 0 && name[strspn(name, ")*")] == 0;
  }
  return false;
}

static te_parameter_kind kind_of(LLVMTypeRef type, bool is_number) {
  if (!te_is_pointer(type)) return is_number ? TE_PARAMETER_VALUE : TE_PARAMETER_OTHER;
  const unsigned space = LLVMGetPointerAddressSpace(type);
  if (space == TE_ADDRESS_LOCAL) return TE_PARAMETER_LOCAL;
  return space == TE_ADDRESS_PRIVATE ? TE_PARAMETER_OTHER : TE_PARAMETER_BUFFER;
}

static uint64_t referenced_bytes(const te_kernel *kernel, uint32_t index) {
  LLVMAttributeRef attribute = LLVMGetEnumAttributeAtIndex(
      kernel->function, index + 1, LLVMGetEnumAttributeKindForName("byref", strlen("byref")));
  if (!attribute) return 0;
  return LLVMABISizeOfType(LLVMGetModuleDataLayout(kernel->jit.module), LLVMGetTypeAttributeValue(attribute));
}

static void describe_parameter(const te_kernel *kernel, uint32_t index, te_parameter *parameter) {
  LLVMValueRef value = LLVMGetParam(kernel->function, index);
  LLVMTypeRef type = LLVMTypeOf(value);
  if (*te_ir_name(value))
    snprintf(parameter->name, sizeof parameter->name, "%s", te_ir_name(value));
  else
    snprintf(parameter->name, sizeof parameter->name, "arg%u", index);
  attached_text(kernel, "kernel_arg_name", index, parameter->name, sizeof parameter->name);
  char *spelling = LLVMPrintTypeToString(type), base[64] = "", qualifiers[64] = "";
  snprintf(parameter->type_name, sizeof parameter->type_name, "%s", spelling);
  LLVMDisposeMessage(spelling);
  attached_text(kernel, "kernel_arg_type", index, parameter->type_name, sizeof parameter->type_name);
  attached_text(kernel, "kernel_arg_base_type", index, base, sizeof base);
  attached_text(kernel, "kernel_arg_type_qual", index, qualifiers, sizeof qualifiers);
  parameter->read_only = strstr(qualifiers, "const") != NULL;
  parameter->typed = parse_type_name(base, parameter);
  if (!te_is_pointer(type)) {
    const bool is_signed = !parameter->typed || te_types[parameter->type].type_class != TE_UNSIGNED;
    parameter->typed = te_ir_element_type(type, is_signed, &parameter->type);
    parameter->components = te_ir_components(type);
  }
  parameter->kind = kind_of(type, parameter->typed);
  if (parameter->kind == TE_PARAMETER_LOCAL) parameter->local_bytes = referenced_bytes(kernel, index);
}

bool te_kernel_open(te_kernel *kernel, te_device *device, const char *path, const void *bytes, size_t size,
                    const char *name, te_error *error) {
  kernel->device = device;
  kernel->dispatch.local_layout.capacity = te_local_bytes(device->settings.target);
  if (!te_jit_read(&kernel->jit, device->log, path, bytes, size, error)) return false;
  const char *triple = LLVMGetTarget(kernel->jit.module);
  if (*triple && !te_skip(&triple, "spir64") && !te_skip(&triple, "spirv64"))
    return TE_FAIL(error, "%s: this is LLVM IR for %s; compile it with --target=spir64", path, triple);
  if (!find_function(kernel, name, error)) return false;
  te_ir ir = te_ir_open(&kernel->jit, device, error);
  kernel->dispatch.site = te_ir_site(&ir, kernel->function);
  kernel->name = strdup(te_ir_name(kernel->function));
  kernel->parameter_count = LLVMCountParams(kernel->function);
  kernel->parameters = calloc(kernel->parameter_count + 1, sizeof *kernel->parameters);
  ir.exhausted |= !kernel->name || !kernel->parameters;
  if (!te_ir_close(&ir)) return false;
  for (uint32_t i = 0; i < kernel->parameter_count; i++)
    describe_parameter(kernel, i, &kernel->parameters[i]);
  for (uint32_t i = 0; i < 3; i++)
    kernel->required_local[i] = attached_number(kernel, "reqd_work_group_size", i);
  uint32_t lanes = attached_number(kernel, "intel_reqd_sub_group_size", 0);
  if (!lanes) lanes = device->lanes ? device->lanes : TE_SUBGROUP_SIZE;
  kernel->dispatch.lanes = lanes;
  return lanes == TE_SUBGROUP_SIZE || lanes == TE_MAX_LANES ||
         te_kernel_fail(kernel, error, "it asks for sub-groups of %u, and %s has only those of 16 and 32",
                        lanes, te_targets[device->settings.target].name);
}

bool te_kernel_accepts(const te_kernel *kernel, const uint64_t local[3], te_error *error) {
  const uint32_t *required = kernel->required_local;
  uint64_t items = 1;
  for (uint32_t i = 0; i < 3; i++) {
    if (required[i] && required[i] != local[i])
      return te_kernel_fail(kernel, error,
                            "it requires work-groups of %u,%u,%u, not %" PRIu64 ",%" PRIu64 ",%" PRIu64,
                            required[0], required[1], required[2], local[0], local[1], local[2]);
    items *= local[i] <= TE_MAX_WORK_GROUP ? local[i] : 0;
  }
  return (items > 0 && items <= TE_MAX_WORK_GROUP) ||
         te_kernel_fail(kernel, error,
                        "a work-group has 1 to %u work-items, not %" PRIu64 " x %" PRIu64 " x %" PRIu64,
                        TE_MAX_WORK_GROUP, local[0], local[1], local[2]);
}

void te_kernel_free(te_kernel *kernel) {
  for (uint64_t i = 0; i < kernel->variables.count; i++)
    te_device_release(kernel->device, kernel->variables.items[i].bytes);
  free(kernel->variables.items);
  te_jit_free(&kernel->jit);
  free(kernel->name);
  free(kernel->parameters);
  *kernel = (te_kernel){0};
}
