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

/* Ends the body of a chunk of events. It is a frame that zstd skips, as earlier releases then do.
 */
struct range_frame {
	uint32_t magic, size;
	uint64_t first_ns, last_ns;
} __attribute__((packed));

static struct range_frame frame_of(struct time_range range)
{
	return (struct range_frame){ htole32(ZSTD_MAGIC_SKIPPABLE_START), htole32(sizeof(range)),
				     htole64(range.first_ns), htole64(range.last_ns) };
}

static struct time_range range_of(const struct chunk *chunk)
{
	const struct range_frame any = frame_of(ALL_TIME);
	struct range_frame frame;

	if (chunk->size < sizeof(struct chunk_header) + sizeof(frame))
		return ALL_TIME;
	memcpy(&frame, chunk->bytes + chunk->size - sizeof(frame), sizeof(frame));
	if (frame.magic != any.magic || frame.size != any.size)
		return ALL_TIME;
	return (struct time_range){ (int64_t)le64toh(frame.first_ns),
				    (int64_t)le64toh(frame.last_ns) };
}

static uint32_t checksum_of(const uint8_t *chunk, size_t size)
{
	size_t skipped = offsetof(struct chunk_header, body_size);

	return crc32_z(0, chunk + skipped, size - skipped);
}

bool chunk_pack(ZSTD_CCtx *zstd, enum chunk_kind kind, uint32_t sequence, const GByteArray *payload,
		struct time_range range, GByteArray *out)
{
	const struct range_frame frame = frame_of(range);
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
	if (kind == CHUNK_EVENTS)
		g_byte_array_append(out, (const uint8_t *)&frame, sizeof(frame));
	memcpy(header.marker, MARKER, sizeof(header.marker));
	header.body_size = htole32(out->len - sizeof(header));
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
	if (chunk->size > size || checksum_of(bytes, chunk->size) != le32toh(header.checksum))
		return false;
	chunk->range = range_of(chunk);
	return true;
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
