/* From a site to its file and line. */
#ifndef TE_TRACE_SITES_H
#define TE_TRACE_SITES_H

#include "observe/record.h"

/* Each front end has its own. The names that it returns last as long as its context. */
typedef struct te_locator {
  void *context;
  te_location (*find)(void *context, te_site site);
  const char *(*module)(void *context, te_site site); /* the path of its executable or library; may be NULL */
} te_locator;

/* Sites numbered from 1, as a trace defines them. All zero is empty. */
typedef struct te_sites {
  struct te_site_run *runs;
  uint64_t run_count, run_capacity;
  uint64_t count;
  uint64_t bytes; /* of memory held */
} te_sites;

/* Copies the names. Returns the new site, or 0 when out of memory. */
te_site te_sites_add(te_sites *sites, te_location location);

/* An unknown site has empty names and line 0. */
te_location te_sites_find(const te_sites *sites, te_site site);
te_locator te_sites_locator(te_sites *sites);
void te_sites_free(te_sites *sites);

#endif
