/* A rank's side: finding or starting the collector that it shares, and running its app under it. */
#pragma once

#include "record/collector/collector.h"
#include "record/job/protocol.h"

enum job_role {
	JOB_ALONE, /* not a rank, or there is nothing to share: it records on its own */
	JOB_MEMBER,
	JOB_COLLECTOR, /* in a new process, with no app and no terminal */
};

/*
 * Returns twice if it starts the collector, like fork. *socket_fd is a member's connection, or the
 * collector's listener. A member's config gains what the collector adds to the app's environment.
 */
enum job_role job_enter(struct collect_config *config, int *socket_fd, struct job_welcome *welcome);

/* Runs the app from start to end. Returns 1 if the session is complete, 0 if other ranks go on. */
int job_take_part(struct collector *member, int socket_fd, struct error *err);
