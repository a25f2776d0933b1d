/* Calls LLVM on a thread of its own, since the host's may have a small stack or flush denormals. LLVM ends
 * the process on a fatal error, unless a handler takes the thread away. That handler is installed only
 * meanwhile. */
#include "base/clock.h"
#include "base/thread.h"
#include "opencl/program/program.h"
#include "opencl/report/report.h"
#include <fenv.h>
#include <llvm-c/ErrorHandling.h>
#include <setjmp.h>

enum { STACK_BYTES = 64 << 20 };

typedef struct job {
  cl_program program;
  bool (*work)(void *context, te_error *error);
  void *context;
  te_error *error;
  bool succeeded;
  jmp_buf way_out;
} job;

static _Thread_local job *current;

/* The error is the host's own if it comes on another thread, and LLVM then goes on to end the process. */
static void give_up(const char *reason) {
  if (!current) {
    fprintf(stderr, "LLVM ERROR: %s\n", reason);
    return;
  }
  current->program->is_wrecked = true;
  te_error_set(current->error, "%s: LLVM cannot compile this for the host: %s", current->program->name,
               reason);
  longjmp(current->way_out, 1);
}

static void *run(void *context) {
  current = context;
  fesetenv(FE_DFL_ENV);
  if (setjmp(current->way_out) == 0) current->succeeded = current->work(current->context, current->error);
  return NULL;
}

bool te_cl_use_llvm(cl_program program, bool (*work)(void *context, te_error *error), void *context,
                    te_error *error) {
  if (program->is_wrecked) return TE_FAIL(error, "%s: LLVM has given up on this program", program->name);
  job task = {program, work, context, .error = error};
  pthread_t thread;
  const double start = te_cpu_seconds();
  LLVMInstallFatalErrorHandler(give_up);
  const int cause = te_start_quiet_thread(&thread, STACK_BYTES, run, &task);
  if (!cause) pthread_join(thread, NULL);
  LLVMResetFatalErrorHandler();
  te_cl_report_compile_time(te_cpu_seconds() - start);
  return cause ? TE_FAIL(error, "%s: cannot start a thread: %s", program->name, strerror(cause))
               : task.succeeded;
}

static bool read_module(void *context, te_error *error) {
  cl_program program = context;
  return te_kernel_program_open(&program->module, &te_cl.device, program->name, program->bitcode.bytes,
                                program->bitcode.size, error);
}

bool te_cl_open_module(cl_program program, te_error *error) {
  return te_cl_use_llvm(program, read_module, program, error);
}

static bool compile(void *kernel, te_error *error) {
  return te_kernel_compile(kernel, error);
}

bool te_cl_compile_kernel(cl_kernel kernel) {
  te_cl_code *code = kernel->code;
  te_error error;
  if (code->tried) return code->is_compiled;
  code->tried = true;
  code->is_compiled = te_cl_use_llvm(kernel->program, compile, &code->kernel, &error);
  const char *said = te_cl_take_log();
  if (!code->is_compiled && asprintf(&code->refusal, "%s%s", said, error.message) < 0) code->refusal = NULL;
  return code->is_compiled;
}
