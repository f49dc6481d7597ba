-- Where they were. raw/ holds the first four tables, and the last two are derived from them.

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

CREATE TABLE frame (
	id INTEGER PRIMARY KEY,
	function TEXT,
	module TEXT,
	file TEXT,
	line INTEGER,
	inlined INTEGER,
	kernel INTEGER
);

-- One for each trace, with its id. `frames` is a JSON array of frame ids, leaf first.
CREATE TABLE stack (
	id INTEGER PRIMARY KEY,
	status TEXT,
	depth INTEGER,
	leaf_id INTEGER,      -- the first frame
	user_leaf_id INTEGER, -- the first that is not the kernel's
	caller_id INTEGER,    -- the first outside the kernel, libc and the language's runtime
	frames TEXT
);
