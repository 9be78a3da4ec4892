/* A Gram matrix as an expert would get it from a BLAS: syrk, gemm or gemv, then one vectorised pass
 * for the kernel function. That pass is Mercer's own, as is the mirroring. The peer gets its input
 * already in floating point. */
#include "core/context.h"
#include "gram_case.h"

#include <stdlib.h>

enum { ROW_MAJOR = 101, PLAIN = 111, TRANSPOSED = 112, LOWER = 122 };

typedef struct {
    const gram_case *problem;
    const mercer_variant *simd;
    mercer_array x, y;
    void *x_norms, *y_norms;
    bench_function product, dot;
    void (*multiply)(const void *self);
} gram_peer;

#define SYRK(real) void (*)(int, int, int, int, int, real, const void *, int, real, void *, int)
#define GEMM(real)                                                                                 \
    void (*)(int, int, int, int, int, int, real, const void *, int, const void *, int, real,       \
             void *, int)
#define GEMV(real)                                                                                 \
    void (*)(int, int, int, int, real, const void *, int, const void *, int, real, void *, int)
#define DOT(real) real (*)(int, const void *, int, const void *, int)
#define CALL(peer, KIND, function, ...)                                                            \
    ((peer)->x.type == MERCER_F32 ? ((KIND(float))(function))(__VA_ARGS__)                         \
                                  : ((KIND(double))(function))(__VA_ARGS__))

static void by_syrk(const void *self) {
    const gram_peer *const peer = self;
    const int n = (int)peer->x.rows, d = (int)peer->x.cols;
    CALL(peer, SYRK, peer->product, ROW_MAJOR, LOWER, PLAIN, n, d, 1, peer->x.data, d, 0,
         peer->problem->out.data, n);
}

static void by_gemm(const void *self) {
    const gram_peer *const peer = self;
    const int m = (int)peer->x.rows, n = (int)peer->y.rows, d = (int)peer->x.cols;
    CALL(peer, GEMM, peer->product, ROW_MAJOR, PLAIN, TRANSPOSED, m, n, d, 1, peer->x.data, d,
         peer->y.data, d, 0, peer->problem->out.data, n);
}

static void by_gemv(const void *self) {
    const gram_peer *const peer = self;
    const int n = (int)peer->y.rows, d = (int)peer->x.cols;
    CALL(peer, GEMV, peer->product, ROW_MAJOR, PLAIN, n, d, 1, peer->y.data, d, peer->x.data, 1, 0,
         peer->problem->out.data, 1);
}

/* -gamma times the squared norms, which K(x, x) has on its diagonal. */
static void find_norms(const gram_peer *peer, mercer_array rows, void *norms, mercer_array out) {
    for (size_t i = 0; i < rows.rows; i++) {
        const void *const row = mercer_at(rows, i, 0);
        const double norm = peer->problem->y.data
                                ? CALL(peer, DOT, peer->dot, (int)rows.cols, row, 1, row, 1)
                                : mercer_get(out, i, i);
        mercer_set(mercer_dense(norms, 1, rows.rows, rows.type), 0, i,
                   (mercer_real)(-peer->problem->kernel.gamma * norm));
    }
}

static void apply_function(const gram_peer *peer, mercer_array out, bool lower) {
    enum { BAND = 32 };
    const mercer_kernel *const kernel = &peer->problem->kernel;
    const bool gaussian = kernel->type == MERCER_KERNEL_GAUSSIAN;
    for (size_t row = 0; row < out.rows; row += BAND) {
        const size_t rows = mercer_min(BAND, out.rows - row);
        mercer_reals_of(peer->simd, out.type)
            ->finish(&(mercer_finish){
                .function = gaussian ? MERCER_FINISH_EXP : MERCER_FINISH_POWER,
                .degree = kernel->degree,
                .scale = gaussian ? 2 * kernel->gamma : kernel->gamma,
                .row_offsets =
                    gaussian ? (char *)peer->x_norms + row * mercer_type_size(out.type) : NULL,
                .col_offsets = gaussian ? peer->y_norms : NULL,
                .sums = mercer_at(out, row, 0),
                .sums_stride = out.row_step,
                .out = mercer_at(out, row, 0),
                .out_stride = out.row_step,
                .rows = rows,
                .cols = out.cols,
                .reach = (ptrdiff_t)(lower ? row + 1 : out.cols)});
        if (lower && peer->problem->full)
            mercer_mirror_block(peer->simd, out, row, rows, 0, out.cols);
    }
}

static void run_peer(void *state) {
    const gram_peer *const peer = state;
    const gram_case *const problem = peer->problem;
    const mercer_array out =
        mercer_dense(problem->out.data, problem->out.rows, problem->out.cols, problem->out.type);
    peer->multiply(peer);
    if (problem->kernel.type == MERCER_KERNEL_GAUSSIAN) {
        find_norms(peer, peer->x, peer->x_norms, out);
        find_norms(peer, peer->y, peer->y_norms, out);
    }
    apply_function(peer, out, !problem->y.data && (!problem->full || peer->multiply == by_syrk));
}

static mercer_array converted(const mercer_variant *simd, mercer_matrix from, mercer_type type) {
    const mercer_array to =
        mercer_dense(bench_matrix(from.rows, from.cols, type).data, from.rows, from.cols, type);
    mercer_convert(simd, to, mercer_dense(from.data, from.rows, from.cols, from.type));
    return to;
}

static gram_peer *new_peer(const gram_case *problem, mercer_type type) {
    mercer_context context = bench_context();
    gram_peer *const peer = bench_allocate(sizeof *peer);
    peer->problem = problem;
    peer->simd = mercer_job_start(&context).simd;
    peer->x = converted(peer->simd, problem->x, type);
    peer->y = problem->y.data ? converted(peer->simd, problem->y, type) : peer->x;
    peer->x_norms = bench_allocate(peer->x.rows * sizeof(double));
    peer->y_norms = bench_allocate(peer->y.rows * sizeof(double));
    return peer;
}

size_t gram_peers_start(const gram_case *problem, timer_entry *entries, const char **names) {
    /* gemm does twice the arithmetic of syrk, and can win only where there is little. */
    const bool symmetric = !problem->y.data, small = problem->x.cols < 256 || problem->x.rows < 512;
    const struct {
        const char *single, *dual, *names[2];
        void (*multiply)(const void *self);
        bool applies;
    } ways[] = {
        {"cblas_ssyrk", "cblas_dsyrk", {"OpenBLAS syrk", "MKL syrk"}, by_syrk, symmetric},
        {"cblas_sgemm", "cblas_dgemm", {"OpenBLAS gemm", "MKL gemm"}, by_gemm, !symmetric || small},
        {"cblas_sgemv",
         "cblas_dgemv",
         {"OpenBLAS gemv", "MKL gemv"},
         by_gemv,
         problem->x.rows == 1},
    };
    const bool single = problem->out.type == MERCER_F32;
    size_t count = 0;
    for (bench_peer library = PEER_OPENBLAS; library <= PEER_MKL; library++) {
        for (size_t i = 0; i < MERCER_COUNT(ways); i++) {
            const bench_function product =
                bench_peer_function(library, single ? ways[i].single : ways[i].dual);
            if (!product || !ways[i].applies)
                continue;
            gram_peer *const peer = new_peer(problem, problem->out.type);
            peer->product = product;
            peer->multiply = ways[i].multiply;
            peer->dot = bench_peer_function(library, single ? "cblas_sdot" : "cblas_ddot");
            entries[count] = (timer_entry){.run = run_peer, .state = peer};
            names[count++] = ways[i].names[library];
        }
    }
    return count;
}

/* oneDNN takes the second operand as signed, which changes the sums but not the time. */
static void run_byte_peer(void *state) {
    typedef int product(char, char, char, int64_t, int64_t, int64_t, float, const void *, int64_t,
                        uint8_t, const void *, int64_t, int8_t, float, void *, int64_t,
                        const int32_t *);
    const gram_peer *const peer = state;
    const int64_t m = (int64_t)peer->x.rows, n = (int64_t)peer->y.rows, d = (int64_t)peer->x.cols;
    const int32_t offset = 0;
    ((product *)peer->product)('N', 'T', 'F', m, n, d, 1, peer->x.data, d, 0, peer->y.data, d, 0, 0,
                               peer->problem->out.data, n, &offset);
}

bool byte_peer_start(const gram_case *problem, timer_entry *entry) {
    const bench_function product = bench_peer_function(PEER_ONEDNN, "dnnl_gemm_u8s8s32");
    if (!product)
        return false;
    gram_peer *const peer = new_peer(problem, MERCER_U8);
    peer->product = product;
    *entry = (timer_entry){.run = run_byte_peer, .state = peer};
    return true;
}

void gram_peers_stop(timer_entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        gram_peer *const peer = entries[i].state;
        if (peer->y.data != peer->x.data)
            free(peer->y.data);
        free(peer->x.data);
        free(peer->x_norms);
        free(peer->y_norms);
        free(peer);
    }
}
