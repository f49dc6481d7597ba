#include "export/page/page.h"

#include "output/format.h"

enum {
	MAX_STACK_NODES = 100000,
	MAX_STRING_BYTES = 2500000,
	MAX_TEXT_WIDTH = 2000,
};

/* The first strings. */
enum {
	EMPTY_STRING,
	LEFT_OUT_STRING
};

void page_begin_list(struct page *page, const char *name)
{
	json_break_line(&page->json);
	json_array(&page->json, name);
}

void page_write_row(struct page *page, const int64_t *values, size_t count)
{
	json_array(&page->json, NULL);
	for (size_t i = 0; i < count; i++)
		json_int(&page->json, NULL, values[i]);
	json_end(&page->json);
}

void page_write_text(struct page *page, const char *key, const char *text)
{
	g_autofree char *fitted = format_printable(text, MAX_TEXT_WIDTH);

	json_string(&page->json, key, fitted);
}

int64_t page_string(struct page *page, const char *text)
{
	const guint count = g_hash_table_size(page->string_indexes);
	g_autofree char *fitted = NULL;
	gpointer index;

	if (g_hash_table_lookup_extended(page->string_indexes, text, NULL, &index))
		return GPOINTER_TO_UINT(index);
	if (page->strings.text->len > MAX_STRING_BYTES) {
		page->has_lost_strings = true;
		return LEFT_OUT_STRING;
	}
	fitted = format_printable(text, PAGE_NAME_WIDTH);
	json_string(&page->strings, NULL, fitted);
	g_hash_table_insert(page->string_indexes, g_strdup(text), GUINT_TO_POINTER(count));
	return count;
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

void page_note_resolution(struct page *page, const char *things, const struct cube *cube)
{
	const int64_t interval_ns = MIN(1LL << cube->slot_shift, page->duration_ns);
	g_autofree char *interval = format_duration((double)interval_ns);

	/* The recording's own intervals are up to a second. */
	if (cube->coarsened && interval_ns > G_GINT64_CONSTANT(1000000000))
		page_note(page, "A selected span's share of %s comes from intervals of %s.", things,
			  interval);
}

int page_open(struct page *page, struct model *model, FILE *out, struct error *err)
{
	int rc;

	*page = (struct page){
		.model = model,
		.json = { .out = out },
		.start_ns = model_int(model->db, "start_ns", 0),
		.thread_indexes = g_hash_table_new(NULL, NULL),
		.string_indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.notes = g_ptr_array_new_with_free_func(g_free),
	};
	page->duration_ns = MAX(1, model_int(model->db, "end_ns", page->start_ns) - page->start_ns);
	json_array(&page->strings, NULL);
	page_string(page, "");
	page_string(page, "[left out]");
	rc = stack_tree_open(&page->stacks, model->db, MAX_STACK_NODES, err);
	if (rc == 0)
		stack_tree_add(&page->stacks,
			       0); /* the script counts on "[no stack]" being first */
	json_object(&page->json, NULL);
	return rc;
}

void page_close(struct page *page)
{
	if (page->has_lost_strings)
		page_note(page,
			  "The names of the lightest items did not fit, and read [left out].");
	json_end(&page->strings);
	json_literal(&page->json, "strings", page->strings.text->str);
	page_begin_list(page, "summarised");
	for (guint i = 0; i < page->notes->len; i++)
		page_write_text(page, NULL, page->notes->pdata[i]);
	json_end(&page->json);
	json_int(&page->json, "duration", page->duration_ns);
	json_end(&page->json);
	json_finish(&page->json);
	stack_tree_close(&page->stacks);
	g_hash_table_unref(page->thread_indexes);
	g_hash_table_unref(page->string_indexes);
	g_string_free(page->strings.text, TRUE);
	g_ptr_array_unref(page->notes);
}
