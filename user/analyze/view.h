/*
 * A view of `unspool report` is one file, analyze/views/NAME.sql:
 *
 *   -- view: What it shows, for the help
 *   -- position: 30              in the help, lowest first
 *   -- operand: FUNCTION         if it takes one; its queries see it as :operand
 *   -- needs: run sites          parts to make first; see part.h
 *   -- findings: yes             if it reads the advisor's tables; see findings.h
 *   -- csv: all                  if CSV should hold every section, not the first alone
 *   -- empty: What to say when no section has a row
 *   -- unmeasured_by: perf proc  the reduced backends that record too little for it
 *   Any statements that its sections share, such as CREATE TEMP VIEW. They run once.
 *
 *   -- section: name Its title   the title is optional
 *   -- note: A remark beside the title
 *   -- layout: fields            or lines; see output/section.h
 *   -- stacks: full              or none; by default a stack is one line
 *   -- rows: 20                  how many a reader sees unless asking for more; "20 quietly"
 *                                does not mention the rest, and "20 of many" is for a query
 *                                that has a row for each event and ends in ORDER BY
 *   One SELECT. Its columns' names give their formatting; see output/column.h.
 *
 * A section called `refusal` is not shown: if it has a row, the view fails with that text.
 * Only `view` and `section` are required. CSV holds one table, so put the main section first.
 * Narrow the model before running any view on it.
 *
 * The other commands describe their results in the same form, and may also use:
 *
 *   -- title: The heading of the page
 *   -- more: How to see the rows that text leaves out
 *
 *   -- section: name
 *   -- formats: text csv json xlsx html page   those that have the section; by default, all
 *   -- parent: name              it lies within each row of that section, and sees its :COLUMN
 *   -- booleans: COLUMN...       those that JSON gives as true or false
 */
#pragma once

#include "analyze/script.h"
#include "model/model.h"
#include "output/document.h"

struct view {
	char *name;
	const char *description;
	int position;
	const char *operand; /* may be NULL, as may the next three */
	const char *unmeasured_by;
	const char *empty;
	const char *csv_section;
	const struct script *script; /* what comes before the first section */
	struct section *refusal;     /* may be NULL */
	GPtrArray *sections;	     /* of struct section */
	GPtrArray *section_scripts;  /* hold their strings */
};

/* In the help's order, NULL-terminated. Views last as long as the program. */
const struct view *const *view_list(void);

/* Any embedded file of that form. */
const struct view *view_load(const char *path);

/* NULL if there is none. */
const struct view *view_find(const char *name);
const struct section *view_find_section(const struct view *view, const char *name);

/* Makes what the view needs, and sets up `document`. If the view refuses, that is -ENODATA. */
int view_open(struct model *model, const struct view *view, const char *operand,
	      struct document *document, struct error *err);

#define VIEW_ALL_SECTIONS "all"

/* All zero prints text as `unspool report` does. */
struct view_request {
	enum table_format format;
	const char *operand;
	const char *section; /* one section's name, or VIEW_ALL_SECTIONS */
	int64_t rows;	     /* of each section; -1 for all */
	bool full_stacks;
};

int view_write(struct model *model, const struct view *view, const struct view_request *request,
	       FILE *out, struct error *err);
