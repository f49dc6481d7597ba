-- view: OpenMP's parallel regions: their time, their imbalance, and who is waited for
-- position: 125
-- needs: regions
-- empty: No parallel region was recorded. Without BPF, that takes LLVM's libomp and a wrapped app.

-- section: regions Parallel regions
-- note: imbalance is how long the mean thread waited for the others
-- rows: 20
SELECT name AS region, count, threads, total_ns, total_ns / count AS mean_ns, max_ns, imbalance_ns,
	100.0 * imbalance_ns / total_ns AS imbalance_pct, is_scaled AS imbalance_estimated
FROM region_total ORDER BY total_ns DESC;

-- section: callers Opened from
-- note: listed regions only
-- rows: 10
SELECT name AS region, count(*) AS count, sum(end_ns - start_ns) AS total_ns,
	sum(imbalance_ns) AS imbalance_ns, stack_id
FROM parallel_region WHERE stack_id IS NOT NULL GROUP BY name, stack_id ORDER BY total_ns DESC;

-- section: threads Threads of the most uneven region
-- note: those that wait least hold up the rest
-- rows: 16
SELECT r.name AS region, t.pid, t.tid, t.name AS thread, count(*) AS count,
	max(sum(r.end_ns - m.start_ns) - sum(m.waited_ns), 0) AS busy_ns, sum(m.waited_ns) AS waited_ns,
	100.0 * sum(m.waited_ns) / sum(r.end_ns - r.start_ns) AS bar
FROM region_member m JOIN parallel_region r ON r.id = m.region_id JOIN thread t ON t.id = m.thread_id
WHERE m.waited_ns IS NOT NULL AND r.name = (
	SELECT name FROM region_total WHERE imbalance_ns > 0 ORDER BY imbalance_ns DESC LIMIT 1)
GROUP BY m.thread_id ORDER BY waited_ns;

-- section: remarks
-- layout: lines
SELECT plural(sum(unlisted), 'short region') || ' came too often to list: they are counted and ' ||
	'timed, and their imbalance is estimated from the listed ones.' AS text, 'faint' AS tone
FROM region_total HAVING sum(unlisted) > 0
UNION ALL
SELECT 'The end of ' || plural(sum(unfinished), 'region') || ' was not seen: the time is a lower ' ||
	'bound, and the imbalance unknown.', 'faint'
FROM region_total HAVING sum(unfinished) > 0
UNION ALL
SELECT 'Uprobes cannot tell waiting from running tasks, so a region with tasks has no imbalance.', 'faint'
WHERE EXISTS (SELECT 1 FROM parallel_region WHERE imbalance_ns IS NULL AND NOT unfinished)
UNION ALL
SELECT 'Workers were in regions that are not listed, so the callers of ' || plural(value + 0, 'stack') ||
	' are estimated from the opener''s nearest stack.' || iif(EXISTS (SELECT 1 FROM region_total), '',
	' A region is listed if it opens while BPF records, or through OMPT in a wrapped app.'), 'faint'
FROM session WHERE key = 'openmp_guessed_stacks' AND value + 0 > 0
UNION ALL
SELECT count || ' ' || what || ': ' || detail || '.', 'warning' FROM losses WHERE what GLOB 'openmp_*';
