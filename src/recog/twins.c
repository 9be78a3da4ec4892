/* Finds identical samples with a hash table. */
#include "recog/trial.h"

typedef struct {
    mercer_array samples;
    size_t *slots, slot_count; /* a row, or MERCER_NONE; never more than half are used */
} twin_table;

static size_t row_hash(const unsigned char *bytes, size_t size) {
    /* Sums of sums depend on position, and cost two additions a word. */
    uint64_t sum = 0, sum_of_sums = 0, word;
    size_t at = 0;
    for (; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        sum += word ^ (word >> 32);
        sum_of_sums += sum;
    }
    word = 0;
    memcpy(&word, bytes + at, size - at);
    sum_of_sums += word;
    sum += mercer_random(&sum_of_sums);
    return (size_t)mercer_random(&sum);
}

/* The slot of a sample identical to `row`, or else the empty one where it belongs. */
static size_t *twin_slot(const twin_table *table, const void *row) {
    const size_t size = table->samples.cols * mercer_type_size(table->samples.type);
    size_t slot = row_hash(row, size) % table->slot_count;
    while (table->slots[slot] != MERCER_NONE &&
           memcmp(mercer_at(table->samples, table->slots[slot], 0), row, size) != 0)
        slot = (slot + 1) % table->slot_count;
    return table->slots + slot;
}

static void link_twins(const twin_table *table, const mercer_twins *twins) {
    memset(table->slots, 0xff, table->slot_count * sizeof *table->slots); /* MERCER_NONE */
    for (size_t row = table->samples.rows; row-- > 0;) {
        size_t *const slot = twin_slot(table, mercer_at(table->samples, row, 0));
        twins->next[row] = *slot;
        twins->eldest[row] = *slot = row;
    }
    for (size_t row = 0; row < table->samples.rows; row++)
        if (twins->next[row] != MERCER_NONE)
            twins->eldest[twins->next[row]] = twins->eldest[row];
}

mercer_twins mercer_twins_find(mercer_job *job, const mercer_plan *plan) {
    const mercer_array samples = plan->samples.batch.values, probes = plan->probes.values;
    const bool separate = plan->type == MERCER_PROTOCOL_TEST;
    mercer_twins twins;
    twins.next = mercer_take(job, samples.rows, sizeof *twins.next);
    twins.eldest = mercer_take(job, samples.rows, sizeof *twins.eldest);
    twins.first = separate ? mercer_take(job, probes.rows, sizeof *twins.first) : twins.eldest;

    const size_t mark = mercer_mark(job);
    twin_table table = {.samples = samples, .slot_count = 2 * samples.rows + 1};
    table.slots = mercer_take(job, table.slot_count, sizeof *table.slots);
    if (mercer_live(job)) {
        link_twins(&table, &twins);
        for (size_t probe = 0; separate && probe < probes.rows; probe++)
            twins.first[probe] = probes.type == samples.type
                                     ? *twin_slot(&table, mercer_at(probes, probe, 0))
                                     : MERCER_NONE;
    }
    mercer_release(job, mark);
    return twins;
}

static size_t first_twin_in_training(const mercer_twins *twins, const mercer_plan *plan, size_t row,
                                     size_t fold) {
    while (row != MERCER_NONE && plan->fold_of[row] == fold)
        row = twins->next[row];
    return row;
}

void mercer_twins_settle(const mercer_twins *twins, const mercer_plan *plan, size_t probe,
                         mercer_outcome *outcome) {
    const size_t fold = mercer_probe_fold(plan, probe);
    outcome->duplicate =
        first_twin_in_training(twins, plan, twins->first[probe], fold) != MERCER_NONE;
    outcome->nearest = first_twin_in_training(twins, plan, twins->eldest[outcome->nearest], fold);
    if (plan->samples.classes[outcome->nearest] == plan->probe_classes[probe])
        outcome->rank = 1;
    else if (outcome->rank == 1)
        outcome->rank = 2;
}
