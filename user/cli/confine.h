#pragma once

#include "base/error.h"

/*
 * Gives up all privileges before a command reads a session or a trace. Root first becomes the owner
 * of an input that it could then not read, or else whoever called sudo.
 */
int confine_analysis(char *const *args, struct error *err);
