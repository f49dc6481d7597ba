/* One run of `unspool collect`, from forking the app to closing the session. */
#pragma once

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
	int signal_fd;
	char *session_dir; /* set once there is a session to keep */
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

/* Passes signals on until the app, if there is one, has ended. */
void collector_wait_for_app(struct collector *collector);

void collector_clear(struct collector *collector);
