/* Makes the loader's process look as if execve had started the program in it. */
#include "exec/runtime/load/process.h"
#include "exec/runtime/cpu/cpuid.h"
#include <linux/prctl.h>

enum { LEAST_SIGNAL_STACK = 51 /* AT_MINSIGSTKSZ */, MOST_ENTRIES = 64, STACK_ALIGNMENT = 16 };

/* glibc 2.35 and later register the first thread for restartable sequences, which can be done only once. */
extern const ptrdiff_t own_rseq_offset __asm__("__rseq_offset") __attribute__((weak));
extern const uint32_t own_rseq_size __asm__("__rseq_size") __attribute__((weak));

static void give_up_rseq(void) {
  enum { LEAST_BYTES = 32, UNREGISTER = 1, SIGNATURE = 0x53053053 };
  if (&own_rseq_size && own_rseq_size)
    TE_SYSTEM(rseq, te_runtime.own_fs + (uint64_t)own_rseq_offset,
              own_rseq_size < LEAST_BYTES ? LEAST_BYTES : own_rseq_size, UNREGISTER, SIGNATURE);
}

/* AT_HWCAP is a word of CPUID. Of AT_HWCAP2, the targets have only the bit that allows RDFSBASE and its kin.
 */
static void show_features(Elf64_auxv_t *entry) {
  enum { FSGSBASE = 2 };
  const te_cpu_view view = te_kernel_view();
  if (entry->a_type == AT_HWCAP) entry->a_un.a_val = te_shown_cpuid(view, TE_LEAF_VERSION, 0).word[TE_EDX];
  if (entry->a_type == AT_HWCAP2) entry->a_un.a_val &= te_view_shows(view, TE_CPU_FSGSBASE) ? FSGSBASE : 0;
}

/* Returns the number of entries, with the last. */
static size_t make_vector(Elf64_auxv_t *vector, const te_process *process, const te_loaded_file *program,
                          const te_loaded_file *interpreter, uint64_t name) {
  const Elf64_auxv_t changes[] = {{AT_PHDR, {program->segments}},
                                  {AT_PHNUM, {program->segment_count}},
                                  {AT_ENTRY, {program->entry}},
                                  {AT_BASE, {interpreter ? interpreter->bias : 0}},
                                  {AT_EXECFN, {name}}};
  const uint64_t needed =
      te_runtime.options.xcr0_off ? TE_SIGNAL_STACK_WITHOUT_TILES : TE_SIGNAL_STACK_NEEDED;
  size_t count = 0;
  for (const Elf64_auxv_t *entry = process->vector; entry->a_type != AT_NULL && count < MOST_ENTRIES - 2;
       entry++) {
    if (entry->a_type == LEAST_SIGNAL_STACK) continue;
    vector[count] = *entry;
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++)
      if (changes[i].a_type == entry->a_type) vector[count] = changes[i];
    show_features(&vector[count++]);
  }
  vector[count++] = (Elf64_auxv_t){LEAST_SIGNAL_STACK, {needed}};
  vector[count++] = (Elf64_auxv_t){AT_NULL, {0}};
  return count;
}

static uint64_t end_of(const char *text) {
  return te_address(text) + strlen(text) + 1;
}

/* What /proc, debuggers and core dumps say of the process. A kernel without checkpoints refuses it. */
static bool tell_kernel(const te_process *process, const te_loaded_file *program, uint64_t stack,
                        Elf64_auxv_t *vector, size_t entries) {
  char *const *own_arguments = te_pointer(process->first_stack + sizeof(uint64_t));
  const uint64_t arguments_end = end_of(own_arguments[te_count_words(own_arguments) - 1]),
                 heap = (uint64_t)TE_SYSTEM(brk, 0);
  const struct prctl_mm_map map = {.start_code = program->start,
                                   .end_code = program->end,
                                   .start_data = program->end,
                                   .end_data = program->end,
                                   .start_brk = heap,
                                   .brk = heap,
                                   .start_stack = stack,
                                   .arg_start = te_address(own_arguments[process->own_variables ? 0 : 2]),
                                   .arg_end = arguments_end,
                                   .env_start = arguments_end,
                                   .env_end = process->own_variables ? te_address(process->own_variables)
                                                                     : arguments_end,
                                   .auxv = (__u64 *)vector,
                                   .auxv_size = (uint32_t)(entries * sizeof *vector),
                                   .exe_fd = UINT32_MAX};
  TE_SYSTEM(prctl, PR_SET_NAME, te_address(basename(process->name)));
  return TE_SYSTEM(prctl, PR_SET_MM, PR_SET_MM_MAP, te_address(&map), sizeof map) == 0;
}

static uint64_t push(uint64_t top, const void *bytes, size_t size) {
  return te_address(memcpy(te_pointer(top - size), bytes, size));
}

bool te_start_process(te_exec_thread *thread, const te_process *process, const te_loaded_file *program,
                      const te_loaded_file *interpreter) {
  Elf64_auxv_t vector[MOST_ENTRIES];
  const uint64_t name = push(process->first_stack, process->name, strlen(process->name) + 1);
  const size_t entries = make_vector(vector, process, program, interpreter, name);
  const uint64_t count = te_count_words(process->arguments), variables = te_count_words(process->environment);
  uint64_t top = (name & -(uint64_t)STACK_ALIGNMENT) - (count + variables + 3) % 2 * sizeof(uint64_t);
  top = push(top, vector, entries * sizeof *vector);
  top = push(top, process->environment, (variables + 1) * sizeof(char *));
  top = push(top, process->arguments, (count + 1) * sizeof(char *));
  top = thread->frame.registers[TE_RSP] = push(top, &count, sizeof count);
  if (program->wants_executable_stack)
    TE_SYSTEM(mprotect, te_page_of(process->first_stack), TE_PAGE_BYTES, TE_MAP_CODE | PROT_GROWSDOWN);
  give_up_rseq();
  return tell_kernel(process, program, top, vector, entries);
}
