-- title: Garbage collection
-- group: schedule
-- share: run
-- needs: run
-- advice: Allocate fewer short-lived objects in the loop. In Python, call gc.freeze() after setting
--   up and raise gc.set_threshold(); in a parallel job, disable the collector and run gc.collect()
--   at the same step on every rank.
-- param: min_pct = 2  Share of the trace spent collecting
SELECT total_ns AS cost_ns,
	format('Garbage collection stopped the program for %s, %s of the trace.',
		duration_text(total_ns), percent_text(100.0 * total_ns / traced_ns)) AS summary,
	(SELECT format('%s; the longest took %s at %s', plural(count(*), 'collection'),
		duration_text(max(duration_ns)), duration_text(start_ns - run.start_ns))
	FROM trace_range WHERE role = 'gc') AS evidence
FROM run, (SELECT sum(end_ns - start_ns) AS total_ns FROM trace_cover WHERE class = 'gc')
WHERE 100.0 * total_ns / traced_ns >= :min_pct;
