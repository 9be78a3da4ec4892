/* Models on disk: mapped to be read, and replaced under a lock. */
#include "io/output.h"
#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opening a model reads all of it for the checksum, so its pages are best mapped in one go. */
#ifdef MAP_POPULATE
#define MODEL_FILE_MAPPING (MAP_PRIVATE | MAP_POPULATE)
#else
#define MODEL_FILE_MAPPING MAP_PRIVATE
#endif

static mercer_status model_file_map(mercer_context *context, const char *path, int file,
                                    mercer_model *model) {
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return mercer_system_error(context, path);
    if (!S_ISREG(facts.st_mode) || facts.st_size == 0 || (uint64_t)facts.st_size >= SIZE_MAX)
        return mercer_refuse(context, MERCER_ERROR_FORMAT, "%s: not a Mercer model: %s",
                             mercer_path_tail(path),
                             S_ISREG(facts.st_mode) ? "it has no usable size" : "not a plain file");
    const size_t size = (size_t)facts.st_size;
    void *map = mmap(NULL, size, PROT_READ, MODEL_FILE_MAPPING, file, 0);
    if (map == MAP_FAILED)
        return mercer_system_error(context, path);
    const mercer_status status = mercer_model_open(context, map, size, model);
    if (status == MERCER_OK)
        return status;
    munmap(map, size);
    *model = (mercer_model){0};
    char cause[MERCER_MESSAGE_SIZE] = "";
    if (context)
        memcpy(cause, context->message, sizeof cause);
    return mercer_refuse(context, status, "%s: %s", mercer_path_tail(path), cause);
}

mercer_status mercer_model_load(mercer_context *context, const char *path, mercer_model *model) {
    if (!path || !model)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT, "the path or the model is NULL");
    *model = (mercer_model){0};
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return mercer_system_error(context, path);
    const mercer_status status = model_file_map(context, path, file, model);
    close(file);
    return status;
}

void mercer_model_unload(mercer_model *model) {
    if (model && model->data) {
        munmap((void *)model->data, model->size);
        *model = (mercer_model){0};
    }
}

/* Returns a descriptor that holds the lock, or -1. Whoever held it before may have replaced the
 * file, and then the lock is on a file that nobody reads, and is taken again. */
static int model_file_lock(const char *path) {
    for (;;) {
        const int file = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
        if (file < 0)
            return -1;
        struct stat locked, named;
        const bool held = flock(file, LOCK_EX) == 0 && fstat(file, &locked) == 0;
        if (held && stat(path, &named) == 0 && locked.st_dev == named.st_dev &&
            locked.st_ino == named.st_ino)
            return file;
        const int error = errno;
        close(file);
        errno = error;
        if (!held && error != EINTR)
            return -1;
    }
}

/* Also syncs the folder, so that a power cut cannot undo an update that was reported done. */
static mercer_status model_file_replace(mercer_context *context, const char *path,
                                        const mercer_buffer *model) {
    const mercer_status status = mercer_file_write(context, path, model->data, model->size);
    char *target = realpath(path, NULL);
    const int folder = target ? mercer_open_folder_of(target, O_RDONLY, 0) : -1;
    free(target);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return status;
}

mercer_status mercer_model_save(mercer_context *context, const char *path,
                                const mercer_buffer *model) {
    if (!path || !model || !model->data)
        return mercer_refuse(context, MERCER_ERROR_ARGUMENT, "the path or the model is NULL");
    struct stat old;
    const int lock = stat(path, &old) == 0 && S_ISREG(old.st_mode) ? model_file_lock(path) : -1;
    const mercer_status status = model_file_replace(context, path, model);
    if (lock >= 0)
        close(lock);
    return status;
}

mercer_status mercer_model_update(mercer_context *context, const char *path,
                                  mercer_model_change *change, void *argument) {
    const int lock = model_file_lock(path);
    if (lock < 0)
        return mercer_system_error(context, path);
    mercer_model model = {0};
    mercer_buffer changed = {0};
    mercer_status status = model_file_map(context, path, lock, &model);
    if (status == MERCER_OK)
        status = change(context, &model, argument, &changed);
    if (status == MERCER_OK)
        status = model_file_replace(context, path, &changed);
    mercer_buffer_free(context, &changed);
    mercer_model_unload(&model);
    close(lock);
    return status;
}
