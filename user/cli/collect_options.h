/* The options of `collect`, and the configuration that they make. */
#pragma once

#include "base/options.h"
#include "record/core/config.h"

/* The options as given. The sources' states follow this in memory. */
struct collect_arguments {
	struct collect_config config;
	const char *application;
	bool system_wide;
	bool with_stacks;
	bool without_stacks;
	unsigned int traces;
	int64_t profiling_signal;
	int resume_hook;
	bool quiet;
	GArray *conditions;	 /* of struct condition; may be NULL */
	GString *device_options; /* msprof's, which record nothing here; may be NULL */
	char **split_application;
};

const struct option_group *collect_option_groups(void);

/* With the defaults set. `sources` gets a struct source_instance for each source. */
struct collect_arguments *collect_arguments_new(GArray *sources);
void collect_arguments_free(struct collect_arguments *arguments);

/* Checks the options against each other, and completes the configuration. */
int collect_arguments_resolve(struct collect_arguments *arguments, char **app, struct error *err);
