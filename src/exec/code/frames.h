/* Finds the function round an address in a module's unwind information. */
#ifndef TE_EXEC_CODE_FRAMES_H
#define TE_EXEC_CODE_FRAMES_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

/* As in .eh_frame_hdr: a function's start in memory and its description, both from the `section`. */
typedef struct __attribute__((packed)) te_frame_entry {
  int32_t start, description;
} te_frame_entry;

/* A module's functions, in an image of its file. All zero is none. */
typedef struct te_frames {
  const uint8_t *first, *end; /* of the image; nothing outside it is read */
  const uint8_t *section;
  int64_t shift;                 /* how much further the code is from that in memory than in the file */
  const te_frame_entry *entries; /* by rising start */
  uint64_t count;
} te_frames;

/* From the module's index, which is its PT_GNU_EH_FRAME. */
te_frames te_read_frame_index(const uint8_t *image, uint64_t size, const Elf64_Phdr *code,
                              const Elf64_Phdr *index);

/* `gcc -static` makes no index, so one is made of .eh_frame. `room` must hold te_most_frames entries. */
uint64_t te_most_frames(const uint8_t *image, uint64_t size);
te_frames te_make_frame_index(const uint8_t *image, uint64_t size, const Elf64_Phdr *code,
                              te_frame_entry *room);

typedef struct te_function_range {
  const uint8_t *start, *end;
} te_function_range;

/* The last function that starts at or below `address`, which may lie past its end. */
bool te_function_below(const te_frames *frames, const uint8_t *address, te_function_range *function);

#endif
