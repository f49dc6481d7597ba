/* The page's JSON: its lists, its strings, its threads and its stacks. */
#include "export/page.h"

#include <string.h>

#include "analyze/part.h"
#include "base/text.h"
#include "export/json_numbers.h"
#include "output/escape.h"
#include "output/format.h"

enum {
	MAX_THREADS = 10000,
	MAX_STACK_NODES = 100000,
	MAX_STRING_BYTES = 2500000,
	MAX_NAME_WIDTH = 300,
};

/* The first strings. */
enum {
	EMPTY_STRING,
	LEFT_OUT_STRING
};

void page_begin_list(struct page *page, const char *name)
{
	fprintf(page->out, "\"%s\":[", name);
	page->separator = "";
}

void page_begin_item(struct page *page)
{
	fputs(page->separator, page->out);
	page->separator = ",";
}

void page_write_row(struct page *page, const int64_t *values, size_t count)
{
	g_string_truncate(page->row, 0);
	for (size_t i = 0; i < count; i++)
		json_append_int(page->row, i ? "," : "[", values[i]);
	g_string_append_c(page->row, ']');
	page_begin_item(page);
	fwrite(page->row->str, 1, page->row->len, page->out);
}

void page_end_list(struct page *page)
{
	fputs("],\n", page->out);
}

void page_write_text(struct page *page, const char *text)
{
	enum {
		MAX_WIDTH = 2000
	};
	g_autofree char *printable = text_printable(text ? text : "");
	g_autofree char *fitted = format_fitted(printable, MAX_WIDTH);

	json_write_string(page->out, fitted);
}

void page_write_texts(struct page *page, const char *name, const GPtrArray *texts)
{
	page_begin_list(page, name);
	for (guint i = 0; i < texts->len; i++) {
		page_begin_item(page);
		page_write_text(page, texts->pdata[i]);
	}
	page_end_list(page);
}

int64_t page_string(struct page *page, const char *text)
{
	g_autofree char *printable = NULL, *fitted = NULL;
	GString *quoted;
	gpointer index;

	if (g_hash_table_lookup_extended(page->string_indexes, text, NULL, &index))
		return GPOINTER_TO_UINT(index);
	if (page->string_bytes > MAX_STRING_BYTES) {
		page->strings_left_out++;
		return LEFT_OUT_STRING;
	}
	printable = text_printable(text);
	fitted = format_fitted(printable, MAX_NAME_WIDTH);
	quoted = g_string_new(NULL);
	json_append_string(quoted, fitted);
	page->string_bytes += quoted->len + 1;
	g_hash_table_insert(page->string_indexes, g_strdup(text),
			    GUINT_TO_POINTER(page->strings->len));
	g_ptr_array_add(page->strings, g_string_free(quoted, FALSE));
	return page->strings->len - 1;
}

int32_t page_own_thread(const struct page *page, int64_t id)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(page->thread_indexes, GSIZE_TO_POINTER(id))) - 1;
}

int32_t page_thread(struct page *page, int64_t id)
{
	const int32_t index = page_own_thread(page, id);

	page->has_other_threads |= index < 0;
	return index < 0 ? page->thread_count : index;
}

int64_t page_time(const struct page *page, int64_t epoch_ns)
{
	return CLAMP(epoch_ns, page->start_ns, page->start_ns + page->duration_ns) - page->start_ns;
}

void page_note(struct page *page, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(page->summarised, g_strdup_vprintf(format, args));
	va_end(args);
}

void page_note_cut(struct page *page, const char *which, int64_t shown, int64_t all,
		   const char *things)
{
	g_autofree char *part = format_count(shown), *whole = format_count(all);

	if (shown < all)
		page_note(page, "It shows %s %s of %s %s.", which, part, whole, things);
}

static int write_threads(struct page *page, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare_format(
		page->model->db, &rows, err,
		"SELECT t.id, t.pid, t.tid, t.name, p.name, t.start_ns, t.end_ns FROM ("
		"  SELECT * FROM thread ORDER BY running_ns DESC, end_ns - start_ns DESC LIMIT %d"
		") t LEFT JOIN process p ON p.id = t.process_id"
		" ORDER BY p.start_ns, p.id, t.tid != t.pid, t.start_ns, t.tid",
		MAX_THREADS);

	page_begin_list(page, "threads");
	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const int64_t values[] = {
			sqlite3_column_int64(rows, 1),
			sqlite3_column_int64(rows, 2),
			page_string(page, sql_column_text(rows, 3)),
			page_string(page, sql_column_text(rows, 4)),
			page_time(page, sqlite3_column_int64(rows, 5)),
			page_time(page, sqlite3_column_int64(rows, 6)),
		};

		page_write_row(page, values, G_N_ELEMENTS(values));
		g_hash_table_insert(page->thread_indexes,
				    GSIZE_TO_POINTER(sqlite3_column_int64(rows, 0)),
				    GINT_TO_POINTER(++page->thread_count));
	}
	page_end_list(page);
	return rc;
}

/* How many threads share the last row; null if there is no such row. */
static int write_other_threads(struct page *page, G_GNUC_UNUSED struct error *err)
{
	const int64_t all = sql_int(page->model->db, "SELECT count(*) FROM thread", 0);

	page_note_cut(page, "the busiest", page->thread_count, all,
		      "threads. The rest share a row");
	if (page->has_other_threads || all > page->thread_count)
		fprintf(page->out, "\"otherThreads\":%" G_GINT64_FORMAT ",\n",
			all - page->thread_count);
	else
		fputs("\"otherThreads\":null,\n", page->out);
	return 0;
}

static void write_frame(struct page *page, const struct frame *frame)
{
	g_autofree char *function = format_function(frame->function, MAX_NAME_WIDTH);
	const int64_t values[] = {
		page_string(page, function),
		page_string(page, frame->module),
		page_string(page, frame->file),
		frame->line,
		frame->inlined,
		frame->kernel,
	};

	page_write_row(page, values, G_N_ELEMENTS(values));
}

static int write_stacks(struct page *page, struct error *err)
{
	g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) pairs = g_string_new(NULL);
	const GPtrArray *nodes = page->stacks.nodes;

	page_begin_list(page, "frames");
	for (guint i = 0; i < nodes->len; i++) {
		const struct stack_node *node = nodes->pdata[i];
		gpointer index;

		if (!g_hash_table_lookup_extended(indexes, node->frame, NULL, &index)) {
			index = GUINT_TO_POINTER(g_hash_table_size(indexes));
			g_hash_table_insert(indexes, (void *)node->frame, index);
			write_frame(page, node->frame);
		}
		json_append_int(pairs, i ? "," : "", node->parent);
		json_append_int(pairs, ",", GPOINTER_TO_UINT(index));
	}
	page_end_list(page);
	fprintf(page->out, "\"nodes\":[%s],\n", pairs->str);
	page_note_cut(page, "the callers in",
		      g_hash_table_size(page->stacks.by_stack) - page->stacks.shortened,
		      g_hash_table_size(page->stacks.by_stack),
		      "stacks. The lighter ones keep their leaf, under [summarised]");
	return stack_reader_status(page->stacks.reader, err);
}

static int write_spinning(struct page *page, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = parts_require(page->model, "spinning", err);

	if (rc == 0)
		rc = sql_prepare(page->model->db, "SELECT * FROM spinning_stack", &rows, err);
	page_begin_list(page, "spinning");
	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const struct stack_node *leaf = g_hash_table_lookup(
			page->stacks.by_stack, GSIZE_TO_POINTER(sqlite3_column_int64(rows, 0)));

		if (leaf)
			page_write_row(page, &(int64_t){ leaf->index }, 1);
	}
	page_end_list(page);
	return rc;
}

static int write_strings(struct page *page, G_GNUC_UNUSED struct error *err)
{
	page_begin_list(page, "strings");
	for (guint i = 0; i < page->strings->len; i++) {
		page_begin_item(page);
		fputs(page->strings->pdata[i], page->out);
	}
	page_end_list(page);
	if (page->strings_left_out)
		page_note(page,
			  "The names of the lightest items did not fit, and read [left out].");
	page_write_texts(page, "summarised", page->summarised);
	return 0;
}

/* Heavier things come first, to have the room for stacks and names. */
static page_writer *const writers[] = {
	write_threads,	page_write_totals,   page_write_events,	 write_other_threads, write_stacks,
	write_spinning, page_write_counters, page_write_reports, page_write_about,    write_strings,
};

int page_write_data(struct model *model, FILE *out, struct error *err)
{
	g_autoptr(GHashTable) thread_indexes = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) string_indexes =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) summarised = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) row = g_string_new(NULL);
	struct page page = {
		.model = model,
		.out = out,
		.start_ns = model_int(model->db, "start_ns", 0),
		.thread_indexes = thread_indexes,
		.string_indexes = string_indexes,
		.strings = strings,
		.summarised = summarised,
		.row = row,
	};
	int rc = stack_tree_open(&page.stacks, model->db, MAX_STACK_NODES, err);

	page.duration_ns = MAX(1, model_int(model->db, "end_ns", page.start_ns) - page.start_ns);
	page_string(&page, "");
	page_string(&page, "[left out]");
	if (rc == 0)
		stack_tree_add(&page.stacks, 0); /* the script counts on "[no stack]" being first */
	fputc('{', out);
	for (size_t i = 0; rc >= 0 && !ferror(out) && i < G_N_ELEMENTS(writers); i++)
		rc = writers[i](&page, err);
	fprintf(out, "\"duration\":%" G_GINT64_FORMAT "}", page.duration_ns);
	stack_tree_close(&page.stacks);
	return rc;
}
