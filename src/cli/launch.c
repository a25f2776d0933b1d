/* tileemu launch: hands over to tileemu-launch, so that no other command has to load LLVM. */
#include "cli/commands.h"
#include "command/process.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int te_command_launch(int argc, char **argv) {
  (void)argc;
  te_error error;
  char *program = te_find_part("tileemu-launch");
  if (program) {
    execv(program, argv);
    te_error_set(&error, "tileemu launch: cannot run %s: %s", program, strerror(errno));
  } else {
    te_error_set(&error, "tileemu launch: this build was made without LLVM; install llvm-22-dev, clang-22 "
                         "and mlir-22-tools, then build tileemu again");
  }
  free(program);
  return te_complain(&error);
}
