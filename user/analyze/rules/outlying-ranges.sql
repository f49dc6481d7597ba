-- title: Outlying ranges
-- group: computation
-- share: run
-- needs: run sites range_lengths
-- advice: Look at what these instances do that the others do not: narrow a report to one of them
--   with --from and --to, or find it on the timeline.
-- param: min_count = 8  Instances of one range
-- param: min_ratio = 3  How many times the median an outlier takes
-- param: min_pct = 5  The outliers' time above the median, as a share of the run
CREATE TEMP VIEW traced_instance AS
SELECT thread_id, iif(role = 'step', 'step', name) AS name, start_ns, duration_ns AS ns FROM trace_range
-- PyTorch's own Python functions, such as _call_impl, serve every module and nest in each other.
WHERE role IN ('step', 'other') AND name NOT GLOB 'torch/*.py(*' AND name NOT GLOB '<built-in *';

-- Numbered ranges, such as "frame 12", are one range.
CREATE TEMP TABLE length AS
SELECT rtrim(name, '0123456789 #') AS stem, ns, sum(count) AS count FROM (
	SELECT name, ns, count FROM range_length WHERE is_range UNION ALL SELECT name, ns, 1 FROM traced_instance
) GROUP BY 1, 2;

-- Only one that is steady can have outliers.
CREATE TEMP TABLE steady AS
WITH suspect AS MATERIALIZED (
	SELECT stem, sum(count) AS instances FROM length, run GROUP BY 1
	HAVING instances >= :min_count AND max(ns) >= :min_ratio * min(ns)
		AND max(ns) >= 1.5 * sum(ns * count) / instances AND sum(ns * count) >= :min_pct / 100.0 * elapsed_ns
), ordered AS (
	SELECT stem, instances, ns,
		1.0 * (sum(count) OVER (PARTITION BY stem ORDER BY ns ROWS UNBOUNDED PRECEDING) - count) / (instances - 1) AS position
	FROM suspect JOIN length USING (stem)
)
SELECT stem, instances, max(ns) FILTER (WHERE position <= 0.5) AS median_ns FROM ordered
GROUP BY stem HAVING median_ns > 0
	AND max(ns) FILTER (WHERE position <= 0.75) <= 2 * min(ns) FILTER (WHERE position >= 0.25);

CREATE INDEX temp.steady_stem ON steady (stem);

CREATE TEMP TABLE outlier AS
WITH instance AS (
	SELECT thread_id, name, start_ns, end_ns - start_ns AS ns FROM (SELECT 1 FROM steady LIMIT 1) CROSS JOIN mark
	WHERE end_ns - start_ns >= :min_ratio * (SELECT min(median_ns) FROM steady) AND source != 'trace' AND kind = 'range'
	UNION ALL
	SELECT * FROM traced_instance
)
SELECT * FROM (
	SELECT *, sum(ns - median_ns) OVER (PARTITION BY stem) AS excess_ns,
		row_number() OVER (PARTITION BY stem ORDER BY ns DESC) AS position
	FROM instance CROSS JOIN steady ON stem = rtrim(name, '0123456789 #') WHERE ns >= :min_ratio * median_ns
) WHERE excess_ns >= :min_pct / 100.0 * (SELECT elapsed_ns FROM run);

SELECT stem AS key, excess_ns AS cost_ns,
	format('%d of %s of "%s" took up to %s, against a median of %s.', count(*),
		plural(instances, 'instance'), short_name(stem), duration_text(max(ns)),
		duration_text(median_ns)) AS summary
FROM outlier GROUP BY stem ORDER BY excess_ns DESC LIMIT 3;

-- What each mostly did: its longest stretch off the CPU, or else its commonest sample.
SELECT stem AS key, ns - median_ns AS cost_ns,
	format('%s at %s, mostly %s', duration_text(ns), duration_text(o.start_ns - e.start_ns),
		CASE WHEN w.kind IS NULL THEN 'at work' WHEN w.kind = 'runnable' THEN 'waiting for a CPU'
			ELSE 'waiting (' || w.kind || ')' END) AS evidence,
	coalesce(w.stack_id, (
		SELECT stack_id FROM sample WHERE thread_id = o.thread_id
			AND time_ns BETWEEN o.start_ns AND o.start_ns + ns GROUP BY 1 ORDER BY count(*) DESC
	)) AS stack_id
FROM outlier o CROSS JOIN run e LEFT JOIN off_cpu w ON w.thread_id = o.thread_id
	AND w.start_ns BETWEEN o.start_ns AND o.start_ns + ns AND 2 * (w.end_ns - w.start_ns) > ns
WHERE position <= 3 ORDER BY ns DESC;
