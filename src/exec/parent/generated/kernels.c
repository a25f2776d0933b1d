/* Names each generated kernel from its process's jitdump file or perf map, or else by its number. */
#include "exec/parent/generated/kernels.h"
#include "base/list.h"
#include "exec/parent/generated/symbols.h"
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_JITDUMPS = 1024, SUFFIX_BYTES = 16 };

typedef struct kernel {
  int32_t process;
  uint64_t address;
  te_jit_symbol symbol;
  uint32_t ordinal; /* among the symbols of its name, from 1 */
  char name[TE_JIT_NAME_BYTES + SUFFIX_BYTES];
} kernel;

typedef struct jitdump {
  int32_t process;
  char path[TE_SESSION_PATH];
} jitdump;

struct te_generated {
  time_t started;
  TE_LIST(jitdump) jitdumps;
  kernel *kernels[TE_SESSION_KERNELS];
};

te_generated *te_generated_create(void) {
  te_generated *generated = calloc(1, sizeof *generated);
  if (generated) generated->started = time(NULL);
  return generated;
}

void te_generated_free(te_generated *generated) {
  if (!generated) return;
  free(generated->jitdumps.items);
  for (uint32_t i = 0; i < TE_SESSION_KERNELS; i++) {
    if (generated->kernels[i]) free(generated->kernels[i]->symbol.lines);
    free(generated->kernels[i]);
  }
  free(generated);
}

/* /tmp may hold anything under the name, such as the map of an earlier process with the same id. */
static FILE *open_if_recent(const te_generated *generated, const char *path) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat file;
  if (descriptor < 0) return NULL;
  const bool usable =
      fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_mtime >= generated->started;
  FILE *stream = usable ? fdopen(descriptor, "rb") : NULL;
  if (!stream) close(descriptor);
  return stream;
}

/* oneDNN gives all its kernels of a kind one name. Pieces of one symbol keep one. */
static uint32_t ordinal_of(const te_generated *generated, const kernel *own) {
  uint32_t highest = 0;
  for (uint32_t i = 0; i < TE_SESSION_KERNELS; i++) {
    const kernel *other = generated->kernels[i];
    if (!other || other == own || strcmp(other->symbol.name, own->symbol.name) != 0) continue;
    if (other->symbol.start == own->symbol.start) return other->ordinal;
    if (other->process == own->process && other->ordinal > highest) highest = other->ordinal;
  }
  return highest + 1;
}

static void look_for_name(const te_generated *generated, kernel *own) {
  char map[32];
  snprintf(map, sizeof map, "/tmp/perf-%" PRId32 ".map", own->process);
  FILE *in;
  for (uint64_t i = 0; i < generated->jitdumps.count; i++) {
    const jitdump *file = &generated->jitdumps.items[i];
    if (file->process != own->process || !(in = open_if_recent(generated, file->path))) continue;
    te_find_in_jitdump(in, own->address, &own->symbol);
    fclose(in);
  }
  if (!*own->symbol.name && (in = open_if_recent(generated, map))) {
    te_find_in_perf_map(in, own->address, &own->symbol);
    fclose(in);
  }
  if (!*own->symbol.name) return;
  own->ordinal = ordinal_of(generated, own);
  const int length = snprintf(own->name, sizeof own->name, "%s", own->symbol.name);
  if (own->ordinal > 1) snprintf(own->name + length, SUFFIX_BYTES, " #%" PRIu32, own->ordinal);
}

static void note_jitdump(te_generated *generated, const te_message *message) {
  jitdump added = {.process = message->process};
  memcpy(added.path, message->text, sizeof added.path - 1);
  if (generated->jitdumps.count < MOST_JITDUMPS) (void)TE_LIST_ADD(generated->jitdumps, added);
}

void te_generated_note(te_generated *generated, const te_message *message) {
  const uint32_t number = te_site_kernel(message->site);
  if (message->kind == TE_MESSAGE_JITDUMP) note_jitdump(generated, message);
  if (message->kind != TE_MESSAGE_KERNEL || !number || generated->kernels[number - 1]) return;
  kernel *added = generated->kernels[number - 1] = calloc(1, sizeof *added);
  if (!added) return;
  added->process = message->process;
  added->address = te_site_address(message->site);
  snprintf(added->name, sizeof added->name, "generated kernel %" PRIu32, number);
  look_for_name(generated, added);
}

void te_generated_look_again(te_generated *generated) {
  for (uint32_t i = 0; i < TE_SESSION_KERNELS; i++)
    if (generated->kernels[i] && !*generated->kernels[i]->symbol.name)
      look_for_name(generated, generated->kernels[i]);
}

te_location te_generated_place(const te_generated *generated, te_site site) {
  const kernel *own = te_site_kernel(site) ? generated->kernels[te_site_kernel(site) - 1] : NULL;
  if (!own) return (te_location){"", "", 0};
  te_location location = te_jit_line(&own->symbol, te_site_address(site));
  location.function = own->name;
  return location;
}
