/* Reads .eh_frame_hdr and .eh_frame, whose layouts the Linux Standard Base gives. */
#include "exec/code/frames.h"
#include "base/bisect.h"
#include "exec/code/instruction.h"
#include <string.h>

enum { COUNT_OFFSET = 8, ENTRIES_OFFSET = 12, FDE_START_OFFSET = 8, SHORTEST_FRAME = 20 };

/* Version 1; a 32-bit pointer and count; entries of two 32-bit offsets. Every linker writes this. */
static const uint8_t usual_header[4] = {1, 0x1B, 0x03, 0x3B};

/* An FDE holds the start, relative to that field, and then the size: each 4 bytes, or 8 in the large code
 * model, where the start's upper half is its sign. */
static int32_t function_size(const uint8_t *description) {
  const int32_t after_start = te_read_int32(description + FDE_START_OFFSET + 4);
  return after_start == -1 ? te_read_int32(description + FDE_START_OFFSET + 8) : after_start;
}

static bool lies_within(uint64_t offset, uint64_t bytes, uint64_t size) {
  return offset <= size && bytes <= size - offset;
}

static te_frames no_entries(const uint8_t *image, uint64_t size, const Elf64_Phdr *code, uint64_t offset,
                            uint64_t address) {
  return (te_frames){.first = image,
                     .end = image + size,
                     .section = image + offset,
                     .shift = (int64_t)(code->p_vaddr - code->p_offset - address + offset)};
}

te_frames te_read_frame_index(const uint8_t *image, uint64_t size, const Elf64_Phdr *code,
                              const Elf64_Phdr *index) {
  const uint64_t at = index->p_offset;
  if (!lies_within(at, ENTRIES_OFFSET, size) || memcmp(image + at, usual_header, sizeof usual_header) != 0)
    return (te_frames){0};
  te_frames frames = no_entries(image, size, code, at, index->p_vaddr);
  const uint64_t count = (uint32_t)te_read_int32(frames.section + COUNT_OFFSET);
  frames.entries = (const te_frame_entry *)(frames.section + ENTRIES_OFFSET);
  if (lies_within(at + ENTRIES_OFFSET, count * sizeof(te_frame_entry), size)) frames.count = count;
  return frames;
}

/* Linux ignores section headers, so a program runs with false ones. A false address would move every
 * function. */
static bool is_loaded_as_it_says(const uint8_t *image, uint64_t size, const Elf64_Ehdr *file,
                                 const Elf64_Shdr *section) {
  Elf64_Phdr segment;
  if (!lies_within(file->e_phoff, file->e_phnum * sizeof segment, size)) return false;
  for (uint32_t i = 0; i < file->e_phnum; i++) {
    memcpy(&segment, image + file->e_phoff + i * sizeof segment, sizeof segment);
    const uint64_t offset = section->sh_offset - segment.p_offset;
    if (segment.p_type == PT_LOAD && lies_within(offset, section->sh_size, segment.p_filesz))
      return section->sh_addr == segment.p_vaddr + offset;
  }
  return false;
}

static bool find_eh_frame(const uint8_t *image, uint64_t size, Elf64_Shdr *section) {
  static const char name[] = ".eh_frame";
  Elf64_Ehdr file;
  Elf64_Shdr names;
  if (size < sizeof file) return false;
  memcpy(&file, image, sizeof file);
  if (file.e_shstrndx >= file.e_shnum || !lies_within(file.e_shoff, file.e_shnum * sizeof names, size))
    return false;
  memcpy(&names, image + file.e_shoff + file.e_shstrndx * sizeof names, sizeof names);
  for (uint32_t i = 0; i < file.e_shnum; i++) {
    memcpy(section, image + file.e_shoff + i * sizeof *section, sizeof *section);
    if (lies_within(names.sh_offset, section->sh_name + sizeof name, size) &&
        memcmp(image + names.sh_offset + section->sh_name, name, sizeof name) == 0)
      return lies_within(section->sh_offset, section->sh_size, size) && section->sh_size <= INT32_MAX &&
             is_loaded_as_it_says(image, size, &file, section);
  }
  return false;
}

uint64_t te_most_frames(const uint8_t *image, uint64_t size) {
  Elf64_Shdr section;
  return find_eh_frame(image, size, &section) ? section.sh_size / SHORTEST_FRAME : 0;
}

/* Shell's sort, since qsort may call malloc. */
static void sort_by_start(te_frame_entry *entries, uint64_t count) {
  for (uint64_t gap = count; gap > 1;) {
    gap = gap / 3 + 1;
    for (uint64_t i = gap, to; i < count; i++) {
      const te_frame_entry entry = entries[i];
      for (to = i; to >= gap && entries[to - gap].start > entry.start; to -= gap)
        entries[to] = entries[to - gap];
      entries[to] = entry;
    }
  }
}

/* Whether a CIE says that its FDEs give their starts relative to that field, as they do unless the compiler
 * has written them by itself. That is the last byte of its augmentation data, which follows a string and four
 * one-byte numbers. */
static bool has_relative_starts(const uint8_t *common, uint64_t room) {
  enum { STRING_OFFSET = 9, NUMBERS = 4, APPLICATION = 0xF0, RELATIVE = 0x10 };
  const uint8_t *nul = room > STRING_OFFSET ? memchr(common + STRING_OFFSET, 0, room - STRING_OFFSET) : NULL;
  if (!nul || common[STRING_OFFSET] != 'z' || !strchr((const char *)common + STRING_OFFSET, 'R'))
    return false;
  const uint64_t length_at = (uint64_t)(nul - common) + NUMBERS;
  return length_at < room && length_at + common[length_at] < room &&
         (common[length_at + common[length_at]] & APPLICATION) == RELATIVE;
}

/* A record starts with its length. An FDE, which describes a function, then has the way back to its CIE. */
te_frames te_make_frame_index(const uint8_t *image, uint64_t size, const Elf64_Phdr *code,
                              te_frame_entry *room) {
  Elf64_Shdr section;
  if (!find_eh_frame(image, size, &section)) return (te_frames){0};
  te_frames frames = no_entries(image, size, code, section.sh_offset, section.sh_addr);
  for (uint64_t at = 0, bytes; lies_within(at, SHORTEST_FRAME, section.sh_size); at += bytes) {
    const uint8_t *record = frames.section + at;
    bytes = sizeof(uint32_t) + (uint32_t)te_read_int32(record);
    const uint64_t common = at + sizeof(uint32_t) - (uint32_t)te_read_int32(record + sizeof(uint32_t));
    if (bytes < SHORTEST_FRAME || common >= at || !has_relative_starts(frames.section + common, at - common))
      continue;
    const uint64_t start = at + FDE_START_OFFSET + (uint32_t)te_read_int32(record + FDE_START_OFFSET);
    room[frames.count++] = (te_frame_entry){(int32_t)start, (int32_t)at};
  }
  sort_by_start(room, frames.count);
  frames.entries = room;
  return frames;
}

bool te_function_below(const te_frames *frames, const uint8_t *address, te_function_range *function) {
  const uintptr_t origin = (uintptr_t)frames->section - (uintptr_t)frames->shift;
  TE_BISECT(i, frames->count, origin + (uintptr_t)frames->entries[i].start <= (uintptr_t)address);
  if (i == 0) return false;
  const te_frame_entry entry = frames->entries[i - 1];
  const uint64_t description = (uint64_t)(frames->section - frames->first + entry.description);
  if (!lies_within(description, SHORTEST_FRAME, (uint64_t)(frames->end - frames->first))) return false;
  const uintptr_t start = origin + (uintptr_t)entry.start;
  *function =
      (te_function_range){(const uint8_t *)start,
                          (const uint8_t *)(start + (uintptr_t)function_size(frames->first + description))};
  return true;
}
