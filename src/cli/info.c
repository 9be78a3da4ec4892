/* mercer info */
#include "cli/model.h"
#include "cli/print.h"

static void json_machine(const mercer_info *machine) {
    cli_json_text("version", MERCER_VERSION);
    cli_json_text("cpu", machine->cpu);
    cli_json_text("isa", machine->isa);
    cli_json_text("variant", machine->variant);
    cli_json_bool("tuned", machine->tuned);
    cli_json_text("compiler", machine->compiler);
    cli_json_whole("threads", machine->threads);
    cli_json_whole("memory_bytes", machine->memory);
}

static void print_machine(const mercer_info *machine) {
    printf("version   %s\n"
           "cpu       %s\n"
           "isa       %s (kernels: %s)\n"
           "profile   %s\n"
           "compiler  %s\n"
           "threads   %zu\n"
           "memory    %s budget\n",
           MERCER_VERSION, machine->cpu, machine->isa, machine->variant,
           machine->tuned ? "tuned on this CPU" : "defaults for this CPU's caches",
           machine->compiler, machine->threads, cli_bytes(machine->memory).text);
}

static void run_info(cli_session *session) {
    mercer_info machine;
    cli_start_clock(session);
    cli_check(session, mercer_get_info(&session->context, &machine));
    cli_stop_clock(session);
    const bool of_model = session->argument_count > 0;
    cli_model model = of_model ? cli_load_model(session) : (cli_model){0};
    if (session->json) {
        cli_json_start(session);
        json_machine(&machine);
        if (of_model)
            cli_json_model(&model);
        cli_json_finish(session);
    } else if (of_model) {
        cli_print_model(session, &model);
    } else {
        print_machine(&machine);
    }
    if (of_model)
        mercer_model_unload(&model.model);
}

const cli_command cli_info = {
    .name = "info",
    .synopsis = "[MODEL]",
    .summary = "describe this machine's set-up, or a model",
    .description = "Prints the instruction set, tuning profile, threads and memory budget in use.\n"
                   "Given a model, checks it and describes that instead.\n",
    .example = "info people.model",
    .most_arguments = 1,
    .run = run_info,
};
