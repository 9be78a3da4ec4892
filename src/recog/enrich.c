#include "recog/enrich.h"

#include "recog_kernels.h"

void mercer_combine_images(mercer_job *job, const mercer_step *step, mercer_batch in,
                           mercer_batch out) {
    const size_t mark = mercer_mark(job);
    const mercer_real a = step->parameters[0], b = step->parameters[1], keep = 1 / (1 + a + b);
    const bool converts = in.values.type != MERCER_U8 && in.values.type != out.values.type;
    const mercer_array from = converts ? out.values : in.values;
    mercer_combination work = {.type = from.type,
                               .width = in.width,
                               .height = in.height,
                               .keep = keep * in.unit,
                               .first = a * keep * in.unit,
                               .second = b * keep * in.unit * in.unit};
    work.scratch =
        mercer_take(job, in.width + in.height + mercer_reals(job, out.values.type)->tiles->lanes,
                    2 * mercer_type_size(out.values.type));
    for (size_t i = 0; i < in.values.rows && mercer_live(job); i++) {
        if (converts)
            mercer_copy(job, mercer_rows(out.values, i, 1), mercer_rows(in.values, i, 1));
        work.image = mercer_at(from, i, 0);
        work.out = mercer_at(out.values, i, 0);
        mercer_reals(job, out.values.type)->recog->combine(&work);
    }
    mercer_release(job, mark);
}

/* Poles lie at e^j, from well above 1 down to near the rounding in the Gram matrix. */
enum { POLES_F32 = 3 * MERCER_POLE_GROUP, POLE_ROOM = 5 * MERCER_POLE_GROUP };

/* x^exponent on [0, 1], for exponent > -1. With 0 < b < 1,
 *     x^(b - 1) = c * the integral of e^(b s) / (x + e^s) over all s,
 * and the trapezoid rule with step 1 has a relative error of 2 exp(-2 pi^2), or 5e-9. Each tail of
 * that sum becomes one pole with the same first two moments. `room` holds 2 POLE_ROOM values. */
static mercer_rational power_as_rational(mercer_real exponent, mercer_type precision,
                                         mercer_real *room) {
    mercer_real *const poles = room, *const weights = room + POLE_ROOM;
    mercer_rational f = {poles, weights, 0, 0};
    while ((mercer_real)f.whole < exponent)
        f.whole++;
    const mercer_real b = exponent + 1 - (mercer_real)f.whole, e = REAL(2.718281828459045);
    const mercer_real ratio = REAL_MATH(exp)(b);
    if (ratio <= 1 || ratio >= e) { /* a whole exponent, to rounding */
        f.whole -= ratio <= 1 && f.whole > 0;
        return f;
    }
    const mercer_real highest = precision == MERCER_F32 ? 3 : 6;
    mercer_real pole = REAL_MATH(exp)(highest), weight = REAL_MATH(exp)(b * highest);
    poles[0] = pole * (e * e - ratio) / (e - ratio);
    weights[0] = weight / pole * ratio / (e - ratio) * poles[0];
    for (f.count = 1; f.count + 1 < (precision == MERCER_F32 ? POLES_F32 : POLE_ROOM); f.count++) {
        poles[f.count] = pole;
        weights[f.count] = weight;
        pole /= e;
        weight /= ratio;
    }
    poles[f.count] = pole * e * (ratio - 1) / (e * ratio - 1);
    weights[f.count++] = weight * ratio / (ratio - 1);

    mercer_real at_one = 0; /* c makes the value at x = 1 exact */
    for (size_t j = 0; j < f.count; j++)
        at_one += weights[j] / (1 + poles[j]);
    for (size_t j = 0; j < f.count; j++)
        weights[j] /= at_one;
    return f;
}

/* U S^p V^T = (A A^T)^((p - 1) / 2) A. A tall image is transposed, to keep A A^T small. */
void mercer_perturb_images(mercer_job *job, const mercer_step *step, mercer_batch in,
                           mercer_batch out) {
    const size_t mark = mercer_mark(job);
    const mercer_type type = out.values.type;
    const mercer_real a = step->parameters[0], power = step->parameters[1];
    const size_t lanes = mercer_reals(job, type)->tiles->lanes;
    const size_t order = mercer_min(in.width, in.height), length = mercer_max(in.width, in.height);
    const mercer_array padded_g =
        mercer_take_array(job, order, mercer_round_up(order, lanes), type);
    const mercer_array padded_x =
        mercer_take_array(job, order, mercer_round_up(length, lanes), type);
    const mercer_array x = mercer_cols(padded_x, 0, length);
    const mercer_array upright = in.height > in.width ? mercer_transposed(x) : x;
    mercer_matrix_function work = {padded_g.data, x.data, order, padded_g.cols,
                                   padded_x.cols, {0},    NULL};
    work.scratch = mercer_take(
        job, order * ((MERCER_POLE_GROUP + 1) * lanes + 2 * POLE_ROOM + 2) + padded_g.cols,
        mercer_type_size(type));
    mercer_real *const room = mercer_take(job, POLE_ROOM, 2 * sizeof *room);
    if (mercer_live(job))
        work.f = power_as_rational((power - 1) / 2, type, room);
    mercer_zero(job, padded_g);
    mercer_zero(job, padded_x);

    for (size_t i = 0; i < (mercer_live(job) ? in.values.rows : 1); i++) {
        const mercer_array from = mercer_rows(in.values, i, 1), to = mercer_rows(out.values, i, 1);
        const mercer_real norm =
            mercer_live(job) ? REAL_MATH(sqrt)(mercer_row_squares(job, from, 0)) : 0;
        mercer_blend(job, to, 0, from, norm > 0 ? 1 / norm : 0); /* A A^T gets a trace of 1 */
        mercer_copy(job, upright, mercer_image_at(out, i));
        mercer_product(job, 1, x, x, 0, mercer_cols(padded_g, 0, order), MERCER_FILL_ALL);
        if (mercer_live(job))
            mercer_reals(job, type)->recog->apply_function(&work);
        mercer_copy(job, mercer_image_at(out, i), upright);
        const mercer_real grown =
            norm > 0 ? REAL_MATH(exp)(power * REAL_MATH(log)(norm * in.unit)) : 0;
        mercer_blend(job, to, grown * a / (1 + a), from, in.unit / (1 + a));
    }
    mercer_release(job, mark);
}
