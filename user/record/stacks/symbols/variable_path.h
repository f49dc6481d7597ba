/* Names a part of a variable by its DWARF type. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* The type of a variable, a member or an array's element, with typedefs and qualifiers removed. */
bool variable_type(Dwarf_Die *die, Dwarf_Die *type);
/* 0 if it is not known. */
uint64_t variable_size(Dwarf_Die type);

/*
 * Such as "bank.locks[3]", for the caller to free; NULL if it has no name. It stops at the lock
 * that holds the offset, and does not go into the library's own fields.
 */
char *variable_path(Dwarf_Die *variable, uint64_t offset);
