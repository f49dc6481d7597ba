-- Puts every rank on the clock of the lowest. Adding clock_offset_ns to a rank's times does that,
-- to within clock_error_ns, which is NULL where nothing bounds it. The ranks of a host share a clock.
CREATE TEMP TABLE clocked AS SELECT *, coalesce(boot_id, host, rank) AS clock_id FROM rank_input;
CREATE INDEX temp.clocked_rank ON clocked (rank);

CREATE TEMP TABLE reference AS SELECT * FROM clocked ORDER BY rank LIMIT 1;

CREATE TEMP TABLE reference_step AS
SELECT step, s.start_ns, s.end_ns FROM reference JOIN rank_step s USING (rank) WHERE marked;

CREATE TEMP TABLE meeting AS
SELECT clock_id, name, max(m.start_ns) AS start_ns, min(m.end_ns) AS end_ns
FROM rank_meeting m JOIN clocked USING (rank) GROUP BY 1, 2 HAVING max(m.start_ns) <= min(m.end_ns);

-- The bounds that each method puts on a clock's offset.
CREATE TEMP TABLE bound (clock_id, method, low_ns, high_ns);

INSERT INTO bound
SELECT c.clock_id, 'ntp', -max(c.clock_error_ns + r.clock_error_ns),
	max(c.clock_error_ns + r.clock_error_ns) AS high_ns
FROM clocked c, reference r GROUP BY 1 HAVING high_ns IS NOT NULL;

-- If the start and the end of the job disagree, the clocks drifted apart, and the bounds cover both.
INSERT INTO bound
SELECT clock_id, 'mpi', iif(max(low_ns) <= min(high_ns), max(low_ns), min(low_ns)),
	iif(max(low_ns) <= min(high_ns), min(high_ns), max(high_ns))
FROM (
	SELECT m.clock_id, r.start_ns - m.end_ns AS low_ns, r.end_ns - m.start_ns AS high_ns
	FROM reference JOIN meeting r USING (clock_id) JOIN meeting m ON m.name = r.name
) GROUP BY clock_id;

-- Ranks that meet in every step cannot end it more than a step apart.
INSERT INTO bound
SELECT clock_id, 'steps',
	max(r.end_ns - s.end_ns - max(r.end_ns - r.start_ns, s.end_ns - s.start_ns)) AS low_ns,
	min(r.end_ns - s.end_ns + max(r.end_ns - r.start_ns, s.end_ns - s.start_ns)) AS high_ns
FROM rank_step s JOIN reference_step r USING (step) JOIN clocked USING (rank) WHERE marked
GROUP BY 1 HAVING low_ns <= high_ns;

INSERT INTO bound SELECT clock_id, 'reference', 0, 0 FROM reference;

-- Ranks leave a traced collective at nearly one instant, which is a better guess than mid-way.
CREATE TEMP TABLE guess AS
SELECT m.clock_id, CAST(quantile(r.end_ns - m.end_ns, 0.5) AS INTEGER) AS guess_ns
FROM reference JOIN meeting r USING (clock_id) JOIN meeting m ON m.name = r.name
WHERE r.name NOT GLOB 'MPI_*' GROUP BY 1;

-- The narrowest bounds win. With no such guess, a clock that may be right is left alone.
CREATE TEMP TABLE placed AS
SELECT *, coalesce(max(low_ns, min(high_ns, guess_ns)),
	iif(0 BETWEEN low_ns AND high_ns, 0, low_ns + (high_ns - low_ns) / 2)) AS offset_ns
FROM (
	SELECT *, row_number() OVER (
		PARTITION BY clock_id ORDER BY high_ns - low_ns, method != 'reference'
	) AS position FROM bound
) LEFT JOIN guess USING (clock_id) WHERE position = 1;

CREATE TABLE main.ranks AS
SELECT rank, host, coalesce(method, 'unknown') AS clock, coalesce(offset_ns, 0) AS clock_offset_ns,
	max(high_ns - offset_ns, offset_ns - low_ns) AS clock_error_ns,
	start_ns + coalesce(offset_ns, 0) AS start_ns, end_ns + coalesce(offset_ns, 0) AS end_ns, input
FROM clocked LEFT JOIN placed USING (clock_id) JOIN rank_source USING (rank) ORDER BY rank;
