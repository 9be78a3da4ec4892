/* Labels from the layout of a folder. */
#include "io/dataset.h"

#include <regex.h>

typedef struct {
    const char *start;
    size_t length;
    const char *problem; /* if there is no label */
} naming_result;

static naming_result naming_refused(const char *problem) {
    return (naming_result){NULL, 0, problem};
}

static naming_result naming_by_regex(const regex_t *regex, const char *pattern, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *text = slash && !strchr(pattern, '/') ? slash + 1 : path;
    regmatch_t groups[2];
    if (regexec(regex, text, 2, groups, 0) != 0 || groups[1].rm_eo <= groups[1].rm_so)
        return naming_refused("--label-regex finds no label in this name (the syntax is POSIX's "
                              "extended one: write [0-9], not \\d)");
    return (naming_result){text + groups[1].rm_so, (size_t)(groups[1].rm_eo - groups[1].rm_so), 0};
}

static naming_result naming_by_name(const char *name) {
    const char *extension = mercer_image_extension(name);
    size_t length = extension ? (size_t)(extension - name) : strlen(name);
    while (length > 0 && !strchr("_.- ", name[length - 1]))
        length--;
    while (length > 0 && strchr("_.- ", name[length - 1]))
        length--;
    if (length == 0)
        return naming_refused("no label in this name: name files like LABEL_1.jpg, put them in a "
                              "folder per class, or give a --label-regex such as '^([a-z]+)'");
    return (naming_result){name, length, NULL};
}

static naming_result naming_by_folder(const char *path) {
    const char *slash = strchr(path, '/');
    if (!slash)
        return naming_refused("this image lies beside class folders, so the layout is ambiguous: "
                              "move it into one, or give --label-regex");
    if (strchr(slash + 1, '/'))
        return naming_refused("folders within class folders make the layout ambiguous: name the "
                              "folder that holds the classes, or give a --label-regex such as "
                              "'^([^/]+)/'");
    return (naming_result){path, (size_t)(slash - path), NULL};
}

static bool naming_compile(mercer_job *job, regex_t *regex, const char *pattern) {
    char cause[100] = "it needs a (group) around the label";
    const int error = regcomp(regex, pattern, REG_EXTENDED);
    if (error == 0 && regex->re_nsub > 0)
        return true;
    if (error == 0)
        regfree(regex);
    else
        regerror(error, regex, cause, sizeof cause);
    mercer_fail(job, MERCER_ERROR_ARGUMENT, "--label-regex '%s': %s", pattern, cause);
    return false;
}

const char *mercer_folder_label(mercer_job *job, const char *folder, const mercer_strings *paths,
                                const mercer_dataset_options *options, mercer_strings *labels) {
    const char *pattern = options->label_regex;
    const size_t root = strlen(folder) + (folder[strlen(folder) - 1] != '/');
    bool nested = false;
    for (size_t i = 0; i < paths->count; i++)
        nested |= strchr(paths->items[i] + root, '/') != NULL;
    regex_t regex;
    if (pattern && !naming_compile(job, &regex, pattern))
        return NULL;
    for (size_t i = 0; i < paths->count; i++) {
        const mercer_source source = {.job = job, .path = paths->items[i]};
        const char *path = source.path + root;
        const naming_result label = pattern  ? naming_by_regex(&regex, pattern, path)
                                    : nested ? naming_by_folder(path)
                                             : naming_by_name(path);
        if (label.problem && (pattern || !options->unlabelled))
            mercer_source_fail(&source, MERCER_ERROR_DATA, "%s", label.problem);
        if (label.problem ||
            !mercer_strings_add(job, labels, mercer_heap_text(job, label.start, label.length)))
            break;
    }
    if (pattern)
        regfree(&regex);
    if (labels->count < paths->count) {
        mercer_strings_free(labels);
        return NULL;
    }
    return pattern  ? "the first group of the regular expression"
           : nested ? "folder names"
                    : "file names up to the last _ . - or space";
}
