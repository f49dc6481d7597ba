/* Distinct stacks, each kept once under an id. */
#pragma once

#include "record/stacks/locations.h"

/* A stack on its way to becoming a trace. */
struct trace_parts {
	enum unwind_outcome outcome;
	bool from_hook;
	const uint64_t *kernel;
	size_t kernel_count;
	GPtrArray *user; /* references to locations, which the trace takes */
};

struct traces;
struct trace;

struct traces *traces_new(const struct stacks_setup *setup, struct locations *locations);
/* Writes nothing more. */
void traces_free(struct traces *traces);

/* Returns a new reference. */
struct trace *traces_intern(struct traces *traces, const struct trace_parts *parts);
void trace_release(struct trace *trace);

/*
 * If other generated code has come to be at any of its frames, returns a new reference to the trace
 * that has their present names. Else NULL.
 */
struct trace *trace_renew(struct trace *trace);

/* Roughly how much memory they all take. */
size_t traces_bytes(const struct traces *traces);

/* Returns its id. It is defined in the current segment by the next traces_flush with `all`. */
int64_t trace_define(struct trace *trace);

/* Writes the traces that were waiting for the kernel's symbols; with `all`, waits for those. */
void traces_flush(struct traces *traces, bool all);
