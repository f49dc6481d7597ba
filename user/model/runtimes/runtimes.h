/*
 * What is known about runtimes: the NAME.txt files beside this one, and the user's. They are the
 * program's configuration, read once.
 */
#pragma once

#include <stdint.h>

#include "model/runtimes/description.h"

/* Before any model is opened. A file with the name of a built-in one replaces it. */
int runtimes_add_directory(const char *directory, struct error *err);

/* Whether a directory was added. */
bool runtimes_are_extended(void);

/* An array of struct runtime_fact. Where several match a frame, the first decides. */
const GArray *runtime_facts(void);

/* Changes with the descriptions, and so tells whether a saved model was derived with these. */
uint32_t runtimes_checksum(void);
