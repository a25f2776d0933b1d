/* Links the host half of an MLIR program to the runtime and to libraries, and calls its entry. */
#include "kernel/lower/lower.h"
#include "launch/launch.h"
#include "launch/mlir/runtime.h"
#include "launch/mlir/tiles.h"
#include <dlfcn.h>
#include <inttypes.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

static const char start_name[] = "te.start";

/* The user's are searched before MLIR's own. They stay loaded: they may have left handlers for the exit. */
static bool load_libraries(const te_words *libraries, te_error *error) {
  static const char *const usual[] = {TE_LLVM_LIBDIR "/libmlir_c_runner_utils.so.22.1",
                                      TE_LLVM_LIBDIR "/libmlir_runner_utils.so.22.1"};
  for (size_t i = 0; i < libraries->count; i++)
    if (!dlopen(libraries->items[i], RTLD_NOW | RTLD_GLOBAL))
      return TE_FAIL(error, "tileemu launch: --shared-libs: %s", dlerror());
  /* If one is missing, so are its functions, and that is reported where they are called. */
  for (size_t i = 0; i < sizeof usual / sizeof *usual; i++) dlopen(usual[i], RTLD_LAZY | RTLD_GLOBAL);
  return true;
}

static uintptr_t find_in(const te_host_symbol *symbols, const char *name) {
  while (symbols->name && strcmp(symbols->name, name) != 0) symbols++;
  return (uintptr_t)symbols->function;
}

static bool link_functions(te_ir *ir) {
  for (LLVMValueRef function = LLVMGetFirstFunction(ir->module); function;
       function = LLVMGetNextFunction(function)) {
    if (!LLVMIsDeclaration(function) || LLVMGetIntrinsicID(function) || !LLVMGetFirstUse(function)) continue;
    const char *name = te_ir_name(function);
    uintptr_t address = find_in(te_runtime_symbols, name);
    if (!address) address = (uintptr_t)dlsym(RTLD_DEFAULT, name);
    if (!address) address = find_in(te_test_helper_symbols, name);
    LLVMValueRef caller = LLVMIsAInstruction(LLVMGetUser(LLVMGetFirstUse(function)));
    if (!address)
      return te_ir_fail(ir, caller ? caller : function,
                        "the program calls '%s', which is not defined; name its library with --shared-libs",
                        name);
    LLVMReplaceAllUsesWith(function, te_ir_address(ir, address));
  }
  return true;
}

/* Keeps the worker told of the line, for crashes and allocations. */
static bool mark_line(te_ir *ir, LLVMValueRef instruction, void *current_site) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  const bool can_crash = opcode == LLVMLoad || opcode == LLVMStore || opcode == LLVMCall ||
                         opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem;
  if (!can_crash || !LLVMGetDebugLocLine(instruction)) return true;
  LLVMValueRef site = LLVMConstInt(ir->i64, te_ir_site(ir, instruction), false);
  LLVMSetVolatile(LLVMBuildStore(ir->builder, site, te_ir_address(ir, (uintptr_t)current_site)), true);
  return true;
}

/* Calls the functions of llvm.global_ctors or llvm.global_dtors, and takes the list out. */
static void call_listed(te_ir *ir, const char *name) {
  LLVMValueRef list = LLVMGetNamedGlobal(ir->module, name), entries = list ? LLVMGetInitializer(list) : NULL;
  for (int i = 0; entries && i < LLVMGetNumOperands(entries); i++)
    LLVMBuildCall2(ir->builder, LLVMFunctionType(ir->void_type, NULL, 0, false),
                   LLVMGetAggregateElement(LLVMGetOperand(entries, (unsigned)i), 1), NULL, 0, "");
  if (list) LLVMDeleteGlobal(list);
}

static void print_integer(int64_t value) {
  printf("%" PRId64 "\n", value);
}

static void print_float(double value) {
  printf("%e\n", value);
}

/* A number that the entry returns is printed, as mlir-runner does. */
static void print_result(te_ir *ir, LLVMValueRef result) {
  LLVMTypeRef type = LLVMTypeOf(result);
  if (type != te_ir_scalar(type) || !(te_is_float(type) || te_is_integer(type))) return;
  result = te_is_float(type) ? LLVMBuildFPCast(ir->builder, result, ir->f64, "")
                             : LLVMBuildIntCast2(ir->builder, result, ir->i64, type != ir->i1, "");
  te_ir_call(ir, te_is_float(type) ? (te_host_fn *)print_float : (te_host_fn *)print_integer, ir->void_type,
             1, &result);
}

static LLVMValueRef define_start(te_ir *ir, const char *name) {
  LLVMValueRef entry = LLVMGetNamedFunction(ir->module, name);
  if (!entry || LLVMIsDeclaration(entry)) {
    te_error_set(ir->error, "%s: there is no function @%s; name the one to run with --entry", ir->path, name);
    return NULL;
  }
  if (LLVMCountParams(entry) > 0) {
    te_ir_fail(ir, entry, "@%s takes arguments, so it cannot be the entry", name);
    return NULL;
  }
  LLVMValueRef start =
      LLVMAddFunction(ir->module, start_name, LLVMFunctionType(ir->void_type, NULL, 0, false));
  LLVMPositionBuilderAtEnd(ir->builder, LLVMAppendBasicBlockInContext(ir->context, start, ""));
  call_listed(ir, "llvm.global_ctors");
  print_result(ir, LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(entry), entry, NULL, 0, ""));
  call_listed(ir, "llvm.global_dtors");
  LLVMBuildRetVoid(ir->builder);
  return start;
}

static bool rewrite(te_jit *jit, te_launch *launch, te_tile_registers *tiles, te_error *error) {
  te_ir ir = te_ir_open(jit, &launch->device, error);
  LLVMValueRef start = define_start(&ir, launch->request->entry ? launch->request->entry : "main");
  const bool rewritten = start && te_ir_keep_only(&ir, jit, start) && link_functions(&ir) &&
                         te_ir_visit(&ir, mark_line, &launch->worker->current_site) &&
                         te_lower_tiles(&ir, jit, tiles);
  LLVMStripModuleDebugInfo(jit->module);
  return te_ir_close(&ir) && rewritten;
}

static void call_start(void *address) {
  ((te_host_fn *)(uintptr_t) * (const uint64_t *)address)();
}

bool te_run_host(te_launch *launch, const te_blob *ir, te_error *error) {
  /* Host halves mostly set up and check data. Optimising them further takes longer than it saves. */
  static const char passes[] = "function(mem2reg,instsimplify,early-cse)";
  te_jit jit = {0};
  te_tile_registers tiles = {.worker = launch->worker};
  uint64_t start = 0;
  bool succeeded = load_libraries(&launch->request->libraries, error) &&
                   te_jit_read(&jit, stderr, launch->request->path, ir->bytes, ir->size, error) &&
                   rewrite(&jit, launch, &tiles, error) && te_jit_verify(&jit, "invalid LLVM IR", error) &&
                   te_jit_transform(&jit, passes, true, error) && te_jit_compile(&jit, error) &&
                   te_jit_find(&jit, start_name, &start, error);
  if (succeeded) {
    launch->compile_seconds = te_cpu_seconds();
    te_runtime_start(launch, error);
    te_guard(launch->worker, call_start, &start);
    succeeded = te_runtime_end();
  }
  te_jit_free(&jit);
  return succeeded;
}
