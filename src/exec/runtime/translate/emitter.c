/* Arenas of host code, and the map from that code back to the program's. */
#include "exec/runtime/translate/emitter.h"
#include <string.h>
#include <sys/mman.h>

enum {
  ARENA_BYTES = 2 << 20,
  MAP_ENTRIES = ARENA_BYTES / 8,
  ENTRIES_PER_INSTRUCTION = 4,
  NEAR = 1 << 30, /* which leaves as much again for the way from code to its data */
  LOWEST_ADDRESS = 1 << 20,
  INT3 = 0xCC,
  GS_PREFIX = 0x65
};

/* Arenas and their entries are only ever added, so a signal handler reads them without the lock. */
typedef struct te_arena {
  struct te_arena *next;
  uint8_t *start, *free;
  te_pc_map_entry *pc_map;
  _Atomic uint32_t pc_map_count;
} te_arena;

static te_arena *_Atomic arenas;

static bool is_near(uint64_t arena, uint64_t pc) {
  return arena - pc + NEAR < 2 * (uint64_t)NEAR;
}

/* 0 lets the kernel choose. */
static uint8_t *map_at(uint64_t address) {
  const uint64_t flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
  const int64_t result =
      TE_SYSTEM(mmap, address, ARENA_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, flags, UINT64_MAX);
  return te_system_failed(result) ? NULL : te_pointer((uint64_t)result);
}

static uint8_t *try_map(uint64_t address, uint64_t pc) {
  uint8_t *start = map_at(address);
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
  uint8_t *start = anywhere ? map_at(0) : map_near(pc);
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
te_emitter te_emitter_open(uint64_t pc, uint32_t instructions) {
  te_arena *arena = find_arena(pc, instructions, false);
  if (!arena) arena = find_arena(pc, instructions, true);
  if (!arena) te_fatal(0, "cannot map executable memory for translated code");
  return (te_emitter){arena, arena->free};
}

void te_emitter_close(const te_emitter *emitter) {
  emitter->arena->free = emitter->at;
}

bool te_emitter_reaches(const te_emitter *emitter, uint64_t address) {
  const int64_t distance = (int64_t)(address - te_address(emitter->arena->start));
  return distance <= INT32_MAX && distance >= (int64_t)INT32_MIN + ARENA_BYTES;
}

te_pc_map_entry *te_map_pc(te_emitter *emitter, uint64_t pc, bool follow) {
  te_arena *arena = emitter->arena;
  te_pc_map_entry *origin = &arena->pc_map[arena->pc_map_count];
  *origin = (te_pc_map_entry){.pc = pc, .offset = (uint32_t)(emitter->at - arena->start), .follow = follow};
  arena->pc_map_count++;
  return origin;
}

const te_pc_map_entry *te_look_up_pc(uint64_t host_pc) {
  const te_arena *arena = arenas;
  while (arena && host_pc - te_address(arena->start) >= ARENA_BYTES) arena = arena->next;
  if (!arena) return NULL;
  uint32_t low = 0, high = arena->pc_map_count;
  while (low < high) {
    const uint32_t middle = (low + high) / 2;
    if (arena->pc_map[middle].offset <= host_pc - te_address(arena->start))
      low = middle + 1;
    else
      high = middle;
  }
  return low ? &arena->pc_map[low - 1] : NULL;
}

void te_emit_bytes(te_emitter *emitter, const void *bytes, size_t size) {
  memcpy(emitter->at, bytes, size);
  emitter->at += size;
}

void te_emit_32(te_emitter *emitter, uint32_t value) {
  te_emit_bytes(emitter, &value, sizeof value);
}

void te_emit_64(te_emitter *emitter, uint64_t value) {
  te_emit_bytes(emitter, &value, sizeof value);
}

void te_emit_align(te_emitter *emitter, uint32_t alignment) {
  while (te_address(emitter->at) % alignment) TE_EMIT(emitter, INT3);
}

void te_emit_address_prefixes(te_emitter *emitter, const te_code_instruction *instruction) {
  for (uint32_t i = 0; i < instruction->decoded.raw.prefix_count; i++) {
    const uint8_t prefix = instruction->decoded.raw.prefixes[i].value;
    if (prefix == 0x64 || prefix == 0x65 || prefix == 0x67) TE_EMIT(emitter, prefix);
  }
}

/* The ModRM and SIB bytes of an absolute address, and the address. */
static void emit_absolute(te_emitter *emitter, uint32_t reg_field, uint32_t offset) {
  TE_EMIT(emitter, (uint8_t)(reg_field << 3 | 4), 0x25);
  te_emit_32(emitter, offset);
}

void te_emit_store_gs(te_emitter *emitter, uint32_t offset, te_register from) {
  TE_EMIT(emitter, GS_PREFIX, 0x48, 0x89);
  emit_absolute(emitter, from, offset);
}

void te_emit_load_gs(te_emitter *emitter, te_register to, uint32_t offset) {
  TE_EMIT(emitter, GS_PREFIX, 0x48, 0x8B);
  emit_absolute(emitter, to, offset);
}

void te_emit_jump_gs(te_emitter *emitter, uint32_t offset) {
  TE_EMIT(emitter, GS_PREFIX, 0xFF);
  emit_absolute(emitter, 4, offset);
}

void te_emit_call(te_emitter *emitter, te_gate_call *call) {
  call->here = te_address(emitter->at);
  for (uint32_t half = 0; half < 2; half++) {
    TE_EMIT(emitter, GS_PREFIX, 0xC7); /* mov dword gs:[offset], immediate */
    emit_absolute(emitter, 0, TE_GS_CALL + 4 * half);
    te_emit_32(emitter, (uint32_t)(te_address(call) >> 32 * half));
  }
  te_emit_jump_gs(emitter, TE_GS_ENTRY);
  call->next = te_address(emitter->at);
}

void te_set_displacement(uint8_t *displacement, uint64_t target) {
  const uint32_t value = (uint32_t)(target - te_address(displacement + 4));
  __asm__ volatile("movl %1, (%0)" : : "r"(displacement), "r"(value) : "memory");
}
