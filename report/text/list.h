/* A title and its items, which go on in an indented line so that no item is broken. */
#pragma once

#include "report/text/output.h"

struct list {
    const struct output *output;
    size_t column, items;
};

struct list list_begin(const struct output *output, enum style style, const char *title);
/* The first item follows a colon, whatever the separator. */
void list_add(struct list *list, char separator, const char *item);
void list_end(const struct list *list);
