/* Perf maps, and jitdump files as Linux's tools/perf/Documentation/jitdump-specification.txt has them. */
#include "exec/parent/generated/symbols.h"
#include <stdlib.h>
#include <string.h>

static void set_symbol(te_jit_symbol *symbol, uint64_t start, const char *name, size_t length) {
  free(symbol->lines);
  *symbol = (te_jit_symbol){.start = start};
  memcpy(symbol->name, name, length < sizeof symbol->name ? length : sizeof symbol->name - 1);
}

/* A line is "START SIZE NAME", with the numbers in hexadecimal. */
void te_find_in_perf_map(FILE *in, uint64_t address, te_jit_symbol *symbol) {
  char line[TE_JIT_NAME_BYTES + 64];
  for (bool starts_line = true; fgets(line, sizeof line, in); starts_line = strchr(line, '\n')) {
    char *after_start, *name;
    const uint64_t start = strtoull(line, &after_start, 16), size = strtoull(after_start, &name, 16);
    if (!starts_line || address - start >= size || !strspn(name, " \t")) continue;
    name += strspn(name, " \t");
    size_t length = strcspn(name, "\r\n");
    while (length && strchr(" \t", name[length - 1])) length--;
    if (length) set_symbol(symbol, start, name, length);
  }
}

enum { JITDUMP_MAGIC = 0x4A695444, CODE_LOAD = 0, CODE_MOVE = 1, DEBUG_INFO = 2, MOST_LINE_BYTES = 1 << 20 };

typedef struct record_header {
  uint32_t id, size;
  uint64_t timestamp;
} record_header;

typedef struct code_load {
  uint32_t process, thread;
  uint64_t mapped_at, start, size, index;
} code_load;

typedef struct code_move {
  uint32_t process, thread;
  uint64_t mapped_at, old_start, start, size, index;
} code_move;

typedef struct debug_info {
  uint64_t start, count;
} debug_info;

/* The name of its file follows. */
typedef struct debug_entry {
  uint64_t address;
  uint32_t line, discriminator;
} debug_entry;

/* Some bytes of the file. */
typedef struct part {
  off_t offset;
  uint32_t size;
} part;

static bool read_part(FILE *in, part from, void *into, size_t size) {
  return from.size >= size && fseeko(in, from.offset, SEEK_SET) == 0 && fread(into, 1, size, in) == size;
}

static part after(part whole, uint32_t size) {
  return (part){whole.offset + size, whole.size - size};
}

/* Moves on to the next record, from a `body` that is the one before or the file's header. */
static bool next_record(FILE *in, part *body, uint32_t *id) {
  record_header header;
  const part at = {body->offset + body->size, sizeof header};
  if (!read_part(in, at, &header, sizeof header) || header.size < sizeof header) return false;
  *body = after((part){at.offset, header.size}, sizeof header);
  *id = header.id;
  return true;
}

static void take_name(FILE *in, part name, uint64_t start, te_jit_symbol *symbol) {
  char text[TE_JIT_NAME_BYTES];
  const size_t size = name.size < sizeof text ? name.size : sizeof text;
  if (size && read_part(in, name, text, size) && *text) set_symbol(symbol, start, text, strnlen(text, size));
}

static void take_lines(FILE *in, part lines, te_jit_symbol *symbol) {
  if (!*symbol->name || symbol->lines || lines.size == 0 || lines.size > MOST_LINE_BYTES) return;
  symbol->lines = malloc(lines.size);
  if (symbol->lines && read_part(in, lines, symbol->lines, lines.size)) symbol->line_bytes = lines.size;
}

/* Code that has moved has the name of its load, which has the same index. */
static void take_moved(FILE *in, part body, const code_move *move, te_jit_symbol *symbol) {
  code_load load;
  for (uint32_t id; next_record(in, &body, &id);) {
    if (id != CODE_LOAD || !read_part(in, body, &load, sizeof load) || load.index != move->index) continue;
    take_name(in, after(body, sizeof load), move->start, symbol);
    return;
  }
}

void te_find_in_jitdump(FILE *in, uint64_t address, te_jit_symbol *symbol) {
  struct {
    uint32_t magic, version, size;
  } file;
  if (!read_part(in, (part){0, sizeof file}, &file, sizeof file) || file.magic != JITDUMP_MAGIC) return;
  const part header = {0, file.size};
  part body = header, lines = {0};
  debug_info info = {0}, next_info;
  code_move move, last_move = {0};
  code_load load;
  for (uint32_t id; next_record(in, &body, &id);) {
    if (id == DEBUG_INFO && read_part(in, body, &next_info, sizeof next_info)) {
      info = next_info;
      lines = after(body, sizeof info);
    } else if (id == CODE_MOVE && read_part(in, body, &move, sizeof move)) {
      if (address - move.start < move.size) last_move = move;
    } else if (id == CODE_LOAD && read_part(in, body, &load, sizeof load)) {
      if (address - load.start < load.size) {
        last_move.size = 0;
        take_name(in, after(body, sizeof load), load.start, symbol);
        if (info.start == load.start) take_lines(in, lines, symbol);
      }
      if (info.start == load.start) lines.size = 0;
    }
  }
  if (last_move.size) take_moved(in, header, &last_move, symbol);
}

/* An entry holds from its address on. A file name of one byte 0xFF repeats the one before. */
te_location te_jit_line(const te_jit_symbol *symbol, uint64_t address) {
  te_location found = {"", "", 0};
  const char *file = "";
  uint64_t nearest = 0;
  debug_entry entry;
  for (size_t at = 0; at + sizeof entry < symbol->line_bytes;) {
    memcpy(&entry, symbol->lines + at, sizeof entry);
    const char *name = (const char *)symbol->lines + at + sizeof entry;
    at += sizeof entry;
    at += strnlen(name, symbol->line_bytes - at) + 1;
    if (at > symbol->line_bytes) break;
    if (strcmp(name, "\xFF") != 0) file = name;
    if (entry.address > address || entry.address < nearest || !*file) continue;
    nearest = entry.address;
    found = (te_location){file, "", entry.line};
  }
  return found;
}
