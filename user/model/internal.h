/* What the files of model/ share. */
#pragma once

#include "model/model.h"

struct revision {
	model_reviser *revise;
	const void *context;
};

/* Makes a model from raw/. `revision` may be NULL. The caller closes `db`, even on failure. */
int model_load_session(const char *session_dir, const struct revision *revision,
		       struct model **model, struct error *err);

int model_open_session(const char *session_dir, struct model **model, struct error *err);

/* -ENOMSG, with no message, if it is some other program's database. */
int model_open_database(const char *path, struct model **model, struct error *err);

/* Whether the file is as model_write left it. */
bool database_is_intact(const char *path);

/* model_write, as an output_writer. */
int database_writer(FILE *out, void *model, struct error *err);
