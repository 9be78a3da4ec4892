/* The option table, and the reading of a command's words. */
#include "cli/cli.h"

#include <getopt.h>
#include <string.h>

const cli_option_row cli_options[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", "PATH", "where to write", 'o'},
    [OPTION_FORCE] = {"force", NULL, "replace a file even if that loses data", 0},
    [OPTION_NAME] = {"name", "NAME", "of the C array (default: after MODEL's name)", 0},
    [OPTION_BINARY] = {"binary", NULL, "write a model file instead of C", 0},
    [OPTION_TOP] = {"top", "K", "rank the K nearest classes", 0},
    [OPTION_THRESHOLD] = {"threshold", "T", "the greatest known distance (default: the model's)",
                          0},
    [OPTION_FALSE_ACCEPT] = {"false-accept", "SHARE", "of strangers, as 0.05 or 5% (the default)",
                             0},
    [OPTION_PAIRS] = {"pairs", "K", "how many eigenpairs (default: all)", 'k'},
    [OPTION_SOLVER] = {"solver", "auto|lanczos|jacobi|dense", "default auto, by size and K", 0},
    [OPTION_VECTORS] = {"vectors", "V.npy", "write the eigenvectors, one per column", 0},
    [OPTION_RESIDUALS] = {"residuals", NULL, "also print each true |A v - lambda v|", 0},
    [OPTION_TOLERANCE] = {"tolerance", "T", "Lanczos: the residual over the matrix norm", 0},
    [OPTION_BLOCK] = {"block", "N", "Lanczos: vectors per pass", 0},
    [OPTION_MAX_PASSES] = {"max-passes", "N", "Lanczos: give up after N passes", 0},
    [OPTION_PROTOCOL] = {"protocol", "P", "loo, first:K or kfold:K", 0},
    [OPTION_TEST] = {"test", "DATA", "a separate set of probes", 0},
    [OPTION_TEST_LABELS] = {"test-labels", "FILE", "the labels of a --test array", 0},
    [OPTION_PLOT] = {"plot", "FILE.svg", "draw accuracy against dimension", 0},
    [OPTION_MISNAMED] = {"misnamed", NULL, "list the probes that got the wrong name", 0},
    [OPTION_WRITE] = {"write", "DIR", "write the generated images", 0},
    [OPTION_ORL] = {"orl", "DIR", "the AT&T (ORL) faces", 0},
    [OPTION_YALE] = {"yale", "DIR", "the Yale faces, cropped", 0},
    [OPTION_COIL] = {"coil", "DIR", "the COIL-20 objects", 0},
    [OPTION_FERET_FA] = {"feret-fa", "DIR", "FERET's gallery", 0},
    [OPTION_FERET_FB] = {"feret-fb", "DIR", "FERET's probes", 0},
    [OPTION_UNLABELLED] = {"unlabelled", NULL, "use no labels; the model cannot predict", 0},

    [OPTION_SIZE] = {"size", "WxH", "resize images to this width and height", 0},
    [OPTION_LABELS] = {"labels", "FILE", "the labels of an array", 0},
    [OPTION_LABEL_REGEX] = {"label-regex", "REGEX", "its first group is a file name's label", 0},

    [OPTION_METHOD] = {"method", "M", "default auto, or kpca without labels", 0},
    [OPTION_DIM] = {"dim", "N", "components to keep", 0},
    [OPTION_DIM2D] = {"dim2d", "N", "b2d methods: components per side (default 10)", 0},
    [OPTION_SIDE] = {"side", "rows|columns", "what u2d methods work on (default rows)", 0},
    [OPTION_LANDMARKS] = {"landmarks", "N", "approximate the kernel from N samples", 0},
    [OPTION_METRIC] = {"metric", "euclidean|cosine|columns", "default: the method's own", 0},
    [OPTION_FEATURES] = {"features", "pixels|gradients|illumination", "front ends; join with +", 0},
    [OPTION_MIRROR] = {"mirror", NULL, "also train on flipped images", 0},
    [OPTION_ALPHA] = {"alpha", "A", "pc2a, epc2a, spca: a weight (default 0.25)", 0},
    [OPTION_BETA] = {"beta", "B", "epc2a: the second weight (default 1.5)", 0},
    [OPTION_POWER] = {"power", "P", "spca: of the singular values (default 1.5)", 0},
    [OPTION_RIDGE] = {"ridge", "R", "fisher, kfd: regularisation (default 0.1)", 0},
    [OPTION_SEED] = {"seed", "N", "for every random choice (default 0)", 0},

    [OPTION_KERNEL] = {"kernel", "linear|poly|gaussian|distance", "default gaussian (alias rbf)",
                       0},
    [OPTION_DEGREE] = {"degree", "N", "poly: (gamma x.y + coef0)^N (default 3)", 0},
    [OPTION_GAMMA] = {"gamma", "G", "poly: default 1; gaussian: exp(-G |x-y|^2)", 0},
    [OPTION_COEF0] = {"coef0", "C", "poly: default 0", 0},
    [OPTION_SIGMA] = {"sigma", "S", "gaussian: G = 1/(2 S^2); default from the data", 0},
    [OPTION_NORMALIZE] = {"normalize", "none|unit|zscore", "each sample, before the kernel", 0},
    [OPTION_PRECISION] = {"precision", "f32|f64", "default f64; f32 for large unlabelled u8 kpca",
                          0},

    [OPTION_THREADS] = {"threads", "N", "default: all that the process may use", 0},
    [OPTION_ISA] = {"isa", "generic|avx2|avx512|neon", "the widest instructions to use", 0},
    [OPTION_MEMORY] = {"memory", "SIZE", "the budget, as 1G (default: half of all)", 0},
    [OPTION_JSON] = {"json", NULL, "print the results as one JSON object", 0},
    [OPTION_HELP] = {"help", NULL, "print this help", 'h'},
};

enum {
    PLAIN_WORD = 1,   /* what getopt_long() returns for an argument */
    FIRST_LONG = 256, /* and for option 0, clear of the letters */
};

const cli_option cli_input_options[3] = {OPTION_LABELS, OPTION_TEST, OPTION_TEST_LABELS};

typedef struct {
    struct option names[OPTION_COUNT + 1];
    char letters[2 * OPTION_COUNT + 3];
} getopt_tables;

/* The tables hold every option, so that one of another command is refused by name. */
static void fill_getopt_tables(getopt_tables *tables) {
    *tables = (getopt_tables){.letters = "-:"}; /* words in order, and no message of its own */
    char *letter = tables->letters + strlen(tables->letters);
    for (int i = 0; i < OPTION_COUNT; i++) {
        const cli_option_row *row = &cli_options[i];
        tables->names[i] = (struct option){row->name, row->value ? required_argument : no_argument,
                                           NULL, FIRST_LONG + i};
        if (row->letter)
            *letter++ = row->letter;
        if (row->letter && row->value)
            *letter++ = ':';
    }
}

/* OPTION_COUNT if `code` is no option's. */
static cli_option option_of(int code) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if (code == FIRST_LONG + i || (code && code == cli_options[i].letter))
            return (cli_option)i;
    return OPTION_COUNT;
}

static bool takes(const cli_command *command, cli_option option) {
    return (command->options | TAKES_COMMON) & TAKES(option);
}

static _Noreturn void refuse_word(const cli_session *session, const char *word) {
    const char *accepted = "";
    for (cli_option i = 0; i < OPTION_COUNT; i++)
        if (takes(session->command, i))
            accepted = cli_format("%s --%s", accepted, cli_options[i].name);
    cli_wrong_usage(session, "%s has no option %s; it accepts%s", session->command->name, word,
                    accepted);
}

static void accept_option(cli_session *session, int code, const char *word) {
    const bool malformed = code == ':' || code == '?';
    const cli_option option = option_of(malformed ? optopt : code);
    if (option == OPTION_COUNT || !takes(session->command, option))
        refuse_word(session, word);
    const cli_option_row *row = &cli_options[option];
    if (row->value && (malformed || !*optarg))
        cli_wrong_usage(session, "--%s needs a value: %s", row->name, row->value);
    if (malformed)
        cli_wrong_usage(session, "--%s takes no value", row->name);
    const char *text = row->value ? optarg : "";
    if (session->given[option] && strcmp(session->given[option], text) != 0)
        cli_wrong_usage(session, "--%s is given twice", row->name);
    session->given[option] = text;
}

static void check_complete(const cli_session *session) {
    const cli_command *command = session->command;
    if (session->argument_count < command->least_arguments)
        cli_wrong_usage(session, "too few arguments");
    if (session->argument_count > command->most_arguments)
        cli_wrong_usage(session, "unexpected argument '%s'",
                        session->arguments[command->most_arguments]);
    for (cli_option i = 0; i < OPTION_COUNT; i++)
        if ((command->required & TAKES(i)) && !session->given[i])
            cli_wrong_usage(session, "%s needs --%s %s", command->name, cli_options[i].name,
                            cli_options[i].value);
}

static void name_stream(const char **path, const char *stream) {
    if (*path && strcmp(*path, "-") == 0)
        *path = stream;
}

/* A path of "-" is standard input or output. */
static void name_streams(cli_session *session, const char **arguments) {
    static const cli_option outputs[] = {OPTION_OUTPUT, OPTION_VECTORS, OPTION_PLOT};
    for (size_t i = 0; i < session->argument_count; i++)
        if (i != 1 || !session->command->takes_label)
            name_stream(&arguments[i], "/dev/stdin");
    for (size_t i = 0; i < MERCER_COUNT(cli_input_options); i++)
        name_stream(&session->given[cli_input_options[i]], "/dev/stdin");
    for (size_t i = 0; i < MERCER_COUNT(outputs); i++)
        name_stream(&session->given[outputs[i]], "/dev/stdout");
}

void cli_parse(cli_session *session, const cli_command *command, int count, char **words) {
    getopt_tables tables;
    fill_getopt_tables(&tables);
    const char **arguments = cli_allocate((size_t)count, sizeof *arguments);
    session->command = command;
    session->arguments = arguments;
    optind = 0; /* start afresh */
    for (;;) {
        const char *word = words[optind ? optind : 1];
        const int code = getopt_long(count, words, tables.letters, tables.names, NULL);
        if (code == -1)
            break;
        if (code == PLAIN_WORD)
            arguments[session->argument_count++] = optarg;
        else
            accept_option(session, code, word);
    }
    while (optind < count) /* after "--" */
        arguments[session->argument_count++] = words[optind++];
    if (session->given[OPTION_HELP])
        return;
    check_complete(session);
    name_streams(session, arguments);
    cli_set_up_context(session);
}
