-- view: A function's source, with the time beside each line
-- position: 40
-- unmeasured_by: proc
-- operand: FUNCTION
-- needs: sites source

-- section: refusal
SELECT 'no stack holds a function called ''' || :operand || '''; ' || coalesce(
	'did you mean ' || nearest_name(:operand, (
		SELECT group_concat(function, char(10)) FROM (SELECT DISTINCT function FROM frame)
	)) || '?',
	'--view functions lists them')
WHERE NOT EXISTS (SELECT 1 FROM frame WHERE names_function(:operand, function));

-- section: lines
-- note: Self is a line's own running time. Running and Waiting include what it calls.
WITH chosen AS MATERIALIZED (SELECT id FROM frame WHERE names_function(:operand, function)),
hit AS MATERIALIZED (
	SELECT s.id AS stack_id, c.file, nullif(c.line, 0) AS line, max(NOT EXISTS (
		SELECT 1 FROM json_each(s.frames) b CROSS JOIN frame f ON f.id = b.value
		WHERE b.key < j.key AND NOT f.inlined AND f.kernel = c.kernel
	)) AS is_self
	FROM stack s, json_each(s.frames) j CROSS JOIN frame c ON c.id = +j.value
	WHERE +j.value IN chosen
	GROUP BY 1, 2, 3
),
timed AS MATERIALIZED (
	SELECT h.file, h.line, sum(t.total_ns * (t.state = 'running' AND h.is_self)) AS self_ns,
		sum(t.total_ns * (t.state = 'running')) AS running_ns,
		sum(t.total_ns * (t.state NOT IN ('running', 'runnable'))) AS waiting_ns,
		max(t.estimated) AS estimated
	FROM hit h CROSS JOIN spent t USING (stack_id) GROUP BY 1, 2
),
shown AS (
	SELECT file, line FROM timed
	UNION
	SELECT t.file, t.line + near.value
	FROM timed t, json_each('[-4, -3, -2, -1, 1, 2, 3, 4]') near
	WHERE source_line(t.file, t.line + near.value) IS NOT NULL
)
SELECT coalesce(t.self_ns, 0) AS self_ns, coalesce(t.running_ns, 0) AS running_ns,
	CASE WHEN (SELECT count(waiting_ns) FROM thread) THEN coalesce(t.waiting_ns, 0) END AS waiting_ns,
	basename(s.file) AS file, s.line,
	coalesce(source_line(s.file, s.line), CASE
		WHEN s.line IS NULL THEN '(no line is known; build with -g)'
		ELSE '(cannot read ' || s.file || ')' END) AS source,
	coalesce(t.estimated, 0) AS estimated
FROM shown s LEFT JOIN timed t ON t.file IS s.file AND t.line IS s.line
ORDER BY s.file, s.line;

-- section: remarks
-- layout: lines
SELECT DISTINCT file || ' has changed since the recording, so its lines may have moved.' AS text,
	'warning' AS tone
FROM frame
WHERE names_function(:operand, function)
	AND source_changed_ns(file) > (SELECT value FROM main.session WHERE key = 'start_ns');
