/* The findings of advisor_find(), for people and for programs. */
#pragma once

#include <stdio.h>

#include "analyze/rules.h"
#include "model/model.h"

int advisor_print(sqlite3 *db, FILE *out, struct error *err);

/* Writes advisor.html, advisor.xlsx and advisor.json. */
int advisor_write_files(struct model *model, const char *directory, struct error *err);

/* Each rule with its parameters. */
void advisor_print_rules(const GPtrArray *rules, FILE *out);
