-- What each cgroup belongs to: a container, else the innermost systemd unit, else only itself.
-- Docker, containerd, CRI-O and Podman all put a container's id of 64 hex digits in its path. Not public.
CREATE VIEW service AS
WITH RECURSIVE step (cgroup, depth, part, rest) AS (
	SELECT cgroup, 0, '', substr(cgroup, 2) || '/' FROM (
		SELECT cgroup FROM process UNION SELECT by_cgroup FROM preemption UNION SELECT cgroup FROM quota_time
	) WHERE cgroup IS NOT NULL
	UNION ALL
	SELECT cgroup, depth + 1, substr(rest, 1, instr(rest, '/') - 1), substr(rest, instr(rest, '/') + 1)
	FROM step WHERE rest != ''
),
judged AS (
	SELECT *, iif(length(id) = 64 AND id NOT GLOB '*[^0-9a-f]*' AND part NOT GLOB '*conmon*', id, NULL) AS container,
		part GLOB '*.service' OR part GLOB '*.scope' OR part GLOB '*.socket' OR part GLOB '*.mount' AS is_unit
	FROM (SELECT *, substr(replace(part, '.scope', ''), -64) AS id FROM step)
)
SELECT cgroup, CASE WHEN container IS NOT NULL THEN substr(container, 1, 12)
		WHEN is_unit THEN replace(part, '\x2d', '-') ELSE cgroup END AS name,
	CASE WHEN container IS NOT NULL THEN 'container' WHEN is_unit THEN 'unit' ELSE 'cgroup' END AS kind, container
FROM (SELECT *, max(iif(container IS NOT NULL, 2000, 1000 * is_unit) + depth) FROM judged GROUP BY cgroup);
