/*
 * The memory that the collector shares with an app. The input is a list of steps of eight bytes,
 * some followed by a payload: calls that are well formed, stray writes, and the collector's turns.
 */
#include <string.h>
#include <sys/shm.h>

#include "fuzz.h"
#include "record/core/backend.h"
#include "record/inject/marks_arena.h"
#include "record/sources/arena/arena.h"
#include "record/sources/marks/sink.h"

#define THREADS 3
#define CHUNKS 64
#define USED_CHUNKS 4

struct step {
	uint8_t action, chunk, flags, domain, id, number;
	uint16_t size;
};

enum {
	STRAY_WRITE = MARK_BAD_DESCRIPTOR + 1,
	SEAL,
	READ,
	TICK,
	END_THREAD,
	ACTIONS
};

struct world {
	struct recording recording;
	struct process process;
	struct thread threads[THREADS];
	struct mark_sink sink;
	struct consumer consumer;
	struct arena *arena;
	struct arena_header *shared;
	struct extents extents; /* only the first */
	uint32_t ends[USED_CHUNKS + 1];
};

static void add_threads(struct world *world)
{
	struct threads *threads = &world->recording.threads;

	threads->by_id = g_hash_table_new(NULL, NULL);
	threads->processes = g_hash_table_new(NULL, NULL);
	world->process = (struct process){
		.id = 1, .pid = 1, .live_threads = THREADS, .threads = g_hash_table_new(NULL, NULL)
	};
	g_hash_table_insert(threads->processes, GINT_TO_POINTER(1), &world->process);
	for (int tid = 1; tid <= THREADS; tid++) {
		struct thread *thread = &world->threads[tid - 1];

		*thread = (struct thread){ .id = tid, .process = &world->process, .tid = tid };
		g_hash_table_insert(threads->by_id, GINT_TO_POINTER(tid), thread);
		g_hash_table_insert(world->process.threads, GINT_TO_POINTER(tid), thread);
	}
}

static void begin(struct world *world, bool captures)
{
	const struct session_setup setup = { .parent_dir = ".",
					     .app_name = "app",
					     .config_name = "Default" };
	g_autofree char *variable = NULL;
	struct error err;

	g_assert(session_create(&setup, &world->recording.writer, &err) == 0);
	g_assert(arena_create((size_t)CHUNKS * CHUNK_BYTES >> 20, ARENA_VARIABLE, NULL,
			      &world->arena, &err) == 0);
	variable = arena_variable(world->arena);
	world->shared = shmat((int)strtol(strchr(variable, '=') + 1, NULL, 16), NULL, 0);
	g_assert(world->shared != MAP_FAILED);
	world->extents.at[0] = world->shared;
	clocks_init(&world->recording.clocks);
	world->recording.start_ns = recording_now(&world->recording);
	add_threads(world);
	world->sink.capture.name = captures ? "a*" : NULL;
	sink_init(&world->sink, &world->recording);
	world->consumer = sink_consumer(&world->sink);
	arena_start(world->arena, &world->consumer);
	arena_open(world->arena);
}

static void end(struct world *world)
{
	world->recording.closing_ns = recording_now(&world->recording);
	arena_finish(world->arena);
	g_assert(world->sink.open_range_bytes == 0 && world->sink.regions == 0);
	sources_clear(&world->recording);
	arena_free(world->arena);
	sink_clear(&world->sink);
	shmdt(world->shared);
	session_discard(world->recording.writer);
	for (int i = 0; i < THREADS; i++)
		g_free(world->threads[i].given_name);
	g_hash_table_destroy(world->process.threads);
	g_hash_table_destroy(world->recording.threads.by_id);
	g_hash_table_destroy(world->recording.threads.processes);
}

/* Chunk N is thread N's, and the last is a stranger's. */
static void append(struct world *world, unsigned int index, const struct step *step,
		   const uint8_t *payload)
{
	struct chunk_header *chunk = arena_chunk(&world->extents, index);
	const struct mark_call call = {
		.time_ns = world->shared->counts_ticks ? read_ticks(true)
						       : recording_now(&world->recording),
		.payload_bytes = step->size,
		.op = step->action,
		.flags = step->flags | STORES_DOMAIN | STORES_ID,
		.number = step->number,
		.domain = step->domain ? text_handle((const char *)&step->domain, 1) : 0,
		.id = step->action == MARK_END ? place_number(step->number, step->id * 8)
					       : (__u64)(int8_t)step->id,
	};
	uint32_t *end = &world->ends[index];

	if (!chunk->end || !*end) {
		chunk->owner =
			(struct chunk_owner){ index, 1 + (step->chunk >> 7), 0, 1, (int32_t)index };
		world->shared->claimed[0] |= 1ULL << index;
		*end = sizeof(*chunk);
	}
	if (*end + call_bytes(call.flags, step->size) > CHUNK_BYTES)
		return;
	memcpy((char *)chunk + *end, &call, sizeof(call));
	memcpy((char *)chunk + *end + sizeof(call), payload, step->size);
	chunk->end = *end += call_bytes(call.flags, step->size);
}

static void take_step(struct world *world, const struct step *step, const uint8_t *payload)
{
	unsigned int index = 1 + step->chunk % USED_CHUNKS;

	switch (step->action) {
	case STRAY_WRITE:
		memcpy((char *)arena_chunk(&world->extents, step->chunk % (USED_CHUNKS + 1)) +
			       step->id,
		       payload, step->size);
		break;
	case SEAL:
		arena_chunk(&world->extents, index)->is_sealed = true;
		break;
	case READ:
		arena_read(world->arena, recording_now(&world->recording), step->number);
		break;
	case TICK:
		arena_tick(world->arena);
		break;
	case END_THREAD:
		world->threads[step->chunk % THREADS].has_exited = true;
		world->process.live_threads = step->number;
		break;
	default:
		append(world, index, step, payload);
		break;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct backend backend;
	struct world world = { .recording.backend = &backend };
	struct step step;

	begin(&world, size % 2);
	while (size >= sizeof(step)) {
		memcpy(&step, data, sizeof(step));
		size -= sizeof(step);
		step.action %= ACTIONS;
		/* Mostly short, so that an input holds many steps. */
		step.size = (uint16_t)MIN(step.size >= 0xff00 ? size : step.size % 17U, size);
		take_step(&world, &step, data + sizeof(step));
		data += sizeof(step) + step.size;
		size -= step.size;
	}
	end(&world);
	return 0;
}
