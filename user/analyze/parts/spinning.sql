-- needs: spin_rules
-- The stacks on which running is spinning. A runtime also runs the program's tasks from inside its
-- waits, so a rule counts only if none of the program's own functions lies below it.
CREATE TEMP TABLE spinning_stack (stack_id INTEGER PRIMARY KEY);

CREATE TEMP TABLE spinning_library AS
SELECT module FROM (SELECT DISTINCT module FROM frame) m
WHERE module GLOB 'libc[.-]*' OR module GLOB '*vdso*' OR EXISTS (
	SELECT 1 FROM spin_rule r WHERE r.module != '*' AND m.module GLOB r.module
		AND (m.module GLOB '*.so' OR m.module GLOB '*.so.*'));

WITH spins AS MATERIALIZED (
	SELECT DISTINCT f.id FROM frame f JOIN spin_rule r
	ON f.function GLOB r.function AND coalesce(f.module, '') GLOB r.module WHERE NOT f.kernel
)
INSERT INTO spinning_stack
SELECT s.id FROM stack s
WHERE EXISTS (SELECT 1 FROM spins) AND (
	SELECT f.id IN spins FROM json_each(s.frames) j CROSS JOIN frame f ON f.id = j.value
	WHERE f.id IN spins OR NOT (f.kernel OR f.inlined OR f.module IN spinning_library) LIMIT 1);
