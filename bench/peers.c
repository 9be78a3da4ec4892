/* Loads other libraries at run time, so that none is ever needed to build. */
#include "harness.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    const char *name, *pattern;
    void *library;
} peers[PEER_COUNT] = {
    [PEER_OPENBLAS] = {"OpenBLAS", "libopenblas.*", NULL},
    [PEER_MKL] = {"MKL", "libmkl_rt.*", NULL},
    [PEER_ONEDNN] = {"oneDNN", "libdnnl.*", NULL},
    [PEER_ARPACK] = {"ARPACK", "libarpack.*", NULL},
};

const char *bench_peer_name(bench_peer peer) {
    return peers[peer].name;
}

bench_function bench_peer_function(bench_peer peer, const char *name) {
    bench_function function = NULL;
    const void *const address = peers[peer].library ? dlsym(peers[peer].library, name) : NULL;
    memcpy(&function, &address, sizeof function);
    return function;
}

/* One thread each, and each peer's own best kernels within the cap. */
static void prepare_environment(mercer_isa cap) {
    setenv("OPENBLAS_NUM_THREADS", "1", true);
    setenv("OMP_NUM_THREADS", "1", true);
    setenv("MKL_THREADING_LAYER", "SEQUENTIAL", true);
    unsetenv("OPENBLAS_CORETYPE");
    unsetenv("OPENBLAS_L2_SIZE");
    if (cap == MERCER_ISA_AVX2) {
        setenv("OPENBLAS_CORETYPE", "Haswell", true);
        /* With blocks sized for a larger cache, that dgemm kernel overruns its stack buffer. */
        setenv("OPENBLAS_L2_SIZE", "512", true);
        setenv("MKL_ENABLE_INSTRUCTIONS", "AVX2", true);
        setenv("ONEDNN_MAX_CPU_ISA", "AVX2_VNNI", true);
    }
}

static void *open_first(const char *folder, const char *pattern) {
    char path[4096];
    glob_t found = {0};
    void *library = NULL;
    snprintf(path, sizeof path, "%s/%s", folder, pattern);
    glob(path, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !library; i++)
        library = dlopen(found.gl_pathv[i], RTLD_NOW | RTLD_LOCAL);
    globfree(&found);
    return library;
}

static void describe_peer(bench_peer peer) {
    const bench_function openblas = bench_peer_function(peer, "openblas_get_config");
    const bench_function mkl = bench_peer_function(peer, "MKL_Get_Version_String");
    const bench_function onednn = bench_peer_function(peer, "dnnl_version");
    char text[200] = "loaded";
    if (mkl)
        ((void (*)(char *, int))mkl)(text, sizeof text);
    if (onednn) {
        const int *const version = ((const int *(*)(void))onednn)();
        snprintf(text, sizeof text, "%d.%d.%d", version[0], version[1], version[2]);
    }
    if (openblas) /* this names the kernel that it chose */
        snprintf(text, sizeof text, "on %s", ((const char *(*)(void))openblas)());
    report_fact(peers[peer].name, "%s", peers[peer].library ? text : "not found");
}

void peers_load(const char *folder, mercer_isa cap) {
    prepare_environment(cap);
    for (bench_peer peer = 0; peer < PEER_COUNT; peer++) {
        peers[peer].library = open_first(folder, peers[peer].pattern);
        describe_peer(peer);
    }
}

void bench_offer_peer(bench_row *row, const char *name, const timer_entry *entry, double error) {
    if (row->peer && row->peer_seconds <= entry->median)
        return;
    row->peer = name;
    row->peer_seconds = entry->median;
    row->peer_error = error;
}
