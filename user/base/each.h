#pragma once

#include <glib.h>

static inline gpointer each_next_value(GHashTableIter *iterator)
{
	gpointer value;

	return g_hash_table_iter_next(iterator, NULL, &value) ? value : NULL;
}

/* Runs the statement with each value of a hash table, none of them NULL, as `type *name`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in them. */
#define FOR_EACH_VALUE(type, name, table)                                                        \
	for (GHashTableIter name##_iterator,                                                     \
	     *name##_once = (g_hash_table_iter_init(&name##_iterator, table), &name##_iterator); \
	     name##_once; name##_once = NULL)                                                    \
		for (type * (name); ((name) = each_next_value(&name##_iterator));)
/* NOLINTEND(bugprone-macro-parentheses) */
