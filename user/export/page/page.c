#include "export/page/page.h"

#include "base/text.h"
#include "export/json_numbers.h"
#include "output/escape.h"
#include "output/format.h"

enum {
	MAX_STACK_NODES = 100000,
	MAX_STRING_BYTES = 2500000,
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
	fitted = format_fitted(printable, PAGE_NAME_WIDTH);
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
	g_ptr_array_add(page->notes, g_strdup_vprintf(format, args));
	va_end(args);
}

void page_note_cut(struct page *page, const char *which, int64_t shown, int64_t all,
		   const char *things)
{
	g_autofree char *part = format_count(shown), *whole = format_count(all);

	if (shown < all)
		page_note(page, "It shows %s %s of %s %s.", which, part, whole, things);
}

int page_open(struct page *page, struct model *model, FILE *out, struct error *err)
{
	int rc;

	*page = (struct page){
		.model = model,
		.out = out,
		.start_ns = model_int(model->db, "start_ns", 0),
		.thread_indexes = g_hash_table_new(NULL, NULL),
		.string_indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.strings = g_ptr_array_new_with_free_func(g_free),
		.notes = g_ptr_array_new_with_free_func(g_free),
		.row = g_string_new(NULL),
	};
	page->duration_ns = MAX(1, model_int(model->db, "end_ns", page->start_ns) - page->start_ns);
	page_string(page, "");
	page_string(page, "[left out]");
	rc = stack_tree_open(&page->stacks, model->db, MAX_STACK_NODES, err);
	if (rc == 0)
		stack_tree_add(&page->stacks,
			       0); /* the script counts on "[no stack]" being first */
	fputc('{', out);
	return rc;
}

void page_close(struct page *page)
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
	page_write_texts(page, "summarised", page->notes);
	fprintf(page->out, "\"duration\":%" G_GINT64_FORMAT "}", page->duration_ns);
	stack_tree_close(&page->stacks);
	g_hash_table_unref(page->thread_indexes);
	g_hash_table_unref(page->string_indexes);
	g_ptr_array_unref(page->strings);
	g_ptr_array_unref(page->notes);
	g_string_free(page->row, TRUE);
}
