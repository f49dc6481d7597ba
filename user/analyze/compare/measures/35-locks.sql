-- group: api
SELECT 'locks' AS section, name, sum(wait_ns) AS total_ns, sum(waits) AS count, 1 AS queued
FROM locks GROUP BY name;
