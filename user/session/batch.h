/* Records as they are read back. */
#pragma once

#include "base/error.h"
#include "session/record.h"

/* Records of one type. The type stays at one address, and valid, for the whole reading. */
struct record_batch {
	const struct record_type *type;
	size_t rows;
	const int64_t *cells;
	const char *const *texts;
	const uint32_t *ids;
};

/* RECORD_NULL for a NULL of any kind of field. */
static inline int64_t batch_int(const struct record_batch *batch, size_t row, size_t column)
{
	return batch->cells[column * batch->rows + row];
}

/* Valid UTF-8, or NULL. */
static inline const char *batch_text(const struct record_batch *batch, size_t row, size_t column)
{
	int64_t index = batch_int(batch, row, column);

	return index == RECORD_NULL ? NULL : batch->texts[index];
}

static inline struct id_list batch_list(const struct record_batch *batch, size_t row, size_t column)
{
	const uint32_t *list = batch->ids + batch_int(batch, row, column);

	return (struct id_list){ list + 1, list[0] };
}

typedef int record_visitor(void *context, const struct record_batch *batch, struct error *err);
