/* The checker's entry points, and the checks that AMX and Xe share. */
#include "observe/checker.h"

void te_checker_report(te_checker *checker, const te_finding *finding) {
  const te_check_host *host = &checker->host;
  if (host->disabled >> finding->code & 1) return;
  const bool is_new = te_findings_add(host->findings, finding);
  if (host->found) host->found(host->context, finding, is_new);
}

void te_check_bounds(te_checker *checker, te_site site, const te_footprint *footprint, te_access access) {
  (void)checker, (void)site, (void)footprint, (void)access;
}

static void after_step(void *context, const te_machine *machine, const te_event *event) {
  te_checker *checker = context;
  (void)event;
  checker->state.config_site = machine->state.amx.config_site;
}

te_observer te_checker_observer(te_checker *checker) {
  return (te_observer){.context = checker, .after = after_step};
}

void te_checker_wrote(te_checker *checker, te_space space, uint64_t address, uint64_t size) {
  (void)checker, (void)space, (void)address, (void)size;
}

void te_checker_read(te_checker *checker, te_space space, uint64_t address, uint64_t size) {
  (void)checker, (void)space, (void)address, (void)size;
}
