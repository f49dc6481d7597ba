-- Each thread's time by state and stack, over the whole run.
CREATE TEMP TABLE spent AS
SELECT thread_id, state, stack_id, sum(total_ns) AS total_ns FROM stack_time GROUP BY 1, 2, 3;
CREATE INDEX temp.spent_by_thread ON spent (thread_id);

-- The place in the program that answers for a stack: the first function, not inlined, outside the
-- kernel, libc and the language's runtime. `leaf` is the first function outside the kernel.
CREATE TEMP TABLE site (
	stack_id INTEGER PRIMARY KEY, function, module, file, line, leaf, leaf_module, in_kernel
);

INSERT INTO site
SELECT s.id, coalesce(f.function, '[unknown]'), f.module, f.file, f.line, u.function, u.module,
	coalesce(l.kernel, 0)
FROM stack s
LEFT JOIN frame c ON c.id = coalesce(s.caller_id, s.user_leaf_id, s.leaf_id)
LEFT JOIN frame f ON f.id = iif(NOT c.inlined, c.id, (
	SELECT j.value FROM json_each(s.frames) j CROSS JOIN frame real ON real.id = j.value
	WHERE NOT real.inlined AND j.key > (SELECT key FROM json_each(s.frames) WHERE value = c.id)
))
LEFT JOIN frame u ON u.id = s.user_leaf_id
LEFT JOIN frame l ON l.id = s.leaf_id;
