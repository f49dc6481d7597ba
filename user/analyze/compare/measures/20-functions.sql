-- group: operator
-- needs: sites
-- Python runs a comprehension as a function of its own, but it is a line of the one that holds it.
CREATE TEMP TABLE owner (stack_id INTEGER PRIMARY KEY, function);

INSERT INTO owner
SELECT stack_id, iif(function GLOB '*.<locals>.<genexpr>*' OR function GLOB '*.<locals>.<*comp>',
	substr(function, 1, instr(function, '.<locals>.<') - 1), function)
FROM site;

SELECT 'functions' AS section, coalesce(function, '[unknown]') AS name, sum(total_ns) AS total_ns
FROM spent LEFT JOIN owner USING (stack_id) WHERE state = 'running' GROUP BY 2;

-- Samples come at a steady period, so they miscount only where a thread enters or leaves the
-- function between two of them. If it is met at random, each visit adds 1 to the variance of its
-- count. If visits are fewer than chance would give, it runs in long stretches, which add less.
-- Each switch is such an edge too, and adds 1/6, until the count varies as much as by chance.
WITH visit AS (
	SELECT function, weight, function IS NOT lag(function) OVER (
		PARTITION BY thread_id ORDER BY time_ns
	) AS enters, 1.0 * t.switches / count(*) OVER (PARTITION BY thread_id) AS switches
	FROM sample JOIN owner USING (stack_id) JOIN thread t ON t.id = thread_id
	WHERE event = 'cpu-clock'
), counted AS (
	SELECT function, count(*) AS count, sum(enters) AS visits, avg(weight) AS period_ns,
		total(switches) AS switches,
		count(*) * (1 - 1.0 * count(*) / (sum(count(*)) OVER () + 1)) AS by_chance
	FROM visit GROUP BY function
)
SELECT 'functions' AS section, function AS name, count, count * period_ns AS sampled_ns,
	(max(visits * max(0.4, min(1, visits / by_chance)), min(switches / 6, by_chance)) + 0.5)
		* period_ns * period_ns AS variance
FROM counted;
