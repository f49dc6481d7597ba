-- Derived: the stack that held Python's GIL during a wait for it that no thread ended.
CREATE TABLE gil_holder (
	thread_id INTEGER,
	wait_start_ns INTEGER,
	stack_id INTEGER,
	PRIMARY KEY (thread_id, wait_start_ns)
) WITHOUT ROWID;
