/* Fills the derived tables of a model from its recorded ones. */
#pragma once

#include "model/model.h"

/* Enough for any query that reads neither the schema nor msprof's tables, such as the summary. */
int model_derive(struct model *model, struct error *err);

/* Does the rest, if any is left: writes the rows of off_cpu, and fills msprof's tables. */
int model_complete(struct model *model, struct error *err);
