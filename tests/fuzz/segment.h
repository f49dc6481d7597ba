/* For targets whose input is a file of raw/. Changes are made inside its compressed chunks. */
#pragma once

#include <string.h>

#include "fuzz.h"
#include "session/chunk.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);

/* The nth of the intact chunks at the start of the file, going round if there are fewer. */
static bool pick_chunk(const uint8_t *data, size_t size, unsigned int nth, struct chunk *picked)
{
	struct chunk chunks[64];
	size_t count = 0;

	for (size_t at = 0; count < 64 && chunk_parse(data + at, size - at, &chunks[count]);)
		at += chunks[count++].size;
	if (count)
		*picked = chunks[nth % count];
	return count > 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	static ZSTD_DCtx *unpacker;
	static ZSTD_CCtx *packer;
	g_autoptr(GByteArray) payload = g_byte_array_new();
	g_autoptr(GByteArray) packed = g_byte_array_new();
	size_t start, end, length;
	struct chunk chunk;

	if (!packer) {
		packer = ZSTD_createCCtx();
		unpacker = ZSTD_createDCtx();
	}
	if (seed % 8 == 0 || !pick_chunk(data, size, seed / 8, &chunk) ||
	    !chunk_unpack(unpacker, &chunk, payload))
		return LLVMFuzzerMutate(data, size, max_size);

	length = payload->len;
	g_byte_array_set_size(payload, length + 64);
	g_byte_array_set_size(payload, LLVMFuzzerMutate(payload->data, length, payload->len));
	if (!chunk_pack(packer, chunk.kind, chunk.sequence, payload, ALL_TIME, packed) ||
	    size - chunk.size + packed->len > max_size)
		return size;

	start = chunk.bytes - data;
	end = start + chunk.size;
	memmove(data + start + packed->len, data + end, size - end);
	memcpy(data + start, packed->data, packed->len);
	return size - chunk.size + packed->len;
}

/* Makes the input the only segment of a session in the current directory, and returns its path. */
static const char *input_as_session(const uint8_t *data, size_t size)
{
	g_assert(g_mkdir_with_parents("unspool-fuzz/raw", 0700) == 0);
	g_assert(g_file_set_contents_full("unspool-fuzz/raw/000001.seg", (const char *)data, size,
					  G_FILE_SET_CONTENTS_NONE, 0600, NULL));
	return "unspool-fuzz";
}
