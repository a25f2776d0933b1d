/* Finds the program, and starts the loader in its place. */
#include "base/output.h"
#include "command/process.h"
#include "exec/parent/gdb.h"
#include "exec/parent/parent.h"
#include "exec/shared/invocation.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool check_program(const char *path, te_program_kind kind, te_error *error) {
  static const char header[] = "rebuild it with <tileemu/amxintrin.h>, which needs no exec";
  if (kind == TE_PROGRAM_PRIVILEGED)
    return TE_FAIL(error,
                   "tileemu: %s is setuid, setgid or has capabilities, which it would lose under the "
                   "emulator; run a plain copy, or %s",
                   path, header);
  if (kind == TE_PROGRAM_UNREADABLE)
    return TE_FAIL(error, "tileemu: %s cannot be read, so it cannot be loaded", path);
  return kind != TE_PROGRAM_FOREIGN ||
         TE_FAIL(error, "tileemu: %s is not an x86-64 program; %s", path, header);
}

/* These return 0 or an error number. */
static int start_loader(te_parent *parent, const te_loader *loader, const te_runnable *program,
                        const te_invocation *wanted) {
  void *room = malloc(te_invocation_size(loader, program, wanted));
  if (!room) return ENOMEM;
  const te_invocation made = te_invoke_loader(loader, program, wanted, room);
  const int cause =
      te_start_child(&parent->child, made.name, (char **)made.arguments, (char **)made.environment);
  free(room);
  return cause;
}

/* Like execvp, it gives a file of no known format to the shell. Any other that cannot be loaded is left for
 * execve to complain of. */
static int start_program(te_parent *parent, const te_loader *loader, te_runnable *program, const char *path) {
  const te_invocation wanted = {path, parent->request->options.operands, environ};
  if (program->kind == TE_PROGRAM_UNKNOWN && memcmp(program->lines[0], ELFMAG, SELFMAG) != 0) {
    te_open_program(program, AT_FDCWD, "/bin/sh", 0);
    program->words[program->word_count++] = "/bin/sh";
  }
  if (program->kind == TE_PROGRAM_UNKNOWN) return ENOEXEC;
  if (program->kind != TE_PROGRAM_LOADABLE)
    return te_start_child(&parent->child, path, (char **)wanted.arguments, environ);
  return start_loader(parent, loader, program, &wanted);
}

static int start(te_parent *parent, const te_loader *loader, const char *path, te_error *error) {
  const char *name = parent->request->options.operands[0];
  te_runnable program = {.kind = TE_PROGRAM_ABSENT};
  if (strchr(path, '/')) te_open_program(&program, AT_FDCWD, path, 0);
  if (!check_program(path, program.kind, error)) return TE_EXIT_CANNOT_RUN;
  if (parent->request->gdb && program.kind == TE_PROGRAM_LOADABLE) close(program.file);
  char **gdb = parent->request->gdb ? te_gdb_command(parent->request, path, loader, error) : NULL;
  if (parent->request->gdb && !gdb) return TE_EXIT_EMULATOR;
  const int cause = gdb ? te_start_child(&parent->child, "/bin/sh", gdb, environ)
                        : start_program(parent, loader, &program, path);
  free(gdb);
  return te_start_failure(name, cause, error);
}

int te_spawn(te_parent *parent, te_error *error) {
  const char *name = parent->request->options.operands[0];
  char *path = te_search_path(name), *loader_path = te_find_part(TE_LOADER_NAME), session[64];
  snprintf(session, sizeof session, "%d:%d:%d", parent->segment, getpid(),
           parent->request->session.settings.target);
  const te_loader loader = {parent->session->options.heap_library, loader_path, session,
                            getenv("LD_LIBRARY_PATH")};
  int status = TE_EXIT_EMULATOR;
  te_claim_input(path ? path : name, NULL);
  te_claim_input("-", NULL);
  if (!path)
    te_error_set(error, "tileemu: out of memory");
  else if (!loader_path)
    te_error_set(error, "tileemu: cannot find %s, which is part of its installation", TE_LOADER_NAME);
  else
    status = te_claims_agree(error) ? start(parent, &loader, path, error) : TE_EXIT_USAGE;
  free(loader_path);
  free(path);
  return status;
}
