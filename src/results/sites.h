/* From a site to its file and line. */
#ifndef TE_RESULTS_SITES_H
#define TE_RESULTS_SITES_H

#include "base/map.h"
#include "observe/record.h"

/* Each front end has its own. The names that it returns last as long as its context. */
typedef struct te_locator {
  void *context;
  te_location (*find)(void *context, te_site site);
  const char *(*module)(void *context, te_site site); /* the path of its executable or library; may be NULL */
} te_locator;

/* What a message may refer to. */
typedef struct te_scene {
  te_locator locator;           /* `find` may be NULL */
  const struct te_guest *guest; /* for the names of buffers; may be NULL */
} te_scene;

static inline te_location te_scene_locate(const te_scene *scene, te_site site) {
  return site && scene->locator.find ? scene->locator.find(scene->locator.context, site)
                                     : (te_location){"", "", 0};
}

/* Sites numbered from 1, as a trace defines them. All zero is empty. */
typedef struct te_sites {
  struct te_site_run *runs;
  uint64_t run_count, run_capacity;
  uint64_t count;
  uint64_t bytes;  /* of memory held */
  te_map interned; /* from a hash of the location */
} te_sites;

/* Copies the names. Returns the new site, or 0 when out of memory. */
te_site te_sites_add(te_sites *sites, te_location location);

/* The same, but a location that has been interned before keeps its site. */
te_site te_sites_intern(te_sites *sites, te_location location);

/* An unknown site has empty names and line 0. */
te_location te_sites_find(const te_sites *sites, te_site site);
te_locator te_sites_locator(te_sites *sites);
void te_sites_free(te_sites *sites);

#endif
