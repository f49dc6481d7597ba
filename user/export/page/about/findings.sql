-- The same as lead the summary.
SELECT summary, advice FROM advice ORDER BY position LIMIT 3
