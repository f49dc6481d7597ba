/* While a watcher draws on the terminal, standard error is a file, which is printed afterwards. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <termios.h>

struct terminal_loan {
	int terminal_fd, messages_fd;
	struct termios modes;
	bool is_relaying;
	off_t relayed;
};

/* Returns false, with nothing changed, if it cannot. */
bool terminal_lend(struct terminal_loan *loan);

/* If the watcher has not `restored` the terminal, this does. */
void terminal_take_back(struct terminal_loan *loan, bool restored);

/* From then on, prints what the file has gained: other children still write to it. */
void terminal_relay(struct terminal_loan *loan, bool is_last);
