#include "session/chunk.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>

#define MARKER "\xf5USP"
#define MARKER_SIZE 4
#define MAX_PAYLOAD_BYTES (256u << 20)

/* Definitions are few and full of text; events must not hold up the collector. */
#define DEFINITIONS_LEVEL 6
#define EVENTS_LEVEL 3

/* The same in every format, so that a newer one is told from damage. Little-endian. */
struct chunk_header {
	char marker[MARKER_SIZE];
	uint32_t checksum; /* CRC-32 of all that follows it */
	uint32_t body_size;
	uint32_t sequence;
	uint8_t format, kind;
} __attribute__((packed));

static uint32_t checksum_of(const uint8_t *chunk, size_t size)
{
	size_t skipped = offsetof(struct chunk_header, body_size);

	return crc32_z(0, chunk + skipped, size - skipped);
}

bool chunk_pack(ZSTD_CCtx *zstd, enum chunk_kind kind, uint32_t sequence, const GByteArray *payload,
		GByteArray *out)
{
	struct chunk_header header = {
		.sequence = htole32(sequence),
		.format = SESSION_FORMAT,
		.kind = kind,
	};
	size_t size = ZSTD_compressBound(payload->len);

	g_byte_array_set_size(out, sizeof(header) + size);
	size = ZSTD_compressCCtx(zstd, out->data + sizeof(header), size, payload->data,
				 payload->len,
				 kind == CHUNK_EVENTS ? EVENTS_LEVEL : DEFINITIONS_LEVEL);
	if (ZSTD_isError(size))
		return false;
	g_byte_array_set_size(out, sizeof(header) + size);
	memcpy(header.marker, MARKER, sizeof(header.marker));
	header.body_size = htole32(size);
	memcpy(out->data, &header, sizeof(header));
	header.checksum = htole32(checksum_of(out->data, out->len));
	memcpy(out->data, &header, sizeof(header));
	return true;
}

bool chunk_parse(const uint8_t *bytes, size_t size, struct chunk *chunk)
{
	struct chunk_header header;

	if (size < sizeof(header) || memcmp(bytes, MARKER, MARKER_SIZE) != 0)
		return false;
	memcpy(&header, bytes, sizeof(header));
	*chunk = (struct chunk){
		.bytes = bytes,
		.size = sizeof(header) + le32toh(header.body_size),
		.sequence = le32toh(header.sequence),
		.format = header.format,
		.kind = header.kind,
	};
	return chunk->size <= size && checksum_of(bytes, chunk->size) == le32toh(header.checksum);
}

size_t chunk_resync(const uint8_t *bytes, size_t size)
{
	const uint8_t *next = memmem(bytes + 1, size - 1, MARKER, MARKER_SIZE);

	return next ? (size_t)(next - bytes) : size;
}

bool chunk_unpack(ZSTD_DCtx *zstd, const struct chunk *chunk, GByteArray *payload)
{
	const uint8_t *body = chunk->bytes + sizeof(struct chunk_header);
	size_t body_size = chunk->size - sizeof(struct chunk_header);
	unsigned long long size = ZSTD_getFrameContentSize(body, body_size);

	if (size > MAX_PAYLOAD_BYTES)
		return false;
	g_byte_array_set_size(payload, size);
	return ZSTD_decompressDCtx(zstd, payload->data, size, body, body_size) == size;
}

void chunk_xor(GByteArray *parity, const uint8_t *bytes, size_t size)
{
	size_t had = parity->len;

	if (size > had) {
		g_byte_array_set_size(parity, size);
		memset(parity->data + had, 0, size - had);
	}
	for (size_t i = 0; i < size; i++)
		parity->data[i] ^= bytes[i];
}
