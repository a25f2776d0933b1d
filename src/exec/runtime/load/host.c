/* What the runtime needs of the kernel, and cannot do without. */
#include "exec/runtime/load/host.h"
#include "exec/runtime/runtime.h"
#include <asm/prctl.h>

#define REFUSE(reason)                                                                                       \
  te_fatal(0, "exec cannot run on this host: " reason                                                        \
              ". A program rebuilt with <tileemu/amxintrin.h> needs no exec")

/* A sandbox may say that it has set the base, and not do so. With a small base, either way reads the array.
 */
static bool can_set_gs(void) {
  static const uint8_t by_base[] = {false, true};
  uint8_t moved = false;
  if (TE_SYSTEM(arch_prctl, ARCH_SET_GS, 1) == 0)
    __asm__ volatile("mov %%gs:(%1), %0" : "=r"(moved) : "r"(by_base), "m"(by_base));
  return moved;
}

static bool can_write_code(void) {
  void *page = te_map_memory(0, TE_PAGE_BYTES, TE_MAP_DATA);
  if (!page) return true; /* the next allocation will say what is wrong */
  const bool can = TE_SYSTEM(mprotect, te_address(page), TE_PAGE_BYTES, TE_MAP_CODE) == 0;
  TE_SYSTEM(munmap, te_address(page), TE_PAGE_BYTES);
  return can;
}

/* Translated calls and signal frames would not be on it. */
static bool is_rid_of_shadow_stack(void) {
  enum { DISABLE = 0x5002, STATUS = 0x5005, SHADOW_STACK = 1 }; /* ARCH_SHSTK_ */
  uint64_t enabled = 0;
  TE_SYSTEM(arch_prctl, STATUS, te_address(&enabled));
  return !(enabled & SHADOW_STACK) || TE_SYSTEM(arch_prctl, DISABLE, SHADOW_STACK) == 0;
}

void te_require_host(void) {
  if (!can_set_gs())
    REFUSE("the kernel does not let a program set the base of the GS register, as sandboxes such as gVisor "
           "may not");
  if (!can_write_code())
    REFUSE(
        "the kernel does not let memory be both writable and executable, as under SELinux's deny_execmem or "
        "systemd's MemoryDenyWriteExecute");
  if (!is_rid_of_shadow_stack())
    REFUSE("the C library has turned a shadow stack on, and it cannot be turned off");
}
