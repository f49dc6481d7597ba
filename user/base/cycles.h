/* Cycles in a graph in which each node leads to one other at most, as a waiting thread does. */
#pragma once

#include <glib.h>

/*
 * `next` maps a node to the one that it leads to. Nodes are pointers, or numbers other than 0.
 * The result maps each node that is on a cycle to the lowest node of that cycle. Takes linear time.
 */
GHashTable *cycles_find(GHashTable *next);
