/* Divide and conquer for a tridiagonal matrix, level by level from the leaves.
 *
 * Tearing T at a coupling e gives T = diag(T1, T2) - |e| v v^T, where v is 1 in the last row of T1
 * and -sign(e) in the first of T2. In the halves' eigenvectors that is diag(d) - z z^T. The last
 * merge forms only the wanted vectors. */
#include "eigen/secular.h"

#include "gram/gram.h"

enum { DIVIDE_CACHED_HALF = 256 }; /* the largest half that is multiplied without packing */

/* A node of rows first to end - 1 keeps its ranking in that part of `values` and `order`, and its
 * vectors, each end - first long, in those rows of its level's array. */
typedef struct {
    size_t n, levels;
    mercer_real *values, *off, norm;
    size_t *order;
    mercer_array rows[2]; /* for even and odd levels; the whole matrix is level 0 */

    mercer_secular secular;
    size_t *source;      /* for each entry of a merge, the row of its vector */
    size_t *entry_at;    /* the inverse */
    mercer_array mixing; /* the eigenvectors of diag(d) - z z^T */
} divide_tree;

typedef struct {
    size_t first, middle, end;
    size_t wanted;
    mercer_array from, to;
} divide_merge;

static size_t node_start(const divide_tree *tree, size_t level, size_t node) {
    return (size_t)((uint64_t)tree->n * node >> level);
}

static size_t largest_node(size_t n, size_t level) {
    return ((n - 1) >> level) + 1;
}

static void solve_leaves(mercer_job *job, divide_tree *tree) {
    const size_t level = tree->levels, leaves = (size_t)1 << level;
    const mercer_array rows = tree->rows[level % 2];
    mercer_real *const d = tree->values;
    tree->norm = REAL_MATH(fabs)(d[tree->n - 1]);
    for (size_t i = 0; i + 1 < tree->n; i++)
        tree->norm = mercer_larger(
            tree->norm, mercer_larger(REAL_MATH(fabs)(d[i]), REAL_MATH(fabs)(tree->off[i])));
    const mercer_real tolerance = mercer_epsilon(rows.type) / 4 * tree->norm;

    for (size_t leaf = 0; leaf < leaves; leaf++) {
        const size_t first = node_start(tree, level, leaf), end = node_start(tree, level, leaf + 1);
        if (end < tree->n) {
            d[end - 1] += REAL_MATH(fabs)(tree->off[end - 1]);
            d[end] += REAL_MATH(fabs)(tree->off[end - 1]);
        }
        if (!mercer_dense_of(job, rows.type)
                 ->ql(d + first, tree->off + first, end - first, tolerance,
                      mercer_at(rows, first, 0), rows.row_step))
            mercer_fail(job, MERCER_ERROR_NOT_CONVERGED, "the QL iteration did not converge");
        for (size_t i = first; i < end; i++)
            tree->order[i] = i;
        mercer_rank_values(d + first, tree->order + first, end - first);
    }
}

/* Interleaves the halves' rankings into d and z. */
static void pose_merge(divide_tree *tree, const divide_merge *merge) {
    mercer_secular *secular = &tree->secular;
    const mercer_real coupling = tree->off[merge->middle - 1];
    const mercer_real root = REAL_MATH(sqrt)(REAL_MATH(fabs)(coupling));
    const size_t last_column = merge->middle - merge->first - 1;
    size_t upper = merge->first, lower = merge->middle;
    secular->count = merge->end - merge->first;
    secular->norm = tree->norm;
    for (size_t i = 0; i < secular->count; i++) {
        const bool from_upper = lower == merge->end || (upper < merge->middle &&
                                                        tree->values[upper] >= tree->values[lower]);
        const size_t rank = from_upper ? upper++ : lower++, row = tree->order[rank];
        secular->d[i] = tree->values[rank];
        secular->z[i] = mercer_get(merge->from, row, from_upper ? last_column : 0) *
                        (from_upper || coupling < 0 ? root : -root);
        tree->source[i] = row;
        tree->entry_at[row] = i;
    }
}

/* Carries over a vector that the merge does not change. */
static void pass_vector_on(const divide_merge *merge, size_t from_row, size_t to_row) {
    const size_t size = mercer_type_size(merge->to.type), upper = merge->middle - merge->first;
    const bool in_upper = from_row < merge->middle;
    memset(mercer_at(merge->to, to_row, 0), 0, (merge->end - merge->first) * size);
    memcpy(mercer_at(merge->to, to_row, in_upper ? 0 : upper), mercer_at(merge->from, from_row, 0),
           (in_upper ? upper : merge->end - merge->middle) * size);
}

/* Moves the vectors of one half that take part in the merge to its first rows, gives them columns
 * from `column` on, and returns how many there are. */
static size_t compact_half(divide_tree *tree, mercer_array from, size_t first, size_t end,
                           size_t column) {
    const size_t bytes = (end - first) * mercer_type_size(from.type);
    const size_t *pole = tree->secular.pole, *entry_at = tree->entry_at;
    size_t row = first;
    for (; row < end; row++) {
        size_t entry = entry_at[row];
        while (pole[entry] == MERCER_NONE && --end > row)
            entry = entry_at[end];
        if (end == row)
            break;
        if (entry != entry_at[row])
            memcpy(mercer_at(from, row, 0), mercer_at(from, end, 0), bytes);
        tree->secular.column[entry] = column + row - first;
    }
    return row - first;
}

/* Ranks the wanted pairs, and gives those that need a product the first rows. Returns how many
 * those are. */
static size_t place_vectors(divide_tree *tree, const divide_merge *merge) {
    const mercer_secular *secular = &tree->secular;
    size_t mixed = merge->first, unchanged = merge->first + merge->wanted;
    for (size_t i = 0; i < merge->wanted; i++) {
        const size_t entry = secular->ranked[i];
        const bool changes = secular->pole[entry] != MERCER_NONE;
        tree->order[merge->first + i] = changes ? mixed++ : --unchanged;
        if (!changes)
            pass_vector_on(merge, tree->source[entry], unchanged);
    }
    return mixed - merge->first;
}

static void mix_half(mercer_job *job, mercer_array mixing, mercer_array from, mercer_array to) {
    if (to.cols > DIVIDE_CACHED_HALF && mixing.rows > 0 && mixing.cols > 0) {
        mercer_multiply(job, mixing, from, to);
    } else if (mercer_live(job)) {
        const mercer_mix_work work = {to.rows,         mixing.cols,   to.cols,
                                      mixing.data,     from.data,     to.data,
                                      mixing.row_step, from.row_step, to.row_step};
        mercer_dense_of(job, to.type)->mix(&work);
    }
}

static void merge_halves(mercer_job *job, divide_tree *tree, const divide_merge *merge,
                         bool with_vectors) {
    mercer_secular *secular = &tree->secular;
    const size_t upper = merge->middle - merge->first, lower = merge->end - merge->middle;
    if (mercer_live(job)) {
        pose_merge(tree, merge);
        mercer_secular_solve(secular, merge->wanted, with_vectors);
        memcpy(tree->values + merge->first, secular->values, merge->wanted * sizeof *tree->values);
    }
    if (!with_vectors)
        return;

    size_t mixed = merge->wanted, upper_used = upper, lower_used = lower;
    if (mercer_live(job)) {
        mixed = place_vectors(tree, merge);
        upper_used = compact_half(tree, merge->from, merge->first, merge->middle, 0);
        lower_used = compact_half(tree, merge->from, merge->middle, merge->end, upper_used);
        mercer_secular_arrange(secular, upper_used + lower_used);
    }
    mercer_array mixing = mercer_dense(tree->mixing.data, mixed, upper + lower, merge->to.type);
    mixing.row_step = mercer_pad(mixing.cols, secular->kernels->lanes);
    for (size_t i = 0; i < merge->wanted && mercer_live(job); i++) {
        const size_t row = tree->order[merge->first + i] - merge->first;
        if (row < mixed)
            mercer_secular_vector(secular, secular->ranked[i], mixing, row);
    }
    mix_half(job, mercer_cols(mixing, 0, upper_used),
             mercer_slice(merge->from, merge->first, 0, upper_used, upper),
             mercer_slice(merge->to, merge->first, 0, mixed, upper));
    mix_half(job, mercer_cols(mixing, upper_used, lower_used),
             mercer_slice(merge->from, merge->middle, 0, lower_used, lower),
             mercer_slice(merge->to, merge->first, upper, mixed, lower));
}

static void merge_level(mercer_job *job, divide_tree *tree, size_t level, size_t k,
                        bool with_vectors) {
    const size_t nodes = (size_t)1 << level;
    /* A dry run needs only the last node, which is one of the largest. */
    for (size_t node = mercer_live(job) ? 0 : nodes - 1; node < nodes; node++) {
        divide_merge merge = {.first = node_start(tree, level, node),
                              .middle = node_start(tree, level + 1, 2 * node + 1),
                              .end = node_start(tree, level, node + 1),
                              .from = tree->rows[(level + 1) % 2],
                              .to = tree->rows[level % 2]};
        merge.wanted = level == 0 ? k : merge.end - merge.first;
        merge_halves(job, tree, &merge, with_vectors || level > 0);
    }
}

/* Takes the arrays and runs the merges for a tree of more than one leaf. */
static mercer_array conquer(mercer_job *job, divide_tree *tree, size_t k, bool with_vectors,
                            mercer_array spare) {
    const mercer_type type = spare.type;
    const size_t n = tree->n, lanes = mercer_dense_of(job, type)->lanes;
    const size_t half = mercer_pad(largest_node(n, 1), lanes), whole = mercer_pad(n, lanes);
    const size_t quarter = mercer_pad(largest_node(n, 2), lanes);
    const size_t result_size = with_vectors ? mercer_times(k, whole) : 0;

    /* The result takes the place of the even levels, which are done by then. */
    mercer_array result = spare;
    tree->rows[0] = spare;
    if (spare.rows == 0) {
        void *even = mercer_take(job, mercer_max(result_size, mercer_times(n, quarter)),
                                 mercer_type_size(type));
        tree->rows[0] = mercer_dense(even, n, quarter, type);
        result = mercer_dense(even, k, whole, type);
    }
    const size_t mark = mercer_mark(job);
    tree->rows[1] = mercer_take_array(job, n, half, type);
    tree->mixing =
        mercer_take_array(job, 1, mercer_max(result_size, mercer_times(half, half)), type);
    tree->secular = mercer_secular_take(job, n, type);
    tree->source = mercer_take(job, n, sizeof *tree->source);
    tree->entry_at = mercer_take(job, n, sizeof *tree->entry_at);
    if (mercer_live(job))
        solve_leaves(job, tree);
    /* Of the merges, only those with a large product take memory. */
    for (size_t level = tree->levels; level-- > 0;) {
        if (level == 0)
            tree->rows[0] = result;
        if (mercer_live(job) || largest_node(n, level + 1) > DIVIDE_CACHED_HALF)
            merge_level(job, tree, level, k, with_vectors);
    }
    mercer_release(job, mark);
    return result;
}

mercer_ranking mercer_divide_and_conquer(mercer_job *job, mercer_real *diagonal, mercer_real *off,
                                         size_t n, size_t k, bool with_vectors,
                                         mercer_array spare) {
    divide_tree tree;
    tree.n = n;
    tree.values = diagonal;
    tree.off = off;
    tree.order = mercer_take(job, n, sizeof *tree.order);
    tree.levels = 0;
    while (largest_node(n, tree.levels) > MERCER_LEAF_ORDER)
        tree.levels++;
    if (tree.levels > 0)
        return (mercer_ranking){diagonal, tree.order, conquer(job, &tree, k, with_vectors, spare)};

    const size_t lanes = mercer_dense_of(job, spare.type)->lanes;
    tree.rows[0] = mercer_take_array(job, n, mercer_pad(n, lanes), spare.type);
    if (mercer_live(job))
        solve_leaves(job, &tree);
    return (mercer_ranking){diagonal, tree.order, tree.rows[0]};
}
