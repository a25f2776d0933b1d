/* Arenas of host code, and the map from that code back to the program's. */
#include "exec/runtime/translate/arena.h"
#include "base/bisect.h"

enum {
  ARENA_BYTES = 2 << 20,
  MAP_ENTRIES = ARENA_BYTES / 8,
  ENTRIES_PER_INSTRUCTION = 4,
  NEAR = 1 << 30, /* which leaves as much again for the way from code to its data */
  LOWEST_ADDRESS = 1 << 20
};

/* Arenas and their entries are only ever added, so a signal handler reads them without the lock. */
typedef struct te_arena {
  struct te_arena *next;
  uint8_t *start, *free;
  te_pc_map_entry *pc_map;
  _Atomic uint32_t pc_map_count;
} te_arena;

static te_arena *_Atomic arenas;
static te_arena *open_arena;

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

static bool has_room(const te_arena *arena, uint32_t instructions) {
  return (size_t)(arena->start + ARENA_BYTES - arena->free) >= (size_t)instructions * TE_MAX_EMITTED &&
         MAP_ENTRIES - arena->pc_map_count >= instructions * ENTRIES_PER_INSTRUCTION;
}

static te_arena *find_arena(uint64_t pc, uint32_t instructions, bool anywhere) {
  for (te_arena *arena = arenas; arena; arena = arena->next)
    if ((anywhere || is_near(te_address(arena->start), pc)) && has_room(arena, instructions)) return arena;
  uint8_t *start = anywhere ? te_map_memory(0, ARENA_BYTES, TE_MAP_CODE) : map_near(pc);
  if (!start) return NULL;
  te_arena *arena = te_allocate(sizeof *arena);
  arena->next = arenas;
  arena->start = arena->free = start;
  arena->pc_map = te_map_pages(MAP_ENTRIES * sizeof(te_pc_map_entry));
  arenas = arena;
  return arena;
}

/* Code that is hemmed in by large mappings gets an arena out of a jump's reach, and so traps at each entry.
 */
uint8_t *te_arena_open(uint64_t pc, uint32_t instructions) {
  open_arena = find_arena(pc, instructions, false);
  if (!open_arena) open_arena = find_arena(pc, instructions, true);
  if (!open_arena) te_fatal(0, "cannot map executable memory for translated code");
  return open_arena->free;
}

void te_arena_close(const te_emitter *emitter) {
  open_arena->free = emitter->at;
}

bool te_arena_reaches(uint64_t address) {
  const int64_t distance = (int64_t)(address - te_address(open_arena->start));
  return distance <= INT32_MAX && distance >= (int64_t)INT32_MIN + ARENA_BYTES;
}

te_pc_map_entry *te_map_pc(te_emitter *emitter, uint64_t pc, bool follow) {
  te_arena *arena = open_arena;
  te_pc_map_entry *origin = &arena->pc_map[arena->pc_map_count];
  *origin = (te_pc_map_entry){.pc = pc, .offset = (uint32_t)(emitter->at - arena->start), .follow = follow};
  arena->pc_map_count++;
  return origin;
}

const te_pc_map_entry *te_look_up_pc(uint64_t host_pc) {
  const te_arena *arena = arenas;
  while (arena && host_pc - te_address(arena->start) >= ARENA_BYTES) arena = arena->next;
  if (!arena) return NULL;
  TE_BISECT(i, arena->pc_map_count, arena->pc_map[i].offset <= host_pc - te_address(arena->start));
  return i ? &arena->pc_map[i - 1] : NULL;
}
