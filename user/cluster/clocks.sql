-- Puts every rank on the clock of the lowest. Adding clock_offset_ns to a rank's times does that,
-- to within clock_error_ns, which is NULL where nothing bounds it.
CREATE TEMP TABLE reference AS SELECT * FROM rank_input ORDER BY rank LIMIT 1;

CREATE TEMP TABLE reference_step AS
SELECT step, s.start_ns, s.end_ns FROM reference JOIN rank_step s USING (rank) WHERE marked;

-- Ranks that meet in every step cannot end it more than a step apart, which bounds the offset from
-- both sides. All ranks of a host share its clock, and so their bounds.
CREATE TEMP TABLE bound AS
SELECT coalesce(i.boot_id, i.host, rank) AS clock,
	max(r.end_ns - s.end_ns - max(r.end_ns - r.start_ns, s.end_ns - s.start_ns)) AS low_ns,
	min(r.end_ns - s.end_ns + max(r.end_ns - r.start_ns, s.end_ns - s.start_ns)) AS high_ns
FROM rank_step s JOIN reference_step r USING (step) JOIN rank_input i USING (rank) WHERE marked
GROUP BY 1 HAVING low_ns <= high_ns;

CREATE TABLE main.ranks AS
WITH placed AS (
	SELECT i.*, low_ns, high_ns, i.clock_error_ns + r.clock_error_ns AS ntp_error_ns, CASE
		WHEN coalesce(i.boot_id, i.host, i.rank) = coalesce(r.boot_id, r.host, r.rank)
			THEN 'reference'
		WHEN i.clock_error_ns + r.clock_error_ns IS NOT NULL THEN 'ntp'
		WHEN low_ns IS NOT NULL THEN 'steps'
		ELSE 'unknown' END AS clock
	FROM rank_input i CROSS JOIN reference r
	LEFT JOIN bound b ON b.clock = coalesce(i.boot_id, i.host, i.rank)
), moved AS (
	-- A clock that may be right is left alone.
	SELECT *, iif(clock = 'steps' AND 0 NOT BETWEEN low_ns AND high_ns,
		low_ns + (high_ns - low_ns) / 2, 0) AS offset_ns
	FROM placed
)
SELECT rank, host, clock, offset_ns AS clock_offset_ns,
	CASE clock WHEN 'reference' THEN 0 WHEN 'ntp' THEN ntp_error_ns
		WHEN 'steps' THEN max(high_ns - offset_ns, offset_ns - low_ns) END AS clock_error_ns,
	start_ns + offset_ns AS start_ns, end_ns + offset_ns AS end_ns, input
FROM moved JOIN rank_source USING (rank) ORDER BY rank;
