/* From the sites of a session to files, lines and functions, through libdw where there is one. */
#include "exec/parent/symbolizer.h"
#include "base/map.h"
#include "base/output.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct module {
  char *path;
  te_debug_info *info; /* may be NULL */
  struct stat file;    /* as it was when `info` mapped it */
} module;

struct te_symbolizer {
  const te_session *session;
  te_map known; /* from a site to its number in `sites` */
  te_sites sites;
  te_generated *generated;
  module modules[TE_SESSION_MODULES];
};

te_symbolizer *te_symbolizer_create(const te_session *session) {
  te_symbolizer *symbolizer = calloc(1, sizeof *symbolizer);
  if (!symbolizer) return NULL;
  symbolizer->session = session;
  symbolizer->generated = te_generated_create();
  if (symbolizer->generated) return symbolizer;
  free(symbolizer);
  return NULL;
}

void te_symbolizer_free(te_symbolizer *symbolizer) {
  if (!symbolizer) return;
  for (uint32_t i = 0; i < TE_SESSION_MODULES; i++) {
    te_debug_info_close(symbolizer->modules[i].info);
    free(symbolizer->modules[i].path);
  }
  te_generated_free(symbolizer->generated);
  te_map_free(&symbolizer->known);
  te_sites_free(&symbolizer->sites);
  free(symbolizer);
}

/* A file that is removed or replaced stays mapped as it was. One that is written over does not, and reading
 * past its new end would be SIGBUS. */
static bool is_overwritten(const module *opened) {
  const struct stat *then = &opened->file;
  struct stat now;
  return stat(opened->path, &now) == 0 && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
         (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
          now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

static const module *find_module(te_symbolizer *symbolizer, uint32_t number) {
  if (number < 1 || number > TE_SESSION_MODULES) return NULL;
  module *found = &symbolizer->modules[number - 1];
  if (!found->path) {
    found->path = strndup(symbolizer->session->modules[number - 1].path, TE_SESSION_PATH);
    if (found->path) te_claim_input(found->path, NULL);
    if (found->path && stat(found->path, &found->file) == 0) found->info = te_debug_info_open(found->path);
  }
  return found->path ? found : NULL;
}

void te_symbolizer_open(te_symbolizer *symbolizer, uint32_t module_number) {
  find_module(symbolizer, module_number);
}

te_generated *te_symbolizer_generated(te_symbolizer *symbolizer) {
  return symbolizer->generated;
}

te_debug_info *te_symbolizer_info(te_symbolizer *symbolizer, te_site site) {
  const module *owner = find_module(symbolizer, te_site_module(site));
  return owner && !is_overwritten(owner) ? owner->info : NULL;
}

te_code_place te_symbolizer_place(te_symbolizer *symbolizer, te_site site) {
  if (te_site_kernel(site)) {
    const te_location location = te_generated_place(symbolizer->generated, site);
    return (te_code_place){.location = location, .function = location.function, .compiler = ""};
  }
  return te_debug_info_at(te_symbolizer_info(symbolizer, site), te_site_address(site));
}

static te_site add_site(te_symbolizer *symbolizer, te_site site) {
  const module *owner = find_module(symbolizer, te_site_module(site));
  const uint64_t address = te_site_address(site);
  te_location location = te_symbolizer_place(symbolizer, site).location;
  char place[TE_SESSION_PATH + 32];
  if (owner)
    snprintf(place, sizeof place, "%s+0x%" PRIx64, owner->path, address);
  else
    snprintf(place, sizeof place, "generated code at 0x%" PRIx64, address);
  if (!location.line) location.file = place;
  return te_sites_add(&symbolizer->sites, location);
}

static te_location locate(void *context, te_site site) {
  te_symbolizer *symbolizer = context;
  te_map_value number = te_map_get(&symbolizer->known, site);
  if (!number.number) {
    number.number = add_site(symbolizer, site);
    if (number.number) te_map_put(&symbolizer->known, site, number);
  }
  return te_sites_find(&symbolizer->sites, number.number);
}

static const char *module_path(void *context, te_site site) {
  return te_symbolizer_module(context, site);
}

te_locator te_symbolizer_locator(te_symbolizer *symbolizer) {
  return (te_locator){symbolizer, locate, module_path};
}

const char *te_symbolizer_module(te_symbolizer *symbolizer, te_site site) {
  const module *owner = find_module(symbolizer, te_site_module(site));
  return owner ? owner->path : "";
}
