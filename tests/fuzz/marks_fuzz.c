/*
 * The memory that an app shares with the collector. The input's halves are the calls of two
 * threads. If its length is odd, they overwrite the headers of their chunks too.
 */
#include <string.h>
#include <sys/shm.h>

#include "fuzz.h"
#include "inject/marks_arena.h"
#include "marks/arena.h"

#define PID 7
#define THREADS 2
#define ARENA_BYTES (64 * CHUNK_BYTES)

static struct arena_header *attach_as_app(const struct arena *arena)
{
	g_autofree char *variable = arena_variable(arena);
	void *shared = shmat((int)strtol(strchr(variable, '=') + 1, NULL, 16), NULL, 0);

	g_assert(shared != MAP_FAILED);
	return shared;
}

static void fill_chunk(struct arena_header *shared, int thread, const uint8_t *data, size_t size,
		       bool over_header)
{
	struct chunk_header *chunk = arena_chunk(shared, thread + 1);

	size = MIN(size, CHUNK_BYTES - sizeof(*chunk));
	chunk->owner = (struct chunk_owner){ .serial = thread, .pid = PID, .tid = PID + thread };
	chunk->end = sizeof(*chunk) + size;
	memcpy(chunk + !over_header, data, size);
	shared->claimed[0] |= 2ULL << thread;
}

static void read_arena(struct recording *recording, const uint8_t *data, size_t size)
{
	struct mark_book book = { .capture.name = "step*" };
	struct arena_header *shared;
	struct arena *arena;
	struct error err;

	g_assert(arena_create(ARENA_BYTES, NULL, &arena, &err) == 0);
	book_init(&book, recording);
	arena_start(arena, &book);
	shared = attach_as_app(arena);
	for (int i = 0; i < THREADS; i++)
		fill_chunk(shared, i, data + size / THREADS * i, size / THREADS, size % 2);

	arena_read(arena, UINT64_MAX, 8);
	arena_tick(arena);
	recording->closing_ns = recording_now(recording);
	arena_finish(arena);
	mark_faults_write(&book.faults, recording);

	shmdt(shared);
	arena_free(arena);
	book_clear(&book);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct session_setup setup = { ".", "app", "Default", 0 };
	g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
	struct process process = {
		.id = 1, .pid = PID, .live_threads = THREADS, .threads = by_tid
	};
	struct recording recording = { .threads = { .by_id = by_id, .processes = by_pid } };
	struct thread threads[THREADS];
	struct error err;

	g_hash_table_insert(by_pid, GINT_TO_POINTER(PID), &process);
	for (int i = 0; i < THREADS; i++) {
		threads[i] = (struct thread){ .id = i + 1, .process = &process, .tid = PID + i };
		g_hash_table_insert(by_id, GINT_TO_POINTER(i + 1), &threads[i]);
		g_hash_table_insert(by_tid, GINT_TO_POINTER(PID + i), &threads[i]);
	}
	g_assert(session_create(&setup, &recording.writer, &err) == 0);
	read_arena(&recording, data, size);
	session_discard(recording.writer);
	for (int i = 0; i < THREADS; i++)
		g_free(threads[i].given_name);
	return 0;
}
