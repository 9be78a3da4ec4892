/* Verdicts and enrolment with the default method. */
#include "beyond/sets.h"

#include <stdlib.h>
#include <string.h>

static const mercer_fit_options defaults = {0};

typedef struct {
    size_t named, members, accepted, strangers;
} tally;

/* Shows the model every row of the set from `first` on. Its members are `count` classes. */
static void count_verdicts(tally *sum, mercer_model model, const set *all, size_t first,
                           size_t first_class, size_t count) {
    const mercer_samples probes = set_rows(all, first, all->samples.values.rows - first);
    const mercer_match *matches = predicted(model, probes.values);
    for (size_t i = 0; i < probes.values.rows; i++) {
        const size_t own = (first + i) % all->classes;
        const bool member = own >= first_class && own < first_class + count;
        sum->members += member;
        sum->strangers += !member;
        sum->named += matches[i].known && !strcmp(matches[i].label, probes.labels[i]);
        sum->accepted += matches[i].known && !member;
    }
}

static void check_small_galleries(const set *all) {
    const size_t sizes[] = {1, 2, 3, 5}, images[] = {1, 2, 5};
    for (size_t i = 0; i < MERCER_COUNT(sizes) * MERCER_COUNT(images); i++) {
        const size_t size = sizes[i / MERCER_COUNT(images)],
                     each = images[i % MERCER_COUNT(images)];
        tally sum = {0};
        for (size_t first = 0; first < 15; first += 5) {
            const mercer_model model = fitted(defaults, set_classes(all, first, size, each));
            sum.accepted = sum.strangers = 0;
            count_verdicts(&sum, model, all, 5 * all->classes, first, size);
            cr_expect_leq(5 * sum.accepted, sum.strangers,
                          "%zu x %zu from %zu: %zu of %zu strangers accepted", size, each, first,
                          sum.accepted, sum.strangers);
        }
        if (each == 5)
            cr_expect_geq(2 * sum.named, sum.members, "%zu x %zu: %zu of %zu members named", size,
                          each, sum.named, sum.members);
    }
}

Test(galleries, strangers_to_a_few_generated_people_are_mostly_unknown) {
    const set faces = set_faces(20, 8, 1);
    check_small_galleries(&faces);
}

Test(galleries, strangers_to_a_few_orl_people_are_mostly_unknown) {
    const set orl = set_orl();
    check_small_galleries(&orl);
}

Test(galleries, thirty_orl_members_are_named_and_strangers_are_not) {
    const set orl = set_orl();
    tally sum = {0};
    uint64_t seed = 0;
    for (size_t split = 0; split < 10; split++) {
        set_shuffle(&orl, &seed);
        count_verdicts(&sum, fitted(defaults, set_classes(&orl, 0, 30, 5)), &orl, 200, 0, 30);
    }
    cr_assert_geq(100 * sum.named, 85 * sum.members, "%zu of %zu", sum.named, sum.members);
    cr_assert_leq(100 * sum.accepted, 10 * sum.strangers, "%zu of %zu", sum.accepted,
                  sum.strangers);
}

static mercer_model enrolled(mercer_model model, mercer_samples samples) {
    mercer_context context = {0};
    mercer_buffer buffer = {0};
    cr_assert_eq(mercer_enroll(&context, &model, &samples, &buffer), MERCER_OK, "%s",
                 context.message);
    mercer_context_release(&context);
    return opened(&buffer);
}

static mercer_model exported(mercer_model model) {
    mercer_buffer buffer = {0};
    cr_assert_eq(mercer_export(NULL, &model, &buffer), MERCER_OK);
    return opened(&buffer);
}

/* People join one at a time, so the model passes through every rule for small galleries. */
static void check_enrolment(bool on_device, size_t start, size_t each) {
    enum { PEOPLE = 12 };
    const set faces = set_faces(PEOPLE + 6, 7, 2);
    mercer_model model = fitted(defaults, set_classes(&faces, 0, start, each));
    if (on_device)
        model = exported(model);
    for (size_t person = start; person < PEOPLE; person++) {
        const mercer_samples photos = set_classes(&faces, person, 1, each);
        model = enrolled(model, photos);
        const mercer_match *matches = predicted(model, photos.values);
        for (size_t i = 0; i < each; i++) {
            cr_assert_str_eq(matches[i].label, photos.labels[i]);
            cr_assert(matches[i].known);
        }
    }
    tally grown = {0}, fresh = {0};
    count_verdicts(&grown, model, &faces, 3 * faces.classes, 0, PEOPLE);
    count_verdicts(&fresh, fitted(defaults, set_classes(&faces, 0, PEOPLE, each)), &faces,
                   3 * faces.classes, 0, PEOPLE);
    cr_expect_geq(grown.named + 4, fresh.named, "from %zu x %zu: %zu named, against %zu", start,
                  each, grown.named, fresh.named);
    cr_expect_leq(grown.accepted, fresh.accepted + 3, "from %zu x %zu: %zu accepted, against %zu",
                  start, each, grown.accepted, fresh.accepted);
}

Test(enrolment, does_as_well_as_a_fresh_fit_on_the_host) {
    for (size_t start = 1; start <= 3; start++) {
        check_enrolment(false, start, 1);
        check_enrolment(false, start, 3);
    }
}

Test(enrolment, does_as_well_as_a_fresh_fit_on_a_device) {
    for (size_t start = 1; start <= 3; start++) {
        check_enrolment(true, start, 1);
        check_enrolment(true, start, 3);
    }
}

Test(enrolment, one_orl_photo_holds_its_own_among_five_of_everyone_else) {
    const set orl = set_orl();
    size_t errors = 0;
    tally sum = {0};
    for (size_t first = 0; first < 40; first += 5) {
        const mercer_samples photos = set_classes(&orl, first + 4, 1, 10);
        const mercer_model model = enrolled(fitted(defaults, set_classes(&orl, first, 4, 5)),
                                            set_classes(&orl, first + 4, 1, 1));
        errors += misnamed(model, photos);
        count_verdicts(&sum, model, &orl, 200, first, 5);
    }
    cr_assert_leq(errors, 16);
    cr_assert_leq(10 * sum.accepted, sum.strangers);
}

Test(enrolment, people_can_be_removed_down_to_the_last) {
    const set faces = set_faces(3, 3, 3);
    mercer_model model = fitted(defaults, faces.samples);
    for (size_t person = 2; person > 0; person--) {
        mercer_buffer buffer = {0};
        cr_assert_eq(mercer_remove(NULL, &model, faces.samples.labels[person], &buffer), MERCER_OK);
        model = opened(&buffer);
        tally sum = {0};
        count_verdicts(&sum, model, &faces, 0, 0, person);
        cr_assert_eq(sum.named, sum.members);
        cr_assert_eq(sum.accepted, 0);
    }
}
