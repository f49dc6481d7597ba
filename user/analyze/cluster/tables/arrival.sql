-- temporary: yes
-- Ranks leave a collective together, so the one that is in it for the least time came last.
CREATE TEMP TABLE longest AS
SELECT * FROM rank_collective WHERE is_ascend AND rank = :rank_id
ORDER BY duration_ns DESC LIMIT CAST(:top_num AS INTEGER);

WITH partner AS (
	SELECT l.rowid AS id, c.* FROM rank_collective c JOIN longest l USING (group_name, name)
), last AS (
	SELECT id, rank, min(duration_ns) AS duration_ns, start_ns - launch_ns AS queued_ns FROM partner GROUP BY id
), first AS (
	SELECT id, rank, max(duration_ns) AS duration_ns, count(*) AS ranks FROM partner GROUP BY id
), judged AS (
	SELECT l.name, l.start_ns, l.end_ns, l.duration_ns, last.rank AS last_rank, first.rank AS first_rank,
		first.duration_ns - last.duration_ns AS late_ns, queued_ns, ranks,
		20 * (first.duration_ns - last.duration_ns) >= max(1, first.duration_ns) AS is_late
	FROM longest l JOIN last ON last.id = l.rowid JOIN first ON first.id = l.rowid
)
SELECT name, start_ns, end_ns, duration_ns, iif(is_late, last_rank, NULL) AS late_rank,
	iif(is_late, first_rank, NULL) AS early_rank, late_ns, CASE
	WHEN ranks = 1 THEN 'no other rank of its group was given'
	WHEN NOT is_late THEN 'the ranks that were given came within 5% of its time'
	ELSE format('rank %d came %s after rank %d', last_rank, duration_text(late_ns), first_rank)
		|| coalesce(', and its host had launched it ' || duration_text(queued_ns) || ' before', '')
	END AS reason
FROM judged ORDER BY duration_ns DESC;
