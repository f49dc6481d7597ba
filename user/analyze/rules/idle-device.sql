-- title: Idle device
-- group: schedule
-- needs: run
-- advice: The host does not hand out work as fast as the device finishes it. Use larger batches,
--   fuse small operators or capture them in a graph, and move preparation out of the loop.
-- param: min_pct = 30  Share of the trace with the device idle, the data loader's part aside
-- param: short_gap_us = 100  Gaps up to this long count as the cost of launching
CREATE TEMP TABLE gap AS
SELECT * FROM (
	SELECT lag(end_ns) OVER (ORDER BY start_ns) AS start_ns, start_ns AS end_ns
	FROM trace_cover WHERE class = 'device'
) WHERE end_ns > start_ns;

-- Gaps that the data loader causes are left to the rule slow-data-loader.
CREATE TEMP TABLE idle AS
SELECT start_ns, end_ns, end_ns - start_ns - coalesce((
	SELECT sum(min(c.end_ns, gap.end_ns) - max(c.start_ns, gap.start_ns)) FROM trace_cover c
	WHERE class = 'loader' AND c.start_ns < gap.end_ns AND c.end_ns > gap.start_ns
		AND gap.end_ns - gap.start_ns > :short_gap_us * 1000
), 0) AS idle_ns FROM gap;

DELETE FROM idle WHERE (SELECT 100.0 * sum(idle_ns) / (SELECT traced_ns FROM run) FROM idle) < :min_pct;

SELECT sum(idle_ns) AS cost_ns,
	format('The device had nothing to run for %s, %s of the trace.', duration_text(sum(idle_ns)),
		percent_text(100.0 * sum(idle_ns) / traced_ns)) AS summary
FROM idle, run HAVING count(*);

SELECT format('%s of at most %d us between launches add up to %s', plural(count(*), 'gap'),
	:short_gap_us, duration_text(sum(idle_ns))) AS evidence, sum(idle_ns) AS cost_ns
FROM idle WHERE end_ns - start_ns <= :short_gap_us * 1000 HAVING count(*);

-- What the host did meanwhile is the shortest range that covers most of the gap.
WITH longest AS MATERIALIZED (
	SELECT * FROM idle WHERE end_ns - start_ns > :short_gap_us * 1000 ORDER BY idle_ns DESC LIMIT 3
)
SELECT format('Idle for %s at %s', duration_text(idle_ns), duration_text(g.start_ns - run.start_ns))
	|| coalesce(', while the host was in ' || (
		SELECT short_name(name) FROM trace_range r
		WHERE role NOT IN ('overview', 'kernel', 'copy', 'collective', 'step')
			AND 2 * (min(r.end_ns, g.end_ns) - max(r.start_ns, g.start_ns)) > g.end_ns - g.start_ns
		ORDER BY duration_ns LIMIT 1
	), '') AS evidence, idle_ns AS cost_ns
FROM longest g, run ORDER BY idle_ns DESC;
