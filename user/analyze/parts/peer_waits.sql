-- needs: trace_ranges
-- A trace's ranges, each with how much of it a collective was running: time that other ranks decide.
CREATE TEMP TABLE communicated (start_ns INTEGER PRIMARY KEY, end_ns INTEGER, before_ns INTEGER);

INSERT INTO communicated
SELECT start_ns, end_ns, sum(end_ns - start_ns) OVER (ORDER BY start_ns) - (end_ns - start_ns)
FROM trace_cover WHERE class = 'communication' AND end_ns > start_ns;

-- A short range cannot have waited long, and looking it up would cost more than it tells.
CREATE TEMP VIEW peer_range AS
SELECT *, iif(duration_ns < 100000 OR role IN ('kernel', 'copy'), 0, coalesce((
		SELECT before_ns + min(r.end_ns, c.end_ns) - c.start_ns FROM communicated c
		WHERE c.start_ns <= r.end_ns ORDER BY c.start_ns DESC LIMIT 1
	), 0) - coalesce((
		SELECT before_ns + min(r.start_ns, c.end_ns) - c.start_ns FROM communicated c
		WHERE c.start_ns <= r.start_ns ORDER BY c.start_ns DESC LIMIT 1
	), 0)) AS peers_ns
FROM trace_range r;
