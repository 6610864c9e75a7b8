/* Viewers: where objects are printed, saved and loaded. */
#pragma once

#include <petscsys.h>

typedef const char *PetscViewerType;
#define PETSCVIEWERASCII "ascii"
#define PETSCVIEWERBINARY "binary"
#define PETSCVIEWERVTK "vtk"
#define PETSCVIEWERDRAW "draw"
#define PETSCVIEWERSTRING "string"
#define PETSCVIEWERHDF5 "hdf5"
#define KRILLVIEWERPNG "png"

typedef enum {
  PETSC_VIEWER_DEFAULT,
  PETSC_VIEWER_ASCII_MATLAB,
  PETSC_VIEWER_ASCII_IMPL,
  PETSC_VIEWER_ASCII_INFO,
  PETSC_VIEWER_ASCII_INFO_DETAIL,
  PETSC_VIEWER_ASCII_COMMON,
  PETSC_VIEWER_ASCII_INDEX,
  PETSC_VIEWER_ASCII_DENSE,
  PETSC_VIEWER_ASCII_MATRIXMARKET,
  PETSC_VIEWER_ASCII_FLAMEGRAPH,
  PETSC_VIEWER_DRAW_BASIC,
  PETSC_VIEWER_DRAW_LG,
  PETSC_VIEWER_DRAW_CONTOUR,
  PETSC_VIEWER_VTK_VTS,
  PETSC_VIEWER_VTK_VTR,
  PETSC_VIEWER_NATIVE,
  PETSC_VIEWER_NOFORMAT,
  PETSC_VIEWER_FAILED,
  PETSC_VIEWER_ASCII_SYMMODU,
  PETSC_VIEWER_HDF5_PETSC,
  PETSC_VIEWER_HDF5_XDMF
} PetscViewerFormat;
PETSC_EXTERN const char *const PetscViewerFormats[];

/* The library's viewer of standard output on a communicator. Do not destroy it. */
PETSC_EXTERN PetscViewer PETSC_VIEWER_STDOUT_(MPI_Comm comm);
/* The library's viewer of standard error on a communicator. Do not destroy it. */
PETSC_EXTERN PetscViewer PETSC_VIEWER_STDERR_(MPI_Comm comm);
/* The library's draw viewer on a communicator, which shows nothing. Do not destroy it. */
PETSC_EXTERN PetscViewer PETSC_VIEWER_DRAW_(MPI_Comm comm);
/* The library's viewer that writes the file binaryoutput. Do not destroy it. */
PETSC_EXTERN PetscViewer PETSC_VIEWER_BINARY_(MPI_Comm comm);
#define PETSC_VIEWER_BINARY_WORLD PETSC_VIEWER_BINARY_(PETSC_COMM_WORLD)
#define PETSC_VIEWER_BINARY_SELF PETSC_VIEWER_BINARY_(PETSC_COMM_SELF)
#define PETSC_VIEWER_STDOUT_WORLD PETSC_VIEWER_STDOUT_(PETSC_COMM_WORLD)
#define PETSC_VIEWER_STDOUT_SELF PETSC_VIEWER_STDOUT_(PETSC_COMM_SELF)
#define PETSC_VIEWER_STDERR_WORLD PETSC_VIEWER_STDERR_(PETSC_COMM_WORLD)
#define PETSC_VIEWER_STDERR_SELF PETSC_VIEWER_STDERR_(PETSC_COMM_SELF)
#define PETSC_VIEWER_DRAW_WORLD PETSC_VIEWER_DRAW_(PETSC_COMM_WORLD)
#define PETSC_VIEWER_DRAW_SELF PETSC_VIEWER_DRAW_(PETSC_COMM_SELF)
/* Gives PETSC_VIEWER_STDOUT_(comm). */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIGetStdout(MPI_Comm comm, PetscViewer *viewer);
/* Gives PETSC_VIEWER_STDERR_(comm). */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIGetStderr(MPI_Comm comm, PetscViewer *viewer);

/* Each complete object or printed text reaches a viewer's file at once, and the first replaces an
   older file. Viewers of one file share it. A name that ends in .gz is compressed. */

/* Opens a text file for writing. The name may be "stdout" or "stderr". */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIOpen(MPI_Comm comm, const char name[],
                                                 PetscViewer *viewer);
/* Opens a file in PETSc's binary format, to read, write or append. */
PETSC_EXTERN PetscErrorCode PetscViewerBinaryOpen(MPI_Comm comm, const char name[],
                                                  PetscFileMode mode, PetscViewer *viewer);
/* Opens a VTK file, for writing the vectors of a DMDA. */
PETSC_EXTERN PetscErrorCode PetscViewerVTKOpen(MPI_Comm comm, const char name[], PetscFileMode mode,
                                               PetscViewer *viewer);
/* Makes a draw viewer. There are no windows, so it prints one notice and shows nothing. */
PETSC_EXTERN PetscErrorCode PetscViewerDrawOpen(MPI_Comm comm, const char display[],
                                                const char title[], int x, int y, int width,
                                                int height, PetscViewer *viewer);

/* Makes a viewer. Set its type, then its mode, then the name of its file. */
PETSC_EXTERN PetscErrorCode PetscViewerCreate(MPI_Comm comm, PetscViewer *viewer);
/* Sets the viewer's type: ascii, binary, hdf5, vtk, png, string or draw. */
PETSC_EXTERN PetscErrorCode PetscViewerSetType(PetscViewer viewer, PetscViewerType type);
/* Gives the viewer's type. */
PETSC_EXTERN PetscErrorCode PetscViewerGetType(PetscViewer viewer, PetscViewerType *type);
/* Says whether the viewer reads, writes or appends. */
PETSC_EXTERN PetscErrorCode PetscViewerFileSetMode(PetscViewer viewer, PetscFileMode mode);
/* Gives the viewer's file mode. */
PETSC_EXTERN PetscErrorCode PetscViewerFileGetMode(PetscViewer viewer, PetscFileMode *mode);
/* Closes the viewer's file, and opens this one. */
PETSC_EXTERN PetscErrorCode PetscViewerFileSetName(PetscViewer viewer, const char name[]);
/* Gives the name of the viewer's file, or NULL. */
PETSC_EXTERN PetscErrorCode PetscViewerFileGetName(PetscViewer viewer, const char *name[]);
/* Sets the viewer's type from -viewer_type. */
PETSC_EXTERN PetscErrorCode PetscViewerSetFromOptions(PetscViewer viewer);
/* Opens the viewer's file, if it is not yet open. */
PETSC_EXTERN PetscErrorCode PetscViewerSetUp(PetscViewer viewer);
/* Writes the synchronized text, and raises an error on all ranks if any write has failed. */
PETSC_EXTERN PetscErrorCode PetscViewerFlush(PetscViewer viewer);
/* Releases a viewer, which closes its file, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode PetscViewerDestroy(PetscViewer *viewer);

/* Makes the viewer that an option describes as TYPE:FILE:FORMAT:MODE, or gives NULL. */
PETSC_EXTERN PetscErrorCode PetscOptionsCreateViewer(MPI_Comm comm, PetscOptions options,
                                                     const char prefix[], const char name[],
                                                     PetscViewer *viewer, PetscViewerFormat *format,
                                                     PetscBool *given);
#define PetscOptionsGetViewer PetscOptionsCreateViewer
#define PetscOptionsRestoreViewer PetscViewerDestroy

/* Sets the viewer's format, until the matching PetscViewerPopFormat(). */
PETSC_EXTERN PetscErrorCode PetscViewerPushFormat(PetscViewer viewer, PetscViewerFormat format);
/* Goes back to the format before the last PetscViewerPushFormat(). */
PETSC_EXTERN PetscErrorCode PetscViewerPopFormat(PetscViewer viewer);
/* Sets the viewer's format. */
PETSC_EXTERN PetscErrorCode PetscViewerSetFormat(PetscViewer viewer, PetscViewerFormat format);
/* Gives the viewer's format. */
PETSC_EXTERN PetscErrorCode PetscViewerGetFormat(PetscViewer viewer, PetscViewerFormat *format);

/* Gives a viewer on a part of the ranks. All ranks of the whole viewer must call it. */
PETSC_EXTERN PetscErrorCode PetscViewerGetSubViewer(PetscViewer viewer, MPI_Comm comm,
                                                    PetscViewer *part);
/* Returns the sub-viewers, whose text then appears in order of rank. Collective. */
PETSC_EXTERN PetscErrorCode PetscViewerRestoreSubViewer(PetscViewer viewer, MPI_Comm comm,
                                                        PetscViewer *part);

/* printf() on the viewer's first rank, after two spaces for each tab. */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIPrintf(PetscViewer viewer, const char format[], ...)
    PETSC_ATTRIBUTE_FORMAT(2, 3);
/* printf() on every rank; the text appears in order of rank at the next PetscViewerFlush(). */
PETSC_EXTERN PetscErrorCode PetscViewerASCIISynchronizedPrintf(PetscViewer viewer,
                                                               const char format[], ...)
    PETSC_ATTRIBUTE_FORMAT(2, 3);
/* Does nothing, since synchronized printing is always allowed. */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIPushSynchronized(PetscViewer viewer);
/* Flushes the synchronized text. */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIPopSynchronized(PetscViewer viewer);
/* Indents later lines by `tabs` more tabs. */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIAddTab(PetscViewer viewer, PetscInt tabs);
/* Indents later lines by `tabs` fewer tabs. */
PETSC_EXTERN PetscErrorCode PetscViewerASCIISubtractTab(PetscViewer viewer, PetscInt tabs);
/* Indents later lines by one more tab. */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIPushTab(PetscViewer viewer);
/* Indents later lines by one fewer tab. */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIPopTab(PetscViewer viewer);
/* Sets the number of tabs by which lines are indented. */
PETSC_EXTERN PetscErrorCode PetscViewerASCIISetTab(PetscViewer viewer, PetscInt tabs);
/* Gives the number of tabs by which lines are indented. */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIGetTab(PetscViewer viewer, PetscInt *tabs);
/* Turns indenting off, to go on with a line, and on again. */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIUseTabs(PetscViewer viewer, PetscBool use);
/* The stream of the first rank, for fprintf() and fflush(). That of a file has no descriptor. */
PETSC_EXTERN PetscErrorCode PetscViewerASCIIGetPointer(PetscViewer viewer, FILE **file);

/* Writes `count` items of the first rank to a binary viewer. */
PETSC_EXTERN PetscErrorCode PetscViewerBinaryWrite(PetscViewer viewer, const void *data,
                                                   PetscInt count, PetscDataType type);
/* Reads `count` items for all ranks. If `got` is not NULL it takes their number, and the end of the
   file is no error. */
PETSC_EXTERN PetscErrorCode PetscViewerBinaryRead(PetscViewer viewer, void *data, PetscInt count,
                                                  PetscInt *got, PetscDataType type);

/* Writes each rank's `count` items, in order of rank. `start` and `total` may be PETSC_DETERMINE.
 */
PETSC_EXTERN PetscErrorCode PetscViewerBinaryWriteAll(PetscViewer viewer, const void *data,
                                                      PetscCount count, PetscCount start,
                                                      PetscCount total, PetscDataType type);
/* Gives each rank, in order, the next `count` items. `start` and `total` may be PETSC_DETERMINE. */
PETSC_EXTERN PetscErrorCode PetscViewerBinaryReadAll(PetscViewer viewer, void *data,
                                                     PetscCount count, PetscCount start,
                                                     PetscCount total, PetscDataType type);
/* Gives the first rank the file's descriptor, for PetscBinaryRead() or PetscBinaryWrite(), and the
   others -1. A file that is to be replaced is emptied now. */
PETSC_EXTERN PetscErrorCode PetscViewerBinaryGetDescriptor(PetscViewer viewer, int *descriptor);
/* Says whether vectors and index sets are saved and loaded without their class number and size. */
PETSC_EXTERN PetscErrorCode PetscViewerBinarySetSkipHeader(PetscViewer viewer, PetscBool skip);
/* Gives the setting of PetscViewerBinarySetSkipHeader(). */
PETSC_EXTERN PetscErrorCode PetscViewerBinaryGetSkipHeader(PetscViewer viewer, PetscBool *skip);
/* Does nothing, since no .info file is ever read or written. */
PETSC_EXTERN PetscErrorCode PetscViewerBinarySetSkipInfo(PetscViewer viewer, PetscBool skip);
/* Does nothing, since no .info file is ever read or written. */
#define PetscViewerBinarySkipInfo(viewer) PetscViewerBinarySetSkipInfo(viewer, PETSC_TRUE)
#define PetscViewerBinarySetSkipOptions PetscViewerBinarySetSkipInfo
/* Does nothing, since the first rank takes data from one other at a time. `ranks` is at least 2. */
PETSC_EXTERN PetscErrorCode PetscViewerBinarySetFlowControl(PetscViewer viewer, PetscInt ranks);
/* Asks for MPI-IO. The file is the same without it, and still passes through the first rank. */
PETSC_EXTERN PetscErrorCode PetscViewerBinarySetUseMPIIO(PetscViewer viewer, PetscBool use);
/* Gives PETSC_FALSE. */
PETSC_EXTERN PetscErrorCode PetscViewerBinaryGetUseMPIIO(PetscViewer viewer, PetscBool *use);

/* Makes a viewer that prints into `size` bytes of the caller's. Text that does not fit is cut. */
PETSC_EXTERN PetscErrorCode PetscViewerStringOpen(MPI_Comm comm, char string[], size_t size,
                                                  PetscViewer *viewer);
/* Empties `string`, and makes a string viewer print into it. */
PETSC_EXTERN PetscErrorCode PetscViewerStringSetString(PetscViewer viewer, char string[],
                                                       size_t size);
/* Gives a string viewer's text and the size of its array. Either pointer may be NULL. */
PETSC_EXTERN PetscErrorCode PetscViewerStringGetStringRead(PetscViewer viewer, const char *string[],
                                                           size_t *size);
/* Appends to a string viewer's text. On a viewer of another type it does nothing. */
PETSC_EXTERN PetscErrorCode PetscViewerStringSPrintf(PetscViewer viewer, const char format[], ...)
    PETSC_ATTRIBUTE_FORMAT(2, 3);

/* The context of the library's monitors. It holds a reference to the viewer. */
typedef struct {
  PetscViewer viewer;
  PetscViewerFormat format;
  PetscInt view_interval;
  void *data;
} PetscViewerAndFormat;
/* Makes a monitor's context from a viewer and a format. */
PETSC_EXTERN PetscErrorCode PetscViewerAndFormatCreate(PetscViewer viewer, PetscViewerFormat format,
                                                       PetscViewerAndFormat **pair);
/* Frees a monitor's context, and drops its reference to the viewer. */
PETSC_EXTERN PetscErrorCode PetscViewerAndFormatDestroy(PetscViewerAndFormat **pair);

/* Prints each rank's integers in turn, or writes them to a binary viewer. */
PETSC_EXTERN PetscErrorCode PetscIntView(PetscInt count, const PetscInt numbers[],
                                         PetscViewer viewer);
/* Prints each rank's real numbers in turn, or writes them to a binary viewer. */
PETSC_EXTERN PetscErrorCode PetscRealView(PetscInt count, const PetscReal numbers[],
                                          PetscViewer viewer);
/* Prints each rank's scalars in turn, or writes them to a binary viewer. */
PETSC_EXTERN PetscErrorCode PetscScalarView(PetscInt count, const PetscScalar numbers[],
                                            PetscViewer viewer);
