/* Distances between features. Cosine distance is 1 - cos. The metric is never the default one. */
#ifndef MERCER_RECOG_METRIC_H
#define MERCER_RECOG_METRIC_H

#include "recog/chain.h"

/* Features in the form that the two functions below take: as they are for the Euclidean metric,
 * else a copy in the job's memory. */
mercer_batch mercer_metric_prepare(mercer_job *job, mercer_metric metric, mercer_batch features);

/* out[i][j] = the distance from probe i to gallery row j. `out` has the features' type. */
void mercer_metric_distances(mercer_job *job, mercer_metric metric, mercer_batch probes,
                             mercer_batch gallery, mercer_array out);

/* mercer_find_nearest() under the metric. */
void mercer_metric_nearest(mercer_job *job, mercer_metric metric, mercer_batch probes,
                           mercer_batch gallery, const uint32_t *groups, size_t count,
                           mercer_neighbour *out);

/* out[i][j] = the squared Euclidean distance between normalised samples of any types. */
void mercer_squared_distances(mercer_job *job, mercer_normalize normalize, mercer_batch probes,
                              mercer_batch gallery, mercer_array out);

#endif
