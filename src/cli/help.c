/* --help, from the command and option tables. */
#include "cli/cli.h"

void cli_print_overview(FILE *stream, const cli_command *const *commands, size_t count) {
    fputs("usage: mercer COMMAND [ARGUMENT...] [OPTION...]\n\n"
          "Fast Gram matrices, symmetric eigenproblems, and recognition of faces and\n"
          "objects from cropped images.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "  %-13s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n", stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "  mercer %s\n", commands[i]->example);
    fputs("\n'mercer COMMAND --help' lists a command's options; 'mercer --version' prints\n"
          "the version. Exit status: 0 done, 1 failed, 2 wrong usage.\n",
          stream);
}

static void print_options(const char *title, cli_option_set options) {
    enum { HELP_COLUMN = 28 };
    if (options)
        printf("\n%s:\n", title);
    for (cli_option i = 0; i < OPTION_COUNT; i++) {
        const cli_option_row *row = &cli_options[i];
        if (!(options & TAKES(i)))
            continue;
        int column = row->letter ? printf("  -%c, ", row->letter) : printf("      ");
        column +=
            printf("--%s%s%s", row->name, row->value ? " " : "", row->value ? row->value : "");
        if (column + 2 > HELP_COLUMN) {
            putchar('\n');
            column = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - column, "", row->help);
    }
}

void cli_print_help(const cli_command *command) {
    printf("usage: mercer %s %s\n\n%s", command->name, command->synopsis, command->description);
    print_options("Options", command->options & ~TAKES_METHOD);
    print_options("Method options", command->options & TAKES_METHOD & ~TAKES_KERNEL);
    print_options("Kernel options", command->options & TAKES_KERNEL);
    print_options("Options of every command", TAKES_COMMON);
    printf("\nExample:\n  mercer %s\n", command->example);
}
