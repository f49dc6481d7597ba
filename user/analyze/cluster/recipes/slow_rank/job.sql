-- title: Slow ranks
-- position: 1
-- param: slow_pct = 10  How far above the median rank's own time a rank is slow
-- The ranks that wait for a slow one may burn as much CPU as it does, so this compares their
-- own time: all but communication. The usual value of anything is its lower median over the ranks.
CREATE TEMP TABLE median AS SELECT count(*) / 2 + 1 AS from_top FROM rank_time;

-- Work leaves out queueing, which differs among equal ranks that share CPUs.
CREATE TEMP TABLE excess AS
SELECT rank, own_ns, own_ns - usual_ns AS excess_ns, usual_ns, error_ns, 0 AS is_queued,
	own_ns - usual_ns - (own_ns - own_queue_ns - usual_work_ns) AS queued_ns,
	own_ns - own_queue_ns - usual_work_ns > max(:slow_pct / 100.0 * usual_work_ns, elapsed_ns / 100,
		4 * sqrt(pow(error_ns, 2) + (SELECT avg(pow(error_ns, 2)) FROM rank_time))) AS is_slow
FROM rank_time, (
	SELECT own_ns AS usual_ns FROM rank_time ORDER BY 1 DESC
	LIMIT 1 OFFSET (SELECT from_top - 1 FROM median)
), (
	SELECT own_ns - own_queue_ns AS usual_work_ns FROM rank_time ORDER BY 1 DESC
	LIMIT 1 OFFSET (SELECT from_top - 1 FROM median)
);

UPDATE excess SET is_slow = 1, is_queued = 1
WHERE queued_ns > max(max(:slow_pct, 50) / 100.0 * usual_ns, 8 * error_ns)
	AND NOT EXISTS (SELECT 1 FROM excess WHERE is_slow);

CREATE TEMP TABLE usual AS
SELECT kind, name, total_ns AS usual_ns FROM (
	SELECT kind, name, total_ns,
		row_number() OVER (PARTITION BY kind, name ORDER BY total_ns DESC) AS position
	FROM rank_function
), median WHERE position = from_top;

-- Ranges nest, so of those that explain nearly as much as any, the shortest is the cause.
CREATE TEMP TABLE cause AS
SELECT rank, kind, name, min(total_ns) AS total_ns, usual_ns, more_ns, file, line FROM (
	SELECT f.*, coalesce(usual_ns, 0) AS usual_ns, total_ns - coalesce(usual_ns, 0) AS more_ns,
		max(total_ns - coalesce(usual_ns, 0)) OVER (PARTITION BY rank) AS most_ns
	FROM rank_function f LEFT JOIN usual USING (kind, name)
	WHERE rank IN (SELECT rank FROM excess WHERE is_slow)
		AND kind NOT IN ('collective', 'communication', 'sync')
) WHERE more_ns > 0 AND more_ns >= iif(kind IN ('function', 'wait', 'gap'), 1, 0.8) * most_ns
GROUP BY rank;

SELECT rank, excess_ns, CASE
	WHEN NOT is_slow AND turn_ns THEN format('takes turns being late%s; the others wait %s for it',
		', ' || doing, duration_text(turn_ns))
	WHEN NOT is_slow THEN 'in line with the others'
	WHEN is_queued THEN
		format('waits %s longer for a CPU; check its binding, and what else runs on its host',
			duration_text(queued_ns))
	WHEN name IS NULL OR more_ns < (excess_ns - queued_ns) / 20 THEN 'no one function or range stands out'
	WHEN kind = 'gap' THEN format('%s of its steps is outside any operator, against %s on the median rank;'
		|| ' record it with unspool to see where', duration_text(total_ns), duration_text(c.usual_ns))
	ELSE format('%s%s takes %s%s, against %s on the median rank', short_name(name),
		coalesce(' (' || basename(file) || ':' || line || ')', ''),
		iif(kind = 'function', 'about ', ''), duration_text(total_ns), duration_text(c.usual_ns))
	END AS reason
FROM excess LEFT JOIN cause c USING (rank) LEFT JOIN (
	SELECT rank, total_ns AS turn_ns, doing FROM late_rank r, lateness
	WHERE NOT is_one AND evidence != 'steps' AND r.share_pct >= 25.0 / (SELECT count(*) FROM rank_time)
) USING (rank) ORDER BY excess_ns DESC, rank;
