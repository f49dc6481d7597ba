/* A function that can fail returns a negative errno, and describes the failure where it is known.
 */
#pragma once

struct error {
	char message[1024]; /* one line: the cause, then "; ", then the remedy */
};

void error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the message and yields rc, which is evaluated first since it often reads errno. */
#define fail(err, rc, ...)                    \
	({                                    \
		const int fail_rc_ = (rc);    \
		error_set(err, __VA_ARGS__);  \
		fail_rc_ < 0 ? fail_rc_ : -1; \
	})
