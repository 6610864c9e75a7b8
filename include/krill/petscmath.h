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
#define PetscRealConstant(constant) constant

#define PetscMin(a, b) (((a) < (b)) ? (a) : (b))
#define PetscMax(a, b) (((a) < (b)) ? (b) : (a))
#define PetscClipInterval(x, low, high) (PetscMax(low, PetscMin(x, high)))
#define PetscAbs(a) (((a) >= 0) ? (a) : -(a))
#define PetscAbsInt(a) PetscAbs(a)
#define PetscSign(a) (((a) > 0) - ((a) < 0))
#define PetscSignReal(a) ((PetscReal)PetscSign(a))
#define PetscSqr(a) ((a) * (a))
#define PetscCeilInt(a, b) ((a) / (b) + ((a) % (b) != 0))
#define PetscRealPart(a) ((PetscReal)(a))
#define PetscImaginaryPart(a) ((PetscReal)0)
#define PetscConj(a) ((PetscScalar)(a))

#define PetscAbsReal(a) fabs(a)
#define PetscSqrtReal(a) sqrt(a)
#define PetscCbrtReal(a) cbrt(a)
#define PetscExpReal(a) exp(a)
#define PetscLogReal(a) log(a)
#define PetscLog10Real(a) log10(a)
#define PetscLog2Real(a) log2(a)
#define PetscSinReal(a) sin(a)
#define PetscCosReal(a) cos(a)
#define PetscTanReal(a) tan(a)
#define PetscAsinReal(a) asin(a)
#define PetscAcosReal(a) acos(a)
#define PetscAtanReal(a) atan(a)
#define PetscSinhReal(a) sinh(a)
#define PetscCoshReal(a) cosh(a)
#define PetscTanhReal(a) tanh(a)
#define PetscAsinhReal(a) asinh(a)
#define PetscAcoshReal(a) acosh(a)
#define PetscAtanhReal(a) atanh(a)
#define PetscErfReal(a) erf(a)
#define PetscCeilReal(a) ceil(a)
#define PetscFloorReal(a) floor(a)
#define PetscRintReal(a) rint(a)
#define PetscPowReal(a, b) pow(a, b)
#define PetscAtan2Real(a, b) atan2(a, b)
#define PetscHypotReal(a, b) hypot(a, b)
#define PetscFmodReal(a, b) fmod(a, b)
#define PetscCopysignReal(a, b) copysign(a, b)
#define PetscTGamma(a) tgamma(a)
#define PetscLGamma(a) lgamma(a)
#define PetscAbsScalar(a) fabs(a)
#define PetscSqrtScalar(a) sqrt(a)
#define PetscExpScalar(a) exp(a)
#define PetscLogScalar(a) log(a)
#define PetscSinScalar(a) sin(a)
#define PetscCosScalar(a) cos(a)
#define PetscTanScalar(a) tan(a)
#define PetscAsinScalar(a) asin(a)
#define PetscAcosScalar(a) acos(a)
#define PetscAtanScalar(a) atan(a)
#define PetscSinhScalar(a) sinh(a)
#define PetscCoshScalar(a) cosh(a)
#define PetscTanhScalar(a) tanh(a)
#define PetscAsinhScalar(a) asinh(a)
#define PetscAcoshScalar(a) acosh(a)
#define PetscAtanhScalar(a) atanh(a)
#define PetscPowScalar(a, b) pow(a, b)
#define PetscPowScalarReal(a, b) pow(a, b)
#define PetscPowScalarInt(a, n) PetscPowRealInt(a, n)

static inline PetscReal PetscPowRealInt(PetscReal base, PetscInt power) {
  PetscReal result = 1;
  for (base = power < 0 ? 1 / base : base; power; power /= 2, base *= base)
    result *= power % 2 ? base : 1;
  return result;
}

static inline PetscInt PetscPowInt(PetscInt base, PetscInt power) {
  PetscInt result = 1;
  for (; power > 0; power--)
    result *= base;
  return result;
}

/* These are compiled into the library, so they hold in a program built with -ffast-math. */
PETSC_EXTERN PetscBool PetscIsInfReal(PetscReal a);
PETSC_EXTERN PetscBool PetscIsNanReal(PetscReal a);
PETSC_EXTERN PetscBool PetscIsInfOrNanReal(PetscReal a);
/* Whether a and b differ by at most atol, or by at most rtol times the larger magnitude. */
PETSC_EXTERN PetscBool PetscIsCloseAtTol(PetscReal a, PetscReal b, PetscReal rtol, PetscReal atol);
#define PetscIsInfScalar(a) PetscIsInfReal(a)
#define PetscIsNanScalar(a) PetscIsNanReal(a)
#define PetscIsInfOrNanScalar(a) PetscIsInfOrNanReal(a)
#define PetscIsCloseAtTolScalar(a, b, rtol, atol) PetscIsCloseAtTol(a, b, rtol, atol)
