/* Turns apps' calls, however they came, into records. No field of a call is trusted. */
#pragma once

#include "record/sources/marks/state.h"

void book_init(struct mark_book *book, struct recording *recording);
void book_clear(struct mark_book *book);

struct mark_client *book_open_client(const struct process *process);
/* Writes what it left open, and frees it. `end_ns` is when it ended. */
void book_close_client(struct mark_book *book, struct mark_client *client, uint64_t end_ns);
/* Writes the definitions that have changed, or that the segment lacks. */
void book_tick_client(struct mark_book *book, struct mark_client *client);

/* Calls come in order of time. The payload is followed by a NUL. */
void book_take(struct mark_book *book, struct mark_client *client, uint32_t thread_id,
	       const struct mark_call *call, const char *payload);

/* Makes a domain's name known without creating the domain. Returns its handle. */
uint64_t book_learn_text(struct mark_book *book, const char *text, size_t length);
