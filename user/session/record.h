/*
 * A record type describes a C structure to the writer. Its name and its fields' names are written
 * into raw/, and are those of the model's table that it is loaded into.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The NULL of integer fields. */
#define RECORD_NULL INT64_MIN

enum field_kind {
	FIELD_INT = 1,	/* int64_t */
	FIELD_TIME = 2, /* int64_t that is near the previous record's: an instant or a new id */
	FIELD_ID = 3,	/* int64_t where 0 stands for NULL: a reference, or an address */
	FIELD_TEXT = 4, /* const char *, of any bytes; may be NULL */
	FIELD_LIST = 5, /* struct id_list */
};

struct id_list {
	const uint32_t *ids;
	size_t count;
};

struct record_field {
	const char *name; /* NULL ends the list */
	enum field_kind kind;
	size_t offset;
};

#define RECORD_FIELD(type, member, field_kind)                     \
	{                                                          \
#member, field_kind, offsetof(struct type, member) \
	}

struct record_type {
	const char *name;
	/*
	 * A definition is something that other records refer to. Each segment has those that it
	 * uses, and a later one replaces an earlier one with the same key.
	 */
	bool is_definition;
	const struct record_field *fields;
};
