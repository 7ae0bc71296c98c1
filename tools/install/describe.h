/* Describes the `heaptag` command to man and to shells, from the tables that it runs on. Each
 * function writes a whole file to standard output. */
#pragma once

#include "report/commands/command.h"

void describe_manual(void);
void describe_for_bash(void);
void describe_for_zsh(void);
void describe_codes(void);

#define each_command(command) \
    for (const struct command *const *at_ = commands, *command; (command = *at_); at_++)

#define each_flag(row, command) \
    for (size_t index_ = 0; ((row) = command_flag(command, index_)); index_++)
