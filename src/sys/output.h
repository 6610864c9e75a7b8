/* A file that this process writes, one object at a time. Nothing here is collective.

   Each complete object reaches the file at once, and one that fails is taken back out. The older
   contents of a file stay until the first object, which is written to a draft, is complete. All who
   open one file share one Output. Functions that return an int give errno, or 0. */
#pragma once

#include <petscsys.h>
#include <sys/stat.h>

typedef struct Output Output;

typedef enum {
  OUTPUT_REPLACE,
  OUTPUT_APPEND,
  OUTPUT_CONTINUE /* replace what an earlier run wrote, but append to what this run has */
} OutputMode;

/* A name that ends in .gz gets each object as one gzip member. */
bool names_gzip(const char *path);

/* write() until all is written. Adds to *total what was. */
int write_fully(int descriptor, const char *bytes, size_t count, off_t *total);

int output_open(const char *path, OutputMode mode, bool is_text, Output **output);
/* If nothing was written, and nothing went wrong, a text file is emptied. */
int output_close(Output *output, bool went_wrong);
/* What is flushed to this stream outside an object counts as one. It has no descriptor. */
FILE *output_stream(const Output *output);
/* For a program that writes to the file by itself. Its older contents go now. */
int output_descriptor(Output *output, int *descriptor);
/* The first failure to write. Nothing more is written after it, so that no file has a gap. */
int output_failure(const Output *output);
/* Says that the program has been told of the failure. */
void output_acknowledge(Output *output);

/* Enclose an object. They nest, and the outermost pair counts. */
void output_begin(Output *output);
void output_end(Output *output, bool is_complete);

/* For formats that are more than a row of objects. Call them inside an object. */

/* Called first: this object is to replace all that the file holds. */
void output_restart(Output *output);
/* After a restart, copies `bytes` from `offset` of what is being replaced. */
void output_copy_old(Output *output, off_t offset, off_t bytes);
/* Called first: this object is to overwrite the file's `ending`, which returns if it fails. */
void output_reopen(Output *output, const char *ending);
/* Called last: overwrites earlier bytes, if all else has been written. */
void output_patch(Output *output, off_t offset, const char *text);
/* A place for the format's own state, which `destroy` frees when the file is closed. */
void **output_state(Output *output, PetscErrorCode (*destroy)(void *state));

/* For a run that goes on from a checkpoint. The bytes of this run's complete objects, or 0. */
off_t output_length(Output *output);
/* Keeps the first `bytes` that the file holds, and writes after them. If it has fewer, keeps all.
 */
void output_resume(Output *output, off_t bytes);

/* Lets a reader that has just opened this file see what is written to it later. */
void output_note_reader(const struct stat *file);
/* For files that are never closed. Failures that nobody has been told of are printed, unless the
   program is ending by an error. */
void output_abandon_all(bool after_error);
void output_finalize(void);
