/* Runs a chain's steps over a batch, a block of samples at a time. */
#include "recog/chain.h"

enum {
    CHAIN_BLOCK_BYTES = 1 << 20, /* of one step's output, to stay in the cache for the next */
    CHAIN_BLOCK_ROWS = 512,
    CHAIN_THRIFTY_ROWS = 8
};

typedef struct {
    const mercer_step_list *steps;
    mercer_batch in, out;
    mercer_real *novelty;
    size_t block_rows;
} chain_run;

mercer_batch mercer_take_batch(mercer_job *job, mercer_batch shape) {
    shape.values = mercer_take_array(job, shape.values.rows, shape.values.cols, shape.values.type);
    return shape;
}

/* Also finds the bytes per sample of the largest batch that a step works on. */
static mercer_batch chain_trace(const mercer_step_list *steps, mercer_batch in, size_t *widest) {
    mercer_batch current = in, aside = {0};
    for (size_t i = 0; i < steps->count && current.values.cols > 0; i++) {
        mercer_step step;
        steps->read(steps->store, i, &step);
        if (step.forks) {
            aside = current;
            current = in;
        }
        if (step.kind != MERCER_STEP_JOIN)
            current = mercer_step_shape(&step, current, steps->precision);
        else if (aside.values.cols > 0 && current.values.type == steps->precision)
            current = mercer_join_shape(aside, current);
        else
            current.values.cols = 0;
        *widest = mercer_max(
            *widest, mercer_times(current.values.cols, mercer_type_size(current.values.type)));
    }
    return current;
}

mercer_batch mercer_steps_shape(const mercer_step_list *steps, mercer_batch in) {
    size_t widest = 0;
    return chain_trace(steps, in, &widest);
}

static void chain_run_block(mercer_job *job, void *argument, size_t block) {
    const chain_run *run = argument;
    const mercer_step_list *steps = run->steps;
    const size_t first = block * run->block_rows, mark = mercer_mark(job);
    const size_t rows = mercer_min(run->block_rows, run->in.values.rows - first);
    mercer_batch current = mercer_batch_rows(run->in, first, rows), aside = current;
    for (size_t i = 0; i < steps->count; i++) {
        mercer_step step;
        steps->read(steps->store, i, &step);
        if (step.forks) {
            aside = current;
            current = mercer_batch_rows(run->in, first, rows);
        }
        const bool joins = step.kind == MERCER_STEP_JOIN;
        mercer_batch out = mercer_batch_rows(run->out, first, rows);
        if (i + 1 < steps->count)
            out =
                mercer_take_batch(job, joins ? mercer_join_shape(aside, current)
                                             : mercer_step_shape(&step, current, steps->precision));
        if (joins)
            mercer_join(job, aside.values, current.values, out.values);
        else
            mercer_step_write(job, &step, current, out, run->novelty ? run->novelty + first : NULL);
        current = out;
    }
    mercer_release(job, mark);
}

mercer_batch mercer_steps_apply(mercer_job *job, const mercer_step_list *steps, mercer_batch in,
                                mercer_real *novelty) {
    size_t widest = 1;
    chain_run run = {steps, in, mercer_take_batch(job, chain_trace(steps, in, &widest)), novelty,
                     1};
    if (!mercer_ok(job) || in.values.rows == 0)
        return run.out;
    if (job->thrift == MERCER_THRIFT_NONE)
        run.block_rows = mercer_min(CHAIN_BLOCK_ROWS, mercer_ceil_div(CHAIN_BLOCK_BYTES, widest));
    else if (job->thrift != MERCER_THRIFT_LEAST)
        run.block_rows = CHAIN_THRIFTY_ROWS;

    const size_t blocks = mercer_ceil_div(in.values.rows, run.block_rows);
    run.block_rows = mercer_ceil_div(in.values.rows, blocks);
    if (blocks == 1) {
        chain_run_block(job, &run, 0);
    } else {
        const size_t work = mercer_times(mercer_times(in.values.rows, in.values.cols), 64);
        mercer_parallel_jobs(job, mercer_min(blocks, mercer_workers(job, work)), blocks,
                             chain_run_block, &run, "features");
    }
    return run.out;
}

static void chain_read_step(const void *store, size_t index, mercer_step *step) {
    *step = ((const mercer_step *)store)[index];
}

mercer_batch mercer_step_apply(mercer_job *job, const mercer_step *step, mercer_batch in,
                               mercer_type precision, mercer_real *novelty) {
    const mercer_step_list steps = {chain_read_step, step, 1, precision};
    return mercer_steps_apply(job, &steps, in, novelty);
}

mercer_batch mercer_chain_apply(mercer_job *job, const mercer_chain *chain, mercer_batch probes,
                                mercer_real *novelty) {
    const mercer_step_list steps = {chain_read_step, chain->steps, chain->count, chain->precision};
    if (novelty && mercer_live(job))
        memset(novelty, 0, probes.values.rows * sizeof *novelty);
    return mercer_steps_apply(job, &steps, probes, novelty);
}
