-- group: operator
-- needs: sites
SELECT 'functions' AS section, coalesce(function, '[unknown]') AS name, sum(total_ns) AS total_ns
FROM spent LEFT JOIN site USING (stack_id) WHERE state = 'running' GROUP BY 2;

-- Samples come at a steady period, so they miscount only where a thread enters or leaves the
-- function between two of them. Half the number of such crossings estimates the variance, both for
-- a function that runs in long stretches and for one that is met at random.
WITH visit AS (
	SELECT function, weight, function IS NOT lag(function) OVER (
		PARTITION BY thread_id ORDER BY time_ns
	) AS enters
	FROM sample JOIN site USING (stack_id) WHERE event = 'cpu-clock'
)
SELECT 'functions' AS section, function AS name, count(*) AS count,
	(sum(enters) + 1) * avg(weight) * avg(weight) AS variance
FROM visit GROUP BY function;
