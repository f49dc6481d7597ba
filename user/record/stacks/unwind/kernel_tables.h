/* The collector's side of the maps in unwind/tables.h. */
#pragma once

#include <glib.h>

#include "record/keeper/keeper.h"
#include "record/stacks/unwind/rules.h"

struct kernel_tables;

/* NULL, with errno set, if a map cannot be had. */
struct kernel_tables *kernel_tables_open(struct keeper *keeper, const struct rules *rules);
void kernel_tables_close(struct kernel_tables *tables);

/* The first of that many new chunk numbers, or CHUNK_NO_ROOM. */
uint32_t kernel_tables_reserve(struct kernel_tables *tables, size_t chunks);

/* Loads an array of unwind_row, unless it is there. The oldest chunks make room. */
void kernel_tables_load_chunk(struct kernel_tables *tables, uint32_t chunk, const GArray *rows);

/* The generation of the latest image. */
uint64_t kernel_tables_generation(const struct kernel_tables *tables);

/* Gives an image its sorted array of unwind_range, and returns the new generation. */
uint64_t kernel_tables_load_image(struct kernel_tables *tables, uint64_t image,
				  const GArray *ranges, const struct interpreter *interpreter);

/* Has the kernel send that stack again, or all stacks and scripts' code. */
void kernel_tables_forget_key(struct kernel_tables *tables, uint64_t key);
void kernel_tables_forget_keys(struct kernel_tables *tables);
