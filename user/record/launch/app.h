/* The wrapped app. It is forked before unspool changes anything that a child would inherit. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "record/core/config.h"
#include "record/keeper/privileges.h"

struct app {
	pid_t pid; /* 0 if there is none */
	char *path;
	int socket_fd;
	bool has_ended;
	int status; /* as a shell gives it: also 126 or 127 if it could not be started */
};

/*
 * Forks the app, which looks up its program and then waits to be released. `account` may be NULL.
 * Yama will let the process `debugger` read its memory, unless that is 0.
 */
int app_prepare(struct app *app, char **argv, const GPtrArray *environment,
		const struct account *account, pid_t debugger, struct error *err);

/* Lets it run, and returns once it has exec'ed. */
int app_release(struct app *app, const struct collect_config *config, struct error *err);

/* Reaps it if it has ended, and returns whether it has. */
bool app_poll(struct app *app);

/* An app that was never released ends here, without having run. */
void app_clear(struct app *app);

static inline bool app_is_running(const struct app *app)
{
	return app->pid && !app->has_ended;
}
