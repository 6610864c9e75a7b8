/* What the files of the SpMV formats share. */
#pragma once

#include "sparse/device/pattern.h"
#include "sparse/format/convert_kernels.h"
#include "sparse/format/dia_segments.h"
#include "sparse/local_matrix.h"

typedef enum {
  SPMV_CSR_ROWS,     /* CSR, over a list of the rows that are not empty */
  SPMV_SELL,         /* SELL-C-sigma */
  SPMV_DIA_SEGMENTS, /* host: consecutive rows on the same diagonals */
  SPMV_INODES,       /* host: consecutive rows with the same columns */
  SPMV_ROW_TABLE,    /* device: DIA segments whose diagonals are all constant */
  SPMV_DIAGONALS,    /* device: DIA, with whole diagonals */
  SPMV_BLOCKS,       /* device: the CSR values, with one index for each block */
  SPMV_CSR           /* device: CSR, over all rows */
} SpmvFormat;

/* What may be assumed of the values when a format is chosen. A pattern has a plan for each case
   that has come up, on each side. */
typedef enum {
  VALUES_COPIED,   /* the format may keep a copy of them */
  VALUES_IN_PLACE, /* host: it must read them where they lie */
  VALUES_CONSTANT  /* device: they may be constant along diagonals */
} SpmvCase;

enum { HOST_SLICE_ROWS = 8, LONGEST_SLICED_ROW = 255 };

/* The indices of SELL-C-sigma; see sell_loops.c. */
typedef struct {
  Buffer order;  /* uint8_t: the rows of each window, by falling length */
  Buffer slices; /* Slice */
  Buffer column; /* uint16_t if `is_narrow`, else int; counted from the slice's base */
  size_t padded; /* how many entries the slices have, padding included */
  bool is_narrow;
  bool serves_transpose;
  /* On the host, the slices may hold the matrix in another numbering (locality.h). Else NULL. */
  int *old_number;
  int *new_number;
} SellIndices;

/* Consecutive rows with the same columns; see csr_loops.c. */
typedef struct {
  int rows;
  int chunks;
} Inode;

/* The pattern of a matrix's full blocks, in CSR; see team_kernels.h. A group of rows that is not
   made of such blocks has none. */
typedef struct {
  int height;
  int width;
  int entries; /* of the matrix, that lie in the blocks */
  Buffer start;
  Buffer column;
} BlockIndices;

/* The rows that the device multiplies piece by piece. */
typedef struct {
  int rows;
  int pieces;
  Buffer row;
  Buffer piece_start;
  Buffer piece_sum; /* work space */
} DenseRows;

/* The part of a format that depends only on the sparsity pattern. Each format uses some fields. */
typedef struct {
  SpmvFormat format;
  Buffer listed; /* int: rows that are multiplied one by one, from the CSR arrays */
  int listed_rows;
  SellIndices sell;
  Inode *inode;
  uint32_t *chunk;
  int chunks;

  /* On the device. */
  int longest; /* the format takes all rows up to this length */
  Teams teams;
  Teams listed_teams;
  Buffer offsets; /* int: of the whole diagonals, ascending */
  BlockIndices blocks;
  DenseRows dense;
} SpmvPlan;

/* The part that depends on the values. */
struct Format {
  LocalMatrix matrix;
  Place place;
  uint64_t state; /* of the matrix, when the next three fields were made */
  SpmvPlan *plan; /* which the pattern keeps */
  Buffer values;  /* in the format's order, on its side alone */
  DiaSegments segments;
  bool values_vary;  /* a row table has failed once, and is not tried again */
  Buffer x_by_rows;  /* work space of the host's SpMM */
  Buffer renumbered; /* x and then A x, in the numbering of the slices */

  /* The device's transposed products use an explicit transpose. */
  LocalMatrix transposed;
  uint64_t transposed_state;
};

/* Brings the format of a matrix that has entries up to date. */
PetscErrorCode format_refresh(Format format);

/* Finds, or makes, the pattern's plan for a case. For VALUES_CONSTANT, a format other than
   SPMV_ROW_TABLE means that the pattern does not suit one. */
PetscErrorCode spmv_plan(LocalMatrix A, Place place, SpmvCase values, SpmvPlan **plan);

/* dia.c */

/* Whether most entries lie in DIA segments of some length. */
bool csr_suits_dia_segments(const Csr *A);
bool dia_segments_are_constant(const Csr *A);
/* Fills `segments`. The diagonals that are not constant are copied to `values`, on the host. */
PetscErrorCode dia_find_segments(const Csr *A, DiaSegments *segments, Buffer *values);

/* csr_loops.c, on the host */

bool csr_suits_inodes(const Csr *A);
PetscErrorCode inodes_find(const Csr *A, SpmvPlan *plan);
/* The product's rows in the plan's inodes and in its list. */
void csr_spmv(const Csr *A, SpmvPlan *plan, const Product *product);
/* y += alpha transpose(A) x, for the first `rows` rows of a list or, if that is NULL, of A. */
void csr_spmv_transpose(const Csr *A, int rows, const int *listed, const Product *product);

/* sell_loops.c */

PetscErrorCode sell_create(const Csr *A, SellIndices *sell);
void sell_destroy(SellIndices *sell);
/* Leaves the padding in `values` as it is, which must be zero. */
void sell_copy_values(const Csr *A, SellIndices *sell, double *values);
SliceArgs sell_args(Format format, const Product *product);
/* The host's product or, if transposed, y += alpha transpose(A) x. */
void sell_spmv(Format format, bool transpose, const Product *product);

/* device_plan.c and device.c */

PetscErrorCode spmv_plan_on_device(Sparsity pattern, SpmvPlan *plan);
PetscErrorCode format_refresh_device(Format format);
PetscErrorCode format_multiply_device(Format format, const Product *product);
