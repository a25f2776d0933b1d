/* `tileemu view`: hands over to tileemu-view, the only program that needs SDL. */
#include "cli/commands.h"
#include "command/process.h"
#include "config.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int te_command_view(int argc, char **argv) {
  (void)argc, (void)argv;
  te_error error;
#ifdef HAVE_SDL
  char *program = te_find_part("tileemu-view");
  if (program) {
    execv(program, argv);
    te_error_set(&error, "%s: cannot be run: %s", program, strerror(errno));
  } else {
    te_error_set(&error, "tileemu view: the program tileemu-view is missing from this installation");
  }
  free(program);
#else
  te_error_set(&error,
               "tileemu view: this build has no visualizer; install SDL2, SDL2_ttf and libpng (Debian: "
               "libsdl2-dev libsdl2-ttf-dev libpng-dev) and build again");
#endif
  return te_complain(&error);
}
