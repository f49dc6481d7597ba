#include "model/derive/team_stacks.h"

#include "model/json_ids.h"

enum frame_role {
	ROLE_PROGRAM,
	ROLE_KERNEL,
	ROLE_OPENMP,
	ROLE_THREAD_START, /* the C library's, if it is at the root */
};

struct frame_facts {
	enum frame_role role;
	GQuark function;
	bool is_inlined;
};

/* Where the opener's own stacks go through the runtime, by the frame that calls it. */
struct crossing {
	const struct team_stack *stack;
	struct bridge bridge;
};

struct team_stacks {
	sqlite3 *db;
	GArray *frames;	       /* of struct frame_facts, by id */
	GHashTable *by_id;     /* owns those that were loaded */
	GPtrArray *joined;     /* owns the others */
	GHashTable *distinct;  /* a set of all */
	GHashTable *crossings; /* by frame id */
	sqlite3_stmt *insert;
};

static const char frames_query[] =
	"SELECT id, function, inlined, CASE WHEN kernel THEN 1 WHEN runtime = 'openmp' THEN 2"
	" WHEN role IN ('libc', 'start') THEN 3 ELSE 0 END FROM frame";

static uint32_t frame_id(const struct team_stack *stack, guint position)
{
	return g_array_index(stack->frames, uint32_t, position);
}

static const struct frame_facts *frame_at(const struct team_stacks *stacks,
					  const struct team_stack *stack, guint position)
{
	uint32_t id = frame_id(stack, position);

	return &g_array_index(stacks->frames, struct frame_facts,
			      id < stacks->frames->len ? id : 0);
}

/* Goes towards the leaf from `end`, past the frames that have this role. */
static guint skip_inwards(const struct team_stacks *stacks, const struct team_stack *stack,
			  guint end, enum frame_role role)
{
	while (end && frame_at(stacks, stack, end - 1)->role == role)
		end--;
	return end;
}

static void divide(const struct team_stacks *stacks, struct team_stack *stack)
{
	guint root = skip_inwards(stacks, stack, stack->frames->len, ROLE_THREAD_START);

	for (guint end = root; end;) {
		struct bridge bridge = { skip_inwards(stacks, stack, end, ROLE_OPENMP), end, 0 };

		if (bridge.first == end) {
			end--;
			continue;
		}
		if (bridge.first && frame_at(stacks, stack, bridge.first - 1)->role == ROLE_PROGRAM)
			bridge.function = frame_at(stacks, stack, bridge.first - 1)->function;
		if (end == root && root < stack->frames->len) {
			stack->function = bridge.function;
			stack->body_end = bridge.function ? bridge.first : root;
		} else if (bridge.function && end < stack->frames->len) {
			g_array_append_val(stack->bridges, bridge);
		}
		end = bridge.first;
	}
}

static struct team_stack *stack_new(const char *status)
{
	struct team_stack *stack = g_new0(struct team_stack, 1);

	stack->status = g_intern_string(status);
	stack->frames = g_array_new(false, false, sizeof(uint32_t));
	stack->bridges = g_array_new(false, false, sizeof(struct bridge));
	return stack;
}

static void stack_free(gpointer data)
{
	struct team_stack *stack = data;

	g_array_unref(stack->frames);
	g_array_unref(stack->bridges);
	g_free(stack);
}

static guint hash_stack(gconstpointer data)
{
	const struct team_stack *stack = data;
	guint hash = 0;

	for (guint i = 0; i < stack->frames->len; i++)
		hash = hash * 1000003 + frame_id(stack, i);
	return hash;
}

static gboolean stacks_equal(gconstpointer left, gconstpointer right)
{
	const struct team_stack *a = left, *b = right;

	return a->status == b->status && a->frames->len == b->frames->len &&
	       !memcmp(a->frames->data, b->frames->data, a->frames->len * sizeof(uint32_t));
}

static int load_frames(struct team_stacks *stacks, bool *has_openmp, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(stacks->db, frames_query, &rows, err);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		guint id = (guint)sqlite3_column_int(rows, 0);
		struct frame_facts facts = { .function =
						     g_quark_from_string(sql_column_text(rows, 1)),
					     .is_inlined = sqlite3_column_int(rows, 2),
					     .role = sqlite3_column_int(rows, 3) };

		g_array_set_size(stacks->frames, MAX(stacks->frames->len, id + 1));
		g_array_index(stacks->frames, struct frame_facts, id) = facts;
		*has_openmp |= facts.role == ROLE_OPENMP;
	}
	return rc;
}

static void add_stack(struct team_stacks *stacks, sqlite3_stmt *row)
{
	struct team_stack *stack = stack_new(sql_column_text(row, 1));
	bool has_openmp = false;

	json_ids_parse(stack->frames, sql_column_text(row, 2));
	for (guint i = 0; i < stack->frames->len; i++)
		has_openmp |= frame_at(stacks, stack, i)->role == ROLE_OPENMP;
	if (!has_openmp) {
		stack_free(stack);
		return;
	}
	stack->id = sqlite3_column_int64(row, 0);
	divide(stacks, stack);
	g_hash_table_insert(stacks->by_id, GSIZE_TO_POINTER(stack->id), stack);
	g_hash_table_add(stacks->distinct, stack);
	for (guint i = 0; i < stack->bridges->len; i++) {
		struct crossing crossing = { stack,
					     g_array_index(stack->bridges, struct bridge, i) };

		g_hash_table_insert(stacks->crossings,
				    GUINT_TO_POINTER(frame_id(stack, crossing.bridge.end)),
				    g_memdup2(&crossing, sizeof(crossing)));
	}
}

int team_stacks_load(sqlite3 *db, struct team_stacks **loaded, struct error *err)
{
	struct team_stacks *stacks = g_new(struct team_stacks, 1);
	g_autoptr(sqlite3_stmt) rows = NULL;
	bool has_openmp = false;
	int rc;

	*stacks = (struct team_stacks){
		.db = db,
		.frames = g_array_new(false, true, sizeof(struct frame_facts)),
		.by_id = g_hash_table_new_full(NULL, NULL, NULL, stack_free),
		.joined = g_ptr_array_new_with_free_func(stack_free),
		.distinct = g_hash_table_new(hash_stack, stacks_equal),
		.crossings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	rc = load_frames(stacks, &has_openmp, err);
	if (rc == 0 && has_openmp)
		rc = sql_prepare(db, "INSERT INTO stack (status, depth, frames) VALUES (?, ?, ?)",
				 &stacks->insert, err);
	if (rc == 0 && has_openmp)
		rc = sql_prepare(db, "SELECT id, status, frames FROM stack", &rows, err);
	while (rows && rc >= 0 && (rc = sql_step(rows, err)) > 0)
		add_stack(stacks, rows);
	if (rc < 0 || !has_openmp)
		g_clear_pointer(&stacks, team_stacks_free);
	*loaded = stacks;
	return rc;
}

void team_stacks_free(struct team_stacks *stacks)
{
	sqlite3_finalize(stacks->insert);
	g_hash_table_destroy(stacks->crossings);
	g_hash_table_destroy(stacks->distinct);
	g_ptr_array_unref(stacks->joined);
	g_hash_table_destroy(stacks->by_id);
	g_array_unref(stacks->frames);
	g_free(stacks);
}

struct team_stack *team_stack_by_id(const struct team_stacks *stacks, int64_t id)
{
	return g_hash_table_lookup(stacks->by_id, GSIZE_TO_POINTER(id));
}

static void append(struct team_stack *stack, const struct team_stack *from, guint first, guint end)
{
	g_array_append_vals(stack->frames, &g_array_index(from->frames, uint32_t, first),
			    end - first);
}

/* `crossing` may be NULL. */
static struct team_stack *join(struct team_stacks *stacks, const struct team_stack *worker,
			       const struct crossing *crossing, const struct team_stack *opener,
			       guint first)
{
	struct team_stack *stack = stack_new(opener->status), *known;

	append(stack, worker, 0, worker->body_end);
	if (crossing)
		append(stack, crossing->stack, crossing->bridge.first, crossing->bridge.end);
	append(stack, opener, first, opener->frames->len);
	known = g_hash_table_lookup(stacks->distinct, stack);
	if (known) {
		stack_free(stack);
		return known;
	}
	divide(stacks, stack);
	g_ptr_array_add(stacks->joined, stack);
	g_hash_table_add(stacks->distinct, stack);
	return stack;
}

struct team_stack *team_stacks_join(struct team_stacks *stacks, const struct team_stack *worker,
				    const struct team_stack *opener, guint first)
{
	return join(stacks, worker, NULL, opener, first);
}

/* The opener's own way into the region is borrowed, so that both merge in a flame graph. */
struct team_stack *team_stacks_join_opening(struct team_stacks *stacks,
					    const struct team_stack *worker,
					    const struct team_stack *opening)
{
	const struct crossing *crossing = NULL;
	guint caller = 0;

	while (caller < opening->frames->len &&
	       frame_at(stacks, opening, caller)->role == ROLE_OPENMP)
		caller++;
	if (caller < opening->frames->len && worker->function)
		crossing = g_hash_table_lookup(stacks->crossings,
					       GUINT_TO_POINTER(frame_id(opening, caller)));
	if (crossing && caller &&
	    frame_at(stacks, crossing->stack, crossing->bridge.end - 1)->function ==
		    frame_at(stacks, opening, caller - 1)->function)
		return join(stacks, worker, crossing, opening, caller);
	return join(stacks, worker, NULL, opening, caller - (caller > 0));
}

int team_stacks_save(struct team_stacks *stacks, struct team_stack *stack, struct error *err)
{
	g_autoptr(GString) json = NULL;
	int depth = 0;
	int rc;

	if (stack->id)
		return 0;
	for (guint i = 0; i < stack->frames->len; i++) {
		const struct frame_facts *frame = frame_at(stacks, stack, i);

		depth += frame->role != ROLE_KERNEL && !frame->is_inlined;
	}
	json = g_string_new(NULL);
	json_ids_format(json, (const uint32_t *)stack->frames->data, stack->frames->len);
	sqlite3_bind_text(stacks->insert, 1, stack->status, -1, SQLITE_STATIC);
	sqlite3_bind_int(stacks->insert, 2, depth);
	sqlite3_bind_text(stacks->insert, 3, json->str, -1, SQLITE_TRANSIENT);
	rc = sql_step(stacks->insert, err);
	stack->id = sqlite3_last_insert_rowid(stacks->db);
	return rc;
}
