-- What a reader should know first. See summary.h.
CREATE TEMP TABLE finding (
	topic TEXT UNIQUE ON CONFLICT IGNORE,
	cost_ns INTEGER,
	text TEXT,
	tone TEXT,
	stack_id INTEGER
);
