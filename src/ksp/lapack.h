/* The Fortran routines that the Krylov methods call. Trailing arguments are lengths of strings. */
#pragma once

#include <stddef.h>

double dnrm2_(const int *n, const double *x, const int *step);
void dsterf_(const int *n, double *diagonal, double *beside, int *info);
void dgeev_(const char *left, const char *right, const int *n, double *A, const int *lda,
            double *real, double *imaginary, double *vl, const int *ldvl, double *vr,
            const int *ldvr, double *work, const int *room, int *info, size_t, size_t);
void dgesvd_(const char *left, const char *right, const int *m, const int *n, double *A,
             const int *lda, double *values, double *u, const int *ldu, double *vt, const int *ldvt,
             double *work, const int *room, int *info, size_t, size_t);
void dgelss_(const int *m, const int *n, const int *sides, double *A, const int *lda, double *b,
             const int *ldb, double *singular, const double *rcond, int *rank, double *work,
             const int *room, int *info);
