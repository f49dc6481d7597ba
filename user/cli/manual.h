/* Man pages, written from the commands' own tables. */
#pragma once

#include "base/error.h"

/* Writes unspool.1, and unspool-COMMAND.1 for each command. The directory is made if need be. */
int manual_write(const char *directory, struct error *err);
