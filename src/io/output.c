/* Output files that appear whole or not at all: written beside the target, then renamed over it. */
#include "io/output.h"
#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OUTPUT_MAX_LINKS = 40, OUTPUT_MAX_TRIES = 1000 };

mercer_status mercer_system_error(mercer_context *context, const char *path) {
    return mercer_refuse(context, MERCER_ERROR_IO, "%s: %s", mercer_path_tail(path),
                         strerror(errno));
}

/* The path of `name` in the folder that holds `path`, or NULL. */
static char *output_beside(const char *path, const char *name) {
    const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
    char *joined = NULL;
    return asprintf(&joined, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name) < 0
               ? NULL
               : joined;
}

/* Such as /dev/stdout: the file behind it is already open, and must not be swapped for another. */
static bool output_is_descriptor(const char *path) {
    return strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/", 6) == 0;
}

/* Unlike realpath(), this also follows a link whose target does not exist yet. */
static char *output_follow_links(const char *path) {
    char *target = strdup(path);
    for (int hops = 0; target && hops < OUTPUT_MAX_LINKS; hops++) {
        char link[PATH_MAX];
        const ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0 || output_is_descriptor(target))
            return target;
        link[length] = '\0';
        char *next = output_beside(target, link);
        free(target);
        target = next;
    }
    errno = target ? ELOOP : ENOMEM;
    free(target);
    return NULL;
}

/* Gives the unfinished file a name: the open file `unnamed`, or a new one if that is negative.
 * Returns its descriptor. */
static int output_name(mercer_output_file *file, int unnamed, mode_t mode) {
    char handle[32], name[48];
    (void)snprintf(handle, sizeof handle, "/proc/self/fd/%d", unnamed);
    for (int attempt = 0; attempt < OUTPUT_MAX_TRIES; attempt++) {
        (void)snprintf(name, sizeof name, ".mercer-%ld-%d", (long)getpid(), attempt);
        char *path = output_beside(file->target, name);
        int named = -1;
        if (path && unnamed < 0)
            named = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        else if (path && linkat(AT_FDCWD, handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
            named = unnamed;
        if (named >= 0) {
            file->temporary = path;
            return named;
        }
        free(path);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

int mercer_open_folder_of(const char *path, int flags, mode_t mode) {
    char *folder = output_beside(path, ".");
    const int descriptor = folder ? open(folder, flags | O_CLOEXEC, mode) : -1;
    free(folder);
    return descriptor;
}

/* Where the file system allows, the file has no name until it is complete, so that not even a
 * killed process leaves it behind. */
static int output_open_unfinished(mercer_output_file *file, mode_t mode) {
    int unnamed = -1;
#ifdef O_TMPFILE
    if (access("/proc/self/fd", F_OK) == 0)
        unnamed = mercer_open_folder_of(file->target, O_TMPFILE | O_WRONLY, mode);
#endif
    return unnamed >= 0 ? unnamed : output_name(file, -1, mode);
}

static int output_open_replacement(mercer_output_file *file, const struct stat *old) {
    if (access(file->target, W_OK) != 0)
        return -1;
    const int descriptor = output_open_unfinished(file, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return -1;
    mode_t mode = old->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3; /* another group gains nothing */
    fchmod(descriptor, mode);
    return descriptor;
}

static int output_open(mercer_output_file *file) {
    file->target = output_follow_links(file->path);
    if (!file->target)
        return -1;
    struct stat old;
    if (stat(file->path, &old) != 0)
        return errno == ENOENT ? output_open_unfinished(file, 0666) : -1;
    if (S_ISREG(old.st_mode) && !output_is_descriptor(file->target))
        return output_open_replacement(file, &old);
    free(file->target);
    file->target = NULL;
    return open(file->path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static mercer_status output_give_up(mercer_context *context, mercer_output_file *file) {
    const mercer_status status = mercer_system_error(context, file->path);
    mercer_file_discard(file);
    return status;
}

mercer_status mercer_file_create(mercer_context *context, const char *path,
                                 mercer_output_file *file) {
    *file = (mercer_output_file){.path = path};
    if (!path || !*path)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT, "the output's path is empty");
    const int descriptor = output_open(file);
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (file->stream)
        return MERCER_OK;
    if (descriptor >= 0)
        close(descriptor);
    return output_give_up(context, file);
}

static bool output_publish(mercer_output_file *file) {
    const int descriptor = fileno(file->stream);
    if (fsync(descriptor) != 0 || (!file->temporary && output_name(file, descriptor, 0) < 0) ||
        rename(file->temporary, file->target) != 0)
        return false;
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

mercer_status mercer_file_commit(mercer_context *context, mercer_output_file *file) {
    if (fflush(file->stream) != 0 || ferror(file->stream) ||
        (file->target && !output_publish(file)))
        return output_give_up(context, file);
    mercer_file_discard(file);
    return MERCER_OK;
}

void mercer_file_discard(mercer_output_file *file) {
    if (file->stream)
        (void)fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->target);
    *file = (mercer_output_file){.path = file->path};
}

mercer_status mercer_file_write(mercer_context *context, const char *path, const void *data,
                                size_t size) {
    mercer_output_file file;
    const mercer_status status = mercer_file_create(context, path, &file);
    if (!file.stream)
        return status;
    (void)fwrite(data, 1, size, file.stream);
    return mercer_file_commit(context, &file);
}

bool mercer_same_file(const char *path, const char *other) {
    struct stat one, two;
    return stat(path, &one) == 0 && stat(other, &two) == 0 && S_ISREG(one.st_mode) &&
           one.st_dev == two.st_dev && one.st_ino == two.st_ino;
}
