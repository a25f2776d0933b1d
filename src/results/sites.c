/* Sites, kept as runs of consecutive lines so that a long text trace costs no more than a short one. */
#include "results/sites.h"
#include "base/bisect.h"
#include "base/grow.h"
#include "base/hash.h"

struct te_site_run {
  te_site first;
  te_location location; /* of the first */
  char *names;          /* NULL if it shares those of the run before */
};

static bool have_same_names(te_location x, te_location y) {
  return strcmp(x.file, y.file) == 0 && strcmp(x.function, y.function) == 0;
}

te_site te_sites_add(te_sites *sites, te_location location) {
  const te_location last = te_sites_find(sites, sites->count);
  const bool same_names = sites->count && have_same_names(last, location);
  if (same_names && location.line == last.line + 1) return ++sites->count;
  if (!TE_GROW(sites->runs, sites->run_capacity, sites->run_count + 1)) return 0;
  struct te_site_run run = {sites->count + 1, {last.file, last.function, location.line}, NULL};
  if (!same_names) {
    const size_t file_size = strlen(location.file) + 1, function_size = strlen(location.function) + 1;
    run.names = malloc(file_size + function_size);
    if (!run.names) return 0;
    run.location.file = memcpy(run.names, location.file, file_size);
    run.location.function = memcpy(run.names + file_size, location.function, function_size);
    sites->bytes += file_size + function_size;
  }
  sites->runs[sites->run_count++] = run;
  sites->bytes += sizeof run;
  return ++sites->count;
}

/* It runs before each intrinsic of the drop-in header. */
te_site te_sites_intern(te_sites *sites, te_location location) {
  uint64_t key = te_hash_bytes((uint64_t)location.line << 32, location.file, strlen(location.file));
  if (*location.function) key = te_hash_bytes(key, location.function, strlen(location.function));
  for (te_site site; (site = te_map_get(&sites->interned, key).number) != 0; key++) {
    const te_location known = te_sites_find(sites, site);
    if (known.line == location.line && have_same_names(known, location)) return site;
  }
  const te_site site = te_sites_add(sites, location);
  return site && te_map_put(&sites->interned, key, (te_map_value){site}) ? site : 0;
}

te_location te_sites_find(const te_sites *sites, te_site site) {
  if (site == 0 || site > sites->count) return (te_location){"", "", 0};
  TE_BISECT(next, sites->run_count, sites->runs[next].first <= site);
  te_location location = sites->runs[next - 1].location;
  location.line += (uint32_t)(site - sites->runs[next - 1].first);
  return location;
}

static te_location find(void *context, te_site site) {
  return te_sites_find(context, site);
}

te_locator te_sites_locator(te_sites *sites) {
  return (te_locator){.context = sites, .find = find};
}

void te_sites_free(te_sites *sites) {
  for (uint64_t i = 0; i < sites->run_count; i++) free(sites->runs[i].names);
  free(sites->runs);
  te_map_free(&sites->interned);
  *sites = (te_sites){0};
}
