/* Texts and stacks that a Perfetto trace holds once, and refers to by id. */
#pragma once

#include "export/formats/perfetto_fields.h"
#include "export/stacks/reader.h"

struct interner {
	GString *pending; /* entries that the next packet must carry, as its InternedData */
	stack_reader *stacks;
	GHashTable *texts[INTERNED_LIST_COUNT];
	GHashTable *callstacks, *stack_texts, *frames;
	size_t text_bytes;
};

int interner_open(struct interner *interner, sqlite3 *db, struct error *err);
void interner_close(struct interner *interner);

uint64_t intern_text(struct interner *interner, enum interned_list list, const char *text);

/* Event names may all differ. This is 0 for a new one, once too many are held. */
uint64_t intern_event_name(struct interner *interner, const char *name);

uint64_t intern_callstack(struct interner *interner, int64_t stack_id);

/* The stack's first user frames, a line each, as an annotation's string. */
uint64_t intern_stack_text(struct interner *interner, int64_t stack_id);
