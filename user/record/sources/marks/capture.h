/* The stretches of time in which a range of --capture-range was open. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct capture {
	const char *name; /* a glob; NULL if everything is recorded */
	unsigned int open_ranges;
	GArray *spans; /* the latest; NULL until the first */
};

bool capture_matches(const struct capture *capture, const char *range_name);
void capture_open(struct capture *capture, uint64_t time_ns);
void capture_close(struct capture *capture, uint64_t time_ns);

/* Whether anything from start_ns to end_ns is to be recorded. */
bool capture_meets(const struct capture *capture, uint64_t start_ns, uint64_t end_ns);

/* Drops old spans. No later call of capture_meets may have an end_ns before this. */
void capture_forget_before(struct capture *capture, uint64_t time_ns);
void capture_clear(struct capture *capture);
