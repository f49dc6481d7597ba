/* Fills the derived tables of a model from its recorded ones. */
#pragma once

#include "model/model.h"

int model_derive(sqlite3 *db, struct error *err);
