/* What each syscall is called, and what a wait in it means. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#include "settings.h"

/* NULL for NO_SYSCALL. The text lasts for ever. */
const char *syscall_name(int number);

struct syscall_traits syscall_traits(int number);

/* Whether a result above zero is a number of bytes. */
bool syscall_moves_bytes(int number);

void syscall_fill_settings(struct settings *settings);
