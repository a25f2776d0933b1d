/* Arenas of host code, and the map from that code back to the program's. */
#include "exec/runtime/translate/arena.h"
#include "base/bisect.h"

enum {
  ARENA_BYTES = 2 << 20,
  SLOT_ALIGNMENT = 64, /* code is padded by its place in a cache line, so it is the same in every slot */
  ENTRIES_PER_INSTRUCTION = 24,
  FREE_SLOTS_TRIED = 8,
  NEAR = 1 << 30, /* which leaves as much again for the way from code to its data */
  LOWEST_ADDRESS = 1 << 20
};

struct te_code_slot {
  uint8_t *start;
  uint32_t size;
  _Atomic uint32_t entry_count;
  te_pc_map_entry *entries;
  te_code_slot *next_free;
};

/* Arenas and their slots are only ever added, so a signal handler reads them without the lock. */
typedef struct te_arena {
  struct te_arena *next;
  uint8_t *start, *free;
  te_code_slot *slots;
  _Atomic uint32_t slot_count;
} te_arena;

static te_arena *_Atomic arenas;
static te_code_slot *free_slots[TE_SIZE_CLASSES];

static struct {
  te_arena *arena;
  te_code_slot **reused; /* the link to a freed slot that would do */
  te_code_slot *slot;    /* that one, once it has been opened */
  uint8_t *start;
  uint32_t entry_count;
  te_pc_map_entry entries[(TE_MAX_BLOCK_INSTRUCTIONS + 1) * ENTRIES_PER_INSTRUCTION];
} open_room;

static bool is_near(uint64_t arena, uint64_t pc) {
  return arena - pc + NEAR < 2 * (uint64_t)NEAR;
}

/* With `address` 0, the kernel chooses. */
static uint8_t *try_map(uint64_t address, uint64_t pc) {
  uint8_t *start = te_map_memory(address, ARENA_BYTES, TE_MAP_CODE);
  if (!start || is_near(te_address(start), pc)) return start;
  TE_SYSTEM(munmap, te_address(start), ARENA_BYTES);
  return NULL;
}

/* Below is tried before above, where the heap or the stack may want to grow. */
static uint8_t *map_near(uint64_t pc) {
  uint8_t *start = try_map(0, pc);
  const uint64_t origin = pc & ~(uint64_t)(ARENA_BYTES - 1);
  for (uint64_t step = ARENA_BYTES; !start && step < NEAR && step + LOWEST_ADDRESS <= origin;
       step += ARENA_BYTES)
    start = try_map(origin - step, pc);
  for (uint64_t step = NEAR - ARENA_BYTES; !start && step > 0; step -= ARENA_BYTES)
    start = try_map(origin + step, pc);
  return start;
}

/* A slot is at most an eighth larger than its code. */
static bool has_room(const te_arena *arena, uint32_t instructions) {
  return (size_t)(arena->start + ARENA_BYTES - arena->free) >= (size_t)instructions * TE_MAX_EMITTED * 9 / 8;
}

static te_arena *find_arena(uint64_t pc, uint32_t instructions, bool anywhere) {
  for (te_arena *arena = arenas; arena; arena = arena->next)
    if ((anywhere || is_near(te_address(arena->start), pc)) && has_room(arena, instructions)) return arena;
  uint8_t *start = anywhere ? te_map_memory(0, ARENA_BYTES, TE_MAP_CODE) : map_near(pc);
  if (!start) return NULL;
  te_arena *arena = te_allocate(sizeof *arena);
  arena->next = arenas;
  arena->start = arena->free = start;
  arena->slots = te_map_pages(ARENA_BYTES / SLOT_ALIGNMENT * sizeof(te_code_slot));
  arenas = arena;
  return arena;
}

/* Code that is hemmed in by large mappings gets an arena out of a jump's reach, and so traps at each entry.
 */
uint8_t *te_arena_open(uint64_t pc, uint32_t instructions) {
  te_arena *arena = find_arena(pc, instructions, false);
  if (!arena) arena = find_arena(pc, instructions, true);
  if (!arena) te_fatal(0, "cannot map executable memory for translated code");
  open_room.arena = arena;
  open_room.slot = NULL;
  open_room.entry_count = 0;
  return open_room.start = arena->free;
}

static size_t slot_size(const te_emitter *emitter) {
  return te_class_size(((size_t)(emitter->at - open_room.start) + SLOT_ALIGNMENT - 1) &
                       -(size_t)SLOT_ALIGNMENT);
}

uint8_t *te_arena_find_free(const te_emitter *emitter, uint64_t pc) {
  te_code_slot **link = &free_slots[te_size_class(slot_size(emitter))];
  for (uint32_t tried = 0; *link && tried < FREE_SLOTS_TRIED; link = &(*link)->next_free, tried++) {
    open_room.reused = link;
    if (is_near(te_address((*link)->start), pc)) return (*link)->start;
  }
  return NULL;
}

void te_arena_reopen(void) {
  open_room.slot = *open_room.reused;
  *open_room.reused = open_room.slot->next_free;
  open_room.start = open_room.slot->start;
  open_room.entry_count = 0;
}

te_code_slot *te_arena_close(const te_emitter *emitter) {
  te_arena *arena = open_room.arena;
  te_code_slot *slot = open_room.slot;
  if (slot && slot_size(emitter) > slot->size)
    te_fatal(0, "a translation has outgrown its room, which is a bug of tileemu's");
  if (!slot) {
    slot = &arena->slots[arena->slot_count];
    slot->start = open_room.start;
    slot->size = (uint32_t)slot_size(emitter);
    arena->free += slot->size;
    arena->slot_count++;
  }
  const size_t size = open_room.entry_count * sizeof *slot->entries;
  slot->entries = memcpy(te_allocate(size), open_room.entries, size);
  slot->entry_count = open_room.entry_count;
  return slot;
}

void te_arena_free(te_code_slot *slot) {
  te_release(slot->entries, atomic_exchange(&slot->entry_count, 0) * sizeof *slot->entries);
  slot->next_free = free_slots[te_size_class(slot->size)];
  free_slots[te_size_class(slot->size)] = slot;
}

bool te_block_reaches(const uint8_t *code, uint64_t address) {
  const int64_t distance = (int64_t)(address - te_address(code));
  return distance <= (int64_t)INT32_MAX - ARENA_BYTES && distance >= (int64_t)INT32_MIN + ARENA_BYTES;
}

bool te_arena_reaches(uint64_t address) {
  return te_block_reaches(open_room.start, address);
}

te_pc_map_entry *te_map_pc(te_emitter *emitter, uint64_t pc) {
  const uint32_t offset = (uint32_t)(emitter->at - open_room.start);
  if (!open_room.entry_count || open_room.entries[open_room.entry_count - 1].offset != offset)
    open_room.entry_count++;
  te_pc_map_entry *entry = &open_room.entries[open_room.entry_count - 1];
  *entry =
      (te_pc_map_entry){.pc = pc, .offset = offset, .is_midway = emitter->borrowing, .loans = emitter->loans};
  return entry;
}

const te_pc_map_entry *te_look_up_pc(uint64_t host_pc) {
  const te_arena *arena = arenas;
  while (arena && host_pc - te_address(arena->start) >= ARENA_BYTES) arena = arena->next;
  if (!arena) return NULL;
  TE_BISECT(after, arena->slot_count, te_address(arena->slots[after].start) <= host_pc);
  if (!after) return NULL;
  const te_code_slot *slot = &arena->slots[after - 1];
  TE_BISECT(i, slot->entry_count, slot->entries[i].offset <= host_pc - te_address(slot->start));
  return i ? &slot->entries[i - 1] : NULL;
}

te_arena_layout te_describe_arenas(void) {
  return (te_arena_layout){te_address(&arenas),
                           ARENA_BYTES,
                           offsetof(te_arena, next),
                           offsetof(te_arena, start),
                           offsetof(te_arena, slots),
                           offsetof(te_arena, slot_count),
                           sizeof(te_code_slot),
                           offsetof(te_code_slot, start),
                           offsetof(te_code_slot, entries),
                           offsetof(te_code_slot, entry_count)};
}
