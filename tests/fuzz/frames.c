/* Fuzzes the readers of unwind information, on an ELF file. */
#include "exec/code/frames.h"
#include "fuzz/fuzz.h"
#include <stdlib.h>

static void look_up(const te_frames *frames, const uint8_t *data, size_t size) {
  te_function_range function;
  for (size_t at = 0; at < size; at += 16)
    if (te_function_below(frames, data + at, &function) && (uintptr_t)function.start > (uintptr_t)(data + at))
      abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const Elf64_Phdr code = {0};
  te_frame_entry *room = malloc(te_most_frames(data, size) * sizeof *room);
  te_frames frames = te_make_frame_index(data, size, &code, room);
  for (uint64_t i = 1; i < frames.count; i++)
    if (frames.entries[i - 1].start > frames.entries[i].start) abort();
  look_up(&frames, data, size);
  free(room);
  for (uint64_t at = 0; at < size; at += 4) {
    frames = te_read_frame_index(data, size, &code, &(Elf64_Phdr){.p_offset = at, .p_vaddr = at});
    if (frames.count) look_up(&frames, data, size);
  }
  return 0;
}
