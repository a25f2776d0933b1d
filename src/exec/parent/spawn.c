/* Finds the program, and starts it with the runtime in it. */
#include "base/output.h"
#include "command/process.h"
#include "exec/parent/gdb.h"
#include "exec/parent/parent.h"
#include "exec/shared/environment.h"
#include "exec/shared/program.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_program(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* What execvp would run. Where there is none it is the name itself, for execvp to complain of. */
static char *search_path(const char *name) {
  const char *list = getenv("PATH");
  for (const char *at = list ? list : "/bin:/usr/bin"; !strchr(name, '/'); at++) {
    const int length = (int)strcspn(at, ":");
    char *path;
    if (asprintf(&path, "%.*s/%s", length ? length : 1, length ? at : ".", name) < 0) return NULL;
    if (is_program(path)) return path;
    free(path);
    at += length;
    if (!*at) break;
  }
  return strdup(name);
}

static bool check_program(const char *path, te_error *error) {
  static const char header[] = "rebuild it with <tileemu/amxintrin.h>, which needs no exec";
  switch (strchr(path, '/') ? te_inspect_program(path) : TE_PROGRAM_USABLE) {
  case TE_PROGRAM_STATIC:
    return TE_FAIL(error,
                   "tileemu: %s is statically linked, so the runtime cannot be loaded into it; link it "
                   "dynamically, or %s",
                   path, header);
  case TE_PROGRAM_PRIVILEGED:
    return TE_FAIL(error,
                   "tileemu: %s is setuid, setgid or has capabilities, so the runtime cannot be loaded into "
                   "it; run a plain, dynamically linked copy, or %s",
                   path, header);
  case TE_PROGRAM_FOREIGN:
    return TE_FAIL(error, "tileemu: %s is not an x86-64 program; %s", path, header);
  default:
    return true;
  }
}

static char **make_environment(const te_parent *parent, te_error *error) {
  char *runtime = te_find_part(TE_RUNTIME_NAME), session[64], **environment = NULL;
  snprintf(session, sizeof session, "%d:%d:%d", parent->segment, getpid(),
           parent->request->session.settings.target);
  te_variable_edit edits[TE_LOADING_EDITS + 2] = {{TE_SESSION_VARIABLE, session, false}};
  size_t count = 1 + te_loading_edits(environ, runtime, parent->session->options.heap_library, edits + 1);
  if (parent->request->session.avx2_host) /* the C library's string functions are spared the emulation */
    edits[count++] = (te_variable_edit){"GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX512F,-AVX512VL", true};
  if (!runtime)
    te_error_set(error, "tileemu: cannot find %s, which is part of its installation", TE_RUNTIME_NAME);
  else if (strchr(runtime, ':'))
    te_error_set(error, "tileemu: %s: the dynamic linker cannot load a path with a colon in it", runtime);
  else if (!(environment = malloc(te_environment_size(environ, edits, count))))
    te_error_set(error, "tileemu: out of memory");
  else
    te_environment_edit(environ, edits, count, environment);
  free(runtime);
  return environment;
}

int te_spawn(te_parent *parent, te_error *error) {
  const char *name = parent->request->options.operands[0];
  char *path = search_path(name), **environment = NULL, **gdb = NULL;
  int status = TE_EXIT_EMULATOR;
  te_claim_input(path ? path : name, NULL);
  te_claim_input("-", NULL);
  if (!path) {
    te_error_set(error, "tileemu: out of memory");
  } else if (!te_claims_agree(error)) {
    status = TE_EXIT_USAGE;
  } else if (!check_program(path, error)) {
    status = TE_EXIT_CANNOT_RUN;
  } else if ((environment = make_environment(parent, error)) &&
             (!parent->request->gdb || (gdb = te_gdb_command(parent->request, path, environment, error)))) {
    const int cause = gdb ? te_start_child(parent, "/bin/sh", gdb, environ)
                          : te_start_child(parent, path, parent->request->options.operands, environment);
    const bool is_here = cause == ENOENT && !strchr(name, '/') && is_program(name);
    te_error_set(error, "tileemu: %s: %s%s%s", name, strerror(cause),
                 is_here ? "; for the one in this directory, write ./" : "", is_here ? name : "");
    status = cause == 0 ? 0 : cause == ENOENT ? TE_EXIT_NOT_FOUND : TE_EXIT_CANNOT_RUN;
  }
  free(gdb);
  free(environment);
  free(path);
  return status;
}
