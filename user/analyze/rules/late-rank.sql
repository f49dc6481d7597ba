-- title: Late rank
-- group: schedule
-- needs: lateness
-- advice: A job is as slow as its last rank to arrive. Even out the work or the IO among the ranks,
--   or overlap the exchange with work. A faster network would not help.
-- param: min_pct = 10  Waiting for late ranks, as a share of all ranks' time
-- param: min_ms = 50  The same, in milliseconds
CREATE TEMP TABLE late AS
SELECT *, min(100, 100.0 * late_ns / ranks_ns) AS share_pct,
	(SELECT max(share_pct) FROM late_rank) >= 70 AS is_one
FROM lateness WHERE share_pct >= :min_pct AND late_ns >= :min_ms * 1e6;

CREATE TEMP TABLE waiting AS
SELECT name, stack_id, sum(total_ns) AS total_ns, max(total_ns) FROM (
	SELECT name, stack_id, sum((end_ns - start_ns) * share) AS total_ns FROM late CROSS JOIN rank_wait GROUP BY 1, 2
) LEFT JOIN site USING (stack_id) GROUP BY name, place;

CREATE TEMP TABLE reason AS
SELECT doing, stack_id, sum(total_ns) AS total_ns, max(total_ns) FROM late CROSS JOIN late_cause
WHERE state != 'runnable' AND (NOT is_one OR rank = (SELECT rank FROM late_rank ORDER BY total_ns DESC))
GROUP BY doing;

SELECT late_ns AS cost_ns, share_pct, 'the ranks'' time' AS share_of,
	format('%s, %s%s. %s wait %s%s for %s%s, %s of the ranks'' time: an imbalance. See --view mpi.',
		iif(is_one, (SELECT format('Rank %d is late', rank) FROM late_rank ORDER BY total_ns DESC),
			(SELECT format('%s take turns being late', iif(count(*) = ranks, 'The ranks', plural(count(*), 'rank')))
				FROM late_rank WHERE share_pct >= 25.0 / ranks)),
		(SELECT iif(5 * max(total_ns) < 4 * sum(total_ns), iif(2 * max(total_ns) < sum(total_ns), 'above all ', 'mostly '), '')
			FROM reason),
		(SELECT doing FROM reason ORDER BY total_ns DESC),
		iif(is_one, 'The others', 'They'), iif(estimated, 'about ', ''), duration_text(late_ns),
		iif(is_one, 'it', 'each other'),
		(SELECT ' in ' || name FROM waiting GROUP BY name ORDER BY sum(total_ns) DESC),
		percent_text(share_pct)) AS summary
FROM late;

SELECT format('For about %s, the late rank was %s', duration_text(total_ns),
	substr(doing, 1, instr(doing || ' in ', ' in ') - 1)) AS evidence, total_ns AS cost_ns, stack_id
FROM reason WHERE total_ns >= (SELECT late_ns FROM late) / 10 ORDER BY total_ns DESC LIMIT 3;

SELECT format('Waited %s%s', duration_text(CAST(total_ns AS INTEGER)), ' in ' || name) AS evidence,
	total_ns AS cost_ns, stack_id
FROM waiting WHERE total_ns >= (SELECT late_ns FROM late) / 10 ORDER BY total_ns DESC LIMIT 3;

SELECT format('Rank %d caused %s of it', rank, percent_text(r.share_pct)) AS evidence, total_ns AS cost_ns
FROM late, late_rank r WHERE NOT is_one ORDER BY total_ns DESC LIMIT 4;
