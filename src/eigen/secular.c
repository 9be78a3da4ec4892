#include "eigen/secular.h"

/* The rows of mercer_secular.typed. */
enum {
    SECULAR_POLES,
    SECULAR_WEIGHTS,
    SECULAR_ORIGINS,
    SECULAR_OFFSETS,
    SECULAR_FACTORS,
    SECULAR_COLUMN_POLES,
    SECULAR_COLUMN_Z,
    SECULAR_ROWS
};

mercer_secular mercer_secular_take(mercer_job *job, size_t capacity, mercer_type type) {
    mercer_secular secular = {.kernels = mercer_dense_of(job, type)};
    secular.d = mercer_take(job, capacity, sizeof *secular.d);
    secular.z = mercer_take(job, capacity, sizeof *secular.z);
    secular.values = mercer_take(job, capacity, sizeof *secular.values);
    secular.ranked = mercer_take(job, capacity, sizeof *secular.ranked);
    secular.pole = mercer_take(job, capacity, sizeof *secular.pole);
    secular.column = mercer_take(job, capacity, sizeof *secular.column);
    secular.last_entry = mercer_take(job, capacity, sizeof *secular.last_entry);
    secular.typed = mercer_take_array(job, SECULAR_ROWS,
                                      mercer_pad(capacity + 1, secular.kernels->lanes), type);
    return secular;
}

/* Sorts the entries into negligible ones and groups, and writes the poles and weights. Afterwards
 * d holds the eigenvalue of each entry that needs no root. */
static void deflate(mercer_secular *secular) {
    const mercer_array typed = secular->typed;
    const size_t count = secular->count;
    mercer_real *const d = secular->d;
    mercer_real total = 0;
    for (size_t i = 0; i < count; i++)
        total += secular->z[i] * secular->z[i];
    const mercer_real norm = mercer_larger(secular->norm, mercer_larger(d[0], -d[count - 1]));
    const mercer_real tolerance = mercer_epsilon(typed.type) * norm, limit = tolerance * tolerance;

    size_t poles = 0, previous = 0;
    mercer_real group_weight = 0;
    for (size_t i = 0; i < count; i++) {
        mercer_real weight = secular->z[i] * secular->z[i];
        secular->pole[i] = MERCER_NONE;
        if (weight * total <= limit / 4)
            continue;
        /* Rotating the group's z into this entry leaves a coupling of gap * sine * cosine. */
        const mercer_real gap = d[previous] - d[i], inverse = 1 / (group_weight + weight);
        const mercer_real share = group_weight * inverse;
        if (poles > 0 && gap * gap * share * (weight * inverse) <= limit / 2) {
            d[previous] -= gap * share;
            d[i] += gap * share;
            weight += group_weight;
            poles--;
        }
        mercer_set(typed, SECULAR_POLES, poles, d[i]);
        mercer_set(typed, SECULAR_WEIGHTS, poles, weight);
        secular->last_entry[poles] = previous = i;
        secular->pole[i] = poles++;
        group_weight = weight;
    }
    mercer_set(typed, SECULAR_POLES, poles, d[previous] - 4 * (total + tolerance));
    mercer_set(typed, SECULAR_WEIGHTS, poles, 0);
    secular->pole_count = poles;
}

/* Vectors are orthogonal for any input once z is refitted to the computed roots, but that takes all
 * the roots. When few are wanted and their vectors are insensitive, z serves as it is. */
static void find_roots(mercer_secular *secular, size_t wanted, bool with_vectors) {
    const mercer_array typed = secular->typed;
    const mercer_secular_equation equation = {
        secular->pole_count, mercer_at(typed, SECULAR_POLES, 0),
        mercer_at(typed, SECULAR_WEIGHTS, 0), mercer_at(typed, SECULAR_ORIGINS, 0),
        mercer_at(typed, SECULAR_OFFSETS, 0)};
    const mercer_real sensitivity = secular->kernels->roots(&equation, wanted);
    const bool partial = wanted < equation.count;
    if (!with_vectors || (partial && sensitivity <= (typed.type == MERCER_F32 ? 16 : 256)))
        return;
    if (partial)
        secular->kernels->roots(&equation, equation.count);
    secular->kernels->refit(&equation, mercer_at(typed, SECULAR_FACTORS, 0));
    for (size_t i = 0; i < secular->count; i++)
        if (secular->pole[i] != MERCER_NONE)
            secular->z[i] *= mercer_get(typed, SECULAR_FACTORS, secular->pole[i]);
}

static bool gives_root(const mercer_secular *secular, size_t entry) {
    const size_t pole = secular->pole[entry];
    return pole != MERCER_NONE && secular->last_entry[pole] == entry;
}

void mercer_secular_solve(mercer_secular *secular, size_t wanted, bool with_vectors) {
    deflate(secular);
    const size_t roots = mercer_min(wanted, secular->pole_count);
    find_roots(secular, roots, with_vectors);

    size_t known = 0;
    for (size_t i = 0; i < secular->count; i++) {
        const size_t pole = secular->pole[i];
        if (!gives_root(secular, i))
            secular->values[known] = secular->d[i];
        else if (pole < roots)
            secular->values[known] = mercer_get(secular->typed, SECULAR_ORIGINS, pole) +
                                     mercer_get(secular->typed, SECULAR_OFFSETS, pole);
        else
            continue;
        secular->ranked[known++] = i;
    }
    mercer_rank_values(secular->values, secular->ranked, known);
}

void mercer_secular_arrange(mercer_secular *secular, size_t columns) {
    const mercer_array typed = secular->typed;
    const mercer_real far_pole = REAL(0x1p60F);
    secular->columns = columns;
    for (size_t i = 0; i < mercer_pad(columns, secular->kernels->lanes); i++) {
        mercer_set(typed, SECULAR_COLUMN_POLES, i, far_pole);
        mercer_set(typed, SECULAR_COLUMN_Z, i, 0);
    }
    /* Every member of a group takes its pole, which undoes the rotations within it. */
    for (size_t i = 0; i < secular->count; i++) {
        if (secular->pole[i] == MERCER_NONE)
            continue;
        const mercer_real pole = mercer_get(typed, SECULAR_POLES, secular->pole[i]);
        mercer_set(typed, SECULAR_COLUMN_POLES, secular->column[i], pole);
        mercer_set(typed, SECULAR_COLUMN_Z, secular->column[i], secular->z[i]);
    }
}

/* In the plane of the next member's axis and of the group's z up to `entry`, orthogonal to z. */
static void write_group_vector(const mercer_secular *secular, size_t entry, mercer_array vectors,
                               size_t row) {
    const size_t pole = secular->pole[entry];
    const size_t first = pole > 0 ? secular->last_entry[pole - 1] + 1 : 0;
    const mercer_real *z = secular->z;
    size_t next = entry + 1;
    while (secular->pole[next] != pole)
        next++;
    mercer_real weight = 0;
    for (size_t i = first; i <= entry; i++)
        weight += secular->pole[i] == pole ? z[i] * z[i] : 0;
    const mercer_real before = REAL_MATH(sqrt)(weight);
    const mercer_real after = REAL_MATH(sqrt)(weight + z[next] * z[next]);
    const mercer_real factor = z[next] / after / before;

    memset(mercer_at(vectors, row, 0), 0, secular->columns * mercer_type_size(vectors.type));
    for (size_t i = first; i <= entry; i++)
        if (secular->pole[i] == pole)
            mercer_set(vectors, row, secular->column[i], z[i] * factor);
    mercer_set(vectors, row, secular->column[next], -before / after);
}

void mercer_secular_vector(const mercer_secular *secular, size_t entry, mercer_array vectors,
                           size_t row) {
    const mercer_array typed = secular->typed;
    const size_t pole = secular->pole[entry];
    if (gives_root(secular, entry))
        secular->kernels->direction(
            mercer_at(vectors, row, 0), mercer_at(typed, SECULAR_COLUMN_POLES, 0),
            mercer_at(typed, SECULAR_COLUMN_Z, 0), secular->columns,
            mercer_get(typed, SECULAR_ORIGINS, pole), mercer_get(typed, SECULAR_OFFSETS, pole));
    else
        write_group_vector(secular, entry, vectors, row);
}
