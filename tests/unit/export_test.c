#include <criterion/criterion.h>

#include "export/formats/protobuf.h"
#include "export/page/cube.h"
#include "export/stacks/tree.h"

static struct model *model_of(const char *sql)
{
	struct error err;
	struct model *model;

	cr_assert_eq(model_create(&model, &err), 0, "%s", err.message);
	cr_assert_eq(sql_run(model->db, sql, &err), 0, "%s", err.message);
	return model;
}

Test(export, a_nested_message_gets_a_longer_length_when_it_needs_one)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autofree char *text = g_strnfill(300, 'x');
	const gsize outer = proto_begin(out, 1);

	proto_string(out, 2, text);
	proto_int(out, 3, -1);
	proto_end(out, outer);
	cr_assert_eq(out->len, 3 + 303 + 11);
	cr_assert_arr_eq(out->str, "\x0a\xba\x02\x12\xac\x02xx", 8);
	cr_assert_str_eq(out->str + 306, "\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
}

Test(export, a_full_cube_keeps_every_sum_and_its_largest_names)
{
	enum {
		THREADS = 5,
		EVENTS = 20000,
		LIMIT = 200
	};
	int64_t added[THREADS] = { 0 }, kept[THREADS] = { 0 }, heavy_ns = 0, count = 0;
	g_autoptr(GPtrArray) cells = NULL;
	struct cube cube;

	cube_init(&cube, (struct cube_limits){ .cells = LIMIT, .least_slots = 2 }, EVENTS);
	for (int i = 0; i < EVENTS; i++) {
		g_autofree char *rare = g_strdup_printf("name %d", i);
		const struct cell event = { .thread = i % THREADS,
					    .name = i % 2 ? rare : "heavy",
					    .detail = "",
					    .start_ns = i,
					    .end_ns = i + 1,
					    .total_ns = i % 2 ? 1 : 1000,
					    .count = 1 };

		cube_add(&cube, event);
		added[event.thread] += event.total_ns;
	}
	cells = cube_cells(&cube);
	for (guint i = 0; i < cells->len; i++) {
		const struct cell *cell = cells->pdata[i];

		kept[cell->thread] += cell->total_ns;
		count += cell->count;
		heavy_ns += g_str_equal(cell->name, "heavy") ? cell->total_ns : 0;
	}
	cr_assert(cube.folded && cube.coarsened && cells->len <= LIMIT);
	cr_assert_arr_eq(kept, added, sizeof(added));
	cr_assert_eq(count, EVENTS);
	cr_assert_eq(heavy_ns, EVENTS / 2 * 1000);
	cube_clear(&cube);
}

static char *path_of(const struct stack_tree *tree, int32_t index)
{
	GString *path = g_string_new(NULL);

	while (index >= 0) {
		const struct stack_node *node = tree->nodes->pdata[index];

		g_string_append_printf(path, "/%s", node->frame->function);
		index = node->parent;
	}
	return g_string_free(path, FALSE);
}

Test(export, a_full_stack_tree_keeps_leaves)
{
	static const char *const expected[] = { "/b/a", "/c/[broken]", "/c/[summarised]",
						"/[no stack]" };
	g_autoptr(Model) model =
		model_of("INSERT INTO frame (id, function) VALUES (1, 'a'), (2, 'b'), (3, 'c');"
			 "INSERT INTO stack (id, status, frames) VALUES (1, 'complete', '[2,1]'),"
			 " (2, 'broken', '[3]'), (3, 'complete', '[3,2,1]')");
	struct stack_tree tree;
	struct error err;

	cr_assert_eq(stack_tree_open(&tree, model->db, 4, &err), 0);
	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
		g_autofree char *path = path_of(&tree, stack_tree_add(&tree, (int64_t)i + 1));

		cr_assert_str_eq(path, expected[i]);
	}
	cr_assert_eq(tree.shortened, 1);
	stack_tree_close(&tree);
}
