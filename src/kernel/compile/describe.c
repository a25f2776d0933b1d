/* Finds a kernel in a module, and reads its parameters and attributes. */
#include "kernel/compile/compile.h"
#include "kernel/compile/variables.h"
#include "kernel/lower/lower.h"
#include "text/demangle.h"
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
                  kernel->title);
  return false;
}

static bool find_function(te_kernel *kernel, const char *name, te_error *error) {
  char names[800] = "";
  uint32_t count = 0;
  for (LLVMValueRef function = NULL; (function = te_next_kernel(kernel->program, function));) {
    if (!name || strcmp(name, te_ir_name(function)) == 0) kernel->function = function;
    const size_t used = strlen(names);
    if (snprintf(names + used, sizeof names - used, "%s%s", count++ ? ", " : "", te_ir_name(function)) >=
        (int)(sizeof names - used))
      memcpy(names + sizeof names - sizeof "...", "...", sizeof "...");
  }
  const char *path = kernel->program->jit.path;
  if (count == 0) return TE_FAIL(error, "%s: there is no kernel in it", path);
  if (!name && count > 1)
    return TE_FAIL(error, "%s: choose one of its %u kernels with --kernel: %s", path, count, names);
  return kernel->function || TE_FAIL(error, "%s: there is no kernel '%s', only %s", path, name, names);
}

/* One entry of a list that is attached to the kernel, such as "kernel_arg_name"; or NULL. */
static LLVMValueRef attached(const te_kernel *kernel, const char *list, uint32_t index) {
  const unsigned kind = LLVMGetMDKindIDInContext(kernel->program->jit.context, list, (unsigned)strlen(list));
  size_t count = 0;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(kernel->function, &count);
  LLVMValueRef found = NULL;
  for (unsigned i = 0; i < count; i++) {
    if (LLVMValueMetadataEntriesGetKind(entries, i) != kind) continue;
    LLVMValueRef node =
        LLVMMetadataAsValue(kernel->program->jit.context, LLVMValueMetadataEntriesGetMetadata(entries, i));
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

static const char *const scalars[] = {
    [TILEEMU_U8] = "uchar", [TILEEMU_S8] = "char",   [TILEEMU_U16] = "ushort", [TILEEMU_S16] = "short",
    [TILEEMU_U32] = "uint", [TILEEMU_S32] = "int",   [TILEEMU_U64] = "ulong",  [TILEEMU_S64] = "long",
    [TILEEMU_F16] = "half", [TILEEMU_F32] = "float", [TILEEMU_F64] = "double"};

/* clang spells a vector either as "float4" or as "float __attribute__((ext_vector_type(4)))". */
static bool parse_type_name(const char *name, te_parameter *parameter) {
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

static uint64_t bytes_of(const te_kernel *kernel, LLVMTypeRef type) {
  return type && LLVMTypeIsSized(type)
             ? LLVMABISizeOfType(LLVMGetModuleDataLayout(kernel->program->jit.module), type)
             : 0;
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
  parameter->is_restrict = strstr(qualifiers, "restrict") != NULL;
  parameter->is_volatile = strstr(qualifiers, "volatile") != NULL;
  /* SPIR-V made from LLVM IR only guesses at what a pointer points to, and has no unsigned types. */
  parameter->typed = !kernel->is_spirv && parse_type_name(base, parameter);
  if (!te_is_pointer(type)) {
    const bool is_signed = !parameter->typed || te_types[parameter->type].type_class != TE_UNSIGNED;
    parameter->typed = te_ir_element_type(type, is_signed, &parameter->type);
    parameter->components = te_ir_components(type);
  }
  parameter->kind = kind_of(type, parameter->typed);
  parameter->is_constant = te_is_pointer(type) && LLVMGetPointerAddressSpace(type) == TE_ADDRESS_CONSTANT;
  LLVMTypeRef structure = te_ir_type_attribute(kernel->function, index, "byval");
  if (structure && parameter->kind == TE_PARAMETER_OTHER) parameter->kind = TE_PARAMETER_STRUCTURE;
  parameter->bytes = bytes_of(kernel, parameter->kind == TE_PARAMETER_STRUCTURE ? structure : type);
  if (parameter->kind == TE_PARAMETER_LOCAL)
    parameter->local_bytes = bytes_of(kernel, te_ir_type_attribute(kernel->function, index, "byref"));
}

/* It is kept as a value of that type, and whether the type is signed. */
static void read_type_hint(te_kernel *kernel) {
  LLVMValueRef sample = LLVMIsAConstant(attached(kernel, "vec_type_hint", 0));
  tileemu_type type = TILEEMU_U8;
  if (!sample ||
      !te_ir_element_type(LLVMTypeOf(sample), attached_number(kernel, "vec_type_hint", 1), &type) ||
      type >= TE_COUNT(scalars) || !scalars[type])
    return;
  const uint32_t components = te_ir_components(LLVMTypeOf(sample));
  snprintf(kernel->type_hint, sizeof kernel->type_hint, "%s%.0u", scalars[type],
           components > 1 ? components : 0);
}

/* Older compilers give the attribute a value, and newer ones leave it out where it is false. */
static bool is_uniform(LLVMValueRef function) {
  static const char name[] = "uniform-work-group-size";
  LLVMAttributeRef attribute =
      LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, sizeof name - 1);
  unsigned length = 0;
  const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
  return attribute && (length == 0 || *value == 't');
}

bool te_kernel_open(te_kernel *kernel, te_kernel_program *program, const char *name, te_error *error) {
  te_device *device = kernel->device = program->device;
  kernel->program = program;
  kernel->dispatch.local_layout.capacity = te_local_bytes(device->settings.target);
  if (!find_function(kernel, name, error)) return false;
  te_ir ir = te_ir_open(&program->jit, device, error);
  ir.function = kernel->title = te_kernel_title(te_ir_name(kernel->function));
  kernel->dispatch.site = te_ir_site(&ir, kernel->function);
  kernel->name = strdup(te_ir_name(kernel->function));
  kernel->parameter_count = LLVMCountParams(kernel->function);
  kernel->parameters = calloc(kernel->parameter_count + 1, sizeof *kernel->parameters);
  ir.exhausted |= !kernel->name || !kernel->title || !kernel->parameters;
  if (!te_ir_close(&ir)) return false;
  kernel->is_spirv =
      LLVMGetNamedMetadataNumOperands(LLVMGetGlobalParent(kernel->function), "spirv.MemoryModel");
  for (uint32_t i = 0; i < kernel->parameter_count; i++)
    describe_parameter(kernel, i, &kernel->parameters[i]);
  for (uint32_t i = 0; i < 3; i++) {
    kernel->required_local[i] = attached_number(kernel, "reqd_work_group_size", i);
    kernel->local_hint[i] = attached_number(kernel, "work_group_size_hint", i);
  }
  read_type_hint(kernel);
  kernel->uniform = is_uniform(kernel->function);
  kernel->required_lanes = attached_number(kernel, "intel_reqd_sub_group_size", 0);
  kernel->dispatch.lanes = kernel->required_lanes ? kernel->required_lanes
                           : device->lanes        ? device->lanes
                                                  : TE_SUBGROUP_SIZE;
  return true;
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
  te_free_variables(kernel->device, &kernel->variables);
  te_jit_free(&kernel->jit);
  free(kernel->name);
  free(kernel->title);
  free(kernel->parameters);
  *kernel = (te_kernel){0};
}
