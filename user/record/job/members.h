/* The shared collector's side: the ranks that have joined it. */
#pragma once

#include "record/core/recording.h"
#include "record/launch/app.h"

struct job_members;

/* Takes over the listening socket. Call it before the sources add to the app's environment. */
struct job_members *members_new(int listener, const struct collect_config *config);

/* Hangs up on those that are left. Takes NULL. */
void members_free(struct job_members *members);

/* Readable when members_serve has something to do; -1 for NULL. */
int members_fd(const struct job_members *members);

/* Returns true once all have left. `last` then stands for the app that ended last. */
bool members_serve(struct job_members *members, struct recording *recording,
		   struct attach_plan *plan, struct app *last);

/* Takes no more members, and gives the session its rank if there was only one. */
void members_close(struct job_members *members, struct session_writer *writer);

/* Whether any member's app has started. */
bool members_have_run(const struct job_members *members);
