-- view: One screen: what matters most, how the time divides, and where it went
-- position: 10
-- needs: run functions wait_places findings

-- section: time Thread time
SELECT state, sum(total_ns) AS total_ns,
	100.0 * sum(total_ns) / sum(sum(total_ns)) OVER () AS share_pct
FROM stack_total GROUP BY state ORDER BY 2 DESC;

-- section: losses Lost
SELECT * FROM losses;
