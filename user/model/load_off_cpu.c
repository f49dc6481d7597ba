#include "model/load_off_cpu.h"

#include <string.h>

/* One field of a batch. Most have the same cell in the next row, and so need no work there. */
struct feed {
	const int64_t *cells;
	int column;
	bool is_stack;
};

static int find_feeds(const struct record_batch *batch, struct feed feeds[OFF_CPU_COLUMNS])
{
	int count = 0;

	for (int column = 0; column < OFF_CPU_COLUMNS; column++) {
		for (size_t i = 0; batch->type->fields[i].name; i++) {
			const struct record_field *field = &batch->type->fields[i];

			if (strcmp(field->name, off_cpu_columns[column].name) != 0 ||
			    (field->kind == FIELD_TEXT) != off_cpu_columns[column].is_text)
				continue;
			feeds[count++] = (struct feed){ batch->cells + i * batch->rows, column,
							g_str_has_suffix(field->name, "stack_id") };
			break;
		}
	}
	return count;
}

void load_off_cpu(struct off_cpu_store *store, const struct record_batch *batch,
		  const struct stack_aliases *aliases, struct waker_judge *judge)
{
	struct feed feeds[OFF_CPU_COLUMNS];
	const int count = find_feeds(batch, feeds);
	struct off_cpu_values recorded = off_cpu_nulls, judged;

	for (size_t row = 0; row < batch->rows; row++) {
		for (const struct feed *feed = feeds; feed < feeds + count; feed++) {
			const int64_t cell = feed->cells[row];

			if (row && cell == feed->cells[row - 1])
				continue;
			if (off_cpu_columns[feed->column].is_text)
				off_cpu_cell_at(&recorded, feed->column)->text = off_cpu_text(
					store, cell == RECORD_NULL ? NULL : batch->texts[cell]);
			else
				off_cpu_cell_at(&recorded, feed->column)->number =
					feed->is_stack ? stack_alias(aliases, cell) ?: RECORD_NULL
						       : cell;
		}
		judged = recorded;
		waker_judge_correct(judge, &judged);
		off_cpu_add(store, &judged);
	}
}
