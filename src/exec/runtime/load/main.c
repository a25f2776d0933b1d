/* The loader's start. It takes the place of execve: it maps the program and its interpreter into its own
 * process, gives them a first stack, and stays behind as the runtime.
 *
 * It is started as invocation.h says or else, by gdb and where it must not call execve, as `tileemu-loader
 * SESSION PROGRAM ARGUMENTS...`. */
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/cpu/cpuid.h"
#include "exec/runtime/gdb.h"
#include "exec/runtime/linux/actions.h"
#include "exec/runtime/linux/paths.h"
#include "exec/runtime/load/host.h"
#include "exec/runtime/load/image.h"
#include "exec/runtime/load/process.h"
#include "exec/runtime/translate/cache.h"
#include <asm/prctl.h>
#include <fcntl.h>
#include <sys/auxv.h>

static te_process process;
static int32_t program_file;

static void invoke_directly(char **argv) {
  static te_runnable program;
  const te_invocation wanted = {argv[2], argv + 2, process.environment};
  te_open_program(&program, AT_FDCWD, wanted.name, 0);
  if (program.kind != TE_PROGRAM_LOADABLE) te_fatal(0, "the loader cannot run that program");
  const te_invocation made =
      te_invoke_loader(&te_runtime.loader, &program, &wanted,
                       te_map_pages(te_invocation_size(&te_runtime.loader, &program, &wanted)));
  if (te_runtime.options.gdb) te_gdb_wrap(&made);
  process.arguments = (char **)made.arguments;
  process.environment = (char **)made.environment;
  te_accept_invocation(process.environment, &te_runtime.loader, &program_file, &process.name);
}

/* The program may overwrite its environment, as setproctitle does. */
static void keep_texts(void) {
  te_loader *loader = &te_runtime.loader;
  loader->session = te_keep_text(loader->session);
  if (loader->library_path) loader->library_path = te_keep_text(loader->library_path);
  process.name = te_keep_text(process.name);
}

/* It runs behind the gate, so the stack below the arguments is free. */
static void load(te_exec_thread *thread) {
  te_loaded_file program, interpreter = {0};
  char path[TE_PATH_BYTES];
  te_lock();
  te_runtime.executable = te_keep_text(te_path_of_file(program_file, process.name));
  te_load_image(&program, program_file, te_runtime.executable, path);
  if (*path) te_load_interpreter(&interpreter, path);
  te_unlock();
  /* Only glibc reads CPUID before it has set up thread-local storage, and then for its string functions. */
  te_runtime.library_starts = *path || program.has_thread_locals || program.is_linker;
  const bool is_described = te_start_process(thread, &process, &program, *path ? &interpreter : NULL);
  te_channel_flag(TE_SESSION_ARRIVED);
  te_resume_at(thread, *path ? interpreter.entry : program.entry);
  te_gdb_start(thread, &program, is_described);
}

int main(int argc, char **argv, char **environment) {
  te_loader *loader = &te_runtime.loader;
  process = (te_process){.arguments = argv,
                         .environment = environment,
                         .first_stack = te_address(argv - 1),
                         .vector = (const Elf64_auxv_t *)(environment + te_count_words(environment) + 1)};
  process.own_variables = te_accept_invocation(environment, loader, &program_file, &process.name);
  te_channel_open(process.own_variables ? loader->session : argc > 2 ? argv[1] : "");
  loader->path = te_keep_text(te_pointer(getauxval(AT_EXECFN)));
  loader->heap_library = te_runtime.options.heap_library;
  if (!process.own_variables) {
    if (argc < 3) te_fatal(0, "the loader is a part of tileemu exec, and is not run by hand");
    loader->session = argv[1];
    invoke_directly(argv);
  }
  keep_texts();
  TE_SYSTEM(arch_prctl, ARCH_GET_FS, te_address(&te_runtime.own_fs));
  te_require_host();
  te_detect_host();
  te_companion_start();
  te_exec_thread *thread = te_thread_create();
  te_thread_count(thread);
  te_thread_enter(thread);
  te_actions_start(thread);
  te_runtime.dispatches = !te_runtime.options.no_dispatch && te_dispatch_syscalls(thread);
  te_fault_on_cpuid();
  thread->rescue = load;
  te_gate_rescue();
}
