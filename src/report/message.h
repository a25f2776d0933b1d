/* The words for faults, findings and failed expectations. Each ends with a newline. */
#ifndef TE_REPORT_MESSAGE_H
#define TE_REPORT_MESSAGE_H

#include "trace/replay.h"
#include <stdio.h>

/* "FILE:LINE", or what is known of it, with no newline. */
void te_print_location(FILE *out, te_location location);
void te_print_site(FILE *out, const te_scene *scene, te_site site);

/* All that explains a fault. It holds no pointer, so it can cross from one process to another. */
typedef struct te_fault_report {
  te_op op;
  te_fault fault;
  te_settings settings;
  te_tile_config config;
  te_site config_site;
  uint8_t config_bytes[TE_CONFIG_BYTES]; /* what a faulting LDTILECFG read */
  uint32_t thread;                       /* 0 leaves it out */
} te_fault_report;

static inline te_fault_report te_fault_report_of(const te_machine *machine, const te_event *event) {
  te_fault_report report = {.op = *event->op,
                            .fault = event->fault,
                            .settings = machine->settings,
                            .config = machine->state.amx.config,
                            .config_site = machine->state.amx.config_site};
  if (event->fault.kind == TILEEMU_FAULT_GP)
    for (uint32_t i = 0; i < TE_CONFIG_BYTES; i++) report.config_bytes[i] = event->config[i];
  return report;
}

/* "FILE:LINE: #UD: the op", then the rule with its values, and the configuration. */
void te_print_fault(FILE *out, const te_scene *scene, const te_fault_report *report);

/* "#UD". */
const char *te_fault_title(tileemu_status kind); /* NULL for any status that a step cannot give */

/* Explains any outcome of te_replay_apply but OK and ERROR. */
void te_print_outcome(FILE *out, const te_replay *replay, te_outcome outcome);

/* What happened and what to do about it, on one line with no place and no newline. */
void te_print_finding_message(FILE *out, const te_scene *scene, const te_finding *finding);

/* What follows the message. */
void te_print_finding_end(FILE *out, te_finding_code code, uint64_t count);

/* "FILE:LINE: severity: message [code]", with the count. */
void te_print_finding(FILE *out, const te_scene *scene, const char *severity, const te_finding *finding);

/* Says how many went unlisted for want of room, if any did. */
void te_print_dropped_findings(FILE *out, const te_findings *findings);

/* All of them, as warnings, and then that. */
void te_print_findings(FILE *out, const te_results *results);

#endif
