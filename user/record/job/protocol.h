/*
 * The ranks of a job on one machine share one collector, so that a context switch runs one set of
 * BPF programs. Each rank's unspool is then only a member: it starts its app and waits for it.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.h"
#include "record/core/config.h"

/* From the collector, as it accepts a member. */
struct job_welcome {
	pid_t collector_pid;
	char session_dir[PATH_MAX];
	/* For the app's environment: a NUL after each, and one more at the end. */
	char variables[4 * PATH_MAX];
};

/* From a member: with its standard error before its app starts, and again when that has ended. */
struct job_notice {
	pid_t app_pid;
	int64_t rank;
	bool has_ended;
	int status;
};

/* The last member to leave gets no reply: the socket closes when the session is complete. */
struct job_reply {
	int result;
	struct error error;
};

struct job_address {
	struct sockaddr_un name;
	socklen_t size;
};

/*
 * Ranks get the same address if they record the same program with the same options and output. With
 * NOT_GIVEN for the rank, it is the collector's.
 */
struct job_address job_address_of(const struct collect_config *config, int64_t rank);

/* Anyone can bind or connect to an abstract address, so check who the peer is. */
bool job_peer_is(int socket_fd, uid_t uid);
