/* The stages that methods are made of. */
#ifndef MERCER_RECOG_STAGES_H
#define MERCER_RECOG_STAGES_H

#include "recog/method.h"

/* Appends a step whose output on the training batch is already known. */
void mercer_append_step(mercer_fitting *fitting, const mercer_step *step, mercer_batch output);

/* Appends a step and applies it to the training batch. */
void mercer_apply_step(mercer_job *job, mercer_fitting *fitting, const mercer_step *step);

/* Append one step that keeps at most `dim` components, and set fitting->eigenvalues. The features'
 * columns are orthogonal, with mean 0 and the eigenvalues as squared lengths. */
void mercer_reduce_linear(mercer_job *job, mercer_fitting *fitting, size_t dim);
void mercer_reduce_kernel(mercer_job *job, mercer_fitting *fitting, size_t dim);

/* The papers' stages. */
mercer_stage mercer_stage_pca, mercer_stage_kpca;
mercer_stage mercer_stage_side;    /* 2D-PCA or 2D-KPCA on the side that the options name */
mercer_stage mercer_stage_rows;    /* the same on rows, with dim2d components */
mercer_stage mercer_stage_columns; /* and on columns, as a second branch */
mercer_stage mercer_stage_part;    /* PCA on one branch; the join reports the dimension */
mercer_stage mercer_stage_join;
mercer_stage mercer_stage_both_sides; /* (2D)^2PCA */
mercer_stage mercer_stage_combine, mercer_stage_perturb;

#endif
