-- Where they were. raw/ holds the first six tables, and the rest are derived from them.

CREATE TABLE module (id INTEGER PRIMARY KEY, name TEXT, path TEXT, build_id TEXT, kernel INTEGER);

-- A place in code. `address` is the module's own, as its ELF file counts.
CREATE TABLE location (id INTEGER PRIMARY KEY, module_id INTEGER, address INTEGER);

-- What a location is called: level 0 is the innermost inlined function, the last the real one.
CREATE TABLE symbol (
	location_id INTEGER,
	level INTEGER,
	function TEXT,
	file TEXT,
	line INTEGER,
	inlined INTEGER,
	same_code_as TEXT, -- another function that the linker folded into this one
	PRIMARY KEY (location_id, level)
) WITHOUT ROWID;

-- `locations` is a JSON array, leaf first, kernel before user. `depth` counts real user frames.
CREATE TABLE trace (id INTEGER PRIMARY KEY, status TEXT, depth INTEGER, locations TEXT);

-- The name of a global variable, or of a field of one.
CREATE TABLE variable (
	process_id INTEGER,
	address INTEGER,
	name TEXT,
	PRIMARY KEY (process_id, address)
) WITHOUT ROWID;

-- A futex in memory that processes share. `key` is the same wherever each has it mapped.
CREATE TABLE shared_word (
	process_id INTEGER,
	address INTEGER,
	key INTEGER,
	PRIMARY KEY (process_id, address)
) WITHOUT ROWID;

CREATE TABLE frame (
	id INTEGER PRIMARY KEY,
	function TEXT,
	module TEXT,
	file TEXT,
	line INTEGER,
	inlined INTEGER,
	kernel INTEGER,
	role TEXT,       -- `program`, `kernel`, or one that a description of a runtime gives it
	runtime TEXT,    -- the name of that description
	has_name INTEGER, -- 0 for MODULE+0xOFFSET and [jit]
	short_name TEXT,
	source TEXT,     -- such as " (main.c:12)", or empty
	same_code_as TEXT
);

-- One for each trace, with its id. `frames` is a JSON array of frame ids, leaf first.
CREATE TABLE stack (id INTEGER PRIMARY KEY, status TEXT, depth INTEGER, frames TEXT);

-- What else the descriptions say of a frame; see docs/runtimes.md. Where several frames of a stack
-- have a trait, the lowest `precedence` decides.
CREATE TABLE frame_trait (
	frame_id INTEGER,
	trait TEXT,
	precedence INTEGER,
	kind TEXT,
	lock_kind TEXT,
	call TEXT, -- or the text of a remark
	alignment INTEGER,
	word_offset INTEGER,
	word TEXT,
	PRIMARY KEY (frame_id, trait)
) WITHOUT ROWID;

CREATE VIEW stack_trait AS
SELECT s.id AS stack_id, j.key AS position, t.*
FROM stack s, json_each(s.frames) j CROSS JOIN frame_trait t ON t.frame_id = j.value;

-- The frames that stand for a stack. "Own" frames have the role `program`; in a stack with none,
-- those of the nearest role serve.
CREATE TABLE stack_site (
	stack_id INTEGER PRIMARY KEY,
	top_id INTEGER,    -- the first frame
	leaf_id INTEGER,   -- the first that is neither inlined nor the kernel's
	own_id INTEGER,    -- the first own one
	site_id INTEGER,   -- the own function that that is inlined in, or else itself
	parent_id INTEGER, -- the next own one
	spins INTEGER,     -- running here is only waiting
	callers TEXT       -- more of the place, where those two do not tell this wait from others
);

-- Where in the program's own code a stack is. Every table and finding takes its places from here.
-- As that code is often a mere wrapper of a lock or a read, `place` names two functions.
CREATE VIEW site AS
SELECT s.stack_id, coalesce(f.function, '[unknown]') AS function, f.module, f.file, f.line,
	o.function AS innermost, l.function AS leaf, l.module AS leaf_module,
	coalesce(t.kernel, 0) AS in_kernel,
	o.short_name || o.source ||
		coalesce(' < ' || iif(o.id = f.id, p.short_name, f.short_name || f.source), '') ||
		coalesce(s.callers, '') AS place
FROM stack_site s LEFT JOIN frame t ON t.id = s.top_id LEFT JOIN frame l ON l.id = s.leaf_id
LEFT JOIN frame o ON o.id = s.own_id LEFT JOIN frame f ON f.id = s.site_id
LEFT JOIN frame p ON p.id = s.parent_id;

CREATE VIEW spinning_stack AS SELECT stack_id FROM stack_site WHERE spins;
