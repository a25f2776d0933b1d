/* The words for tile data used without Linux's permission. */
#include "report/check_words.h"

void te_no_permission_words(FILE *out, const te_scene *scene, const te_finding *finding) {
  (void)scene;
  (void)finding;
  fputs("tile data is used without permission, which is SIGILL on Linux; call "
        "syscall(SYS_arch_prctl, ARCH_REQ_XCOMP_PERM /* 0x1023 */, 18) first",
        out);
}
