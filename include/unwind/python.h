/* What the kernel needs to follow CPython's frames. */
#pragma once

#define PYTHON_OBJECT_SIZE 16 /* where a str or bytes has its length */
#define PYTHON_BYTES_DATA 32
#define PYTHON_OLD_ASCII_DATA 48 /* before 3.12 */
#define PYTHON_FIRST_C_OWNER 3	 /* a frame with this owner, or a later one, stands for C code */

/* A code event's dialect is the minor version, and this above it. */
#define PYTHON_EXTRA_SHIFT 8

/* Offsets of fields. */
struct python_layout {
	__u16 minor_version;
	__u16 header_extra;	/* a free-threaded build's objects have a longer header */
	__u16 main_interpreter; /* in _PyRuntime, just after the newest interpreter */
	__u16 interpreter_next, interpreter_threads;
	__u16 thread_next, thread_id, thread_frame;
	__u16 cframe_frame;
	__u16 frame_bytes, frame_previous, frame_code, frame_instruction, frame_entry;
	__u16 code_bytes, code_name, code_file, code_first_line, code_lines;
	__u16 code_version;	       /* 0 if code objects are not numbered */
	__u16 frame_copy, code_copies; /* 0 unless each thread runs a copy of the bytecode */
};
