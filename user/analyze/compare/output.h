/* The result of compare_models(), for people and for programs. */
#pragma once

#include <stdio.h>

#include "model/model.h"

int compare_print(sqlite3 *current, sqlite3 *base, FILE *out, struct error *err);

/* Writes compare.html, compare.xlsx and compare.json. */
int compare_write_files(struct model *current, struct model *base, const char *directory,
			struct error *err);
