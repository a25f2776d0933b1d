/* Small tools for building and walking LLVM IR. */
#include "kernel/compile/ir.h"
#include <inttypes.h>
#include <limits.h>
#include <llvm-c/DebugInfo.h>
#include <stdarg.h>
#include <string.h>

te_ir te_ir_open(te_jit *jit, te_device *device, te_error *error) {
  LLVMContextRef context = jit->context;
  te_jit_retarget(jit);
  return (te_ir){.device = device,
                 .path = jit->path,
                 .error = error,
                 .context = context,
                 .module = jit->module,
                 .layout = LLVMGetModuleDataLayout(jit->module),
                 .builder = LLVMCreateBuilderInContext(context),
                 .void_type = LLVMVoidTypeInContext(context),
                 .i1 = LLVMInt1TypeInContext(context),
                 .i8 = LLVMInt8TypeInContext(context),
                 .i32 = LLVMInt32TypeInContext(context),
                 .i64 = LLVMInt64TypeInContext(context),
                 .f32 = LLVMFloatTypeInContext(context),
                 .f64 = LLVMDoubleTypeInContext(context),
                 .pointer = LLVMPointerTypeInContext(context, 0)};
}

bool te_ir_close(te_ir *ir) {
  LLVMDisposeBuilder(ir->builder);
  free(ir->members.items);
  return !ir->exhausted || TE_FAIL(ir->error, "%s: out of memory", ir->path);
}

bool te_ir_visit(te_ir *ir, te_visit_fn *visit, void *context) {
  for (LLVMValueRef function = LLVMGetFirstFunction(ir->module); function;
       function = LLVMGetNextFunction(function))
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
      for (LLVMValueRef instruction = LLVMGetFirstInstruction(block), next = NULL; instruction;
           instruction = next) {
        next = LLVMGetNextInstruction(instruction);
        LLVMPositionBuilderBefore(ir->builder, instruction);
        LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(instruction));
        if (!visit(ir, instruction, context)) return false;
      }
  return true;
}

const char *te_ir_name(LLVMValueRef value) {
  size_t length = 0;
  return LLVMGetValueName2(value, &length);
}

const char *te_ir_callee(LLVMValueRef instruction) {
  LLVMValueRef callee =
      LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
  return callee ? te_ir_name(callee) : "";
}

/* An instruction that the compiler made up borrows the line of the next one that has a line. */
static LLVMValueRef located(LLVMValueRef value) {
  if (!LLVMIsAInstruction(value)) return value;
  for (LLVMValueRef next = value; next; next = LLVMGetNextInstruction(next))
    if (LLVMGetDebugLocLine(next)) return next;
  return LLVMGetBasicBlockParent(LLVMGetInstructionParent(value));
}

te_site te_ir_site(te_ir *ir, LLVMValueRef value) {
  LLVMValueRef holder =
      LLVMIsAInstruction(value) ? LLVMGetBasicBlockParent(LLVMGetInstructionParent(value)) : value;
  te_location location = {.file = ir->path, .function = ir->function ? ir->function : te_ir_name(holder)};
  value = located(value);
  location.line = LLVMGetDebugLocLine(value);
  unsigned file_length = 0, folder_length = 0;
  const char *file = LLVMGetDebugLocFilename(value, &file_length),
             *folder = LLVMGetDebugLocDirectory(value, &folder_length);
  char path[PATH_MAX];
  if (location.line && file_length) {
    if (!folder_length || file[0] == '/' || (folder_length == 1 && folder[0] == '.'))
      snprintf(path, sizeof path, "%.*s", (int)file_length, file);
    else
      snprintf(path, sizeof path, "%.*s/%.*s", (int)folder_length, folder, (int)file_length, file);
    location.file = path;
  }
  const te_site site = te_sites_intern(&ir->device->sites, location);
  ir->exhausted |= !site;
  return site;
}

bool te_ir_fail(te_ir *ir, LLVMValueRef value, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(ir->error->message, sizeof ir->error->message, format, arguments);
  va_end(arguments);
  const te_location place = te_sites_find(&ir->device->sites, te_ir_site(ir, value));
  te_error_prefix(ir->error, "%s%s%.0u: ", place.file, place.line ? ":" : "", place.line);
  return false;
}

LLVMValueRef te_ir_address(const te_ir *ir, uintptr_t address) {
  return LLVMConstIntToPtr(LLVMConstInt(ir->i64, address, false), ir->pointer);
}

LLVMValueRef te_ir_constant(te_ir *ir, const void *bytes, size_t size) {
  LLVMValueRef value = LLVMConstStringInContext2(ir->context, bytes, size, true);
  LLVMValueRef constant = LLVMAddGlobal(ir->module, LLVMTypeOf(value), "");
  LLVMSetInitializer(constant, value);
  LLVMSetGlobalConstant(constant, true);
  LLVMSetLinkage(constant, LLVMPrivateLinkage);
  LLVMSetAlignment(constant, alignof(max_align_t));
  return constant;
}

LLVMValueRef te_ir_call_site(te_ir *ir, LLVMValueRef instruction, te_call_site call_site) {
  call_site.site = te_ir_site(ir, instruction);
  call_site.order = ir->call_site_count++;
  return te_ir_constant(ir, &call_site,
                        offsetof(te_call_site, operands) + call_site.operand_count * sizeof(te_frame_slot));
}

LLVMValueRef te_ir_worker(const te_ir *ir) {
  return LLVMGetLastParam(LLVMGetBasicBlockParent(LLVMGetInsertBlock(ir->builder)));
}

LLVMAttributeRef te_ir_attribute(const te_ir *ir, const char *name) {
  return LLVMCreateEnumAttribute(ir->context, LLVMGetEnumAttributeKindForName(name, strlen(name)), 0);
}

static LLVMAttributeRef find_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name) {
  return LLVMGetEnumAttributeAtIndex(function, index, LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

LLVMTypeRef te_ir_type_attribute(LLVMValueRef function, uint32_t parameter, const char *name) {
  LLVMAttributeRef attribute = find_attribute(function, parameter + 1, name);
  return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

enum { MAX_ARGUMENTS = 16 };

static const char host_mark[] = "te.host";

LLVMValueRef te_ir_call(te_ir *ir, te_host_fn *function, LLVMTypeRef result, uint32_t count,
                        LLVMValueRef *arguments) {
  LLVMTypeRef types[MAX_ARGUMENTS];
  for (uint32_t i = 0; i < count; i++) types[i] = LLVMTypeOf(arguments[i]);
  LLVMValueRef call = LLVMBuildCall2(ir->builder, LLVMFunctionType(result, types, count, false),
                                     te_ir_address(ir, (uintptr_t)function), arguments, count, "");
  LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, te_ir_attribute(ir, "nounwind"));
  LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                           LLVMCreateStringAttribute(ir->context, host_mark, sizeof host_mark - 1, "", 0));
  return call;
}

bool te_ir_calls_host(LLVMValueRef call) {
  return LLVMGetCallSiteStringAttribute(call, LLVMAttributeFunctionIndex, host_mark, sizeof host_mark - 1);
}

bool te_ir_calls_program(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction) || te_ir_calls_host(instruction)) return false;
  LLVMValueRef known = LLVMIsAFunction(LLVMGetCalledValue(instruction));
  return !known ||
         !(LLVMIsDeclaration(known) || find_attribute(known, LLVMAttributeFunctionIndex, "alwaysinline"));
}

LLVMValueRef te_ir_hook(te_ir *ir, te_host_fn *hook, LLVMTypeRef result, uint32_t count,
                        LLVMValueRef *arguments) {
  LLVMValueRef all[MAX_ARGUMENTS] = {te_ir_worker(ir)};
  memcpy(all + 1, arguments, count * sizeof(LLVMValueRef));
  return te_ir_call(ir, hook, result, count + 1, all);
}

/* It takes the condition, the hook's arguments and the worker. Being inlined later, it spares its callers
 * from splitting blocks. */
static LLVMValueRef define_conditional(te_ir *outer, const char *name, te_host_fn *hook, uint32_t count,
                                       LLVMValueRef *given) {
  te_ir ir = *outer;
  LLVMTypeRef types[MAX_ARGUMENTS];
  LLVMValueRef parameters[MAX_ARGUMENTS];
  for (uint32_t i = 0; i < count + 2; i++) types[i] = LLVMTypeOf(given[i]);
  LLVMValueRef function =
      LLVMAddFunction(ir.module, name, LLVMFunctionType(ir.void_type, types, count + 2, false));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, te_ir_attribute(&ir, "alwaysinline"));
  LLVMGetParams(function, parameters);
  LLVMBasicBlockRef blocks[3];
  for (uint32_t i = 0; i < 3; i++) blocks[i] = LLVMAppendBasicBlockInContext(ir.context, function, "");
  ir.builder = LLVMCreateBuilderInContext(ir.context);
  LLVMPositionBuilderAtEnd(ir.builder, blocks[0]);
  LLVMBuildCondBr(ir.builder, parameters[0], blocks[1], blocks[2]);
  LLVMPositionBuilderAtEnd(ir.builder, blocks[1]);
  LLVMAddCallSiteAttribute(te_ir_hook(&ir, hook, ir.void_type, count, parameters + 1),
                           LLVMAttributeFunctionIndex, te_ir_attribute(&ir, "cold"));
  LLVMBuildBr(ir.builder, blocks[2]);
  LLVMPositionBuilderAtEnd(ir.builder, blocks[2]);
  LLVMBuildRetVoid(ir.builder);
  LLVMDisposeBuilder(ir.builder);
  return function;
}

void te_ir_hook_if(te_ir *ir, LLVMValueRef condition, te_host_fn *hook, uint32_t count,
                   LLVMValueRef *arguments) {
  if (LLVMIsAConstantInt(condition) && LLVMIsNull(condition)) return;
  char name[32];
  snprintf(name, sizeof name, "te.if.%" PRIxPTR, (uintptr_t)hook);
  LLVMValueRef all[MAX_ARGUMENTS] = {condition}, function = LLVMGetNamedFunction(ir->module, name);
  memcpy(all + 1, arguments, count * sizeof(LLVMValueRef));
  all[count + 1] = te_ir_worker(ir);
  if (!function) function = define_conditional(ir, name, hook, count, all);
  LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(function), function, all, count + 2, "");
}

LLVMValueRef te_ir_intrinsic(te_ir *ir, const char *name, uint32_t count, LLVMValueRef *arguments) {
  LLVMTypeRef type = LLVMTypeOf(arguments[0]);
  LLVMValueRef function =
      LLVMGetIntrinsicDeclaration(ir->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
  return LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

LLVMValueRef te_ir_variable(te_ir *ir, LLVMTypeRef type, uint32_t alignment) {
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(ir->builder)));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(ir->context);
  LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
  LLVMValueRef variable = LLVMBuildAlloca(builder, type, "");
  LLVMSetAlignment(variable, alignment);
  LLVMDisposeBuilder(builder);
  return variable;
}

LLVMValueRef te_ir_offset(te_ir *ir, LLVMValueRef pointer, uint64_t offset) {
  LLVMValueRef index = LLVMConstInt(ir->i64, offset, false);
  return LLVMBuildGEP2(ir->builder, ir->i8, pointer, &index, 1, "");
}

LLVMValueRef te_ir_load(te_ir *ir, LLVMTypeRef type, LLVMValueRef pointer) {
  LLVMValueRef load = LLVMBuildLoad2(ir->builder, type, pointer, "");
  LLVMSetAlignment(load, 1);
  return load;
}

LLVMValueRef te_ir_store(te_ir *ir, LLVMValueRef value, LLVMValueRef pointer) {
  LLVMValueRef store = LLVMBuildStore(ir->builder, value, pointer);
  LLVMSetAlignment(store, 1);
  return store;
}

static bool is_vector(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

uint32_t te_ir_components(LLVMTypeRef type) {
  return is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef te_ir_scalar(LLVMTypeRef type) {
  return is_vector(type) ? LLVMGetElementType(type) : type;
}

LLVMTypeRef te_ir_shaped_like(LLVMTypeRef scalar, LLVMTypeRef model) {
  return is_vector(model) ? LLVMVectorType(scalar, LLVMGetVectorSize(model)) : scalar;
}

LLVMValueRef te_ir_get(te_ir *ir, LLVMValueRef vector, uint32_t index) {
  if (!is_vector(LLVMTypeOf(vector))) return vector;
  return LLVMBuildExtractElement(ir->builder, vector, LLVMConstInt(ir->i32, index, false), "");
}

LLVMValueRef te_ir_set(te_ir *ir, LLVMValueRef vector, uint32_t index, LLVMValueRef component) {
  if (!is_vector(LLVMTypeOf(vector))) return component;
  return LLVMBuildInsertElement(ir->builder, vector, component, LLVMConstInt(ir->i32, index, false), "");
}

LLVMValueRef te_ir_splat(te_ir *ir, LLVMValueRef value, LLVMTypeRef model) {
  if (is_vector(LLVMTypeOf(value))) return value;
  LLVMValueRef vector = LLVMGetPoison(te_ir_shaped_like(LLVMTypeOf(value), model));
  for (uint32_t i = 0; i < te_ir_components(model); i++) vector = te_ir_set(ir, vector, i, value);
  return vector;
}

LLVMValueRef te_ir_integer(te_ir *ir, LLVMTypeRef type, int64_t value) {
  LLVMValueRef wide = LLVMConstInt(ir->i64, (uint64_t)value, true);
  return te_ir_splat(ir, LLVMBuildIntCast2(ir->builder, wide, te_ir_scalar(type), true, ""), type);
}

bool te_ir_element_type(LLVMTypeRef type, bool is_signed, tileemu_type *element) {
  static const tileemu_type integers[][2] = {{TILEEMU_U8, TILEEMU_S8},
                                             {TILEEMU_U16, TILEEMU_S16},
                                             {TILEEMU_U32, TILEEMU_S32},
                                             {TILEEMU_U64, TILEEMU_S64}};
  type = te_ir_scalar(type);
  switch (LLVMGetTypeKind(type)) {
  case LLVMHalfTypeKind:
    *element = TILEEMU_F16;
    return true;
  case LLVMBFloatTypeKind:
    *element = TILEEMU_BF16;
    return true;
  case LLVMFloatTypeKind:
    *element = TILEEMU_F32;
    return true;
  case LLVMDoubleTypeKind:
    *element = TILEEMU_F64;
    return true;
  case LLVMPointerTypeKind:
    *element = TILEEMU_U64;
    return true;
  case LLVMIntegerTypeKind:
    for (uint32_t i = 0; i < 4; i++)
      if (LLVMGetIntTypeWidth(type) == 8U << i) {
        *element = integers[i][is_signed];
        return true;
      }
    return false;
  default:
    return false;
  }
}

static void make_internal(LLVMValueRef global) {
  if (LLVMIsDeclaration(global) || LLVMGetLinkage(global) == LLVMAppendingLinkage) return;
  LLVMSetVisibility(global, LLVMDefaultVisibility);
  LLVMSetLinkage(global, LLVMInternalLinkage);
}

/* llvm.used and the like would keep functions that the kernel does not call. */
void te_ir_internalize(te_ir *ir, LLVMValueRef kept) {
  static const char *const lists[] = {"llvm.used", "llvm.compiler.used", "llvm.global.annotations"};
  for (size_t i = 0; i < TE_COUNT(lists); i++) {
    LLVMValueRef list = LLVMGetNamedGlobal(ir->module, lists[i]);
    if (list && !LLVMGetFirstUse(list)) LLVMDeleteGlobal(list);
  }
  for (LLVMValueRef function = LLVMGetFirstFunction(ir->module); function;
       function = LLVMGetNextFunction(function))
    if (function != kept) make_internal(function);
  for (LLVMValueRef variable = LLVMGetFirstGlobal(ir->module); variable;
       variable = LLVMGetNextGlobal(variable))
    make_internal(variable);
}

bool te_ir_keep_only(te_ir *ir, te_jit *jit, LLVMValueRef kept) {
  te_ir_internalize(ir, kept);
  return te_jit_transform(jit, "globaldce", false, ir->error);
}

static unsigned fence_flags_kind(const te_ir *ir) {
  return LLVMGetMDKindIDInContext(ir->context, "te.flags", strlen("te.flags"));
}

void te_ir_set_fence_flags(te_ir *ir, LLVMValueRef fence, uint32_t flags) {
  LLVMMetadataRef operand = LLVMValueAsMetadata(LLVMConstInt(ir->i32, flags, false));
  LLVMSetMetadata(fence, fence_flags_kind(ir),
                  LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, &operand, 1)));
}

LLVMValueRef te_ir_fence_flags(const te_ir *ir, LLVMValueRef fence) {
  LLVMValueRef node = LLVMGetMetadata(fence, fence_flags_kind(ir));
  return node ? LLVMGetOperand(node, 0) : LLVMConstInt(ir->i32, TE_FENCE_LOCAL | TE_FENCE_GLOBAL, false);
}
