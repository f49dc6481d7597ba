#include "session/encoder.h"

#include "session/column.h"

/* One type's records, row by row. Text is an index into `texts`; a list, an offset into `lists`. */
struct batch {
	const struct record_type *type;
	size_t width;
	size_t sort_width;
	GArray *cells;
};

struct encoder {
	GArray *batches; /* by type id */
	GHashTable *text_indexes;
	GStringChunk *text_copies;
	GByteArray *texts;
	GArray *lists; /* each is its length, then its ids */
	size_t size;
};

static void clear_batch(void *element)
{
	struct batch *batch = element;

	if (batch->cells)
		g_array_unref(batch->cells);
}

struct encoder *encoder_new(void)
{
	struct encoder *encoder = g_new0(struct encoder, 1);

	encoder->batches = g_array_new(false, true, sizeof(struct batch));
	g_array_set_clear_func(encoder->batches, clear_batch);
	encoder->text_indexes = g_hash_table_new(g_str_hash, g_str_equal);
	encoder->text_copies = g_string_chunk_new(4096);
	encoder->texts = g_byte_array_new();
	encoder->lists = g_array_new(false, false, sizeof(uint32_t));
	return encoder;
}

void encoder_free(struct encoder *encoder)
{
	g_array_unref(encoder->batches);
	g_hash_table_unref(encoder->text_indexes);
	g_string_chunk_free(encoder->text_copies);
	g_byte_array_unref(encoder->texts);
	g_array_unref(encoder->lists);
	g_free(encoder);
}

size_t encoder_size(const struct encoder *encoder)
{
	return encoder->size;
}

static size_t width_of(const struct record_type *type)
{
	size_t width = 0;

	while (type->fields[width].name)
		width++;
	return width;
}

/*
 * Events are grouped by the fields before their first instant, such as the thread, since those of
 * one thread are alike. Definitions keep their order, as the last one wins.
 */
static size_t sort_width_of(const struct record_type *type)
{
	for (size_t i = 0; !type->is_definition && type->fields[i].name; i++)
		if (type->fields[i].kind == FIELD_TIME)
			return i;
	return 0;
}

static struct batch *batch_for(struct encoder *encoder, unsigned int type_id,
			       const struct record_type *type)
{
	struct batch *batch;

	if (type_id >= encoder->batches->len)
		g_array_set_size(encoder->batches, type_id + 1);
	batch = &g_array_index(encoder->batches, struct batch, type_id);
	if (!batch->cells)
		*batch = (struct batch){ type, width_of(type), sort_width_of(type),
					 g_array_new(false, false, sizeof(int64_t)) };
	return batch;
}

static int64_t add_text(struct encoder *encoder, const char *text)
{
	guint index = g_hash_table_size(encoder->text_indexes);
	void *known;

	if (g_hash_table_lookup_extended(encoder->text_indexes, text, NULL, &known))
		return GPOINTER_TO_UINT(known);
	g_hash_table_insert(encoder->text_indexes,
			    g_string_chunk_insert(encoder->text_copies, text),
			    GUINT_TO_POINTER(index));
	put_string(encoder->texts, text);
	encoder->size += strlen(text) + 1;
	return index;
}

static int64_t add_list(struct encoder *encoder, const struct id_list *list)
{
	int64_t offset = encoder->lists->len;
	uint32_t count = list->count;

	g_array_append_val(encoder->lists, count);
	g_array_append_vals(encoder->lists, list->ids, count);
	encoder->size += count * sizeof(*list->ids);
	return offset;
}

static int64_t cell_of(struct encoder *encoder, enum field_kind kind, const void *field)
{
	switch (kind) {
	case FIELD_TEXT:
		return *(const char *const *)field ? add_text(encoder, *(const char *const *)field)
						   : RECORD_NULL;
	case FIELD_LIST:
		return add_list(encoder, field);
	case FIELD_ID:
		return *(const int64_t *)field == RECORD_NULL ? 0 : *(const int64_t *)field;
	default:
		return *(const int64_t *)field;
	}
}

void encoder_add(struct encoder *encoder, unsigned int type_id, const struct record_type *type,
		 const void *record)
{
	struct batch *batch = batch_for(encoder, type_id, type);
	size_t start = batch->cells->len;

	g_array_set_size(batch->cells, start + batch->width);
	for (size_t i = 0; i < batch->width; i++)
		g_array_index(batch->cells, int64_t, start + i) =
			cell_of(encoder, type->fields[i].kind,
				(const char *)record + type->fields[i].offset);
	encoder->size += batch->width * sizeof(int64_t);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const int64_t *a = *(const int64_t *const *)left, *b = *(const int64_t *const *)right;
	const struct batch *batch = context;

	for (size_t i = 0; i < batch->sort_width; i++)
		if (a[i] != b[i])
			return a[i] < b[i] ? -1 : 1;
	return a < b ? -1 : a > b;
}

static int64_t *to_columns(struct batch *batch, size_t rows)
{
	const int64_t **order = g_new(const int64_t *, rows);
	int64_t *columns = g_new(int64_t, batch->cells->len);

	for (size_t row = 0; row < rows; row++)
		order[row] = &g_array_index(batch->cells, int64_t, row * batch->width);
	if (batch->sort_width)
		qsort_r(order, rows, sizeof(*order), compare_rows, batch);
	for (size_t row = 0; row < rows; row++)
		for (size_t column = 0; column < batch->width; column++)
			columns[column * rows + row] = order[row][column];
	g_free(order);
	return columns;
}

/*
 * Root first, as stacks share that end. The cells become 0, as they are for the decoder's guesses.
 */
static void encode_lists(GByteArray *out, const GArray *lists, int64_t *offsets, size_t rows)
{
	for (size_t row = 0; row < rows; row++) {
		const uint32_t *list = &g_array_index(lists, uint32_t, offsets[row]);
		uint64_t previous = 0;

		put_varint(out, list[0]);
		for (uint32_t i = list[0]; i > 0; i--) {
			put_varint(out, zigzag(list[i] - previous));
			previous = list[i];
		}
		offsets[row] = 0;
	}
}

static void widen(struct time_range *range, const struct record_type *type, const int64_t *cells,
		  size_t rows)
{
	const struct time_columns columns = time_columns_of(type);

	for (size_t row = 0; row < rows; row++) {
		const struct time_range own = time_range_of_row(columns, cells, rows, row);

		range->first_ns = MIN(range->first_ns, own.first_ns);
		range->last_ns = MAX(range->last_ns, own.last_ns);
	}
}

static void encode_batch(struct encoder *encoder, unsigned int type_id, GByteArray *out,
			 struct time_range *range)
{
	struct batch *batch = &g_array_index(encoder->batches, struct batch, type_id);
	int64_t *columns;
	size_t rows;

	if (!batch->cells || !batch->cells->len)
		return;
	rows = batch->cells->len / batch->width;
	columns = to_columns(batch, rows);
	widen(range, batch->type, columns, rows);
	put_varint(out, type_id);
	put_varint(out, rows);
	for (size_t column = 0; column < batch->width; column++) {
		if (batch->type->fields[column].kind == FIELD_LIST)
			encode_lists(out, encoder->lists, columns + column * rows, rows);
		else
			column_encode(out, columns, rows, column);
	}
	g_free(columns);
	g_array_set_size(batch->cells, 0);
}

struct time_range encoder_finish(struct encoder *encoder, GByteArray *out)
{
	struct time_range range = NO_TIME;

	put_varint(out, g_hash_table_size(encoder->text_indexes));
	g_byte_array_append(out, encoder->texts->data, encoder->texts->len);
	for (unsigned int type_id = 0; type_id < encoder->batches->len; type_id++)
		encode_batch(encoder, type_id, out, &range);

	g_hash_table_remove_all(encoder->text_indexes);
	g_string_chunk_clear(encoder->text_copies);
	g_byte_array_set_size(encoder->texts, 0);
	g_array_set_size(encoder->lists, 0);
	encoder->size = 0;
	return range;
}

void encode_type(GByteArray *out, unsigned int type_id, const struct record_type *type)
{
	put_varint(out, type_id);
	put_string(out, type->name);
	put_varint(out, width_of(type));
	for (const struct record_field *field = type->fields; field->name; field++) {
		put_varint(out, field->kind);
		put_string(out, field->name);
	}
}
