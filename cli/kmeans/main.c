/* The kmeans program. */
#include "commands.h"

int main(int argc, const char **argv) {
    const command *commands[] = {&assign_command, &bench_command, &classic_command, &show_command,
                                 &fit_command};
    return command_main(commands, argc, argv);
}
