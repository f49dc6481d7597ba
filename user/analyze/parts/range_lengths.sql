-- How many of the ranges that ended had each name and length. There may be millions, so they are
-- counted once for all who ask. A trace's are not told apart by length.
CREATE TEMP TABLE range_length (
	name TEXT, is_range INTEGER, ns INTEGER, count INTEGER, total_ns INTEGER, UNIQUE (ns, name, is_range)
);

INSERT INTO range_length
SELECT name, kind = 'range' AND source != 'trace', iif(source = 'trace', -1, end_ns - start_ns), 1, end_ns - start_ns
FROM mark WHERE kind != 'instant' AND end_ns IS NOT NULL
ON CONFLICT DO UPDATE SET count = count + 1, total_ns = total_ns + excluded.total_ns;
