/* The program's options. One table drives the parser and --help. */
#ifndef MERCER_CLI_OPTIONS_H
#define MERCER_CLI_OPTIONS_H

#include <stdint.h>

/* In the order of --help. The groups below are ranges of this list. */
typedef enum {
    OPTION_OUTPUT,
    OPTION_FORCE,
    OPTION_NAME,
    OPTION_BINARY,
    OPTION_TOP,
    OPTION_THRESHOLD,
    OPTION_FALSE_ACCEPT,
    OPTION_PAIRS,
    OPTION_SOLVER,
    OPTION_VECTORS,
    OPTION_RESIDUALS,
    OPTION_TOLERANCE,
    OPTION_BLOCK,
    OPTION_MAX_PASSES,
    OPTION_PROTOCOL,
    OPTION_TEST,
    OPTION_TEST_LABELS,
    OPTION_PLOT,
    OPTION_MISNAMED,
    OPTION_WRITE,
    OPTION_ORL,
    OPTION_YALE,
    OPTION_COIL,
    OPTION_FERET_FA,
    OPTION_FERET_FB,
    OPTION_UNLABELLED,

    OPTION_SIZE,
    OPTION_LABELS,
    OPTION_LABEL_REGEX,

    OPTION_METHOD,
    OPTION_DIM,
    OPTION_DIM2D,
    OPTION_SIDE,
    OPTION_LANDMARKS,
    OPTION_METRIC,
    OPTION_FEATURES,
    OPTION_MIRROR,
    OPTION_ALPHA,
    OPTION_BETA,
    OPTION_POWER,
    OPTION_RIDGE,
    OPTION_SEED,

    OPTION_KERNEL,
    OPTION_DEGREE,
    OPTION_GAMMA,
    OPTION_COEF0,
    OPTION_SIGMA,
    OPTION_NORMALIZE,
    OPTION_PRECISION,

    OPTION_THREADS,
    OPTION_ISA,
    OPTION_MEMORY,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_COUNT
} cli_option;

typedef uint64_t cli_option_set;
_Static_assert(OPTION_COUNT < 64, "every option needs a bit of cli_option_set");

#define TAKES(option) ((cli_option_set)1 << (option))
#define TAKES_RANGE(first, last) (2 * TAKES(last) - TAKES(first))
#define TAKES_DATA TAKES_RANGE(OPTION_SIZE, OPTION_LABEL_REGEX)
#define TAKES_METHOD TAKES_RANGE(OPTION_METHOD, OPTION_PRECISION)
#define TAKES_KERNEL TAKES_RANGE(OPTION_KERNEL, OPTION_PRECISION)
#define TAKES_COMMON TAKES_RANGE(OPTION_THREADS, OPTION_HELP)

typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* NULL for a switch. "a|b|c" lists the words that cli_choice() accepts */
    const char *help;
    char letter; /* the short form, or 0 */
} cli_option_row;

extern const cli_option_row cli_options[OPTION_COUNT];
extern const cli_option cli_input_options[3]; /* those that name a file to read */

#endif
