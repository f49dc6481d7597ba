/* The reader of raw/: every cell that it hands over must be as its header promises. */
#include "segment.h"
#include "session/reader.h"

static int read_every_cell(void *context, const struct record_batch *batch,
			   struct error *err G_GNUC_UNUSED)
{
	uint64_t *sum = context;

	for (size_t column = 0; batch->type->fields[column].name; column++) {
		const enum field_kind kind = batch->type->fields[column].kind;

		for (size_t row = 0; row < batch->rows; row++) {
			if (kind == FIELD_TEXT) {
				const char *text = batch_text(batch, row, column);

				g_assert(!text || g_utf8_validate(text, -1, NULL));
			} else if (kind == FIELD_LIST) {
				const struct id_list list = batch_list(batch, row, column);

				*sum += list.count ? list.ids[list.count - 1] : 0;
			} else {
				*sum += batch_int(batch, row, column);
			}
		}
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint64_t sum = 0;
	const struct session_visitor visitor = { .context = &sum, .records = read_every_cell };
	struct session_health health;
	struct error err;

	session_read(input_as_session(data, size), &visitor, &health, &err);
	return 0;
}
