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

/* A block of samples on its way through the steps. */
typedef struct {
    size_t first, rows;
    mercer_step step;
    mercer_batch in, out, aside;
} chain_cursor;

/* Reads step `index` and finds its input and output. A join needs nothing more. */
MERCER_NOINLINE static void chain_advance(mercer_job *job, const chain_run *run, size_t index,
                                          chain_cursor *at) {
    const mercer_step_list *steps = run->steps;
    steps->read(steps->store, index, &at->step);
    const bool joins = at->step.kind == MERCER_STEP_JOIN;
    at->in =
        index == 0 || at->step.forks ? mercer_batch_rows(run->in, at->first, at->rows) : at->out;
    if (index == 0 || at->step.forks)
        at->aside = index == 0 ? at->in : at->out;
    if (index + 1 == steps->count)
        at->out = mercer_batch_rows(run->out, at->first, at->rows);
    else
        at->out =
            mercer_take_batch(job, joins ? mercer_join_shape(at->aside, at->in)
                                         : mercer_step_shape(&at->step, at->in, steps->precision));
    if (joins)
        mercer_join(job, at->aside.values, at->in.values, at->out.values);
}

static void chain_run_block(mercer_job *job, void *argument, size_t block) {
    const chain_run *run = argument;
    const size_t mark = mercer_mark(job);
    chain_cursor at = {.first = block * run->block_rows};
    at.rows = mercer_min(run->block_rows, run->in.values.rows - at.first);
    for (size_t i = 0; i < run->steps->count; i++) {
        chain_advance(job, run, i, &at);
        if (at.step.kind != MERCER_STEP_JOIN)
            mercer_step_write(job, &at.step, at.in, at.out,
                              run->novelty ? run->novelty + at.first : NULL);
    }
    mercer_release(job, mark);
}

/* Takes the output, and returns the number of blocks. */
MERCER_NOINLINE static size_t chain_plan(mercer_job *job, chain_run *run) {
    const size_t rows = run->in.values.rows;
    size_t widest = 1, most = 1;
    run->out = mercer_take_batch(job, chain_trace(run->steps, run->in, &widest));
    if (!mercer_ok(job) || rows == 0)
        return 0;
    if (job->thrift == MERCER_THRIFT_NONE)
        most = mercer_min(CHAIN_BLOCK_ROWS, mercer_ceil_div(CHAIN_BLOCK_BYTES, widest));
    else if (job->thrift != MERCER_THRIFT_LEAST)
        most = CHAIN_THRIFTY_ROWS;
    const size_t blocks = mercer_ceil_div(rows, most);
    run->block_rows = mercer_ceil_div(rows, blocks);
    return blocks;
}

mercer_batch mercer_steps_apply(mercer_job *job, const mercer_step_list *steps, mercer_batch in,
                                mercer_real *novelty) {
    chain_run run = {.steps = steps, .in = in, .novelty = novelty};
    const size_t blocks = chain_plan(job, &run);
    if (blocks == 1) {
        chain_run_block(job, &run, 0);
    } else if (blocks > 1) {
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
