#include "export/formats/protobuf.h"

#include <string.h>

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2
};
enum {
	MAX_VARINT_BYTES = 10
};

static int encode_varint(uint64_t value, char *bytes)
{
	int size = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[size++] = (char)(value | 0x80);
	bytes[size++] = (char)value;
	return size;
}

void proto_varint(GString *out, uint64_t value)
{
	char bytes[MAX_VARINT_BYTES];
	const int size = encode_varint(value, bytes);

	for (int i = 0; i < size; i++)
		g_string_append_c(out, bytes[i]);
}

static void write_tag(GString *out, int field, enum wire_type type)
{
	proto_varint(out, (uint64_t)field << 3 | type);
}

void proto_int(GString *out, int field, int64_t value)
{
	write_tag(out, field, WIRE_VARINT);
	proto_varint(out, (uint64_t)value);
}

void proto_fixed64(GString *out, int field, uint64_t value)
{
	const uint64_t bytes = GUINT64_TO_LE(value);

	write_tag(out, field, WIRE_FIXED64);
	g_string_append_len(out, (const char *)&bytes, sizeof(bytes));
}

void proto_double(GString *out, int field, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	proto_fixed64(out, field, bits);
}

void proto_string(GString *out, int field, const char *text)
{
	g_autofree char *mended =
		g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
	const gsize begun = proto_begin(out, field);

	g_string_append(out, mended ? mended : text);
	proto_end(out, begun);
}

/* One byte is kept for the length, which is enough for most. */
gsize proto_begin(GString *out, int field)
{
	write_tag(out, field, WIRE_BYTES);
	g_string_append_c(out, 0);
	return out->len;
}

void proto_end(GString *out, gsize begun)
{
	char length[MAX_VARINT_BYTES];
	const int size = encode_varint(out->len - begun, length);

	out->str[begun - 1] = length[0];
	if (size > 1)
		g_string_insert_len(out, (gssize)begun, length + 1, size - 1);
}
