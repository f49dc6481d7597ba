/* The messages between the collector and the keeper. Each may carry one descriptor. */
#pragma once

#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "record/keeper/loader.h"
#include "record/keeper/map_call.h"
#include "record/keeper/perf_events.h"

/* The keeper's end of the socket. */
#define KEEPER_FD 3

enum keeper_operation {
	KEEPER_MAP,	      /* text */
	KEEPER_ITERATOR,      /* an iterator's link; the number is an enum task_iterator */
	KEEPER_ITERATION,     /* the same, opened for reading */
	KEEPER_MAP_CALL,      /* text; map_call; a file for its data */
	KEEPER_VISIT_TASKS,   /* number: an enum task_iterator; map_call; a file for its data */
	KEEPER_TIMER,	      /* number: a CPU */
	KEEPER_OPEN_MAPPED,   /* number: a pid; mapping; text */
	KEEPER_OPEN_PROC,     /* number: a pid; text */
	KEEPER_OPEN_IN_ROOT,  /* number: a pid; text */
	KEEPER_ATTACH_UPROBE, /* uprobe; text: the program; a descriptor */
	KEEPER_DETACH_UPROBE, /* number; unseen_until_ns */
	KEEPER_WATCH_TASK,    /* watch */
	KEEPER_ADD_TARGET,    /* number: a pid */
	KEEPER_REMOVE_TARGET, /* number: a pid */
	KEEPER_END_SETUP,     /* no KEEPER_WATCH_TASK will follow */
	KEEPER_DETACH_ALL,
	KEEPER_SIGNAL_APP,  /* number */
	KEEPER_TAKE_SIGNAL, /* number: succeeds if the keeper got that signal too */
};

struct keeper_request {
	uint32_t operation;
	int32_t number;
	struct {
		uint64_t start, end, inode;
	} mapping;
	struct uprobe_site uprobe;
	int64_t unseen_until_ns;
	struct task_watch watch;
	struct map_call map_call;
	char text[PATH_MAX];
};

struct keeper_reply {
	int32_t result;
	struct kernel_fit fit; /* in the first */
	struct map_call map_call;
	struct error error;
};

/* fd is -1 for none. */
int message_send(int socket_fd, const void *message, size_t size, int fd);

/*
 * Returns the size, 0 at the end, or a negative errno. *fd is -1 if none came, and -EMFILE if there
 * was no room for the one that did.
 */
ssize_t message_receive(int socket_fd, void *message, size_t size, int *fd);
