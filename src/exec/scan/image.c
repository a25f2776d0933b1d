/* Reads the sections, segments, symbols and unwind table of an x86-64 ELF file. */
#include "exec/scan/image.h"
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds(const te_image *image, uint64_t offset, uint64_t size) {
  return offset <= image->size && size <= image->size - offset;
}

/* Copies, since nothing says that the file's tables are aligned. */
static bool read_entry(const te_image *image, uint64_t table, uint64_t index, void *entry, size_t size) {
  if (index >= image->size / size || !holds(image, table, (index + 1) * size)) return false;
  memcpy(entry, image->bytes + table + index * size, size);
  return true;
}

static bool add_span(te_image *image, uint64_t offset, uint64_t size, uint64_t address, te_error *error) {
  if (size == 0) return true;
  if (!holds(image, offset, size) || address + size < address)
    return TE_FAIL(error, "byte %llu: code runs past the end of the file", (unsigned long long)offset);
  const te_code_span span = {image->bytes + offset, address, size};
  return TE_LIST_ADD(image->spans, span) || TE_FAIL(error, "out of memory");
}

static bool add_function(te_image *image, uint64_t address, const char *name, te_error *error) {
  const te_function_start function = {address, name};
  return TE_LIST_ADD(image->functions, function) || TE_FAIL(error, "out of memory");
}

static const char *string_at(const te_image *image, const Elf64_Shdr *strings, uint64_t offset) {
  if (!holds(image, strings->sh_offset, strings->sh_size) || offset >= strings->sh_size) return NULL;
  const char *text = (const char *)image->bytes + strings->sh_offset + offset;
  return *text && memchr(text, 0, strings->sh_size - offset) ? text : NULL;
}

/* Assembly source often gives its functions no type. */
static bool is_function(const Elf64_Sym *symbol) {
  return symbol->st_shndx != SHN_UNDEF && (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ||
                                           symbol->st_info == ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE));
}

static bool read_symbols(te_image *image, const Elf64_Ehdr *header, const Elf64_Shdr *table,
                         te_error *error) {
  Elf64_Shdr strings, home = {0};
  Elf64_Sym symbol;
  if (!read_entry(image, header->e_shoff, table->sh_link, &strings, sizeof strings)) return true;
  for (uint64_t i = 0; i < table->sh_size / sizeof symbol; i++) {
    if (!read_entry(image, table->sh_offset, i, &symbol, sizeof symbol)) break;
    if (!is_function(&symbol)) continue;
    if (header->e_type == ET_REL && !read_entry(image, header->e_shoff, symbol.st_shndx, &home, sizeof home))
      continue;
    if (!add_function(image, home.sh_offset + symbol.st_value, string_at(image, &strings, symbol.st_name),
                      error))
      return false;
  }
  return true;
}

/* A count too large for the header is in the first section's. */
static uint64_t count_sections(const te_image *image, const Elf64_Ehdr *header) {
  Elf64_Shdr first;
  if (header->e_shnum || !header->e_shoff) return header->e_shnum;
  return read_entry(image, header->e_shoff, 0, &first, sizeof first) ? first.sh_size : 0;
}

/* Linux runs a program whose section headers have been cut off, so only an object file needs them. */
static bool read_sections(te_image *image, const Elf64_Ehdr *header, te_error *error) {
  const uint64_t count = count_sections(image, header);
  for (uint64_t i = 0; i < count; i++) {
    Elf64_Shdr section;
    if (!read_entry(image, header->e_shoff, i, &section, sizeof section)) {
      image->spans.count = 0;
      return header->e_phnum ||
             TE_FAIL(error, "section header %llu lies past the end of the file", (unsigned long long)i);
    }
    const uint64_t address = header->e_type == ET_REL ? section.sh_offset : section.sh_addr;
    const bool code = section.sh_type == SHT_PROGBITS && (section.sh_flags & SHF_EXECINSTR);
    const bool symbols = section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM;
    if (code && !add_span(image, section.sh_offset, section.sh_size, address, error)) return false;
    if (symbols && !read_symbols(image, header, &section, error)) return false;
  }
  return true;
}

/* After a header of three dwords, .eh_frame_hdr has a pair for each function, the first of them its start. */
static bool read_unwind_table(te_image *image, const Elf64_Phdr *segment, te_error *error) {
  enum { USUAL_ENCODINGS = 0x3B031B01 };
  uint32_t header[3];
  int32_t pair[2];
  if (!read_entry(image, segment->p_offset, 0, header, sizeof header) || header[0] != USUAL_ENCODINGS)
    return true;
  for (uint32_t i = 0;
       i < header[2] && read_entry(image, segment->p_offset + sizeof header, i, pair, sizeof pair); i++)
    if (!add_function(image, segment->p_vaddr + (uint64_t)(int64_t)pair[0], NULL, error)) return false;
  return true;
}

static bool has_span_in(const te_image *image, const Elf64_Phdr *segment) {
  for (uint64_t i = 0; i < image->spans.count; i++)
    if (image->spans.items[i].address - segment->p_vaddr < segment->p_filesz) return true;
  return false;
}

/* The file's own headers are often mapped with its code. */
static bool add_segment(te_image *image, const Elf64_Ehdr *header, const Elf64_Phdr *segment,
                        te_error *error) {
  const uint64_t headers = sizeof *header + header->e_phnum * sizeof *segment;
  const bool has_headers = segment->p_offset == 0 && header->e_phoff == sizeof *header &&
                           segment->p_filesz >= headers && header->e_entry - segment->p_vaddr >= headers;
  const uint64_t skipped = has_headers ? headers : 0;
  return add_span(image, segment->p_offset + skipped, segment->p_filesz - skipped, segment->p_vaddr + skipped,
                  error);
}

/* A segment mixes code with data, so it serves only where no section says which part is code. */
static bool read_segments(te_image *image, const Elf64_Ehdr *header, te_error *error) {
  for (uint32_t i = 0; i < header->e_phnum; i++) {
    Elf64_Phdr segment;
    if (!read_entry(image, header->e_phoff, i, &segment, sizeof segment))
      return TE_FAIL(error, "program header %u lies past the end of the file", i);
    const bool code = segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && !has_span_in(image, &segment);
    if (code && !add_segment(image, header, &segment, error)) return false;
    if (segment.p_type == PT_GNU_EH_FRAME && !read_unwind_table(image, &segment, error)) return false;
  }
  return true;
}

static int by_address_then_name(const void *left, const void *right) {
  const te_function_start *a = left, *b = right;
  if (a->address != b->address) return a->address < b->address ? -1 : 1;
  return a->name && b->name ? strcmp(a->name, b->name) : !a->name - !b->name;
}

static void sort_functions(te_image *image) {
  if (image->functions.count == 0) return;
  qsort(image->functions.items, image->functions.count, sizeof *image->functions.items, by_address_then_name);
  uint64_t kept = 1;
  for (uint64_t i = 1; i < image->functions.count; i++)
    if (image->functions.items[i].address != image->functions.items[kept - 1].address)
      image->functions.items[kept++] = image->functions.items[i];
  image->functions.count = kept;
}

static bool map_file(te_image *image, int file, te_error *error) {
  struct stat status;
  if (fstat(file, &status) != 0) return TE_FAIL(error, "%s", strerror(errno));
  if (!S_ISREG(status.st_mode)) return TE_FAIL(error, "not a regular file");
  if (status.st_size == 0) return true;
  void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED) return TE_FAIL(error, "%s", strerror(errno));
  image->bytes = bytes;
  image->size = (size_t)status.st_size;
  image->is_mapped = true;
  return true;
}

static bool read_tables(te_image *image, te_error *error) {
  Elf64_Ehdr header;
  if (!read_entry(image, 0, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return TE_FAIL(error, "not an ELF file; give a program, a shared library or an object file");
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
    return TE_FAIL(error, "an ELF file, but not for x86-64");
  if (!read_sections(image, &header, error) || !read_segments(image, &header, error)) return false;
  if (header.e_entry && !add_function(image, header.e_entry, NULL, error)) return false;
  sort_functions(image);
  return true;
}

bool te_image_read(te_image *image, const uint8_t *bytes, size_t size, te_error *error) {
  *image = (te_image){.bytes = bytes, .size = size};
  return read_tables(image, error);
}

bool te_image_open(te_image *image, const char *path, te_error *error) {
  *image = (te_image){0};
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const bool mapped = file >= 0 ? map_file(image, file, error) : TE_FAIL(error, "%s", strerror(errno));
  if (file >= 0) close(file);
  if (mapped && read_tables(image, error)) return true;
  te_error_prefix(error, "%s: ", path);
  return false;
}

void te_image_close(te_image *image) {
  if (image->is_mapped) munmap((void *)image->bytes, image->size);
  free(image->spans.items);
  free(image->functions.items);
  *image = (te_image){0};
}
