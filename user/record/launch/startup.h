/* Predicts which files a program will have mapped when it starts, without running it. */
#pragma once

#include <glib.h>

/*
 * The paths of the program, or of a script's interpreter, and then of its libraries. `environment`
 * has the "K=V" that the program gets on top of ours. A wrong guess only makes a probe late.
 */
GPtrArray *startup_files(const char *command, const GPtrArray *environment);

/* What the program will get from getenv. */
const char *startup_variable(const GPtrArray *environment, const char *name);
