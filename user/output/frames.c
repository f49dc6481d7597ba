#include "output/frames.h"

#include <string.h>

#include "base/text.h"
#include "output/format.h"

enum {
	INDENT = 6,
	NAME_WIDTH = 40,
	MOST_FRAMES = 24
};

static void clear_frame(void *element)
{
	struct shown_frame *frame = element;

	g_free(frame->function);
	g_free(frame->place);
}

GArray *frames_read(sqlite3 *db, sqlite3_value *stack_id)
{
	static const char sql[] =
		"SELECT coalesce(f.function, '?'), f.file || coalesce(':' || nullif(f.line, 0), ''),"
		" coalesce(f.module, ''), f.kernel, f.id = own_id,"
		" f.role = 'interpreter' AND max(f.module = '[python]') OVER (), f.role IN ('start', 'libc')"
		" FROM stack s JOIN stack_site ON stack_id = s.id, json_each(s.frames) j JOIN frame f ON f.id = j.value"
		" WHERE s.id = ? ORDER BY j.key";
	GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct shown_frame));
	sqlite3_stmt *rows;

	g_array_set_clear_func(frames, clear_frame);
	if (sqlite3_prepare_v2(db, sql, -1, &rows, NULL) != SQLITE_OK)
		return frames;
	sqlite3_bind_value(rows, 1, stack_id);
	while (sqlite3_step(rows) == SQLITE_ROW) {
		const char *file = (const char *)sqlite3_column_text(rows, 1);
		struct shown_frame frame = {
			.function = g_strdup((const char *)sqlite3_column_text(rows, 0)),
			.place = file ? g_path_get_basename(file)
				      : g_strdup((const char *)sqlite3_column_text(rows, 2)),
			.kernel = sqlite3_column_int(rows, 3),
			.is_caller = sqlite3_column_int(rows, 4),
			.is_interpreter = sqlite3_column_int(rows, 5),
			.is_libc = sqlite3_column_int(rows, 6),
		};

		g_array_append_val(frames, frame);
	}
	sqlite3_finalize(rows);
	return frames;
}

static const struct shown_frame *frame_at(const GArray *frames, guint index)
{
	return &g_array_index(frames, struct shown_frame, index);
}

/* A reader wants the program's own code and the call that it made, not what lies below that. */
static guint first_telling_frame(const GArray *frames)
{
	for (guint i = 0; i < frames->len; i++)
		if (frame_at(frames, i)->is_caller)
			return i && !frame_at(frames, i - 1)->kernel ? i - 1 : i;
	return 0;
}

/* Nor what starts every thread. */
static guint end_of_telling_frames(const GArray *frames, guint first)
{
	guint end = frames->len;

	while (end > first && frame_at(frames, end - 1)->is_libc)
		end--;
	return end > first ? end : frames->len;
}

/* The strings stay those of `frames`. */
static GArray *without_interpreter(const GArray *frames)
{
	GArray *kept = g_array_new(FALSE, FALSE, sizeof(struct shown_frame));

	for (guint i = 0; i < frames->len; i++)
		if (!frame_at(frames, i)->is_interpreter || frame_at(frames, i)->is_caller)
			g_array_append_vals(kept, frame_at(frames, i), 1);
	return kept;
}

static void write_brief(const struct terminal *terminal, const char *label, const GArray *all)
{
	g_autoptr(GArray) frames = without_interpreter(all);
	guint first = first_telling_frame(frames);
	guint end = end_of_telling_frames(frames, first);
	g_autoptr(GString) line = g_string_new(NULL);
	int room = terminal_text_width(terminal) - (int)strlen(" < ...");

	g_string_printf(line, "%*s%s", INDENT, "", label);
	for (guint i = first; i < end; i++) {
		int width = i == first ? MIN(NAME_WIDTH, room - (int)line->len - 1) : NAME_WIDTH;
		g_autofree char *name =
			format_function(frame_at(frames, i)->function, MAX(width, 1));

		if (i > first && format_width(line->str) + format_width(name) + 3 > room) {
			g_string_append(line, " < …");
			break;
		}
		g_string_append_printf(line, "%s%s", i == first ? " " : " < ", name);
	}
	terminal_write(terminal, TONE_FAINT, line->str);
	fputc('\n', terminal->out);
}

static void write_frame(const struct terminal *terminal, int indent,
			const struct shown_frame *frame)
{
	int room = MAX(terminal_text_width(terminal) - indent - 2, NAME_WIDTH / 4);
	g_autofree char *printable = text_printable(frame->place);
	g_autofree char *place = format_fitted(printable, room / 3);
	g_autofree char *name = format_function(frame->function, room - format_width(place));

	terminal_write(terminal, frame->is_caller ? TONE_STRONG : TONE_PLAIN, name);
	fputs("  ", terminal->out);
	terminal_write(terminal, TONE_FAINT, place);
	fputc('\n', terminal->out);
}

void frames_write(const struct terminal *terminal, const char *label, const GArray *frames,
		  bool full)
{
	int indent = INDENT + (int)strlen(label) + 1;
	guint first = first_telling_frame(frames);
	guint end = end_of_telling_frames(frames, first);

	if (!frames->len)
		return;
	if (!full) {
		write_brief(terminal, label, frames);
		return;
	}
	for (guint i = first; i < MIN(end, first + MOST_FRAMES); i++) {
		fprintf(terminal->out, "%*s ", indent - 1, i == first ? label : "");
		write_frame(terminal, indent, frame_at(frames, i));
	}
	if (end > first + MOST_FRAMES)
		fprintf(terminal->out, "%*s… and %u more\n", indent, "", end - first - MOST_FRAMES);
}
