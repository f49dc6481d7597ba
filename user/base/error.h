/*
 * A function that can fail returns a negative errno, and describes the failure where it is known.
 */
#pragma once

#include <stdbool.h>

struct error {
	char message[1024]; /* one line: the cause, then "; ", then the remedy */
};

void error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/*
 * A limit of the process can make any call fail, and its caller's remedy would then mislead. So
 * this names the limit in the message, if `rc` comes from one.
 */
void error_name_limit(struct error *err, int rc);

/* From now on, a file that reaches `ulimit -f` is such a failure, and does not end the process. */
void error_watch_file_size(void);
bool error_hit_file_size(void);

/* From now on, each refused permission gets this cause and remedy. The text must last. */
void error_explain_denials(const char *text);

/* Sets the message and yields rc, which is evaluated first since it often reads errno. */
#define fail(err, rc, ...)                       \
	({                                       \
		const int fail_rc_ = (rc);       \
		error_set(err, __VA_ARGS__);     \
		error_name_limit(err, fail_rc_); \
		fail_rc_ < 0 ? fail_rc_ : -1;    \
	})
