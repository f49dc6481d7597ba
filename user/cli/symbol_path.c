#include "cli/symbol_path.h"

#include <errno.h>

#include "base/log.h"
#include "record/stacks/symbols/debug_file.h"
#include "record/stacks/symbols/module_symbols.h"
#include "record/stacks/symbols/names.h"

enum {
	MODULES,
	LOCATIONS,
	FORGET,
	ADD,
	STATEMENTS
};

static const char *const statements[STATEMENTS] = {
	[MODULES] =
		"SELECT id, path, build_id FROM module WHERE build_id NOT NULL AND path NOT NULL",
	/* A stub's name came from the module itself, which a debug file cannot stand in for. */
	[LOCATIONS] = "SELECT l.id, l.address FROM location l WHERE l.module_id = ? AND NOT EXISTS "
		      "(SELECT 1 FROM symbol WHERE location_id = l.id AND function GLOB '*@plt')",
	[FORGET] = "DELETE FROM symbol WHERE location_id = ?",
	[ADD] = "INSERT INTO symbol (location_id, level, function, file, line, inlined) "
		"VALUES (?, ?, ?, ?, nullif(?, 0), ?)",
};

static int check_directories(const char *symbol_path, struct error *err)
{
	g_auto(GStrv) dirs = g_strsplit(symbol_path, ":", -1);

	for (char **dir = dirs; *dir; dir++)
		if (**dir && !g_file_test(*dir, G_FILE_TEST_IS_DIR))
			return fail(
				err, -ENOTDIR,
				"%s is not a directory; give --symbol-path the directories that hold the debug files",
				*dir);
	return 0;
}

static bool run(sqlite3_stmt *statement)
{
	sqlite3_step(statement);
	return sqlite3_reset(statement) == SQLITE_OK;
}

static bool replace_frames(sqlite3_stmt **prepared, int64_t location, const GArray *frames)
{
	sqlite3_stmt *add = prepared[ADD];
	bool ok;

	sqlite3_bind_int64(prepared[FORGET], 1, location);
	ok = run(prepared[FORGET]);
	for (unsigned int i = 0; ok && i < frames->len; i++) {
		const struct source_frame *frame = &g_array_index(frames, struct source_frame, i);

		sqlite3_bind_int64(add, 1, location);
		sqlite3_bind_int64(add, 2, i);
		sqlite3_bind_text(add, 3, frame->function, -1, SQLITE_STATIC);
		sqlite3_bind_text(add, 4, frame->file, -1, SQLITE_STATIC);
		sqlite3_bind_int(add, 5, frame->line);
		sqlite3_bind_int(add, 6, i + 1 < frames->len);
		ok = run(add);
	}
	return ok;
}

static bool revise_module(sqlite3_stmt **prepared, int64_t id, struct module_symbols *symbols)
{
	sqlite3_stmt *locations = prepared[LOCATIONS];
	bool ok = true, named;

	sqlite3_bind_int64(locations, 1, id);
	while (ok && sqlite3_step(locations) == SQLITE_ROW) {
		g_autoptr(GArray) frames = module_symbols_frames(
			symbols, (uint64_t)sqlite3_column_int64(locations, 1), &named);

		if (named)
			ok = replace_frames(prepared, sqlite3_column_int64(locations, 0), frames);
	}
	return sqlite3_reset(locations) == SQLITE_OK && ok;
}

/* Only the given directories count: the system's were searched when it was recorded. */
static bool revise_all(sqlite3_stmt **prepared, const char *symbol_path, size_t *revised)
{
	sqlite3_stmt *modules = prepared[MODULES];
	bool ok = true;

	while (ok && sqlite3_step(modules) == SQLITE_ROW) {
		const struct debug_query query = {
			.path = (const char *)sqlite3_column_text(modules, 1),
			.build_id = (const char *)sqlite3_column_text(modules, 2),
			.symbol_path = symbol_path,
			.only_symbol_path = true,
		};
		struct elf_file *debug = debug_file_find(&query);
		struct module_symbols *symbols;

		if (!debug)
			continue;
		symbols = module_symbols_new(query.path, NULL, debug, symbol_path);
		ok = revise_module(prepared, sqlite3_column_int64(modules, 0), symbols);
		module_symbols_free(symbols);
		++*revised;
	}
	return sqlite3_reset(modules) == SQLITE_OK && ok;
}

int symbols_revise(sqlite3 *db, const void *symbol_path, struct error *err)
{
	sqlite3_stmt *prepared[STATEMENTS] = { 0 };
	int rc = check_directories(symbol_path, err);
	size_t revised = 0;
	bool ok = true;

	if (rc < 0)
		return rc;
	for (int i = 0; ok && i < STATEMENTS; i++)
		ok = sqlite3_prepare_v2(db, statements[i], -1, &prepared[i], NULL) == SQLITE_OK;
	if (!ok || !revise_all(prepared, symbol_path, &revised))
		rc = fail(err, -EIO, "cannot store the symbols: %s; check the room in TMPDIR",
			  sqlite3_errmsg(db));
	else if (!revised)
		log_warning(
			"no file in %s has symbols and the build ID of a recorded module; the table `module` lists them",
			(const char *)symbol_path);
	for (int i = 0; i < STATEMENTS; i++)
		sqlite3_finalize(prepared[i]);
	return rc;
}
