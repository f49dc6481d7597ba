/* What the files of model/ share. */
#pragma once

#include "model/model.h"

/* Makes a model from raw/, and does not complete it. The caller closes it, even on failure. */
int model_load_session(const char *session_dir, const struct model_request *request,
		       struct model **model, struct error *err);

int model_open_session(const char *session_dir, const struct model_request *request,
		       struct model **model, struct error *err);

/* -ENOMSG, with no message, if it is some other program's database. */
int model_open_database(const char *path, struct model **model, struct error *err);

/* Whether the file is as model_write left it. */
bool database_is_intact(const char *path);

/* model_write, as an output_writer. */
int database_writer(FILE *out, void *model, struct error *err);
