/* Mercer: Gram matrices, symmetric eigenproblems and kernel recognition methods.
 *
 * Every call takes a context first (NULL: defaults on one thread) and returns a status. In every
 * options struct zero means "default", and a NULL options pointer means all defaults. */
#ifndef MERCER_H
#define MERCER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MERCER_VERSION "0.1.0"

#if defined(__GNUC__)
#define MERCER_API __attribute__((visibility("default")))
#else
#define MERCER_API
#endif

/* The widest floating-point type of this build. */
#ifdef MERCER_NO_F64
typedef float mercer_real;
#else
typedef double mercer_real;
#endif

/* ---- Status ---------------------------------------------------------------------------------- */

typedef enum {
    MERCER_OK,
    MERCER_ERROR_ARGUMENT,      /* a wrong shape, type or option */
    MERCER_ERROR_NOT_FINITE,    /* NaN or infinity in the input */
    MERCER_ERROR_OVERFLOW,      /* a result does not fit the precision */
    MERCER_ERROR_DATA,          /* the data cannot support the request */
    MERCER_ERROR_NOT_CONVERGED, /* the outputs hold the best estimate */
    MERCER_ERROR_MEMORY,        /* over the budget or workspace, or allocation failed */
    MERCER_ERROR_CANCELLED,     /* by the progress callback */
    MERCER_ERROR_UNSUPPORTED,   /* left out of this build, or absent from this CPU */
    MERCER_ERROR_FORMAT,        /* a damaged or unreadable file or model */
    MERCER_ERROR_IO             /* the operating system refused */
} mercer_status;

/* A fixed description. The context's `message` has the details of the last failure. */
MERCER_API const char *mercer_status_text(mercer_status status);

/* ---- Matrices -------------------------------------------------------------------------------- */

typedef enum { MERCER_U8 = 1, MERCER_F32, MERCER_F64 } mercer_type;

/* Row-major input of any alignment. `stride` counts elements between rows; 0 means `cols`. */
typedef struct {
    const void *data;
    size_t rows, cols, stride;
    mercer_type type;
} mercer_view;

/* The same, to be written. An output must not overlap an input. */
typedef struct {
    void *data;
    size_t rows, cols, stride;
    mercer_type type;
} mercer_matrix;

static inline mercer_view mercer_view_of(mercer_matrix matrix) {
    const mercer_view view = {matrix.data, matrix.rows, matrix.cols, matrix.stride, matrix.type};
    return view;
}

/* ---- Context --------------------------------------------------------------------------------- */

typedef enum {
    MERCER_ISA_BEST,
    MERCER_ISA_GENERIC,
    MERCER_ISA_AVX2,
    MERCER_ISA_AVX512,
    MERCER_ISA_NEON
} mercer_isa;

#define MERCER_ALL_THREADS SIZE_MAX /* as many as the affinity mask and cgroup quota allow */
#define MERCER_MESSAGE_SIZE 320

/* Start from {0}, set what you need, and end with mercer_context_release(). A context serves one
 * call at a time, so give each of your threads its own. */
typedef struct {
    mercer_isa isa; /* the widest instruction set to use */
    size_t threads; /* default 1 */
    size_t memory;  /* bytes of working memory; default half of the machine's or cgroup's */

    /* Working memory is `workspace` if set, else from `allocate` if set, else from malloc. */
    void *workspace;
    size_t workspace_size;
    void *(*allocate)(void *user, size_t size);
    void (*deallocate)(void *user, void *block);

    /* Replaces the thread pool: run task(argument, i) for every i < count, then return. */
    void (*parallel_for)(void *user, size_t count, void (*task)(void *argument, size_t index),
                         void *argument);
    /* Called during long work, one call at a time; return false to cancel. `total` is 0 when it
     * is not known. */
    bool (*progress)(void *user, const char *step, size_t done, size_t total);
    void *user; /* passed to the four callbacks */

    /* While true, a call reads no matrix element and does no work. It only sets `workspace_least`
     * and `workspace_best`, and the `size` of any mercer_buffer that it would fill. */
    bool measure;
    size_t workspace_least; /* the smallest workspace in which the call succeeds */
    size_t workspace_best;  /* the workspace in which it is fastest */

    char message[MERCER_MESSAGE_SIZE]; /* why the last call failed */

    struct {
        const struct mercer_variant *variant;
        const struct mercer_profile *profile;
        struct mercer_pool *pool;
        void *block;
        size_t block_size, allowed_threads;
    } internal;
} mercer_context;

/* Stops the context's threads and frees its memory. It can be used again afterwards. */
MERCER_API void mercer_context_release(mercer_context *context);

typedef struct {
    const char *cpu;     /* the processor's name */
    const char *isa;     /* "generic", "avx2", "avx512" or "neon" */
    const char *variant; /* the kernel set, such as "avx512-vnni" */
    const char *compiler;
    bool tuned; /* block sizes were measured on this kind of CPU */
    size_t threads, memory;
} mercer_info;

/* What calls with this context will use. */
MERCER_API mercer_status mercer_get_info(mercer_context *context, mercer_info *info);

/* Bytes that a call produces. Set `data` and `capacity` to supply the memory (8-byte aligned), or
 * leave them zero to have it allocated, and then call mercer_buffer_free(). For a model, `data` may
 * be the context's workspace: the call then leaves the model at the start of it. */
typedef struct {
    void *data;
    size_t size, capacity;
    bool owned; /* set when the library allocated `data` */
} mercer_buffer;

/* Takes a context with the same allocator as the one that filled the buffer. */
MERCER_API void mercer_buffer_free(mercer_context *context, mercer_buffer *buffer);

/* ---- Gram matrices --------------------------------------------------------------------------- */

typedef enum {
    MERCER_KERNEL_DEFAULT,  /* Gaussian */
    MERCER_KERNEL_LINEAR,   /* x.y */
    MERCER_KERNEL_POLY,     /* (gamma x.y + coef0)^degree */
    MERCER_KERNEL_GAUSSIAN, /* exp(-gamma |x-y|^2), gamma = 1 / (2 sigma^2) */
    MERCER_KERNEL_DISTANCE  /* |x-y|^2 */
} mercer_kernel_type;

/* What is done to each sample before the kernel. */
typedef enum {
    MERCER_NORMALIZE_DEFAULT, /* none, but unit for recognition with the polynomial kernel */
    MERCER_NORMALIZE_NONE,
    MERCER_NORMALIZE_UNIT,  /* scale to length 1 */
    MERCER_NORMALIZE_ZSCORE /* subtract its own mean, then scale to length 1 */
} mercer_normalize;

typedef struct {
    mercer_kernel_type type;
    unsigned degree;   /* default 3 */
    mercer_real gamma; /* polynomial: default 1. Gaussian: give this or sigma */
    mercer_real coef0;
    mercer_real sigma; /* default: the root mean squared distance of the samples to their mean */
    mercer_normalize normalize;
} mercer_kernel;

/* out[i][j] = k(x_i, y_j). The type of `out`, f32 or f64, is the working precision. Values count
 * as they are: a u8 200 is 200. A default sigma comes from y. */
MERCER_API mercer_status mercer_gram_cross(mercer_context *context, const mercer_kernel *kernel,
                                           mercer_view x, mercer_view y, mercer_matrix out);

/* out[i][j] = k(x_i, x_j), exactly symmetric. */
MERCER_API mercer_status mercer_gram(mercer_context *context, const mercer_kernel *kernel,
                                     mercer_view x, mercer_matrix out);

/* The same for j <= i only, which is all that mercer_eigen() needs. The rest is not touched. */
MERCER_API mercer_status mercer_gram_lower(mercer_context *context, const mercer_kernel *kernel,
                                           mercer_view x, mercer_matrix out);

/* Fills in the defaults of `kernel` as the calls above would for the samples x. */
MERCER_API mercer_status mercer_kernel_resolve(mercer_context *context, mercer_kernel *kernel,
                                               mercer_view x);

/* Centres a symmetric Gram matrix in feature space, in place. Reads the lower triangle and writes
 * both. `means` (NULL, or one per row) receives the row means from before. */
MERCER_API mercer_status mercer_centre(mercer_context *context, mercer_matrix gram,
                                       mercer_real *means);

/* Prepares y once for many calls of mercer_gram_gallery(). The gallery holds a copy of y, and is
 * valid only in this process. */
MERCER_API mercer_status mercer_gallery_pack(mercer_context *context, const mercer_kernel *kernel,
                                             mercer_view y, mercer_type precision,
                                             mercer_buffer *gallery);

/* mercer_gram_cross() against a gallery. x has the type that y had. */
MERCER_API mercer_status mercer_gram_gallery(mercer_context *context, mercer_view x,
                                             const mercer_buffer *gallery, mercer_matrix out);

typedef struct {
    size_t index;
    mercer_real distance;
} mercer_neighbour;

/* For each probe, the `count` nearest gallery rows by Euclidean distance, nearest first; a tie
 * goes to the lower index. `out` has probes.rows x count entries. */
MERCER_API mercer_status mercer_nearest(mercer_context *context, mercer_view probes,
                                        mercer_view gallery, size_t count, mercer_neighbour *out);

/* ---- Symmetric eigenproblems ----------------------------------------------------------------- */

typedef enum {
    MERCER_SOLVER_AUTO,
    MERCER_SOLVER_LANCZOS,
    MERCER_SOLVER_JACOBI,
    MERCER_SOLVER_DENSE
} mercer_solver;

typedef struct {
    mercer_solver solver;
    bool lower; /* only the lower triangle is valid: skip the symmetry check */
    mercer_real
        tolerance; /* Lanczos residual over the matrix norm; default 1e-10, or 1e-5 in f32 */
    size_t block;  /* Lanczos vectors per pass */
    size_t max_passes;
} mercer_eigen_options;

/* The k algebraically largest pairs, descending. Each vector has length 1, and the first of its
 * entries of (nearly) greatest magnitude is positive. */
typedef struct {
    size_t k;
    mercer_real *values;    /* k values */
    mercer_matrix vectors;  /* n x k, one per column, of the matrix's type; NULL data to skip */
    mercer_real *residuals; /* NULL, or k values: the true |A v - lambda v| */
    mercer_solver solver;   /* set to the one that ran */
    size_t passes;          /* set to Lanczos's passes over the matrix */
} mercer_eigenpairs;

/* `a` is f32 or f64, and is not changed. */
MERCER_API mercer_status mercer_eigen(mercer_context *context, const mercer_eigen_options *options,
                                      mercer_view a, mercer_eigenpairs *pairs);

/* A symmetric n x n matrix known only by its action on a block of vectors. */
typedef struct {
    size_t n;
    mercer_type type;
    /* Sets each row of `out` to A times that row of `in`. Returns false to cancel. */
    bool (*apply)(void *user, mercer_view in, mercer_matrix out);
    void *user;
} mercer_operator;

MERCER_API mercer_status mercer_eigen_operator(mercer_context *context,
                                               const mercer_eigen_options *options,
                                               const mercer_operator *a, mercer_eigenpairs *pairs);

/* A v = lambda B v with v^T B v = 1, for positive semi-definite B. The null space of B is dropped,
 * and pairs->k is lowered if B's rank is less. */
MERCER_API mercer_status mercer_eigen_general(mercer_context *context,
                                              const mercer_eigen_options *options, mercer_view a,
                                              mercer_view b, mercer_eigenpairs *pairs);

/* ---- Crop and resize ------------------------------------------------------------------------- */

typedef struct {
    size_t left, top, width, height;
} mercer_rectangle;

/* Area averaging with integer weights, rounded half up, fed a row at a time. */
typedef struct {
    mercer_rectangle crop;
    mercer_matrix out;
    uint32_t *sums;
    size_t next_row;
} mercer_resizer;

/* The part `crop` of the source becomes `out`; no side is over 65,535. For u8, `sums` has room for
 * crop.width values. Floats need none, and are not rounded. */
MERCER_API mercer_status mercer_resizer_start(mercer_resizer *resizer, mercer_rectangle crop,
                                              mercer_matrix out, uint32_t *sums);

/* Takes the source's rows in order, from row 0, in the type of `out`. Returns true once `out` is
 * complete. */
MERCER_API bool mercer_resizer_push(mercer_resizer *resizer, const void *row);

/* Resizes a whole image to the shape of `out`, which has the same type. */
MERCER_API mercer_status mercer_resize(mercer_context *context, mercer_view image,
                                       mercer_matrix out);

/* ---- Recognition ----------------------------------------------------------------------------- */

/* One sample per row. u8 values stand for value / 255; floats count as they are. */
typedef struct {
    mercer_view values;
    size_t width, height;      /* of each image; 0 if the rows are plain vectors */
    const char *const *labels; /* one per row, or NULL */
} mercer_samples;

typedef enum {
    MERCER_METRIC_DEFAULT, /* the method's own */
    MERCER_METRIC_EUCLIDEAN,
    MERCER_METRIC_COSINE,
    MERCER_METRIC_COLUMNS /* the sum of per-component norms, for unilateral 2D methods */
} mercer_metric;

/* Front ends. Several can be joined with |, which combines their kernels. */
enum {
    MERCER_FEATURES_PIXELS = 1,
    MERCER_FEATURES_GRADIENTS = 2,
    MERCER_FEATURES_ILLUMINATION = 4
};

/* An option that the method would ignore is an error. */
typedef struct {        /* NOLINT(clang-analyzer-optin.performance.Padding): grouped by meaning */
    const char *method; /* as on the command line; default "auto", or "kpca" without labels */
    size_t dim;
    size_t dim2d; /* components per side in bilateral methods; default 10 */
    mercer_kernel kernel;
    mercer_real sigma_columns; /* bilateral kernel methods: the column side's sigma */
    bool columns;              /* unilateral 2D methods work on columns, not rows */
    size_t landmarks;
    mercer_metric metric;
    unsigned features;
    bool mirror;                    /* also train on flipped images */
    mercer_real alpha, beta, power; /* a, b and p of pc2a, epc2a and spca */
    mercer_real ridge;              /* fisher, kfd: a share of the mean eigenvalue; default 0.1 */
    mercer_real false_accept;       /* the share of strangers to accept; default 0.05 */
    uint32_t seed;
    mercer_type precision; /* default f64; f32 for default KPCA of 1000 or more u8 samples */
} mercer_fit_options;

/* A validated model, used in place: the bytes must outlive it. Threads can share one. */
typedef struct {
    const void *data;
    size_t size;
} mercer_model;

/* Writes a model, which holds recoverable copies of the samples. */
MERCER_API mercer_status mercer_fit(mercer_context *context, const mercer_fit_options *options,
                                    const mercer_samples *samples, mercer_buffer *out);

/* Checks the checksum and every offset and size. `data` is 8-byte aligned. */
MERCER_API mercer_status mercer_model_open(mercer_context *context, const void *data, size_t size,
                                           mercer_model *model);

typedef struct {
    unsigned version;
    mercer_fit_options options; /* with every default resolved: they repeat the fit */
    mercer_type input_type;
    size_t width, height, input_length;
    size_t samples, classes, enrolled;
    size_t feature_length; /* the columns that mercer_transform() writes */
    mercer_real threshold;
    const char *threshold_rule; /* how it was set, in words */
    mercer_view eigenvalues;    /* one row; pca and kpca only */
    bool near_identity;         /* the kernel is so narrow that all samples look unrelated */
    bool exported;
} mercer_model_info;

MERCER_API mercer_status mercer_model_describe(mercer_context *context, const mercer_model *model,
                                               mercer_model_info *info);

/* The name of a class, or NULL past the last one. */
MERCER_API const char *mercer_model_label(const mercer_model *model, size_t class_index);

/* The training samples at working size. An export may have none. */
MERCER_API mercer_view mercer_model_samples(const mercer_model *model);

typedef struct {
    size_t top;            /* classes per probe; default 1 */
    mercer_real threshold; /* default: the model's */
} mercer_predict_options;

typedef struct {
    const char *label; /* points into the model */
    size_t class_index;
    size_t sample; /* the nearest training sample of that class */
    mercer_real distance;
    bool known;
} mercer_match;

/* `matches` has probes.rows x top entries, nearest class first. Those past the model's last class
 * have a NULL label. Probes of a model of u8 images are u8, or floats on the scale 0 to 1. */
MERCER_API mercer_status mercer_predict(mercer_context *context, const mercer_model *model,
                                        const mercer_predict_options *options, mercer_view probes,
                                        mercer_match *matches);

/* `features` is probes.rows x feature_length, f32 or f64. */
MERCER_API mercer_status mercer_transform(mercer_context *context, const mercer_model *model,
                                          mercer_view probes, mercer_matrix features);

/* Maps features back to samples (f32 or f64; images in [0, 1]): exactly for linear methods, by
 * ridge regression for the others. */
MERCER_API mercer_status mercer_reconstruct(mercer_context *context, const mercer_model *model,
                                            mercer_view features, mercer_matrix samples);

/* Writes a new model, refitted with the labelled samples added. An export that has no samples to
 * refit from keeps its features and threshold, and adds to its gallery. */
MERCER_API mercer_status mercer_enroll(mercer_context *context, const mercer_model *model,
                                       const mercer_samples *samples, mercer_buffer *out);

/* Writes a new model, refitted without the class. */
MERCER_API mercer_status mercer_remove(mercer_context *context, const mercer_model *model,
                                       const char *label, mercer_buffer *out);

/* Writes an f32 model with only what prediction needs, for a device. */
MERCER_API mercer_status mercer_export(mercer_context *context, const mercer_model *model,
                                       mercer_buffer *out);

/* ---- Evaluation ------------------------------------------------------------------------------ */

typedef enum {
    MERCER_PROTOCOL_KFOLD, /* stratified and seeded */
    MERCER_PROTOCOL_LOO,   /* leave one out */
    MERCER_PROTOCOL_FIRST, /* the first `count` of each class train */
    MERCER_PROTOCOL_TEST   /* the probes are `test` */
} mercer_protocol_type;

typedef struct {
    mercer_protocol_type type;
    size_t count; /* folds (default 5), or training samples per class (default 1) */
    uint32_t seed;
    const mercer_samples *test;
} mercer_protocol;

#define MERCER_NONE SIZE_MAX

/* What happened to one sample as a probe. */
typedef struct {
    size_t nearest; /* a row of the training samples, or MERCER_NONE if it was never a probe */
    size_t rank;    /* of its own class, from 1; MERCER_NONE if that was not in training */
    mercer_real distance;       /* to `nearest` */
    mercer_real own_distance;   /* to the nearest of its own class */
    mercer_real other_distance; /* to the nearest of any other class; either may be infinite */
    bool duplicate;             /* it is identical to one of its training samples */
} mercer_outcome;

typedef struct {
    size_t dim; /* give: the dimension (0: default). Lowered to the folds' highest rank if above */
    mercer_outcome *outcomes;    /* give: NULL, or room for one per sample (per test sample) */
    mercer_fit_options *choices; /* give: NULL, or room for what `auto` chose in each fold */
    size_t errors, total, folds;
    mercer_real mean_distance;
    bool near_identity; /* as in mercer_model_info, for the first fold */
} mercer_score;

/* Scores one method at `count` dimensions, which share each fit. options->dim is not used. */
MERCER_API mercer_status mercer_evaluate(mercer_context *context, const mercer_fit_options *options,
                                         const mercer_samples *samples,
                                         const mercer_protocol *protocol, mercer_score *scores,
                                         size_t count);

/* ---- Files (hosted builds only; these use malloc) -------------------------------------------- */

#ifndef MERCER_NO_IO

/* Reads a PNM, PNG, GIF, BMP or JPEG file as upright grey, resized unless width and height are 0:
 * u8, or f32 in [0, 1] if deeper than 8 bits. Release with free(image->data). */
MERCER_API mercer_status mercer_image_read(mercer_context *context, const char *path, size_t width,
                                           size_t height, mercer_matrix *image);

/* Reads an NPY, IDX or delimited-text matrix. Release with free(matrix->data). */
MERCER_API mercer_status mercer_matrix_read(mercer_context *context, const char *path,
                                            mercer_matrix *matrix);

/* Writes NPY. The file is replaced whole or not at all. */
MERCER_API mercer_status mercer_matrix_write(mercer_context *context, const char *path,
                                             mercer_view matrix);

typedef struct {
    size_t width, height;    /* default: the images' commonest size, shrunk to max_pixels */
    size_t max_pixels;       /* default: no shrinking */
    const char *labels;      /* a file of labels, for an array */
    const char *label_regex; /* its first group is the label of a file name */
    bool unlabelled;         /* labels are not needed, so their absence is no error */
} mercer_dataset_options;

typedef struct {
    mercer_samples samples;
    const char *const *names; /* each sample's file, or NULL for an array */
    size_t classes;
    size_t skipped;         /* files that are not images */
    size_t resized;         /* images that had another size */
    const char *label_rule; /* where the labels came from, in words */
    struct mercer_dataset_storage *storage;
} mercer_dataset;

/* Reads a folder of class folders, a flat folder, a path;label list, an array or one image. */
MERCER_API mercer_status mercer_dataset_read(mercer_context *context, const char *path,
                                             const mercer_dataset_options *options,
                                             mercer_dataset *dataset);
MERCER_API void mercer_dataset_free(mercer_dataset *dataset);

/* Maps a model file and opens it. Release with mercer_model_unload(). */
MERCER_API mercer_status mercer_model_load(mercer_context *context, const char *path,
                                           mercer_model *model);
MERCER_API void mercer_model_unload(mercer_model *model);

/* The file is replaced whole or not at all. */
MERCER_API mercer_status mercer_model_save(mercer_context *context, const char *path,
                                           const mercer_buffer *model);

#endif

#ifdef __cplusplus
}
#endif

#endif
