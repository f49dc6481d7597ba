/* The wire format of Protocol Buffers: all that writing Perfetto's and pprof's messages takes. */
#pragma once

#include <glib.h>
#include <stdint.h>

void proto_varint(GString *out, uint64_t value);

/* Any integer, enum or bool. */
void proto_int(GString *out, int field, int64_t value);
void proto_fixed64(GString *out, int field, uint64_t value);
void proto_double(GString *out, int field, double value);

/* Invalid UTF-8, which parsers refuse, becomes U+FFFD. */
void proto_string(GString *out, int field, const char *text);

/* What is written between the two is a nested message, or a packed list of varints. */
gsize proto_begin(GString *out, int field);
void proto_end(GString *out, gsize begun);
