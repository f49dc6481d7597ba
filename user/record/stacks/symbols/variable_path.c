#include "record/stacks/symbols/variable_path.h"

#include <dwarf.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#define MAX_STEPS 32

bool variable_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       !dwarf_peel_type(type, type);
}

/* 0 if it is not known. */
static uint64_t element_count(Dwarf_Die *dimension)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	if (!dwarf_formudata(dwarf_attr(dimension, DW_AT_count, &attribute), &value))
		return value;
	if (!dwarf_formudata(dwarf_attr(dimension, DW_AT_upper_bound, &attribute), &value))
		return value + 1;
	return 0;
}

/* libdw gives no size for an array that dwz has moved to a unit with no language. */
uint64_t variable_size(Dwarf_Die type)
{
	uint64_t count = 1;
	Dwarf_Die dimension;
	Dwarf_Word size;

	for (int step = 0; step < MAX_STEPS; step++) {
		if (!dwarf_aggregate_size(&type, &size))
			return count * size;
		if (dwarf_tag(&type) != DW_TAG_array_type)
			break;
		for (int rc = dwarf_child(&type, &dimension); !rc;
		     rc = dwarf_siblingof(&dimension, &dimension))
			count *= element_count(&dimension);
		if (!variable_type(&type, &type))
			break;
	}
	return 0;
}

static bool enter_element(Dwarf_Die *type, uint64_t *offset, GString *path)
{
	uint64_t stride = variable_size(*type);
	Dwarf_Die dimension;

	for (int rc = dwarf_child(type, &dimension); !rc;
	     rc = dwarf_siblingof(&dimension, &dimension)) {
		uint64_t count = element_count(&dimension);

		if (!count || stride < count)
			return false;
		stride /= count;
		g_string_append_printf(path, "[%" PRIu64 "]", *offset / stride);
		*offset %= stride;
	}
	return variable_type(type, type);
}

/* C and C++ keep such names for their libraries. */
static bool is_reserved(const char *name)
{
	return name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1]));
}

static bool enter_member(Dwarf_Die *type, uint64_t *offset, GString *path)
{
	Dwarf_Die member, inner;

	for (int rc = dwarf_child(type, &member); !rc; rc = dwarf_siblingof(&member, &member)) {
		const char *name = dwarf_diename(&member);
		Dwarf_Word start = 0;
		Dwarf_Attribute attribute;
		int tag = dwarf_tag(&member);

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&member, DW_AT_declaration))
			continue;
		dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute),
				&start);
		if (!variable_type(&member, &inner) || *offset - start >= variable_size(inner))
			continue;
		/* std::array is an array to its user. */
		if (name && is_reserved(name) && strcmp(name, "_M_elems") != 0 &&
		    strcmp(name, "__elems_") != 0)
			return false;
		if (name && !is_reserved(name))
			g_string_append_printf(path, ".%s", name);
		*offset -= start;
		*type = inner;
		return true;
	}
	return false;
}

static bool is_rust_lock(Dwarf_Die *type)
{
	const char *name = dwarf_diename(type) ?: "";

	return g_str_has_prefix(name, "Mutex<") || g_str_has_prefix(name, "RwLock<") ||
	       !strcmp(name, "Condvar");
}

static bool enter_part(Dwarf_Die *type, uint64_t *offset, GString *path)
{
	switch (dwarf_tag(type)) {
	case DW_TAG_array_type:
		return enter_element(type, offset, path);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return !is_rust_lock(type) && enter_member(type, offset, path);
	default:
		return false;
	}
}

char *variable_path(Dwarf_Die *variable, uint64_t offset)
{
	const char *name = dwarf_diename(variable);
	GString *path;
	Dwarf_Die type;

	if (!name || !variable_type(variable, &type))
		return NULL;
	path = g_string_new(name);
	for (int step = 0; step < MAX_STEPS; step++)
		if (!enter_part(&type, &offset, path))
			break;
	return g_string_free(path, false);
}
