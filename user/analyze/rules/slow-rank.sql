-- title: Slow rank
-- group: schedule
-- share: run
-- needs: job
-- advice: The other ranks wait for this one in every collective. Give it the same work and the same
--   share of its host as they have. `unspool cluster` shows all the ranks side by side.
SELECT excess_ns AS cost_ns,
	format('Rank %d works %s longer than the median rank: %s.', rank, duration_text(excess_ns), reason)
		AS summary
FROM job_rank WHERE is_slow AND is_this;

SELECT format('Rank %d is slow too, by %s: %s', rank, duration_text(excess_ns), reason) AS evidence,
	excess_ns AS cost_ns
FROM job_rank WHERE is_slow AND NOT is_this ORDER BY excess_ns DESC LIMIT 5;
