/* mercer reproduce: the experiments of Yang, Ahuja and Kriegman (2000) and of Zhang, Chen and Zhou
 * (2006), with the papers' figures beside ours. */
#include "cli/eval.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { YANG_ROWS = 5, YANG_MOST_DIM = 100, PAIRS = 4, COIL_MOST_DIM = 19, FERET_MOST_DIM = 200 };

typedef struct {
    const char *title;
    cli_table table; /* its first row names the columns */
} report;

static report start_report(const char *title, const char *alignment, const char *columns) {
    report out = {title, {.alignment = alignment}};
    cli_titles(&out.table, columns);
    return out;
}

static void json_report(const report *out) {
    const size_t columns = strlen(out->table.alignment);
    cli_json_object(NULL);
    cli_json_text("title", out->title);
    cli_json_list("rows");
    for (size_t start = columns; start < out->table.count; start += columns) {
        cli_json_object(NULL);
        for (size_t column = 0; column < columns; column++)
            cli_json_text(out->table.cells[column], out->table.cells[start + column]);
        cli_json_close();
    }
    cli_json_close();
    cli_json_close();
}

static void print_reports(const cli_session *session, report *reports, size_t count) {
    if (session->json) {
        cli_json_start(session);
        cli_json_list("tables");
        for (size_t i = 0; i < count; i++)
            json_report(reports + i);
        cli_json_close();
        cli_json_finish(session);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        printf("%s%s\n", i ? "\n" : "", reports[i].title);
        cli_table_print(&reports[i].table);
    }
}

static mercer_dataset read_set(cli_session *session, cli_option option, size_t width, size_t height,
                               const char *label_regex) {
    const mercer_dataset_options options = {
        .width = width, .height = height, .label_regex = label_regex};
    mercer_dataset data;
    cli_check(session,
              mercer_dataset_read(&session->context, session->given[option], &options, &data));
    cli_note("%s: %zu images of %zu classes, at %zux%zu", session->given[option],
             data.samples.values.rows, data.classes, width, height);
    return data;
}

/* ---- Yang ------------------------------------------------------------------------------------ */

typedef struct {
    const char *title;
    cli_option option;
    size_t width, height;
    struct {
        unsigned degree; /* 0 for Eigenfaces */
        size_t dim;
        const char *paper;
    } rows[YANG_ROWS];
} yang_table;

/* Where our copy of Table 3 is illegible, "?" stands for the rate and the dimension is our own. */
static const yang_table yang_tables[] = {
    {"Yang, Table 2: Yale faces at 29x41, leave-one-out error",
     OPTION_YALE,
     29,
     41,
     {{0, 40, "28.49%"},
      {2, 80, "27.27%"},
      {3, 60, "24.24%"},
      {4, 60, "24.85%"},
      {10, 50, "26.01%"}}},
    {"Yang, Table 3: AT&T (ORL) faces at 23x28, leave-one-out error",
     OPTION_ORL,
     23,
     28,
     {{0, 30, "?"}, {2, 50, "?"}, {3, 50, "2.00%"}, {4, 60, "2.25%"}, {10, 80, "2.25%"}}},
};

static report run_yang(cli_session *session, const yang_table *yang) {
    mercer_dataset data = read_set(session, yang->option, yang->width, yang->height, NULL);
    cli_remark_on_uncropped_yale(&data);
    const cli_experiment experiment = {&data, &data, {.type = MERCER_PROTOCOL_LOO}};
    report out = start_report(yang->title, "lrrrrrr", "method,dim,paper,ours,errors,best,best dim");
    for (size_t row = 0; row < YANG_ROWS; row++) {
        const unsigned degree = yang->rows[row].degree;
        const mercer_fit_options options = {
            .method = degree ? "kpca" : "pca",
            .kernel = {.type = degree ? MERCER_KERNEL_POLY : MERCER_KERNEL_DEFAULT,
                       .degree = degree}};
        const cli_scores scores =
            cli_score_method(session, &experiment, options, cli_dim_range(1, YANG_MOST_DIM));
        const mercer_score *best = cli_best_score(&scores);
        const mercer_score *same =
            scores.scores + mercer_min(yang->rows[row].dim, scores.count) - 1;
        cli_cell(&out.table, "%s",
                 degree ? cli_format("Kernel PCA, degree %u", degree) : "Eigenfaces");
        cli_cell(&out.table, "%zu", same->dim);
        cli_cell(&out.table, "%s", yang->rows[row].paper);
        cli_cell(&out.table, "%.2f%%", cli_percent(same->errors, same->total));
        cli_cell(&out.table, "%zu of %zu", same->errors, same->total);
        cli_cell(&out.table, "%.2f%%", cli_percent(best->errors, best->total));
        cli_cell(&out.table, "%zu", best->dim);
    }
    mercer_dataset_free(&data);
    return out;
}

/* ---- Zhang ----------------------------------------------------------------------------------- */

/* Each linear method is followed by its kernel twin. Then come the baselines of Table 1. */
static const struct {
    const char *method, *title;
    double feret_accuracy;
} zhang_methods[] = {
    {"pca", "PCA", 83.0},
    {"kpca", "KPCA", 83.5},
    {"u2d-pca", "U2D-PCA", 84.5},
    {"u2d-kpca", "U2D-KPCA", 89.0},
    {"b2d-pca-1", "B2D-PCA-1", 84.5},
    {"b2d-kpca-1", "B2D-KPCA-1", 89.5},
    {"b2d-pca-2", "B2D-PCA-2", 84.5},
    {"b2d-kpca-2", "B2D-KPCA-2", 89.5},
    {"pc2a", "(PC)^2A", 83.5},
    {"epc2a", "E(PC)^2A", 85.5},
    {"2d2pca", "(2D)^2PCA", 85.0},
};

static const char *const coil_contests[PAIRS] = {"11.3 / 32.6 / 27.1", "33.5 / 16.6 / 20.9",
                                                 "34.1 / 17.7 / 19.2", "28.3 / 19.2 / 23.5"};

static const cli_scores *score_zhang(cli_session *session, const cli_experiment *experiment,
                                     size_t count, size_t most_dim) {
    cli_scores *scores = cli_allocate(count, sizeof *scores);
    for (size_t i = 0; i < count; i++)
        scores[i] = cli_score_method(session, experiment,
                                     (mercer_fit_options){.method = zhang_methods[i].method},
                                     cli_dim_range(1, most_dim));
    return scores;
}

static void plot_pairs(cli_session *session, const cli_scores *scores, const char *set,
                       const char *file) {
    cli_panel panels[PAIRS];
    for (size_t pair = 0; pair < PAIRS; pair++)
        panels[pair] = (cli_panel){cli_format("%s: %s and %s", set, zhang_methods[2 * pair].title,
                                              zhang_methods[2 * pair + 1].title),
                                   scores + 2 * pair, 2};
    const char *folder = session->given[OPTION_OUTPUT] ? session->given[OPTION_OUTPUT] : ".";
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        cli_fail("cannot make the folder %s: %s", folder, strerror(errno));
    const char *path = cli_format("%s/%s", folder, file);
    cli_plot(session, path, panels, PAIRS);
    cli_note("wrote %s", path);
}

/* A sample's pose is the number of earlier samples in its class. */
static const size_t *poses_of(const mercer_samples *samples) {
    size_t *poses = cli_allocate(samples->values.rows, sizeof *poses);
    for (size_t row = 0; row < samples->values.rows; row++)
        for (size_t earlier = row; earlier-- > 0 && poses[row] == 0;)
            if (strcmp(samples->labels[earlier], samples->labels[row]) == 0)
                poses[row] = poses[earlier] + 1;
    return poses;
}

/* At how many poses the kernel method names more objects than its twin, as many, and fewer; as a
 * mean over the dimensions. */
static const char *contest(const cli_scores *linear, const cli_scores *kernel, const size_t *poses,
                           size_t rows) {
    const size_t levels = mercer_min(linear->count, kernel->count);
    size_t last_pose = 0, tally[3] = {0};
    for (size_t row = 0; row < rows; row++)
        last_pose = mercer_max(last_pose, poses[row]);
    for (size_t level = 0; level < levels; level++) {
        int *lead = cli_allocate(last_pose + 1, sizeof *lead);
        for (size_t row = 0; row < rows; row++)
            lead[poses[row]] += (kernel->scores[level].outcomes[row].rank == 1) -
                                (linear->scores[level].outcomes[row].rank == 1);
        for (size_t pose = 1; pose <= last_pose; pose++)
            tally[lead[pose] > 0 ? 0 : lead[pose] == 0 ? 1 : 2]++;
    }
    return cli_format("%4.1f / %4.1f / %4.1f", (double)tally[0] / (double)levels,
                      (double)tally[1] / (double)levels, (double)tally[2] / (double)levels);
}

static report run_coil(cli_session *session) {
    mercer_dataset data = read_set(session, OPTION_COIL, 64, 64, NULL);
    const cli_experiment experiment = {&data, &data, {.type = MERCER_PROTOCOL_FIRST, .count = 1}};
    const cli_scores *scores = score_zhang(session, &experiment, 2 * PAIRS, COIL_MOST_DIM);
    const size_t *poses = poses_of(&data.samples);
    report out = start_report(
        "Zhang, Table 2: COIL-20 at 64x64, poses won / tied / lost by the kernel method", "lrr",
        "match,paper,ours");
    for (size_t pair = 0; pair < PAIRS; pair++) {
        cli_cell(&out.table, "%s vs %s", zhang_methods[2 * pair + 1].title,
                 zhang_methods[2 * pair].title);
        cli_cell(&out.table, "%s", coil_contests[pair]);
        cli_cell(
            &out.table, "%s",
            contest(scores + 2 * pair, scores + 2 * pair + 1, poses, data.samples.values.rows));
    }
    plot_pairs(session, scores, "COIL-20", "zhang-figure-2.svg");
    mercer_dataset_free(&data);
    return out;
}

static report run_feret(cli_session *session) {
    static const char subject[] = "^([0-9]{5})";
    mercer_dataset gallery = read_set(session, OPTION_FERET_FA, 60, 60, subject);
    mercer_dataset probes = read_set(session, OPTION_FERET_FB, 60, 60, subject);
    const cli_experiment experiment = {
        &gallery, &probes, {.type = MERCER_PROTOCOL_TEST, .test = &probes.samples}};
    const cli_scores *scores =
        score_zhang(session, &experiment, MERCER_COUNT(zhang_methods), FERET_MOST_DIM);
    report out = start_report(
        cli_format("Zhang, Table 1: best accuracy at 60x60. Paper: 200 FERET subjects; ours: the "
                   "%zu given",
                   gallery.classes),
        "lrrr", "method,paper,ours,best dim");
    for (size_t i = 0; i < MERCER_COUNT(zhang_methods); i++) {
        const mercer_score *best = cli_best_score(scores + i);
        cli_cell(&out.table, "%s", zhang_methods[i].title);
        cli_cell(&out.table, "%.1f%%", zhang_methods[i].feret_accuracy);
        cli_cell(&out.table, "%.1f%%", cli_percent(best->total - best->errors, best->total));
        cli_cell(&out.table, "%zu", best->dim);
    }
    plot_pairs(session, scores, "fa/fb", "zhang-figure-1.svg");
    mercer_dataset_free(&probes);
    mercer_dataset_free(&gallery);
    return out;
}

static void run_reproduce(cli_session *session) {
    const char *const *given = session->given;
    const bool picks_best = given[OPTION_ORL] || given[OPTION_YALE] || given[OPTION_FERET_FA];
    if (!given[OPTION_FERET_FA] != !given[OPTION_FERET_FB])
        cli_wrong_usage(session, "--feret-fa and --feret-fb go together");
    if (!picks_best && !given[OPTION_COIL])
        cli_wrong_usage(session, "give at least one of --orl, --yale, --coil, or --feret-fa with "
                                 "--feret-fb (for make: ORL=, YALE=, COIL=, FERET_FA=, FERET_FB=)");
    report reports[4];
    size_t count = 0;
    for (size_t i = 0; i < MERCER_COUNT(yang_tables); i++)
        if (given[yang_tables[i].option])
            reports[count++] = run_yang(session, yang_tables + i);
    if (given[OPTION_FERET_FA])
        reports[count++] = run_feret(session);
    if (given[OPTION_COIL])
        reports[count++] = run_coil(session);
    print_reports(session, reports, count);
    if (picks_best)
        cli_note("a best figure is optimistic, as its dimension was picked on the same probes; so "
                 "were the dimensions in Yang's tables");
}

const cli_command cli_reproduce = {
    .name = "reproduce",
    .synopsis = "[-o DIR] [OPTION...]",
    .summary = "rerun the experiments of the two papers",
    .description = "Prints the tables of Yang et al. (2000) and Zhang et al. (2006) for the image\n"
                   "sets that you give, with the papers' figures beside ours, and draws Zhang's\n"
                   "figures in DIR (default: here).\n",
    .example = "reproduce --orl att_faces/ --coil coil-20-proc/ -o figures/",
    .options = TAKES(OPTION_OUTPUT) | TAKES_RANGE(OPTION_ORL, OPTION_FERET_FB),
    .run = run_reproduce,
};
