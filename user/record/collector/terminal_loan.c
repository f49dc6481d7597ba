#include "record/collector/terminal_loan.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Plain text, the usual keys, a cursor, and the main screen. */
#define RESET "\033[m\033[?1l\033>\033[?25h\033[?1049l"

bool terminal_lend(struct terminal_loan *loan)
{
	if (tcgetattr(STDERR_FILENO, &loan->modes))
		return false;
	loan->terminal_fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	loan->messages_fd = memfd_create("messages", MFD_CLOEXEC);
	if (loan->terminal_fd >= 0 && loan->messages_fd >= 0 &&
	    fcntl(loan->messages_fd, F_SETFL, O_APPEND) == 0 &&
	    dup2(loan->messages_fd, STDERR_FILENO) >= 0)
		return true;
	if (loan->terminal_fd >= 0)
		close(loan->terminal_fd);
	if (loan->messages_fd >= 0)
		close(loan->messages_fd);
	return false;
}

void terminal_take_back(struct terminal_loan *loan, bool restored)
{
	dup2(loan->terminal_fd, STDERR_FILENO);
	close(loan->terminal_fd);
	if (!restored) {
		tcsetattr(STDERR_FILENO, TCSANOW, &loan->modes);
		(void)fputs(RESET, stderr);
	}
	loan->is_relaying = true;
	terminal_relay(loan, false);
}

/* A watcher that has printed the messages itself has also emptied the file. */
void terminal_relay(struct terminal_loan *loan, bool is_last)
{
	char text[4096];
	ssize_t count;

	if (!loan->is_relaying)
		return;
	while ((count = pread(loan->messages_fd, text, sizeof(text), loan->relayed)) > 0) {
		(void)fwrite(text, 1, count, stderr);
		loan->relayed += count;
	}
	if (is_last) {
		close(loan->messages_fd);
		loan->is_relaying = false;
	}
}
