/* The names and units of the model's counters, as people read them. */
#pragma once

struct counter_name {
	char title[80];
	const char *unit;
};

/* "disk.read_bytes_per_s" gives "Disk read" and "B/s". */
struct counter_name counter_name_of(const char *name);
