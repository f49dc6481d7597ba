/* One run of `unspool collect`, from forking the app to closing the session. */
#pragma once

#include "record/collector/retention.h"
#include "record/collector/watchers.h"
#include "record/core/recording.h"
#include "record/job/members.h"
#include "record/launch/app.h"

struct collector {
	struct collect_config *config;
	GArray *sources; /* of struct source_instance: all, active or not */
	struct attach_plan plan;
	struct account caller; /* who called sudo */
	struct account runner; /* --user */
	bool is_under_sudo;
	bool has_outlasted_delay;
	struct app app;
	struct job_members *members; /* in the collector that a job's ranks share; else NULL */
	struct recording recording;
	struct watchers watchers;
	struct retention retention;
	int signal_fd;
	bool has_failed_to_write; /* and has warned of it */
	/* These are set once the session is closed. */
	char *session_dir;
	int session_fd; /* -1 if it was removed */
	char **losses;	/* a line for each */
};

/* Called while waiting, for a status line. */
typedef void collector_status(const struct recording *recording);

/* Call it before any descriptor is opened. */
void collector_init(struct collector *collector, struct collect_config *config, GArray *sources);

/* Checks everything, starts the keeper, gives up privileges and makes the session directory. */
int collector_set_up(struct collector *collector, struct error *err);

/* The same for a rank whose app is recorded by the shared collector, the process `recorder`. */
int collector_set_up_member(struct collector *collector, guint given_variables, pid_t recorder,
			    struct error *err);

/* Records until the end, and closes the session. After a failure there is no session. */
int collector_record(struct collector *collector, collector_status *show_status, struct error *err);

/* Follows a closed session that was moved. Returns false if it was removed. */
bool collector_find_session(struct collector *collector);

/*
 * Passes signals on until this child has ended, and returns its wait status. A signal that is for
 * unspool itself kills the child, and gives -EINTR.
 */
int collector_wait_for_child(struct collector *collector, pid_t child);

/* Passes signals on until the app, if there is one, has ended. */
void collector_wait_for_app(struct collector *collector);

void collector_clear(struct collector *collector);
