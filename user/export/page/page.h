/*
 * What the writers of the page's JSON share. web/run.js reads what they write. Each holds its part
 * under a limit, and the limits together keep a page under 20 MB.
 */
#pragma once

#include "base/json.h"
#include "export/page/cube.h"
#include "export/stacks/tree.h"

#define PAGE_NAME_WIDTH 300

struct page {
	struct model *model;
	struct json json;
	int64_t start_ns, duration_ns;
	struct stack_tree stacks;
	GHashTable *thread_indexes; /* by the model's id */
	int32_t thread_count; /* also the index of the row that stands for all other threads */
	bool has_other_threads;
	GHashTable *string_indexes;
	struct json strings; /* an array, kept until the end */
	bool has_lost_strings;
	GPtrArray *notes; /* sentences that say what was left out */
};

/* Each writes one or more members of the JSON object. */
typedef int page_writer(struct page *page, struct error *err);

page_writer page_write_about;
page_writer page_write_causes;
page_writer page_write_counters;
page_writer page_write_events;
page_writer page_write_other_threads;
page_writer page_write_reports;
page_writer page_write_spinning;
page_writer page_write_stacks;
page_writer page_write_threads;
page_writer page_write_totals;

/* Begins the JSON object. Close the page even on failure, which adds the strings and the notes. */
int page_open(struct page *page, struct model *model, FILE *out, struct error *err);
void page_close(struct page *page);

/* An array on a line of its own; json_end() closes it. */
void page_begin_list(struct page *page, const char *name);
void page_write_row(struct page *page, const int64_t *values, size_t count);

/* A JSON string, with control characters made visible. */
void page_write_text(struct page *page, const char *key, const char *text);

/* Indexes for rows. */
int64_t page_string(struct page *page, const char *text);
int32_t page_thread(struct page *page, int64_t id);
/* -1 if the thread has no row of its own. */
int32_t page_own_thread(const struct page *page, int64_t id);

/* From the start of the page's span, and within it. */
int64_t page_time(const struct page *page, int64_t epoch_ns);

void page_note(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Notes "It shows `which` SHOWN of ALL `things`" if shown < all. */
void page_note_cut(struct page *page, const char *which, int64_t shown, int64_t all,
		   const char *things);
/* Notes the length of the cube's intervals, if they are longer than the recording's. */
void page_note_resolution(struct page *page, const char *things, const struct cube *cube);
