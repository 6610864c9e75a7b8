/* Arithmetic on PetscReal and PetscScalar, which are both double. */
#pragma once

#include <float.h>
#include <math.h>
#include <petscsystypes.h>

#define PETSC_PI 3.14159265358979323846
#define PETSC_PHI 1.61803398874989484820
#define PETSC_SQRT2 1.41421356237309504880
#define PETSC_E 2.71828182845904523536
#define PETSC_MAX_REAL DBL_MAX
#define PETSC_MIN_REAL (-DBL_MAX)
#define PETSC_REAL_MIN DBL_MIN
#define PETSC_MACHINE_EPSILON DBL_EPSILON
#define PETSC_SQRT_MACHINE_EPSILON 1.490116119384766e-08
#define PETSC_SMALL 1.e-10
/* Finite, so that differences of bounds are too. */
#define PETSC_INFINITY (PETSC_MAX_REAL / 4)
#define PETSC_NINFINITY (-PETSC_INFINITY)
/* A floating-point constant, as a PetscReal. */
#define PetscRealConstant(constant) constant

/* The smaller of a and b. */
#define PetscMin(a, b) (((a) < (b)) ? (a) : (b))
/* The larger of a and b. */
#define PetscMax(a, b) (((a) < (b)) ? (b) : (a))
/* The point of [low, high] that is nearest to x. */
#define PetscClipInterval(x, low, high) (PetscMax(low, PetscMin(x, high)))
/* The absolute value of a number of any type. */
#define PetscAbs(a) (((a) >= 0) ? (a) : -(a))
/* The absolute value of an integer. */
#define PetscAbsInt(a) PetscAbs(a)
/* -1, 0 or 1, by the sign of a. */
#define PetscSign(a) (((a) > 0) - ((a) < 0))
/* PetscSign() as a PetscReal. */
#define PetscSignReal(a) ((PetscReal)PetscSign(a))
/* The square of a. */
#define PetscSqr(a) ((a) * (a))
/* a / b rounded up, for integers that are not negative. */
#define PetscCeilInt(a, b) ((a) / (b) + ((a) % (b) != 0))
/* The real part of a scalar, which is the scalar itself. */
#define PetscRealPart(a) ((PetscReal)(a))
/* The imaginary part of a scalar, which is 0. */
#define PetscImaginaryPart(a) ((PetscReal)0)
/* The complex conjugate of a scalar, which is the scalar itself. */
#define PetscConj(a) ((PetscScalar)(a))

/* The C library's fabs(a). */
#define PetscAbsReal(a) fabs(a)
/* The C library's sqrt(a). */
#define PetscSqrtReal(a) sqrt(a)
/* The C library's cbrt(a). */
#define PetscCbrtReal(a) cbrt(a)
/* The C library's exp(a). */
#define PetscExpReal(a) exp(a)
/* The C library's log(a). */
#define PetscLogReal(a) log(a)
/* The C library's log10(a). */
#define PetscLog10Real(a) log10(a)
/* The C library's log2(a). */
#define PetscLog2Real(a) log2(a)
/* The C library's sin(a). */
#define PetscSinReal(a) sin(a)
/* The C library's cos(a). */
#define PetscCosReal(a) cos(a)
/* The C library's tan(a). */
#define PetscTanReal(a) tan(a)
/* The C library's asin(a). */
#define PetscAsinReal(a) asin(a)
/* The C library's acos(a). */
#define PetscAcosReal(a) acos(a)
/* The C library's atan(a). */
#define PetscAtanReal(a) atan(a)
/* The C library's sinh(a). */
#define PetscSinhReal(a) sinh(a)
/* The C library's cosh(a). */
#define PetscCoshReal(a) cosh(a)
/* The C library's tanh(a). */
#define PetscTanhReal(a) tanh(a)
/* The C library's asinh(a). */
#define PetscAsinhReal(a) asinh(a)
/* The C library's acosh(a). */
#define PetscAcoshReal(a) acosh(a)
/* The C library's atanh(a). */
#define PetscAtanhReal(a) atanh(a)
/* The C library's erf(a). */
#define PetscErfReal(a) erf(a)
/* The C library's ceil(a). */
#define PetscCeilReal(a) ceil(a)
/* The C library's floor(a). */
#define PetscFloorReal(a) floor(a)
/* The C library's rint(a). */
#define PetscRintReal(a) rint(a)
/* The C library's pow(a, b). */
#define PetscPowReal(a, b) pow(a, b)
/* The C library's atan2(a, b). */
#define PetscAtan2Real(a, b) atan2(a, b)
/* The C library's hypot(a, b). */
#define PetscHypotReal(a, b) hypot(a, b)
/* The C library's fmod(a, b). */
#define PetscFmodReal(a, b) fmod(a, b)
/* The C library's copysign(a, b). */
#define PetscCopysignReal(a, b) copysign(a, b)
/* The C library's tgamma(a). */
#define PetscTGamma(a) tgamma(a)
/* The C library's lgamma(a). */
#define PetscLGamma(a) lgamma(a)
/* The C library's fabs(a). */
#define PetscAbsScalar(a) fabs(a)
/* The C library's sqrt(a). */
#define PetscSqrtScalar(a) sqrt(a)
/* The C library's exp(a). */
#define PetscExpScalar(a) exp(a)
/* The C library's log(a). */
#define PetscLogScalar(a) log(a)
/* The C library's sin(a). */
#define PetscSinScalar(a) sin(a)
/* The C library's cos(a). */
#define PetscCosScalar(a) cos(a)
/* The C library's tan(a). */
#define PetscTanScalar(a) tan(a)
/* The C library's asin(a). */
#define PetscAsinScalar(a) asin(a)
/* The C library's acos(a). */
#define PetscAcosScalar(a) acos(a)
/* The C library's atan(a). */
#define PetscAtanScalar(a) atan(a)
/* The C library's sinh(a). */
#define PetscSinhScalar(a) sinh(a)
/* The C library's cosh(a). */
#define PetscCoshScalar(a) cosh(a)
/* The C library's tanh(a). */
#define PetscTanhScalar(a) tanh(a)
/* The C library's asinh(a). */
#define PetscAsinhScalar(a) asinh(a)
/* The C library's acosh(a). */
#define PetscAcoshScalar(a) acosh(a)
/* The C library's atanh(a). */
#define PetscAtanhScalar(a) atanh(a)
/* The C library's pow(a, b). */
#define PetscPowScalar(a, b) pow(a, b)
/* The C library's pow(a, b). */
#define PetscPowScalarReal(a, b) pow(a, b)
/* A scalar to an integer power. */
#define PetscPowScalarInt(a, n) PetscPowRealInt(a, n)

/* A real number to an integer power. */
static inline PetscReal PetscPowRealInt(PetscReal base, PetscInt power) {
  PetscReal result = 1;
  for (base = power < 0 ? 1 / base : base; power; power /= 2, base *= base)
    result *= power % 2 ? base : 1;
  return result;
}

/* An integer to a power that is not negative. */
static inline PetscInt PetscPowInt(PetscInt base, PetscInt power) {
  PetscInt result = 1;
  for (; power > 0; power--)
    result *= base;
  return result;
}

/* Whether a is infinite. It holds in a program built with -ffast-math too. */
PETSC_EXTERN PetscBool PetscIsInfReal(PetscReal a);
/* Whether a is NaN. It holds in a program built with -ffast-math too. */
PETSC_EXTERN PetscBool PetscIsNanReal(PetscReal a);
/* Whether a is infinite or NaN. It holds in a program built with -ffast-math too. */
PETSC_EXTERN PetscBool PetscIsInfOrNanReal(PetscReal a);
/* Whether a and b differ by at most atol, or by at most rtol times the larger magnitude. */
PETSC_EXTERN PetscBool PetscIsCloseAtTol(PetscReal a, PetscReal b, PetscReal rtol, PetscReal atol);
/* Whether x <= b, or is at most PETSC_SMALL above it. */
#define PetscApproximateLTE(x, b) ((x) <= (b) + PETSC_SMALL)
/* Whether x >= b, or is at most PETSC_SMALL below it. */
#define PetscApproximateGTE(x, b) ((x) >= (b)-PETSC_SMALL)
/* Whether a scalar is infinite. */
#define PetscIsInfScalar(a) PetscIsInfReal(a)
/* Whether a scalar is NaN. */
#define PetscIsNanScalar(a) PetscIsNanReal(a)
/* Whether a scalar is infinite or NaN. */
#define PetscIsInfOrNanScalar(a) PetscIsInfOrNanReal(a)
/* PetscIsCloseAtTol() for scalars. */
#define PetscIsCloseAtTolScalar(a, b, rtol, atol) PetscIsCloseAtTol(a, b, rtol, atol)
