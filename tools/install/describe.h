/* Describes the `heaptag` command to man, to shells and in the manual, from the tables that it
 * runs on. Each function writes a whole file to standard output. */
#pragma once

#include "report/commands/command.h"

void describe_manual(void);
void describe_for_bash(void);
void describe_for_zsh(void);
/* The page of the manual at `path`, with its generated tables made afresh. */
bool describe_page(const char *path, struct failure *failure);

#define each_command(command) \
    for (const struct command *const *at_ = commands, *command; (command = *at_); at_++)

#define each_flag(row, command) \
    for (size_t index_ = 0; ((row) = command_flag(command, index_)); index_++)
