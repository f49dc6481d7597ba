/* The format of raw/: what is written is read back, and what is damaged is counted. */
#include <errno.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "scratch_session.h"
#include "session/chunk.h"
#include "session/decoder.h"
#include "session/directory.h"
#include "session/encoder.h"
#include "session/reader.h"

TestSuite(session, .init = make_scratch, .fini = remove_scratch);

struct thing {
	int64_t owner, time, other, number;
	const char *text;
	struct id_list list;
};

static const struct record_field thing_fields[] = {
	RECORD_FIELD(thing, owner, FIELD_ID),
	RECORD_FIELD(thing, time, FIELD_TIME),
	RECORD_FIELD(thing, list, FIELD_LIST),
	RECORD_FIELD(thing, other, FIELD_INT),
	RECORD_FIELD(thing, text, FIELD_TEXT),
	RECORD_FIELD(thing, number, FIELD_INT),
	{ 0 },
};
static const struct record_type event_type = { "thing", false, thing_fields };
static const struct record_type definition_type = { "thing_definition", true, thing_fields };

static char *spell(const char *type, const struct thing *thing)
{
	GString *line = g_string_new(type);

	g_string_append_printf(line, " %ld %ld %ld %ld %s%s", thing->owner, thing->time,
			       thing->other, thing->number, thing->text ? "=" : "null",
			       thing->text ?: "");
	for (size_t i = 0; i < thing->list.count; i++)
		g_string_append_printf(line, " %u", thing->list.ids[i]);
	return g_string_free(line, false);
}

static int collect(void *lines, const struct record_batch *batch, struct error *err G_GNUC_UNUSED)
{
	for (size_t row = 0; g_str_has_prefix(batch->type->name, "thing") && row < batch->rows;
	     row++) {
		struct thing thing = {
			.owner = batch_int(batch, row, 0) == RECORD_NULL ? 0
									 : batch_int(batch, row, 0),
			.time = batch_int(batch, row, 1),
			.list = batch_list(batch, row, 2),
			.other = batch_int(batch, row, 3),
			.text = batch_text(batch, row, 4),
			.number = batch_int(batch, row, 5),
		};

		g_ptr_array_add(lines, spell(batch->type->name, &thing));
	}
	return 0;
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *new_lines(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

static int read_lines(const char *path, GPtrArray *lines, struct session_health *health)
{
	struct session_visitor visitor = { .context = lines, .records = collect };
	int rc = session_read(path, &visitor, health, &failure);

	g_ptr_array_sort(lines, compare_lines);
	return rc;
}

/* Each style suits another of the encoder's guesses, or none. */
static int64_t random_value(GRand *random, int style, int64_t previous, int64_t neighbour)
{
	static const int64_t edges[] = { 0, 1, -1, RECORD_NULL, INT64_MIN + 1, INT64_MAX };
	uint64_t jitter = g_rand_int_range(random, 0, 50);

	switch (style) {
	case 0:
		return previous;
	case 1:
		return (int64_t)(previous + jitter + 10000000);
	case 2:
		return (int64_t)(neighbour + jitter);
	case 3:
		return edges[jitter % G_N_ELEMENTS(edges)];
	default:
		return (int64_t)((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> jitter;
	}
}

static void write_things(struct session_writer *writer, GRand *random, int count, GPtrArray *lines)
{
	static const char *const texts[] = { NULL, "", "lock", "naïve\n\"", "\xf4\x8f\xbf\xbd" };
	struct thing thing = { 0 };
	uint32_t ids[5];
	int styles[3];

	for (size_t i = 0; i < G_N_ELEMENTS(styles); i++)
		styles[i] = g_rand_int_range(random, 0, 5);
	for (int i = 0; i < count; i++) {
		const struct record_type *type =
			g_rand_boolean(random) ? &event_type : &definition_type;

		thing.owner = g_rand_int_range(random, 0, 4);
		thing.time = random_value(random, styles[0], thing.time, thing.owner);
		thing.other = random_value(random, styles[1], thing.other, thing.time);
		thing.number = random_value(random, styles[2], thing.number, thing.other);
		thing.text = texts[g_rand_int_range(random, 0, G_N_ELEMENTS(texts))];
		thing.list = (struct id_list){ ids, g_rand_int_range(random, 0, 6) };
		for (size_t k = 0; k < thing.list.count; k++)
			ids[k] = g_rand_int(random) >> g_rand_int_range(random, 0, 32);
		session_write(writer, type, &thing);
		g_ptr_array_add(lines, spell(type->name, &thing));
	}
}

static char *write_session(uint32_t seed, int flushes, int most, GPtrArray *lines)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	char *path;
	struct session_writer *writer = start_session(0, &path);

	for (int flush = 0; flush < flushes; flush++) {
		write_things(writer, random, g_rand_int_range(random, 1, most + 1), lines);
		MUST(flush == flushes / 2 ? session_next_segment(writer, &failure)
					  : session_flush(writer, &failure));
	}
	MUST(session_close(writer, &failure));
	g_ptr_array_sort(lines, compare_lines);
	return path;
}

/* How many of `written` are not in `read`, which must hold nothing else. */
static guint count_missing(const GPtrArray *written, const GPtrArray *read, const char *prefix)
{
	guint missing = 0, at = 0;

	for (guint i = 0; i < written->len; i++) {
		if (at < read->len && g_str_equal(written->pdata[i], read->pdata[at]))
			at++;
		else
			missing += g_str_has_prefix(written->pdata[i], prefix);
	}
	cr_assert_eq(at, read->len, "read what was not written: %s", (char *)read->pdata[at]);
	return missing;
}

Test(session, random_records_come_back)
{
	for (uint32_t seed = 1; seed <= 40; seed++) {
		g_autoptr(GPtrArray) written = new_lines(), read = new_lines();
		g_autofree char *path = write_session(seed, seed == 1 ? 3 : (int)seed * 2,
						      seed == 1 ? 60000 : 40, written);
		struct session_health health;

		MUST(read_lines(path, read, &health));
		cr_assert_eq(count_missing(written, read, ""), 0, "seed %u", seed);
		cr_assert(health.ended_cleanly && !health.damaged_chunks && !health.aged_segments);
	}
}

Test(session, any_changed_byte_costs_one_chunk_and_no_definition)
{
	g_autoptr(GPtrArray) written = new_lines();
	g_autofree char *path = write_session(7, 6, 8, written);

	for (unsigned int number = 1; number <= 2; number++) {
		g_autofree char *file =
			g_strdup_printf("%s/raw/" SEGMENT_NAME_FORMAT, path, number);
		g_autofree char *bytes = NULL;
		size_t size;

		cr_assert(g_file_get_contents(file, &bytes, &size, NULL));
		for (size_t at = 0; at < size; at++) {
			g_autoptr(GPtrArray) read = new_lines();
			const char flip = (char)(1 << at % 8);
			struct session_health health;

			bytes[at] = (char)(bytes[at] ^ flip);
			put_file(file, bytes, size);
			bytes[at] = (char)(bytes[at] ^ flip);
			MUST(read_lines(path, read, &health));
			cr_assert_eq(health.damaged_chunks + !health.ended_cleanly, 1, "byte %zu",
				     at);
			cr_assert_eq(count_missing(written, read, "thing_definition"), 0);
			cr_assert_leq(count_missing(written, read, ""),
				      health.repaired_chunks ? 0 : 8);
		}
		put_file(file, bytes, size);
	}
}

Test(session, a_cut_at_any_length_is_noticed)
{
	g_autoptr(GPtrArray) written = new_lines();
	g_autofree char *path = write_session(8, 6, 8, written);

	for (unsigned int number = 1; number <= 2; number++) {
		g_autofree char *file =
			g_strdup_printf("%s/raw/" SEGMENT_NAME_FORMAT, path, number);
		g_autofree char *bytes = NULL;
		guint before = 0;
		size_t size;

		cr_assert(g_file_get_contents(file, &bytes, &size, NULL));
		for (size_t length = 0; length < size; length++) {
			g_autoptr(GPtrArray) read = new_lines();
			struct session_health health;

			put_file(file, bytes, length);
			MUST(read_lines(path, read, &health));
			cr_assert((number == 1 ? health.damaged_chunks > 0 : !health.ended_cleanly),
				  "segment %u at %zu", number, length);
			count_missing(written, read, "");
			cr_assert_geq(read->len, before);
			before = read->len;
		}
		cr_assert_eq(before, written->len);
		put_file(file, bytes, size);
	}
}

/* A flight recorder's saver reads one segment after another for weeks. */
Test(session, types_that_are_stated_again_take_no_memory)
{
	g_autoptr(GByteArray) types = g_byte_array_new();
	struct decoder *decoder = decoder_new();
	size_t before;

	encode_type(types, 0, &event_type);
	MUST(decode_types(decoder, types));
	before = mallinfo2().uordblks;
	for (int segment = 0; segment < 10000; segment++)
		MUST(decode_types(decoder, types));
	cr_assert_lt(mallinfo2().uordblks, before + 100000);
	decoder_free(decoder);
}

/* Checksums stop accidents, but a file can be forged. */
Test(session, the_decoder_survives_any_payload)
{
	static const uint32_t ids[] = { 5, 6, 900 };
	g_autoptr(GByteArray) types = g_byte_array_new(), payload = g_byte_array_new();
	g_autoptr(GRand) random = g_rand_new_with_seed(9);
	struct encoder *encoder = encoder_new();
	struct decoder *decoder = decoder_new();
	int refused = 0;

	encode_type(types, 0, &event_type);
	MUST(decode_types(decoder, types));
	for (int i = 0; i < 5; i++)
		encoder_add(
			encoder, 0, &event_type,
			&(struct thing){ i, i * 999LL, -i, 4, i % 2 ? "a" : "b", { ids, i % 4 } });
	encoder_finish(encoder, payload);
	for (int round = 0; round < 20000; round++) {
		g_autoptr(GByteArray) forged = g_byte_array_new();
		g_autoptr(GPtrArray) lines = new_lines();

		g_byte_array_append(forged, payload->data, payload->len);
		for (int i = 0; i < 2; i++)
			forged->data[g_rand_int(random) % forged->len] = g_rand_int(random);
		refused += decode_records(decoder, forged, ALL_TIME, collect, lines, &failure) ==
			   -EBADMSG;
	}
	cr_assert(refused > 1000 && refused < 20000, "%d", refused);
	decoder_free(decoder);
	encoder_free(encoder);
}

Test(session, a_newer_format_is_refused_by_name)
{
	g_autoptr(GPtrArray) lines = new_lines();
	g_autofree char *path = write_session(1, 1, 1, lines);
	g_autofree char *file = g_strdup_printf("%s/raw/000001.seg", path);
	g_autofree char *bytes = NULL;
	struct session_health health;
	struct chunk first;
	uint32_t checksum;
	size_t size;

	cr_assert(g_file_get_contents(file, &bytes, &size, NULL));
	cr_assert(chunk_parse((uint8_t *)bytes, size, &first));
	bytes[16] = 7;
	checksum = GUINT32_TO_LE(crc32_z(0, (uint8_t *)bytes + 8, first.size - 8));
	memcpy(bytes + 4, &checksum, sizeof(checksum));
	put_file(file, bytes, size);
	cr_assert_eq(read_lines(path, lines, &health), -EPROTO);
	cr_assert(strstr(failure.message, "format 7"), "%s", failure.message);
}

Test(session, what_was_flushed_is_read_while_it_is_live)
{
	g_autoptr(GPtrArray) written = new_lines(), read = new_lines();
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	g_autofree char *path = NULL;
	struct session_writer *writer = start_session(0, &path);
	struct session_health health;

	write_things(writer, random, 100, written);
	MUST(session_flush(writer, &failure));
	MUST(read_lines(path, read, &health));
	cr_assert(read->len == 100 && !health.ended_cleanly && session_is_live(path));
	MUST(session_close(writer, &failure));
	cr_assert_not(session_is_live(path));
}

Test(session, a_steady_sample_takes_under_four_bytes)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	g_autofree char *path = NULL;
	struct session_writer *writer = start_session(0, &path);
	const int64_t threads = 8, ticks = 2000;

	for (int64_t tick = 0; tick < ticks; tick++) {
		for (int64_t thread = 1; thread <= threads; thread++) {
			struct thing sample = {
				.owner = thread,
				.time = 1798196864000000000 + tick * 10000000 +
					g_rand_int_range(random, 0, 4000),
				.other = 10000000,
				.text = "cpu-clock",
				.number = g_rand_int_range(random, 1, 30),
			};

			session_write(writer, &event_type, &sample);
		}
		if (tick % 50 == 49)
			MUST(session_flush(writer, &failure));
	}
	cr_assert_lt(session_bytes_on_disk(writer), 4 * threads * ticks, "%ld bytes",
		     session_bytes_on_disk(writer));
	MUST(session_close(writer, &failure));
}

Test(session, a_taken_name_gets_a_suffix_and_a_planted_link_is_left_alone)
{
	const struct session_setup setup = { .parent_dir = scratch_dir,
					     .app_name = "../my app",
					     .config_name = "Threading" };
	const struct tm when = { 42, 48, 21, 25, 11, 126, .tm_isdst = 0 };
	g_autofree char *taken = g_build_filename(
		scratch_dir, "unspool-my_app-Threading_Dec-25-2026_21-48-42", NULL);
	g_autofree char *expected = g_strconcat(taken, "_2", NULL);
	g_autofree char *path = NULL;
	struct stat status;
	int fd;

	cr_assert_eq(symlink(scratch_dir, taken), 0);
	MUST(fd = session_make_directory(&setup, &when, &path, &failure));
	cr_assert_str_eq(path, expected);
	cr_assert(fstat(fd, &status) == 0 && (status.st_mode & 0777) == 0700);
	close(fd);
}

Test(session, a_discarded_session_leaves_nothing)
{
	g_autofree char *path = NULL;

	session_discard(start_session(0, &path));
	cr_assert_eq(rmdir(scratch_dir), 0);
}
