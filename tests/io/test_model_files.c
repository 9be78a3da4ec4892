#include "scratch.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void enter_with_model(void) {
    scratch_enter();
    const float points[] = {0, 0, 1, 0, 10, 1, 11, 0};
    const char *const labels[] = {"a", "a", "b", "b"};
    const mercer_samples samples = {{points, 4, 2, 0, MERCER_F32}, 0, 0, labels};
    mercer_buffer model = {0};
    SUCCEEDS(mercer_fit(&context, &(mercer_fit_options){.method = "pca"}, &samples, &model));
    SUCCEEDS(mercer_model_save(&context, "model", &model));
    mercer_buffer_free(&context, &model);
}

TestSuite(model_files, .init = enter_with_model, .fini = scratch_leave);

static size_t count_samples(void) {
    mercer_model model;
    mercer_model_info info;
    SUCCEEDS(mercer_model_load(&context, "model", &model));
    SUCCEEDS(mercer_model_describe(&context, &model, &info));
    mercer_model_unload(&model);
    return info.samples;
}

static mercer_status enrol_point(mercer_context *own, const mercer_model *model, void *point,
                                 mercer_buffer *out) {
    const char *const label = "c";
    return mercer_enroll(own, model, &(mercer_samples){{point, 1, 2, 0, MERCER_F32}, 0, 0, &label},
                         out);
}

Test(model_files, concurrent_updates_all_arrive) {
    enum { WRITERS = 4, UPDATES = 3 };
    chmod("model", 0600);
    pid_t children[WRITERS];
    for (int writer = 0; writer < WRITERS; writer++) {
        children[writer] = fork();
        for (int i = 0; children[writer] == 0; i++) {
            float point[] = {(float)writer, (float)(20 + i)};
            if (i == UPDATES || mercer_model_update(NULL, "model", enrol_point, point) != MERCER_OK)
                _exit(i != UPDATES);
        }
    }
    for (int writer = 0, status = 0; writer < WRITERS; writer++)
        cr_assert(waitpid(children[writer], &status, 0) > 0 && status == 0);
    cr_assert_eq(count_samples(), 4 + WRITERS * UPDATES);
    struct stat facts;
    cr_assert(stat("model", &facts) == 0 && (facts.st_mode & 0777) == 0600);
    cr_assert_eq(count_files("."), 1);
}

Test(model_files, a_failed_update_changes_nothing_and_unlocks) {
    float point[] = {NAN, 0};
    cr_assert_eq(mercer_model_update(&context, "model", enrol_point, point),
                 MERCER_ERROR_NOT_FINITE);
    cr_assert_eq(count_samples(), 4);
    point[0] = 5;
    SUCCEEDS(mercer_model_update(&context, "model", enrol_point, point));
    cr_assert_eq(count_samples(), 5);
}

Test(model_files, what_is_not_a_whole_model_is_named) {
    mercer_model model;
    shell("head -c 100 model >short && : >empty");
    FAILS_WITH(mercer_model_load(&context, "short", &model), "short: ");
    FAILS_WITH(mercer_model_load(&context, "empty", &model), "empty: not a Mercer model");
    FAILS_WITH(mercer_model_load(&context, ".", &model), "not a plain file");
    FAILS_WITH(mercer_model_load(&context, "absent", &model), "absent: No such file");
}
