/* mercer-bench: options, and the order of a run. */
#include "core/context.h"
#include "harness.h"

#include <getopt.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: mercer-bench [OPTION...] [PATTERN]\n"
    "Times the cases whose names match PATTERN, a regular expression; without one, a short\n"
    "selection, or with --peers all of them.\n\n"
    "  --list            print the names and time nothing\n"
    "  --peers FOLDER    compare with OpenBLAS, MKL, oneDNN and ARPACK from that folder\n"
    "  --isa NAME        cap the instruction set: generic, avx2, avx512 or neon\n"
    "  --seconds S       time per case (default 0.3)\n"
    "  --format F        table, csv or json\n";

static struct {
    regex_t pattern;
    bool filtered, listing;
    const char *peers;
    mercer_isa isa;
    double seconds;
    bench_format format;
} settings = {.seconds = 0.3};

bool bench_select(bench_row *row, bool usual, const char *format, ...) {
    *row = (bench_row){0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(row->name, sizeof row->name, format, arguments);
    va_end(arguments);
    const bool wanted = settings.filtered ? regexec(&settings.pattern, row->name, 0, NULL, 0) == 0
                                          : usual || settings.peers || settings.listing;
    if (wanted && settings.listing)
        puts(row->name);
    return wanted && !settings.listing;
}

double bench_seconds(void) {
    return settings.seconds;
}

mercer_context bench_context(void) {
    return (mercer_context){.isa = settings.isa};
}

void bench_require(mercer_status status, const mercer_context *context) {
    if (status == MERCER_OK)
        return;
    fprintf(stderr, "mercer-bench: %s\n", context->message);
    exit(EXIT_FAILURE);
}

static void require_usage(bool right) {
    if (right)
        return;
    fputs(usage, stderr);
    exit(2);
}

static int choice(const char *word, const char *const *words, size_t count) {
    size_t index = 0;
    while (index < count && strcmp(word, words[index]) != 0)
        index++;
    require_usage(index < count);
    return (int)index;
}

static void read_option(int code) {
    static const char *const isas[] = {"best", "generic", "avx2", "avx512", "neon"};
    static const char *const formats[] = {"table", "csv", "json"};
    char *rest = NULL;
    switch (code) {
    case 'l':
        settings.listing = true;
        break;
    case 'p':
        settings.peers = optarg;
        break;
    case 'i':
        settings.isa = (mercer_isa)choice(optarg, isas, MERCER_COUNT(isas));
        break;
    case 'f':
        settings.format = (bench_format)choice(optarg, formats, MERCER_COUNT(formats));
        break;
    case 's':
        settings.seconds = strtod(optarg, &rest);
        require_usage(!*rest && settings.seconds > 0);
        break;
    case 'h':
        fputs(usage, stdout);
        exit(EXIT_SUCCESS);
    default:
        require_usage(false);
    }
}

static void read_arguments(int count, char **arguments) {
    static const struct option options[] = {{"list", no_argument, NULL, 'l'},
                                            {"peers", required_argument, NULL, 'p'},
                                            {"isa", required_argument, NULL, 'i'},
                                            {"format", required_argument, NULL, 'f'},
                                            {"seconds", required_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL, 0, NULL, 0}};
    for (int code; (code = getopt_long(count, arguments, "", options, NULL)) != -1;)
        read_option(code);
    settings.filtered = optind < count;
    require_usage(optind + 1 >= count);
    if (settings.filtered)
        require_usage(regcomp(&settings.pattern, arguments[optind], REG_EXTENDED | REG_NOSUB) == 0);
}

static void run_suites(void) {
    bench_kernel_suite();
    bench_gram_suite();
    bench_eigen_suite();
    bench_lanczos_suite();
}

static void describe_run(const mercer_variant *variant, const mercer_info *info) {
    report_fact("cpu", "%s", info->cpu);
    report_fact("variant", "%s", info->variant);
    report_fact("compiler", "%s", info->compiler);
    report_fact("profile", "%s", info->tuned ? "tuned on this CPU" : "defaults");
    if (variant->isa != MERCER_ISA_GENERIC)
        report_fact("peaks", "u8 %.0f, f32 %.0f and f64 %.0f Gop/s; memory %.1f GB/s",
                    1e-9 * bench_peak(variant, MERCER_U8), 1e-9 * bench_peak(variant, MERCER_F32),
                    1e-9 * bench_peak(variant, MERCER_WIDE), 1e-9 * memory_peak());
}

int main(int count, char **arguments) {
    read_arguments(count, arguments);
    if (settings.listing) {
        run_suites();
        return EXIT_SUCCESS;
    }
    mercer_context context = bench_context();
    mercer_info info;
    bench_require(mercer_get_info(&context, &info), &context);
    const mercer_variant *const variant = mercer_job_start(&context).simd;
    report_start(settings.format);
    describe_run(variant, &info);
    if (settings.peers)
        peers_load(settings.peers, settings.isa);

    const double peak_before = bench_peak(variant, MERCER_F32);
    run_suites();
    const double drift = bench_peak(variant, MERCER_F32) / peak_before - 1;
    if (isfinite(drift))
        report_fact("drift", "the peak changed by %+.1f%%%s", 100 * drift,
                    fabs(drift) > 0.05 ? ": the CPU throttled or was shared, so distrust this run"
                                       : "");
    report_finish();
    return EXIT_SUCCESS;
}
