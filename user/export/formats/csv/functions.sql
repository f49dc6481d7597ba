SELECT coalesce(function, '(not sampled)') AS function, module, self_ns, kernel_ns,
	round(self_pct, 2) AS share_pct
FROM function_self ORDER BY self_ns DESC, function
