/* What the kernel needs to follow CPython's frames, and what it sends of them. */
#pragma once

#define PYTHON_MAX_FRAMES 1024
#define PYTHON_STRING_BYTES 512
#define PYTHON_LINE_TABLE_BYTES 8192
#define PYTHON_OBJECT_BYTES 192 /* of a frame or code object: all the fields below lie within */
#define PYTHON_BYTES_SIZE 16
#define PYTHON_BYTES_DATA 32
#define PYTHON_FIRST_C_OWNER 3 /* a frame with this owner, or a later one, stands for C code */

/* Offsets of fields. */
struct python_layout {
	__u64 main_interpreter; /* the address of the pointer to it; 0 if there is no Python */
	__u16 minor_version;
	__u16 interpreter_threads;
	__u16 thread_next, thread_id, thread_frame;
	__u16 cframe_frame;
	__u16 frame_bytes, frame_previous, frame_code, frame_instruction, frame_entry;
	__u16 code_bytes, code_name, code_file, code_first_line, code_lines;
};

/* A frame is one word: its code's id, whether C called it, and the index of its instruction. */
#define PYTHON_CODE_SHIFT 20
#define PYTHON_ENTRY_FRAME (1ULL << 19)
#define PYTHON_INSTRUCTION_MASK (PYTHON_ENTRY_FRAME - 1)
