/* Runs one trace under all four floating-point models of DPAS at once, and measures how far they part. */
#ifndef TE_TRACE_XE_MODELS_H
#define TE_TRACE_XE_MODELS_H

#include "trace/replay.h"

enum { TE_RESULT_BYTES = 32 /* the shortest row of D */ };

/* How far a model's results lie from those of `exact`. */
typedef struct te_model_distance {
  uint64_t differing;
  uint64_t not_finite; /* differing, with an infinity or NaN on either side; left out of the rest */
  uint64_t ulp;
  double absolute, relative; /* a result whose exact value is zero has no relative error */
} te_model_distance;

/* Only finished results count: those that no later DPAS takes as its C before anything else uses them. */
typedef struct te_models {
  te_replay replays[TE_DPAS_MODELS]; /* in the order of te_dpas_models */
  te_model_distance distances[TE_DPAS_MODELS];
  uint64_t results;
  double largest; /* finite magnitude, under `exact` */
  struct {
    bool waiting;
    tileemu_type type;
  } unfinished[TE_GRF_MAX * TE_GRF_BYTES / TE_RESULT_BYTES]; /* of the current thread */
} te_models;

/* NULL when out of memory. Each model has its own memory, under its own copy of the limits. */
te_models *te_models_create(const te_overrides *overrides, const te_limits *limits);

/* Expectations that fail are only counted, in each replay. False after an error. */
bool te_models_apply(te_models *models, const te_record *record, te_error *error);

/* Counts the results that are still in registers. */
void te_models_finish(te_models *models);
void te_models_free(te_models *models);

#endif
