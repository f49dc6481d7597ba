/* Lets a command that reads one input take a whole job, by choosing a rank of it. */
#pragma once

#include "model/model.h"

#define SLOWEST_RANK (-1)

struct rank_choice {
	char *input; /* NULL if the path is no job */
	int64_t rank, ranks;
	struct model *job;
};

/*
 * If `path` is a directory of ranks' traces, chooses the rank `wanted`, or failing that the
 * slowest. Clear *choice even on failure.
 */
int rank_choose(const char *path, int64_t wanted, struct rank_choice *choice, struct error *err);
void rank_choice_clear(struct rank_choice *choice);

/* Fills the part `job` of the chosen rank's model. */
int rank_choice_describe(const struct rank_choice *choice, struct model *model, struct error *err);
