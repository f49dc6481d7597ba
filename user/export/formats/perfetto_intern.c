#include "export/formats/perfetto_intern.h"

#include <string.h>

#include "export/formats/protobuf.h"

enum {
	MAX_TEXT_BYTES = 32 << 20,
	ENTRY_OVERHEAD_BYTES = 64,
	FRAMES_IN_TEXT = 24
};

int interner_open(struct interner *interner, sqlite3 *db, struct error *err)
{
	*interner = (struct interner){
		.pending = g_string_new(NULL),
		.callstacks = g_hash_table_new(NULL, NULL),
		.stack_texts = g_hash_table_new(NULL, NULL),
		.frames = g_hash_table_new(NULL, NULL),
	};
	for (int list = 0; list < INTERNED_LIST_COUNT; list++)
		interner->texts[list] =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return stack_reader_open(db, &interner->stacks, err);
}

void interner_close(struct interner *interner)
{
	for (int list = 0; list < INTERNED_LIST_COUNT; list++)
		g_hash_table_unref(interner->texts[list]);
	g_hash_table_unref(interner->callstacks);
	g_hash_table_unref(interner->stack_texts);
	g_hash_table_unref(interner->frames);
	stack_reader_close(interner->stacks);
	g_string_free(interner->pending, TRUE);
}

static gsize begin_entry(struct interner *interner, enum interned_list list, uint64_t id)
{
	const gsize entry = proto_begin(interner->pending, list);

	proto_int(interner->pending, INTERNED_IID, (int64_t)id);
	return entry;
}

static void add_text(struct interner *interner, enum interned_list list, uint64_t id,
		     const char *text)
{
	const gsize entry = begin_entry(interner, list, id);

	proto_string(interner->pending, INTERNED_TEXT, text);
	proto_end(interner->pending, entry);
}

uint64_t intern_text(struct interner *interner, enum interned_list list, const char *text)
{
	GHashTable *known = interner->texts[list];
	guint id = GPOINTER_TO_UINT(g_hash_table_lookup(known, text));

	if (!id) {
		id = g_hash_table_size(known) + 1;
		g_hash_table_insert(known, g_strdup(text), GUINT_TO_POINTER(id));
		interner->text_bytes += strlen(text) + ENTRY_OVERHEAD_BYTES;
		add_text(interner, list, id, text);
	}
	return id;
}

uint64_t intern_event_name(struct interner *interner, const char *name)
{
	if (interner->text_bytes > MAX_TEXT_BYTES)
		return GPOINTER_TO_UINT(
			g_hash_table_lookup(interner->texts[INTERNED_EVENT_NAMES], name));
	return intern_text(interner, INTERNED_EVENT_NAMES, name);
}

/* A module's mapping has the id of its path. */
static uint64_t intern_mapping(struct interner *interner, const char *module)
{
	const bool known = g_hash_table_contains(interner->texts[INTERNED_MAPPING_PATHS], module);
	const uint64_t id = intern_text(interner, INTERNED_MAPPING_PATHS, module);
	const uint64_t no_build_id = intern_text(interner, INTERNED_BUILD_IDS, "");

	if (!known) {
		const gsize entry = begin_entry(interner, INTERNED_MAPPINGS, id);

		proto_int(interner->pending, MAPPING_BUILD_ID_IID, (int64_t)no_build_id);
		proto_int(interner->pending, MAPPING_PATH_IID, (int64_t)id);
		proto_end(interner->pending, entry);
	}
	return id;
}

static void add_frame(struct interner *interner, const struct frame *frame)
{
	const uint64_t function = intern_text(interner, INTERNED_FUNCTION_NAMES, frame->function);
	const uint64_t mapping = intern_mapping(interner, frame->module);
	const uint64_t file =
		*frame->file ? intern_text(interner, INTERNED_SOURCE_PATHS, frame->file) : 0;
	const gsize entry = begin_entry(interner, INTERNED_FRAMES, frame->number);

	proto_int(interner->pending, FRAME_FUNCTION_IID, (int64_t)function);
	proto_int(interner->pending, FRAME_MAPPING_IID, (int64_t)mapping);
	/* Perfetto tells frames apart by address, and the model's have none. */
	proto_int(interner->pending, FRAME_REL_PC, frame->number);
	if (file) {
		proto_int(interner->pending, FRAME_SOURCE_IID, (int64_t)file);
		proto_int(interner->pending, FRAME_LINE, frame->line);
	}
	proto_end(interner->pending, entry);
}

uint64_t intern_callstack(struct interner *interner, int64_t stack_id)
{
	const uint64_t id = (uint64_t)stack_id + 1;
	const GPtrArray *frames;
	gsize entry;

	if (!g_hash_table_add(interner->callstacks, GSIZE_TO_POINTER(id)))
		return id;
	frames = stack_reader_frames(interner->stacks, stack_id);
	for (guint i = 0; i < frames->len; i++)
		if (g_hash_table_add(interner->frames, frames->pdata[i]))
			add_frame(interner, frames->pdata[i]);
	entry = begin_entry(interner, INTERNED_CALLSTACKS, id);
	for (guint i = frames->len; i-- > 0;)
		proto_int(interner->pending, CALLSTACK_FRAME_IID,
			  ((const struct frame *)frames->pdata[i])->number);
	proto_end(interner->pending, entry);
	return id;
}

uint64_t intern_stack_text(struct interner *interner, int64_t stack_id)
{
	g_autoptr(GString) text = NULL;
	const GPtrArray *frames;
	int shown = 0;

	if (!g_hash_table_add(interner->stack_texts, GSIZE_TO_POINTER(stack_id)))
		return (uint64_t)stack_id;
	frames = stack_reader_frames(interner->stacks, stack_id);
	text = g_string_new(NULL);
	for (guint i = 0; i < frames->len && shown <= FRAMES_IN_TEXT; i++) {
		const struct frame *frame = frames->pdata[i];

		if (frame->kernel)
			continue;
		g_string_append_printf(text, "%s%s", shown ? "\n" : "",
				       shown < FRAMES_IN_TEXT ? frame->function : "...");
		shown++;
	}
	add_text(interner, INTERNED_ANNOTATION_STRINGS, (uint64_t)stack_id, text->str);
	return (uint64_t)stack_id;
}
