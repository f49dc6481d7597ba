#include "session/decoder.h"

#include <errno.h>

#include "session/column.h"

/* Far above what the writer makes. They bound the memory that a forged chunk can claim. */
#define MAX_TYPES 4096
#define MAX_FIELDS 256
#define MAX_CELLS (4u << 20)

struct decoder {
	struct record_type *types[MAX_TYPES];
	GPtrArray *owned;
	GPtrArray *texts;
	GArray *cells, *ids;
};

struct decoder *decoder_new(void)
{
	struct decoder *decoder = g_new0(struct decoder, 1);

	decoder->owned = g_ptr_array_new_with_free_func(g_free);
	decoder->texts = g_ptr_array_new_with_free_func(g_free);
	decoder->cells = g_array_new(false, false, sizeof(int64_t));
	decoder->ids = g_array_new(false, false, sizeof(uint32_t));
	return decoder;
}

void decoder_free(struct decoder *decoder)
{
	g_ptr_array_unref(decoder->owned);
	g_ptr_array_unref(decoder->texts);
	g_array_unref(decoder->cells);
	g_array_unref(decoder->ids);
	g_free(decoder);
}

static void *own(struct decoder *decoder, void *memory)
{
	g_ptr_array_add(decoder->owned, memory);
	return memory;
}

static struct record_type *take_type(struct decoder *decoder, struct cursor *in)
{
	struct record_type *type = own(decoder, g_new0(struct record_type, 1));
	struct record_field *fields;
	size_t width;

	type->name = own(decoder, g_strdup(take_string(in)));
	width = take_count(in, MAX_FIELDS);
	type->fields = fields = own(decoder, g_new0(struct record_field, width + 1));
	for (size_t i = 0; i < width; i++) {
		fields[i].kind = take_count(in, FIELD_LIST);
		fields[i].name = own(decoder, g_strdup(take_string(in)));
	}
	in->failed |= width == 0;
	return type;
}

int decode_types(struct decoder *decoder, const GByteArray *payload)
{
	struct cursor in = { .at = payload->data, .end = payload->data + payload->len };

	while (cursor_left(&in)) {
		const guint owned_before = decoder->owned->len;
		size_t id = take_count(&in, MAX_TYPES - 1);
		struct record_type *type = take_type(decoder, &in);

		if (in.failed)
			return -EBADMSG;
		/* An id keeps its meaning for the whole session. Each segment states it again. */
		if (decoder->types[id])
			g_ptr_array_set_size(decoder->owned, (int)owned_before);
		else
			decoder->types[id] = type;
	}
	return 0;
}

static void take_texts(struct decoder *decoder, struct cursor *in)
{
	size_t count = take_count(in, MAX_CELLS);

	g_ptr_array_set_size(decoder->texts, 0);
	for (size_t i = 0; i < count && !in->failed; i++)
		g_ptr_array_add(decoder->texts, g_utf8_make_valid(take_string(in), -1));
}

/* Appends each list to `ids`, as its length and then its members. */
static void take_lists(struct decoder *decoder, struct cursor *in, size_t rows)
{
	for (size_t row = 0; row < rows && !in->failed; row++) {
		size_t count = take_count(in, cursor_left(in)), start = decoder->ids->len;
		uint32_t *list, previous = 0;

		g_array_set_size(decoder->ids, start + 1 + count);
		list = &g_array_index(decoder->ids, uint32_t, start);
		list[0] = count;
		for (size_t i = count; i > 0; i--)
			list[i] = previous += unzigzag(take_varint(in));
	}
}

/* Once no column needs them as guesses, cells take the form that struct record_batch gives. */
static void finish_cells(struct decoder *decoder, const struct record_batch *batch,
			 struct cursor *in)
{
	int64_t *cell = &g_array_index(decoder->cells, int64_t, 0);
	const uint64_t text_count = decoder->texts->len;
	int64_t list_offset = 0;
	bool is_bad = false;

	for (const struct record_field *field = batch->type->fields; field->name; field++) {
		int64_t *const end = cell + batch->rows;

		for (; field->kind == FIELD_ID && cell < end; cell++)
			*cell = *cell ?: RECORD_NULL;
		for (; field->kind == FIELD_TEXT && cell < end; cell++)
			is_bad |= *cell != RECORD_NULL && (uint64_t)*cell >= text_count;
		for (; field->kind == FIELD_LIST && cell < end; cell++) {
			*cell = list_offset;
			list_offset += 1 + g_array_index(decoder->ids, uint32_t, list_offset);
		}
		cell = end;
	}
	in->failed |= is_bad;
}

static bool take_batch(struct decoder *decoder, struct cursor *in, struct record_batch *batch)
{
	size_t width = 0;
	int64_t *cells;

	batch->type = decoder->types[take_count(in, MAX_TYPES - 1)];
	if (!batch->type)
		return false;
	while (batch->type->fields[width].name)
		width++;
	batch->rows = take_count(in, MAX_CELLS / MAX(width, 1));
	if (!batch->rows)
		return false;
	g_array_set_size(decoder->cells, batch->rows * width);
	g_array_set_size(decoder->ids, 0);
	cells = &g_array_index(decoder->cells, int64_t, 0);
	for (size_t column = 0; column < width; column++) {
		if (batch->type->fields[column].kind == FIELD_LIST) {
			memset(cells + column * batch->rows, 0, batch->rows * sizeof(*cells));
			take_lists(decoder, in, batch->rows);
		} else {
			column_decode(in, cells, batch->rows, column);
		}
	}
	if (!in->failed)
		finish_cells(decoder, batch, in);
	batch->cells = cells;
	batch->texts = (const char *const *)decoder->texts->pdata;
	batch->ids = (const uint32_t *)decoder->ids->data;
	return !in->failed;
}

/* Leaves only the rows that meet the range, and returns how many. */
static size_t keep_rows(struct decoder *decoder, struct record_batch *batch,
			struct time_range range)
{
	const struct time_columns columns = time_columns_of(batch->type);
	int64_t *cells = &g_array_index(decoder->cells, int64_t, 0);
	g_autofree size_t *kept = NULL;
	size_t count = 0;

	if (range.first_ns == ALL_TIME.first_ns && range.last_ns == ALL_TIME.last_ns)
		return batch->rows;
	kept = g_new(size_t, batch->rows);
	for (size_t row = 0; row < batch->rows; row++)
		if (time_ranges_meet(time_range_of_row(columns, cells, batch->rows, row), range))
			kept[count++] = row;
	for (size_t column = 0; count < batch->rows && batch->type->fields[column].name; column++)
		for (size_t i = 0; i < count; i++)
			cells[column * count + i] = cells[column * batch->rows + kept[i]];
	return batch->rows = count;
}

int decode_records(struct decoder *decoder, const GByteArray *payload, struct time_range range,
		   record_visitor *visit, void *context, struct error *err)
{
	struct cursor in = { .at = payload->data, .end = payload->data + payload->len };
	int rc = 0;

	take_texts(decoder, &in);
	while (rc == 0 && !in.failed && cursor_left(&in)) {
		struct record_batch batch;

		if (!take_batch(decoder, &in, &batch))
			rc = -EBADMSG;
		else if (keep_rows(decoder, &batch, range))
			rc = visit(context, &batch, err);
	}
	return in.failed ? -EBADMSG : rc;
}
