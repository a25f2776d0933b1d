/* Drives LLVM through its C API. */
#include "kernel/compile/jit.h"
#include "kernel/spelling/cooperative.h"
#include "num/real.h"
#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

static bool succeeded(const te_jit *jit, LLVMErrorRef failure, te_error *error) {
  if (!failure) return true;
  char *message = LLVMGetErrorMessage(failure);
  te_error_set(error, "%s: %s", jit->path, message);
  LLVMDisposeErrorMessage(message);
  return false;
}

/* Left to itself, LLVM prints on standard error, and exits if it is an error. */
static void log_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
  te_jit *jit = context;
  const LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(diagnostic);
  char *message = LLVMGetDiagInfoDescription(diagnostic);
  if (severity != LLVMDSRemark) fprintf(jit->log, "%s: %s\n", jit->path, message);
  LLVMDisposeMessage(message);
  jit->refused |= severity == LLVMDSError;
}

/* Copies share a context. */
static void take_diagnostics(te_jit *jit) {
  LLVMContextSetDiagnosticHandler(jit->context, log_diagnostic, jit);
}

static void log_link_error(void *context, LLVMErrorRef failure) {
  const te_jit *jit = context;
  te_error error;
  if (!succeeded(jit, failure, &error)) fprintf(jit->log, "%s\n", error.message);
}

static bool create_host_machine(te_jit *jit, te_error *error) {
  if (LLVMInitializeNativeTarget() || LLVMInitializeNativeAsmPrinter())
    return TE_FAIL(error, "%s: this LLVM cannot generate code for the host", jit->path);
  char *triple = LLVMGetDefaultTargetTriple(), *cpu = LLVMGetHostCPUName(),
       *features = LLVMGetHostCPUFeatures();
  char *message = NULL;
  LLVMTargetRef target = NULL;
  if (LLVMGetTargetFromTriple(triple, &target, &message))
    te_error_set(error, "%s: %s", jit->path, message);
  else
    jit->machine = LLVMCreateTargetMachine(target, triple, cpu, features, LLVMCodeGenLevelLess, LLVMRelocPIC,
                                           LLVMCodeModelSmall);
  char *const texts[] = {triple, cpu, features, message};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) LLVMDisposeMessage(texts[i]);
  return jit->machine != NULL;
}

/* Takes LLVM's message, which may be NULL, and keeps it without its last newline. */
static void keep_message(char *message, te_error *error) {
  size_t length = message ? strlen(message) : 0;
  while (length > 0 && message[length - 1] == '\n') length--;
  if (length > 0) te_error_set(error, "%.*s", (int)length, message);
  LLVMDisposeMessage(message);
}

bool te_jit_verify(const te_jit *jit, const char *what, te_error *error) {
  char *message = NULL;
  const bool broken = LLVMVerifyModule(jit->module, LLVMReturnStatusAction, &message);
  keep_message(message, error);
  if (broken) te_error_prefix(error, "%s: %s: ", jit->path, what);
  return !broken;
}

static bool parse_as_it_is(te_jit *jit, const void *bytes, size_t size, LLVMModuleRef *module,
                           te_error *error) {
  take_diagnostics(jit);
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, size, jit->path);
  char *message = NULL;
#if LLVM_VERSION_MAJOR < 22 /* it takes the buffer over */
  const bool unreadable = LLVMParseIRInContext(jit->context, buffer, module, &message);
#else
  const bool unreadable = LLVMParseIRInContext2(jit->context, buffer, module, &message);
  LLVMDisposeMemoryBuffer(buffer);
#endif
  keep_message(message, error);
  return !unreadable;
}

static bool parse(te_jit *jit, const void *bytes, size_t size, LLVMModuleRef *module, te_error *error) {
  char *text = NULL;
  if (!parse_as_it_is(jit, bytes, size, module, error)) return false;
  bool parsed = te_retype_matrices(jit->path, *module, &text, error);
  if (!parsed || text) {
    LLVMDisposeModule(*module);
    *module = NULL;
    parsed = parsed && parse_as_it_is(jit, text, strlen(text), module, error);
  }
  free(text);
  return parsed;
}

bool te_jit_read(te_jit *jit, FILE *log, const char *path, const void *bytes, size_t size, te_error *error) {
  *jit = (te_jit){.path = path, .log = log, .context = LLVMContextCreate()};
  return parse(jit, bytes, size, &jit->module, error) && te_jit_verify(jit, "invalid LLVM IR", error) &&
         create_host_machine(jit, error);
}

/* Modules from different compilers spell the same target differently, of which the linker would warn. */
bool te_jit_link(te_jit *jit, const void *bytes, size_t size, te_error *error) {
  LLVMModuleRef other = NULL;
  if (!parse(jit, bytes, size, &other, error)) return false;
  LLVMSetTarget(other, LLVMGetTarget(jit->module));
  LLVMSetDataLayout(other, LLVMGetDataLayoutStr(jit->module));
  if (LLVMLinkModules2(jit->module, other))
    return TE_FAIL(error, "%s: its parts cannot be linked", jit->path);
  return te_jit_verify(jit, "invalid LLVM IR", error);
}

void te_jit_copy(te_jit *copy, const te_jit *original) {
  *copy = (te_jit){
      original->path,   original->log, .is_copy = true, original->context, LLVMCloneModule(original->module),
      original->machine};
}

void te_jit_retarget(te_jit *jit) {
  char *triple = LLVMGetTargetMachineTriple(jit->machine);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(jit->machine);
  LLVMSetTarget(jit->module, triple);
  LLVMSetModuleDataLayout(jit->module, layout);
  LLVMDisposeTargetData(layout);
  LLVMDisposeMessage(triple);
}

bool te_jit_transform(te_jit *jit, const char *passes, bool for_host, te_error *error) {
  take_diagnostics(jit);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef failure = LLVMRunPasses(jit->module, passes, for_host ? jit->machine : NULL, options);
  LLVMDisposePassBuilderOptions(options);
  return succeeded(jit, failure, error);
}

/* LLVM calls these to convert 16-bit floats, and older C libraries lack them. Such a float travels in the low
 * bits of the register that a float would take. */
static float narrow(tileemu_type type, double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits = te_convert(type, TILEEMU_F64, bits);
  float in_register;
  memcpy(&in_register, &bits, sizeof in_register);
  return in_register;
}

static float double_to_bf16(double value) {
  return narrow(TILEEMU_BF16, value);
}

static float float_to_bf16(float value) {
  return double_to_bf16(value);
}

static float double_to_f16(double value) {
  return narrow(TILEEMU_F16, value);
}

static bool create_engine(te_jit *jit, te_error *error) {
  if (jit->refused) return TE_FAIL(error, "%s: LLVM cannot compile this for the host", jit->path);
  if (!succeeded(jit, LLVMOrcCreateLLJIT(&jit->engine, NULL), error)) return false;
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit->engine), log_link_error, jit);
  static const te_host_symbol symbols[] = {{"__truncsfbf2", (te_host_fn *)float_to_bf16},
                                           {"__truncdfbf2", (te_host_fn *)double_to_bf16},
                                           {"__truncdfhf2", (te_host_fn *)double_to_f16}};
  enum { COUNT = sizeof symbols / sizeof *symbols };
  LLVMOrcCSymbolMapPair pairs[COUNT];
  for (size_t i = 0; i < COUNT; i++)
    pairs[i] =
        (LLVMOrcCSymbolMapPair){LLVMOrcLLJITMangleAndIntern(jit->engine, symbols[i].name),
                                {(uintptr_t)symbols[i].function,
                                 {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0}}};
  return succeeded(
      jit,
      LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit->engine), LLVMOrcAbsoluteSymbols(pairs, COUNT)),
      error);
}

bool te_jit_compile(te_jit *jit, te_error *error) {
  take_diagnostics(jit);
  char *message = NULL;
  LLVMMemoryBufferRef object = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(jit->machine, jit->module, LLVMObjectFile, &message, &object)) {
    keep_message(message, error);
    te_error_prefix(error, "%s: ", jit->path);
    return false;
  }
  LLVMDisposeModule(jit->module);
  jit->module = NULL;
  if (!create_engine(jit, error)) {
    LLVMDisposeMemoryBuffer(object);
    return false;
  }
  return succeeded(
      jit, LLVMOrcLLJITAddObjectFile(jit->engine, LLVMOrcLLJITGetMainJITDylib(jit->engine), object), error);
}

bool te_jit_find(te_jit *jit, const char *name, uint64_t *address, te_error *error) {
  return succeeded(jit, LLVMOrcLLJITLookup(jit->engine, address, name), error);
}

void te_jit_free(te_jit *jit) {
  if (jit->engine) LLVMConsumeError(LLVMOrcDisposeLLJIT(jit->engine));
  if (jit->module) LLVMDisposeModule(jit->module);
  if (jit->machine && !jit->is_copy) LLVMDisposeTargetMachine(jit->machine);
  if (jit->context && !jit->is_copy) LLVMContextDispose(jit->context);
  *jit = (te_jit){0};
}
