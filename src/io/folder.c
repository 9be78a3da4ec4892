/* Lists the files under a folder. */
#include "io/dataset.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

enum { FOLDER_MAX_DEPTH = 32 };

/* The folders being walked, innermost first, to notice a link that leads back to one. */
typedef struct folder_trail {
    const struct folder_trail *outer;
    struct stat facts;
    size_t depth;
} folder_trail;

/* Runs of digits compare as numbers, and come before other characters: s2, s10, sa. */
static int folder_natural_order(const struct dirent **left, const struct dirent **right) {
    const char *a = (*left)->d_name, *b = (*right)->d_name;
    while (*a && *b) {
        if (mercer_is_digit(*a) != mercer_is_digit(*b))
            return mercer_is_digit(*a) ? -1 : 1;
        size_t length = 1, other = 1;
        if (mercer_is_digit(*a)) {
            for (; *a == '0'; a++)
                continue;
            for (; *b == '0'; b++)
                continue;
            for (length = 0; mercer_is_digit(a[length]);)
                length++;
            for (other = 0; mercer_is_digit(b[other]);)
                other++;
        }
        if (length != other)
            return length < other ? -1 : 1;
        for (; length > 0; length--, a++, b++)
            if (*a != *b)
                return (unsigned char)*a - (unsigned char)*b;
    }
    return *a || *b ? (*a != 0) - (*b != 0) : strcmp((*left)->d_name, (*right)->d_name);
}

static int folder_is_child(const struct dirent *item) {
    return strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0;
}

/* Follows links. A broken one counts as a file if it has an image's name, so that it is reported.
 */
static int folder_type_of(const struct dirent *item, const char *path) {
    if (item->d_type != DT_LNK && item->d_type != DT_UNKNOWN)
        return item->d_type;
    struct stat facts;
    if (stat(path, &facts) != 0)
        return mercer_image_extension(item->d_name) ? DT_REG : DT_UNKNOWN;
    return S_ISDIR(facts.st_mode) ? DT_DIR : S_ISREG(facts.st_mode) ? DT_REG : DT_UNKNOWN;
}

static void folder_walk_within(mercer_job *job, const char *folder, const folder_trail *outer,
                               mercer_entries *entries);

static void folder_add(mercer_job *job, const char *folder, const struct dirent *item,
                       const folder_trail *trail, mercer_entries *entries) {
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char *path = mercer_heap_printf(job, "%s%s%s", folder, slash, item->d_name);
    const int type = path && item->d_name[0] != '.' ? folder_type_of(item, path) : DT_UNKNOWN;
    if (type == DT_REG) {
        mercer_entry *entry = mercer_entries_add(job, entries, path);
        if (entry)
            entry->uncertain = !mercer_image_extension(item->d_name);
        return;
    }
    if (type == DT_DIR)
        folder_walk_within(job, path, trail, entries);
    else
        entries->skipped++;
    free(path);
}

static void folder_walk_within(mercer_job *job, const char *folder, const folder_trail *outer,
                               mercer_entries *entries) {
    const mercer_source source = {.job = job, .path = folder};
    folder_trail trail = {.outer = outer, .depth = outer ? outer->depth + 1 : 0};
    struct dirent **items = NULL;
    const int count = stat(folder, &trail.facts) == 0
                          ? scandir(folder, &items, folder_is_child, folder_natural_order)
                          : -1;
    if (count < 0)
        mercer_source_fail(&source, MERCER_ERROR_IO, "%s", strerror(errno));
    if (trail.depth > FOLDER_MAX_DEPTH)
        mercer_source_fail(&source, MERCER_ERROR_FORMAT, "over the limit of %d nested folders",
                           FOLDER_MAX_DEPTH);
    for (; outer && count >= 0; outer = outer->outer)
        if (outer->facts.st_dev == trail.facts.st_dev && outer->facts.st_ino == trail.facts.st_ino)
            mercer_source_fail(&source, MERCER_ERROR_FORMAT, "it links to a folder that holds it");
    for (int i = 0; i < count; i++) {
        if (mercer_ok(job))
            folder_add(job, folder, items[i], &trail, entries);
        free(items[i]);
    }
    free((void *)items);
}

bool mercer_folder_walk(mercer_job *job, const char *folder, mercer_entries *entries) {
    folder_walk_within(job, folder, NULL, entries);
    return mercer_ok(job);
}
