INSERT INTO temp.quota_time (start_ns, end_ns, cgroup, cpu_max, throttled_ns, periods, throttled_periods)
SELECT kept_from(start_ns), kept_until(end_ns), cgroup, cpu_max, round(throttled_ns * share),
	round(periods * share), round(throttled_periods * share)
FROM (SELECT *, 1.0 * kept_ns(start_ns, end_ns) / (end_ns - start_ns) AS share FROM main.quota_time)
WHERE share > 0;
