/* The system calls that change the memory map. Where they touch code they are made under the lock, so that
 * nothing is translated halfway through one. */
#include "exec/runtime/linux/memory.h"
#include "exec/runtime/channel/channel.h"
#include "exec/runtime/linux/paths.h"
#include "exec/runtime/load/modules.h"
#include "exec/runtime/translate/cache.h"
#include "exec/runtime/translate/pages.h"
#include <sys/shm.h>

enum { PROTECTIONS = PROT_READ | PROT_WRITE | PROT_EXEC };
enum { DONT_UNMAP = 4 /* MREMAP_DONTUNMAP */, DONT_NEED_LOCKED = 24 /* MADV_DONTNEED_LOCKED */ };

static uint64_t end_of(uint64_t start, uint64_t size) {
  return te_page_after(start + size);
}

static void forget(uint64_t start, uint64_t end) {
  te_modules_unmapped(start, end);
  te_cache_forget(start, end);
  te_note_protection(start, end, 0, false);
  te_note_sharing(start, end, false);
}

static bool is_known(uint64_t start, uint64_t end) {
  return te_has_code(start, end) || te_is_shared(start, end) || te_module_at(start);
}

/* Code that is about to change has its patches taken out first. */
static int64_t protect(uint64_t number, const uint64_t wanted[6]) {
  const uint64_t start = wanted[0], end = end_of(start, wanted[1]);
  const uint32_t protection = (uint32_t)wanted[2];
  const bool watched =
      te_watches_code() && (protection & PROT_EXEC) && !(protection & ~(uint32_t)PROTECTIONS);
  te_cache_withdraw(start, end);
  const int64_t result =
      te_system_call(number, (const uint64_t[6]){start, wanted[1],
                                                 watched ? te_withheld(protection) : protection, wanted[3]});
  if (result == 0) te_note_protection(start, end, protection & PROTECTIONS, watched);
  return result;
}

int64_t te_map_for_program(const uint64_t arguments[6], const char *name) {
  const uint32_t protection = (uint32_t)arguments[2] & PROTECTIONS, flags = (uint32_t)arguments[3];
  const int64_t result = te_system_call(SYS_mmap, arguments);
  if (te_system_failed(result)) return result;
  const te_code_mapping mapping = {(uint64_t)result, end_of((uint64_t)result, arguments[1]), arguments[5],
                                   (int32_t)arguments[4], name};
  forget(mapping.start, mapping.end);
  te_note_sharing(mapping.start, mapping.end, flags & MAP_SHARED);
  te_note_protection(mapping.start, mapping.end, protection, false);
  if (!(protection & PROT_EXEC) || (flags & (MAP_GROWSDOWN | MAP_STACK))) return result;
  const bool is_module = !(flags & (MAP_ANONYMOUS | MAP_SHARED)) && te_module_add(&mapping);
  if (!is_module && !(flags & MAP_ANONYMOUS) && te_serves_profile(&te_runtime.options))
    te_channel_note_code_file(te_path_of_file(mapping.file, name));
  if (!is_module && te_watches_code())
    protect(SYS_mprotect, (const uint64_t[6]){mapping.start, arguments[1], protection});
  return result;
}

int64_t te_syscall_mmap(const te_syscall *call) {
  const uint64_t start = call->arguments[0], flags = call->arguments[3];
  const bool matters = (call->arguments[2] & PROT_EXEC) || (flags & MAP_SHARED);
  if (!matters && !(flags & MAP_FIXED)) return TE_NATIVE;
  te_lock();
  const int64_t result = matters || is_known(start, end_of(start, call->arguments[1]))
                             ? te_map_for_program(call->arguments, call->thread->last_opened)
                             : TE_NATIVE;
  te_unlock();
  return result;
}

int64_t te_syscall_munmap(const te_syscall *call) {
  const uint64_t start = call->arguments[0], end = end_of(start, call->arguments[1]);
  te_lock();
  const int64_t result = is_known(start, end) ? te_system_call(SYS_munmap, call->arguments) : TE_NATIVE;
  if (result == 0) forget(start, end);
  te_unlock();
  return result;
}

int64_t te_syscall_mprotect(const te_syscall *call) {
  const uint64_t start = call->arguments[0];
  te_lock();
  const bool matters = start % TE_PAGE_BYTES == 0 && ((call->arguments[2] & PROT_EXEC) ||
                                                      te_has_code(start, end_of(start, call->arguments[1])));
  const int64_t result = matters ? protect(call->number, call->arguments) : TE_NATIVE;
  te_unlock();
  return result;
}

static bool is_text(uint64_t address) {
  return te_module_at(address) && te_code_protection(address) && !(te_code_protection(address) & PROT_WRITE);
}

/* The kernel would read a module's code from its file again, without what has been planted in it. */
static int64_t discard_all_but_text(uint64_t start, uint64_t end, uint32_t advice) {
  int64_t result = 0;
  for (uint64_t next; start < end && result == 0; start = next) {
    next = te_code_run_end(start, end);
    if (!is_text(start)) result = TE_SYSTEM(madvise, start, next - start, advice);
  }
  return result;
}

int64_t te_syscall_madvise(const te_syscall *call) {
  const uint64_t start = call->arguments[0], end = end_of(start, call->arguments[1]);
  const uint32_t advice = (uint32_t)call->arguments[2];
  if ((advice != MADV_DONTNEED && advice != DONT_NEED_LOCKED) || start % TE_PAGE_BYTES || end <= start)
    return TE_NATIVE;
  te_lock();
  const int64_t result = te_has_code(start, end) ? discard_all_but_text(start, end, advice) : TE_NATIVE;
  te_unlock();
  return result;
}

/* The kernel moves only what is one mapping, so the pages first get the same protection again. */
static int64_t move(const uint64_t arguments[6]) {
  const uint64_t start = arguments[0], end = end_of(start, arguments[1]);
  const uint32_t protection = te_code_protection(start);
  const bool shared = te_is_shared(start, start + 1);
  if (protection) protect(SYS_mprotect, (const uint64_t[6]){start, arguments[1], protection});
  const int64_t result = te_system_call(SYS_mremap, arguments);
  if (te_system_failed(result)) return result;
  const uint64_t to = (uint64_t)result;
  if (!(arguments[3] & DONT_UNMAP)) forget(start, end);
  forget(to, end_of(to, arguments[2]));
  te_note_sharing(to, end_of(to, arguments[2]), shared);
  te_note_protection(to, end_of(to, arguments[2]), protection, false);
  if (protection) protect(SYS_mprotect, (const uint64_t[6]){to, arguments[2], protection});
  return result;
}

int64_t te_syscall_mremap(const te_syscall *call) {
  const uint64_t start = call->arguments[0];
  te_lock();
  const bool matters =
      (call->arguments[3] & MREMAP_FIXED) || is_known(start, end_of(start, call->arguments[1]) + 1);
  const int64_t result = matters ? move(call->arguments) : TE_NATIVE;
  te_unlock();
  return result;
}

/* shmdt is not seen. What is left of a segment's record only keeps later code there from being patched. */
int64_t te_syscall_shmat(const te_syscall *call) {
  struct shmid_ds segment = {0};
  te_lock();
  const int64_t result = te_system_call(SYS_shmat, call->arguments);
  if (!te_system_failed(result) &&
      TE_SYSTEM(shmctl, call->arguments[0], IPC_STAT, te_address(&segment)) == 0) {
    const uint64_t start = (uint64_t)result, flags = call->arguments[2];
    forget(start, end_of(start, segment.shm_segsz));
    te_note_sharing(start, end_of(start, segment.shm_segsz), true);
    if (flags & SHM_EXEC)
      protect(SYS_mprotect, (const uint64_t[6]){start, segment.shm_segsz,
                                                flags & SHM_RDONLY ? PROT_READ | PROT_EXEC : PROTECTIONS});
  }
  te_unlock();
  return result;
}
